//! Textures that are shared with an app, by their names.

use std::num::NonZeroU32;

use glow::HasContext;
use percell_core::{Error, ErrorKind, Result};

use crate::gl::{Gl, Texture};
use crate::layout::Format;

impl Texture {
    pub fn name(&self) -> u32 {
        self.name.0.get()
    }
}

impl Gl {
    /// A texture that stays the app's.
    pub fn borrow(&mut self, name: u32, format: Format, size: [usize; 2]) -> Result<Texture> {
        let [width, height] = size;
        let wrong =
            |fault: String| Error::new(ErrorKind::Argument, format!("texture {name} {fault}"));
        let name = NonZeroU32::new(name).map(glow::NativeTexture);
        // SAFETY: current; a wrong name or kind of texture only raises an error flag.
        unsafe {
            let name = name.filter(|&it| self.api.is_texture(it));
            let name = name.ok_or_else(|| wrong("doesn't exist in this context".into()))?;
            self.api.bind_texture(glow::TEXTURE_2D, Some(name));
            self.check().map_err(|error| match error.kind() {
                ErrorKind::Device => wrong("is not a 2D texture".into()),
                _ => error,
            })?;
            let plain = [
                (glow::TEXTURE_BASE_LEVEL, 0),
                (glow::TEXTURE_SWIZZLE_R, glow::RED),
                (glow::TEXTURE_SWIZZLE_G, glow::GREEN),
                (glow::TEXTURE_SWIZZLE_B, glow::BLUE),
                (glow::TEXTURE_SWIZZLE_A, glow::ALPHA),
            ];
            let is_changed = |&(name, value): &(u32, u32)| {
                self.api.get_tex_parameter_i32(glow::TEXTURE_2D, name) as u32 != value
            };
            if self.is_es3() && plain.iter().any(is_changed) {
                return Err(wrong("has a swizzle, or a base level other than 0".into()));
            }
            if self.info.version >= (3, 1) {
                let get = |it| self.api.get_tex_level_parameter_i32(glow::TEXTURE_2D, 0, it);
                let (w, h) = (get(glow::TEXTURE_WIDTH), get(glow::TEXTURE_HEIGHT));
                if [w as usize, h as usize] != size {
                    return Err(wrong(format!("is {w} x {h}, not {width} x {height}")));
                }
                let bits = [glow::TEXTURE_RED_SIZE, glow::TEXTURE_ALPHA_SIZE].map(get);
                let found = match (get(glow::TEXTURE_RED_TYPE) as u32, bits) {
                    (glow::UNSIGNED_NORMALIZED, [8, 8]) => Some(Format::PIXELS),
                    (glow::FLOAT, [32, ..=0]) => Some(Format::Floats(1)),
                    (glow::FLOAT, [32, _]) => Some(Format::Floats(4)),
                    _ => None,
                };
                let is_srgb = get(glow::TEXTURE_INTERNAL_FORMAT) as u32 == glow::SRGB8_ALPHA8;
                if found != Some(format) || is_srgb {
                    return Err(wrong("doesn't have the format that was given".into()));
                }
            }
            Ok(Texture { name, _owned: None, format, width, height })
        }
    }
}
