//! A layer over the real driver that watches what a device does, and plays a bad one.
//!
//! Its state is per thread, as an adopted context is.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Range;
use std::slice;

use glow::*;

/// What is wrong with the driver.
#[derive(Default)]
pub struct Faults {
    /// A float target is incomplete, and once one is drawn to, nothing compiles.
    pub ipad: bool,
    /// Float textures hold zeros, whatever is uploaded.
    pub float_uploads_vanish: bool,
    /// Float targets read back as zeros.
    pub float_reads_vanish: bool,
    /// The range and precision that are reported for `highp`.
    pub highp: Option<(i32, i32)>,
    /// `highp` is `mediump`, whatever is reported.
    pub half_floats: bool,
    /// Limits that are reported in place of the real ones, and enforced.
    pub limits: Vec<(u32, i32)>,
    /// The draws and dispatches that do nothing, counted as in [`Seen::draws`].
    pub dropped: Range<usize>,
    /// Clears do nothing while draws don't.
    pub drops_clears: bool,
    /// An allocation fails if it takes [`Seen::memory`] past this many bytes.
    pub memory: Option<usize>,
    pub rejects_shaders: bool,
    /// The context is lost once this many draws were seen.
    pub lost_after: Option<usize>,
    /// What is reported as `GL_RENDERER`.
    pub renderer: Option<&'static CStr>,
    /// What the compiler takes a shader's text for.
    pub misreads: Option<fn(&str) -> String>,
    /// A call that fills a whole texture from a buffer does nothing.
    pub whole_buffer_uploads_vanish: bool,
}

/// What the device has done.
#[derive(Default)]
pub struct Seen {
    pub shaders: Vec<String>,
    /// How many fragments or invocations each draw or dispatch had.
    pub draws: Vec<usize>,
    pub objects: isize,
    /// The bytes of each texture and buffer.
    pub memory: HashMap<(u32, u32), usize>,
    pub bytes_uploaded: usize,
    /// How many calls wrote to a texture from a buffer.
    pub buffer_uploads: usize,
    pub bytes_read: usize,
    pub drew_to_incomplete_target: bool,
    /// How many calls may have waited for work that no fence had vouched for.
    pub stalls: usize,
}

#[derive(Default)]
pub struct Layer {
    pub faults: Faults,
    pub seen: Seen,
    real: HashMap<&'static str, *const c_void>,
    errors: Vec<u32>,
    float_textures: HashSet<u32>,
    target_is_float: bool,
    scissored: usize,
    /// How many draws came before the latest fence, and before the latest one that was reached.
    fenced: usize,
    done: usize,
}

thread_local! {
    static LAYER: RefCell<Layer> = RefCell::default();
}

pub fn with<T>(access: impl FnOnce(&mut Layer) -> T) -> T {
    LAYER.with_borrow_mut(access)
}

pub fn reset() {
    LAYER.take();
}

/// Drops the draws with these numbers, counted from the next.
pub fn drop_draws(draws: Range<usize>) {
    with(|it| {
        let seen = it.seen.draws.len();
        it.faults.dropped = seen + draws.start..seen.saturating_add(draws.end);
    });
}

impl Layer {
    fn is_lost(&self) -> bool {
        self.faults.lost_after.is_some_and(|draws| self.seen.draws.len() >= draws)
    }

    fn limit(&self, name: u32) -> Option<i32> {
        self.faults.limits.iter().find(|it| it.0 == name).map(|it| it.1)
    }

    fn allows(&mut self, name: u32, amount: i32) -> bool {
        let allowed = self.limit(name).is_none_or(|limit| amount <= limit);
        self.errors.extend((!allowed).then_some(INVALID_VALUE));
        allowed
    }

    /// The object that is bound to a target, by the name of its binding.
    fn bound(&self, binding: u32) -> u32 {
        type Get = unsafe extern "system" fn(u32, *mut i32);
        let mut name = 0;
        // SAFETY: that is the function's signature, and a binding is one integer.
        unsafe {
            std::mem::transmute::<*const c_void, Get>(self.real["glGetIntegerv"])(
                binding, &mut name,
            )
        };
        name as u32
    }

    fn allocates(&mut self, binding: u32, bytes: usize) -> bool {
        let total = bytes + self.seen.memory.values().sum::<usize>();
        if self.faults.memory.is_some_and(|most| total > most) {
            self.errors.push(OUT_OF_MEMORY);
            return false;
        }
        self.seen.memory.insert((binding, self.bound(binding)), bytes);
        true
    }

    fn allocates_texture(&mut self, is_float: bool, format: u32, width: i32, height: i32) -> bool {
        let texture = self.bound(TEXTURE_BINDING_2D);
        self.float_textures.retain(|&it| it != texture);
        self.float_textures.extend(is_float.then_some(texture));
        self.allows(MAX_TEXTURE_SIZE, width.max(height))
            && self.allocates(TEXTURE_BINDING_2D, bytes(format, width, height))
    }

    fn has_incomplete_target(&self) -> bool {
        self.faults.ipad && self.target_is_float
    }

    fn clears(&mut self) -> bool {
        self.seen.drew_to_incomplete_target |= self.has_incomplete_target();
        !(self.faults.drops_clears && self.faults.dropped.contains(&self.seen.draws.len()))
    }

    fn draws(&mut self, size: usize) -> bool {
        let works = !self.is_lost() && !self.faults.dropped.contains(&self.seen.draws.len());
        self.seen.drew_to_incomplete_target |= self.has_incomplete_target();
        self.seen.draws.push(size);
        works
    }

    fn waits(&mut self) {
        self.seen.stalls += usize::from(self.done < self.seen.draws.len());
        self.done = self.seen.draws.len();
    }

    fn deleted(&mut self, binding: u32, name: u32) {
        self.seen.objects -= 1;
        self.seen.memory.remove(&(binding, name));
    }
}

/// The size of some texels. Each counts as a word, or as four if it can be a quad.
fn bytes(format: u32, width: i32, height: i32) -> usize {
    (if [RGBA32UI, RGBA_INTEGER].contains(&format) { 16 } else { 4 }) * (width * height) as usize
}

/// Defines `wrap`. In a body, the first name is the [`Layer`] and the second the real function.
macro_rules! shims {
    ($layer:ident, $real:ident; $(fn $name:ident($($arg:ident: $ty:ty),*) $(-> $out:ty)? $body:block)*) => {
        /// The function to call in place of the driver's.
        #[allow(non_snake_case, unused_variables)]
        pub fn wrap(name: &CStr, real: *const c_void) -> *const c_void {
            $(if name.to_bytes() == stringify!($name).as_bytes() && !real.is_null() {
                unsafe extern "system" fn $name($($arg: $ty),*) $(-> $out)? {
                    type Real = unsafe extern "system" fn($($ty),*) $(-> $out)?;
                    // SAFETY: that is the real function's signature, and a body uses pointers as
                    // that function's specification does.
                    with(|$layer| unsafe {
                        let $real = std::mem::transmute::<*const c_void, Real>($layer.real[stringify!($name)]);
                        $body
                    })
                }
                with(|it| it.real.insert(stringify!($name), real));
                return $name as *const c_void;
            })*
            real
        }
    };
}

shims! { it, real;
    fn glGetError() -> u32 {
        if it.is_lost() { CONTEXT_LOST } else { it.errors.pop().unwrap_or_else(|| real()) }
    }
    fn glGetString(name: u32) -> *const c_char {
        it.faults.renderer.filter(|_| name == RENDERER).map_or_else(|| real(name), CStr::as_ptr)
    }
    fn glGetIntegerv(name: u32, value: *mut i32) {
        real(name, value);
        it.limit(name).inspect(|&limit| *value = limit);
    }
    fn glGetInteger64v(name: u32, value: *mut i64) {
        real(name, value);
        it.limit(name).inspect(|&limit| *value = limit.into());
    }
    fn glGetShaderPrecisionFormat(stage: u32, ty: u32, range: *mut [i32; 2], precision: *mut i32) {
        real(stage, ty, range, precision);
        it.faults.highp.inspect(|&(exponent, bits)| (*range, *precision) = ([exponent; 2], bits));
    }

    fn glShaderSource(shader: u32, count: i32, texts: *const *const u8, lengths: *const i32) {
        let mut text = String::from_utf8_lossy(slice::from_raw_parts(*texts, *lengths as usize)).into_owned();
        it.seen.shaders.push(text.clone());
        if let Some(misread) = it.faults.misreads {
            text = misread(&text);
        }
        if it.faults.half_floats && !text.contains("gl_Position") {
            text = text.replace("highp", "mediump");
        }
        let too_many = |name, kind| it.limit(name).is_some_and(|most| text.matches(kind).count() > most as usize);
        let is_kernel = !text.contains("summary");
        if it.faults.rejects_shaders
            || it.seen.drew_to_incomplete_target
            || (is_kernel && too_many(MAX_TEXTURE_IMAGE_UNITS, "sampler2D"))
            || too_many(MAX_COMPUTE_SHADER_STORAGE_BLOCKS, "std430")
        {
            text += "\n#error out of registers\n";
        }
        real(shader, 1, &text.as_ptr(), &(text.len() as i32));
    }

    fn glTexStorage2D(target: u32, levels: i32, format: u32, width: i32, height: i32) {
        if it.allocates_texture([R32F, RGBA32F].contains(&format), format, width, height) {
            real(target, levels, format, width, height);
        }
    }
    fn glTexImage2D(
        target: u32, level: i32, format: i32, width: i32, height: i32, border: i32, channels: u32, ty: u32,
        data: *const u8
    ) {
        if it.allocates_texture(ty == FLOAT, channels, width, height) {
            real(target, level, format, width, height, border, channels, ty, data);
        }
    }
    fn glTexSubImage2D(
        target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, channels: u32, ty: u32, data: *const u8
    ) {
        it.seen.bytes_uploaded += bytes(channels, width, height);
        if it.faults.whole_buffer_uploads_vanish && it.bound(PIXEL_UNPACK_BUFFER_BINDING) != 0 {
            it.seen.buffer_uploads += 1;
            let whole = it.seen.memory[&(TEXTURE_BINDING_2D, it.bound(TEXTURE_BINDING_2D))];
            if width * height > 1 && bytes(channels, width, height) == whole {
                return;
            }
        }
        let vanishes = it.faults.float_uploads_vanish && ty == FLOAT;
        let zeros = vanishes.then(|| vec![0u8; 16 * (width * height) as usize]);
        real(target, level, x, y, width, height, channels, ty, zeros.as_ref().map_or(data, Vec::as_ptr));
    }
    fn glBufferData(target: u32, size: isize, data: *const u8, usage: u32) {
        if target != SHADER_STORAGE_BUFFER || it.allocates(SHADER_STORAGE_BUFFER_BINDING, size as usize) {
            real(target, size, data, usage);
        }
    }
    fn glBufferSubData(target: u32, offset: isize, size: isize, data: *const u8) {
        it.seen.bytes_uploaded += size as usize;
        real(target, offset, size, data);
    }
    fn glBindBufferRange(target: u32, index: u32, buffer: u32, offset: isize, size: isize) {
        if it.allows(MAX_SHADER_STORAGE_BLOCK_SIZE, size as i32) {
            real(target, index, buffer, offset, size);
        }
    }
    fn glMapBufferRange(target: u32, offset: isize, size: isize, access: u32) -> *mut u8 {
        it.waits();
        it.seen.bytes_read += size as usize;
        if it.is_lost() { std::ptr::null_mut() } else { real(target, offset, size, access) }
    }
    fn glReadPixels(x: i32, y: i32, width: i32, height: i32, channels: u32, ty: u32, data: *mut u8) {
        it.waits();
        it.seen.bytes_read += bytes(channels, width, height);
        let offered = it.limit(IMPLEMENTATION_COLOR_READ_FORMAT).map_or(channels, |it| it as u32);
        if ![RGBA, RGBA_INTEGER, offered].contains(&channels) {
            it.errors.push(INVALID_OPERATION);
        } else if it.faults.float_reads_vanish && ty == FLOAT {
            data.write_bytes(0, 16 * (width * height) as usize);
        } else if !it.is_lost() {
            real(x, y, width, height, channels, ty, data);
        }
    }

    fn glFramebufferTexture2D(target: u32, point: u32, kind: u32, texture: u32, level: i32) {
        if point == COLOR_ATTACHMENT0 {
            it.target_is_float = it.float_textures.contains(&texture);
        }
        real(target, point, kind, texture, level);
    }
    fn glCheckFramebufferStatus(target: u32) -> u32 {
        if it.has_incomplete_target() { FRAMEBUFFER_UNSUPPORTED } else { real(target) }
    }
    fn glClear(mask: u32) { if it.clears() { real(mask) } }
    fn glClearBufferfv(kind: u32, index: i32, value: *const f32) { if it.clears() { real(kind, index, value) } }
    fn glClearBufferuiv(kind: u32, index: i32, value: *const u32) { if it.clears() { real(kind, index, value) } }
    fn glScissor(x: i32, y: i32, width: i32, height: i32) {
        it.scissored = (width * height) as usize;
        real(x, y, width, height);
    }
    fn glDrawArrays(mode: u32, first: i32, count: i32) { if it.draws(it.scissored) { real(mode, first, count) } }
    fn glDispatchCompute(x: u32, y: u32, z: u32) { if it.draws((128 * x * y * z) as usize) { real(x, y, z) } }

    fn glFinish() { it.waits(); real() }
    fn glFenceSync(condition: u32, flags: u32) -> *const c_void {
        (it.fenced, it.seen.objects) = (it.seen.draws.len(), it.seen.objects + 1);
        real(condition, flags)
    }
    fn glClientWaitSync(fence: *const c_void, flags: u32, timeout: u64) -> u32 {
        let state = real(fence, flags, timeout);
        it.seen.stalls += usize::from(timeout > 0);
        if state != TIMEOUT_EXPIRED {
            it.done = it.fenced;
        }
        state
    }
    fn glDeleteSync(fence: *const c_void) { it.seen.objects -= 1; real(fence) }

    fn glGenTextures(count: i32, names: *mut u32) { it.seen.objects += 1; real(count, names) }
    fn glGenBuffers(count: i32, names: *mut u32) { it.seen.objects += 1; real(count, names) }
    fn glGenFramebuffers(count: i32, names: *mut u32) { it.seen.objects += 1; real(count, names) }
    fn glGenVertexArrays(count: i32, names: *mut u32) { it.seen.objects += 1; real(count, names) }
    fn glCreateShader(kind: u32) -> u32 { it.seen.objects += 1; real(kind) }
    fn glCreateProgram() -> u32 { it.seen.objects += 1; real() }
    fn glDeleteTextures(count: i32, names: *const u32) { it.deleted(TEXTURE_BINDING_2D, *names); real(count, names) }
    fn glDeleteBuffers(count: i32, names: *const u32) {
        it.deleted(SHADER_STORAGE_BUFFER_BINDING, *names);
        real(count, names);
    }
    fn glDeleteFramebuffers(count: i32, names: *const u32) { it.seen.objects -= 1; real(count, names) }
    fn glDeleteVertexArrays(count: i32, names: *const u32) { it.seen.objects -= 1; real(count, names) }
    fn glDeleteShader(name: u32) { it.seen.objects -= 1; real(name) }
    fn glDeleteProgram(name: u32) { it.seen.objects -= 1; real(name) }
}
