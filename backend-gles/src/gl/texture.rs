//! Textures: making, filling, sampling and reading them.

use std::ops::Range;

use glow::{HasContext, PixelPackData, PixelUnpackData};
use percell_core::Result;
use percell_core::data::zeros;
use percell_gpu::Workarounds;

use super::object::{Memory, Name, Pooled};
use super::{Gl, StorageBuffer};
use crate::IS_WEB;
use crate::layout::{Format, Rect, leading_rects};

/// Settings under which a texture of any size and format can be sampled, texel by texel.
const EXACT_SAMPLING: [(u32, u32); 4] = [
    (glow::TEXTURE_MIN_FILTER, glow::NEAREST),
    (glow::TEXTURE_MAG_FILTER, glow::NEAREST),
    (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
    (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
];

/// How much is read at once where the driver's texels are wider than ours. In a browser each read is a
/// round trip to another process.
const STAGING_BYTES: usize = if IS_WEB { 4 << 20 } else { 512 << 10 };

/// A 2D texture with one level.
#[derive(Debug)]
pub struct Texture {
    pub(super) name: glow::Texture,
    /// Absent if the texture is the app's.
    pub(super) _owned: Option<Pooled>,
    /// A pixel buffer to which it has been copied, for the next read.
    #[cfg(target_arch = "wasm32")]
    pub(super) prefetched: std::sync::Mutex<Option<super::object::Object>>,
    pub format: Format,
    pub width: usize,
    pub height: usize,
}

/// The bytes of some texels.
#[derive(Clone, Copy)]
pub enum Texels<'a> {
    Host(&'a [u8]),
    Device { buffer: &'a StorageBuffer, start: usize, length: usize },
}

impl<'a> Texels<'a> {
    pub fn of(buffer: &'a StorageBuffer) -> Self {
        Self::Device { buffer, start: 0, length: buffer.bytes }
    }

    fn len(self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Device { length, .. } => length,
        }
    }

    /// Those of its bytes that are in a range.
    pub fn within(self, range: Range<usize>) -> Self {
        let [from, to] = [range.start, range.end].map(|it| it.min(self.len()));
        match self {
            Self::Host(bytes) => Self::Host(&bytes[from..to]),
            Self::Device { buffer, start, .. } => {
                Self::Device { buffer, start: start + from, length: to - from }
            }
        }
    }
}

/// A texture's values for [`EXACT_SAMPLING`].
#[cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a page lends no textures"))]
pub(super) struct Sampling(glow::Texture, [i32; 4]);

impl Gl {
    /// A format in GL's terms: its internal format, its channels and their type.
    pub(super) fn spell(&self, format: Format) -> [u32; 3] {
        use glow::*;
        let (sized, channels, ty) = match format {
            Format::Bytes(1) => (R8, RED, UNSIGNED_BYTE),
            Format::Bytes(_) | Format::Packed => (RGBA8, RGBA, UNSIGNED_BYTE),
            Format::Floats(1) => (R32F, RED, FLOAT),
            Format::Floats(_) => (RGBA32F, RGBA, FLOAT),
            Format::Words(1) => (R32UI, RED_INTEGER, UNSIGNED_INT),
            Format::Words(2) => (RG32UI, RG_INTEGER, UNSIGNED_INT),
            Format::Words(3) => (RGB32UI, RGB_INTEGER, UNSIGNED_INT),
            Format::Words(_) => (RGBA32UI, RGBA_INTEGER, UNSIGNED_INT),
        };
        if self.is_es3() {
            return [sized, channels, ty];
        }
        let channels = if channels == RED { LUMINANCE } else { channels };
        [channels, channels, ty]
    }

    /// A texture with undefined contents.
    pub fn texture(&mut self, format: Format, width: usize, height: usize) -> Result<Texture> {
        let [internal, channels, ty] = self.spell(format);
        let (w, h) = (width as i32, height as i32);
        // SAFETY: current, and no data is passed.
        let create = |gl: &mut Self| unsafe {
            let created = gl.api.create_texture();
            gl.api.bind_texture(glow::TEXTURE_2D, created.clone().ok());
            let object = gl.own(created.map(Name::Texture))?;
            let (api, target) = (&gl.api, glow::TEXTURE_2D);
            if gl.is_es3() {
                api.tex_storage_2d(target, 1, internal, w, h);
            } else {
                let nothing = PixelUnpackData::Slice(None);
                api.tex_image_2d(target, 0, internal as i32, w, h, 0, channels, ty, nothing);
            }
            gl.sample_exactly();
            Ok(object)
        };
        let object = self.allocate(Memory::Texture { format, width, height }, create)?;
        let Name::Texture(name) = object.name else { unreachable!("it has a texture's memory") };
        Ok(Texture {
            name,
            _owned: Some(object),
            #[cfg(target_arch = "wasm32")]
            prefetched: None.into(),
            format,
            width,
            height,
        })
    }

    fn sample_exactly(&self) {
        for (name, value) in EXACT_SAMPLING {
            // SAFETY: current.
            unsafe { self.api.tex_parameter_i32(glow::TEXTURE_2D, name, value as i32) };
        }
    }

    /// Binds a texture to a unit. Making, filling or lending another texture undoes unit 0.
    pub fn bind_texture(&mut self, unit: usize, texture: &Texture) {
        // SAFETY: current.
        unsafe {
            self.api.active_texture(glow::TEXTURE0 + unit as u32);
            self.api.bind_texture(glow::TEXTURE_2D, Some(texture.name));
            // The app may have set up even a texture of ours for its own drawing. A page gets only copies.
            if self.shared && !IS_WEB {
                let get = |(name, _)| self.api.get_tex_parameter_i32(glow::TEXTURE_2D, name);
                let values = EXACT_SAMPLING.map(get);
                if values != EXACT_SAMPLING.map(|(_, value)| value as i32) {
                    self.lent.push(Sampling(texture.name, values));
                    self.sample_exactly();
                }
            }
            self.api.active_texture(glow::TEXTURE0);
        }
    }

    /// Gives the textures that were sampled their settings back.
    #[cfg(not(target_arch = "wasm32"))]
    pub(super) fn return_textures(&mut self) {
        for Sampling(texture, values) in std::mem::take(&mut self.lent) {
            // SAFETY: current; the texture is in use until this session ends.
            unsafe {
                self.api.bind_texture(glow::TEXTURE_2D, Some(texture));
                for ((name, _), value) in EXACT_SAMPLING.into_iter().zip(values) {
                    self.api.tex_parameter_i32(glow::TEXTURE_2D, name, value);
                }
            }
        }
    }

    /// Fills a texture with whole texels, from the start of `first_row` on.
    pub fn write_texels(&self, texture: &Texture, first_row: usize, texels: Texels<'_>) {
        let [_, channels, ty] = self.spell(texture.format);
        let size = texture.format.texel_bytes();
        let splits = self.info.workarounds.contains(Workarounds::SPLIT_BUFFER_UPLOADS)
            && matches!(texels, Texels::Device { .. });
        let parts = |rect: Rect| {
            let is_whole = (rect.width, rect.height) == (texture.width, texture.height);
            if splits && is_whole { rect.halves() } else { vec![rect] }
        };
        let rects = leading_rects(texels.len() / size, texture.width).flat_map(parts);
        for Rect { x, y, width, height } in rects {
            let start = (y * texture.width + x) * size;
            let (source, data) = match texels.within(start..start + width * height * size) {
                Texels::Host(bytes) => (None, PixelUnpackData::Slice(Some(bytes))),
                Texels::Device { buffer, start, .. } => {
                    (Some(buffer.name), PixelUnpackData::BufferOffset(start as u32))
                }
            };
            let [x, y, w, h] = [x, first_row + y, width, height].map(|it| it as i32);
            // SAFETY: current; `data` holds the rectangle exactly, and rows are unpacked tightly. It
            // is an offset only while its buffer is bound.
            unsafe {
                source.inspect(|_| self.api.bind_buffer(glow::PIXEL_UNPACK_BUFFER, source));
                self.api.bind_texture(glow::TEXTURE_2D, Some(texture.name));
                self.api.tex_sub_image_2d(glow::TEXTURE_2D, 0, x, y, w, h, channels, ty, data);
                source.inspect(|_| self.api.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None));
            }
        }
    }

    /// Fills `out` with the first `kept` bytes of each texel, from the start of `first_row` on.
    pub fn read_texels(
        &mut self,
        texture: &Texture,
        first_row: usize,
        kept: usize,
        mut out: &mut [u8],
    ) -> Result<()> {
        self.attach(&[texture])?;
        let format = self.readable(texture.format);
        let [_, channels, ty] = self.spell(format);
        let size = format.texel_bytes();
        let read = |y: usize, width: usize, to: &mut [u8]| {
            #[cfg(target_arch = "wasm32")]
            if self.read_prefetched(texture, (first_row + y) * texture.width * size, to) {
                return;
            }
            let (y, w, h) =
                ((first_row + y) as i32, width as i32, (to.len() / size / width) as i32);
            // SAFETY: current; the height is what fits in `to`, and rows are packed tightly.
            unsafe {
                self.api.read_pixels(0, y, w, h, channels, ty, PixelPackData::Slice(Some(to)))
            }
        };
        for Rect { y, width, height, .. } in leading_rects(out.len() / kept, texture.width) {
            let part;
            (part, out) = out.split_at_mut(width * height * kept);
            if size == kept {
                read(y, width, part);
                continue;
            }
            let rows = (STAGING_BYTES / size / width).clamp(1, height);
            let mut staging = zeros::<u8>(rows * width * size)?;
            for (y, band) in (y..).step_by(rows).zip(part.chunks_mut(rows * width * kept)) {
                read(y, width, &mut staging[..band.len() / kept * size]);
                match kept {
                    4 => keep::<4>(&staging, band),
                    8 => keep::<8>(&staging, band),
                    _ => keep::<12>(&staging, band),
                }
            }
        }
        self.check()
    }

    /// The format in which the attached texture can be read: its own only if the driver offers it.
    pub(super) fn readable(&mut self, format: Format) -> Format {
        let widest = match format {
            Format::Words(1..4) => Format::Words(4),
            Format::Floats(1) => Format::Floats(4),
            _ => return format,
        };
        if let Some(&(_, known)) = self.read_formats.iter().find(|it| it.0 == format) {
            return known;
        }
        let [_, channels, ty] = self.spell(format);
        let names = [glow::IMPLEMENTATION_COLOR_READ_FORMAT, glow::IMPLEMENTATION_COLOR_READ_TYPE];
        // SAFETY: current.
        let offered = names.map(|name| unsafe { self.api.get_parameter_i32(name) } as u32);
        let readable = if offered == [channels, ty] { format } else { widest };
        // In a browser the question is a round trip to another process.
        self.read_formats.extend(IS_WEB.then_some((format, readable)));
        readable
    }
}

/// Copies the first bytes of each texel of four words. A known length makes that a few moves.
fn keep<const BYTES: usize>(texels: &[u8], out: &mut [u8]) {
    for (to, from) in out.chunks_exact_mut(BYTES).zip(texels.chunks_exact(16)) {
        to.copy_from_slice(&from[..BYTES]);
    }
}
