//! Making kernels, changing them, and calling them.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::{null, slice_from_raw_parts};
use std::sync::{Mutex, MutexGuard, PoisonError};

use percell::{Error, ErrorKind, Kernel, KernelBuilder, Precision, Result};

use crate::buffer::percell_buffer;
use crate::device::percell_device;
use crate::element::{percell_element, result_type_of};
use crate::memory::{Growing, misuse, read, required, slice, slice_mut, text, texts};
use crate::status::{
    free, give, give_handle, guard, percell_error, percell_last_error, percell_status, record,
};
use crate::value::{percell_canvas, percell_value};

/// A flag of percell_settings: `seed` counts.
pub const PERCELL_FLAG_SEEDED: u32 = 1;
/// A flag: numbers are JavaScript's own doubles. The CPU backends have it, and "auto" goes there.
pub const PERCELL_FLAG_DOUBLE: u32 = 2;
/// A flag: a run fails at an index out of bounds and the like. Only "cpu" has it, and "auto" goes there.
pub const PERCELL_FLAG_CHECKED: u32 = 4;
/// A flag: allows fused multiply-add and reordered sums, which can change the last bits.
pub const PERCELL_FLAG_FAST_MATH: u32 = 8;

/// A JavaScript function that is ready to run over a grid.
pub struct percell_kernel(Mutex<Kernel>);

/// How to make a kernel. Zeros are the defaults.
#[repr(C)]
pub struct percell_settings {
    /// `sizeof(percell_settings)`
    pub struct_size: usize,
    /// The file name that errors show, or null.
    pub name: *const c_char,
    /// How many axes the output has, up to 3. With 0, each call takes the axes that the kernel
    /// uses from the arrays that it indexes by them.
    pub output_rank: usize,
    /// The output's width, height and depth.
    pub output: [usize; 3],
    /// The number of constants.
    pub constant_count: usize,
    /// The name of each in `this.constants`.
    pub constant_names: *const *const c_char,
    /// The value of each. A number is compiled in, and an array is uploaded.
    pub constant_values: *const percell_value,
    /// The number of helpers.
    pub function_count: usize,
    /// The source of each: a named function, or a file of functions and constants.
    pub functions: *const *const c_char,
    /// The number of mapped functions.
    pub map_count: usize,
    /// The name of each. What it returns is a further result, for percell_buffer_mapped.
    pub maps: *const *const c_char,
    /// Makes `Math.random()` repeatable, with the flag PERCELL_FLAG_SEEDED.
    pub seed: u64,
    /// How many loop iterations one cell may run; 0 means 2^24.
    pub loop_limit: u32,
    /// Any of the PERCELL_FLAG_ constants.
    pub flags: u32,
    /// Converts each number that is returned, as storing into a typed array of this element would.
    /// With 0, a fraction is a float and an integer is exact.
    pub result_type: percell_element,
    /// Must be 0. It stands where padding would, so that a later field can.
    pub reserved: u32,
}

// SAFETY: it starts with its size, and holds only numbers and raw pointers.
unsafe impl Growing for percell_settings {
    const FIRST_SIZE: usize = std::mem::offset_of!(Self, flags) + size_of::<u32>();
}

impl percell_settings {
    /// Its pointers must be good.
    unsafe fn apply(&self, mut builder: KernelBuilder) -> Result<KernelBuilder> {
        let Self { output_rank, flags, .. } = *self;
        let known = PERCELL_FLAG_SEEDED
            | PERCELL_FLAG_DOUBLE
            | PERCELL_FLAG_CHECKED
            | PERCELL_FLAG_FAST_MATH;
        if flags & !known != 0 {
            let message = format!("`flags` is {flags:#x}, which this version of percell lacks");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if self.reserved != 0 {
            let message = "`settings` sets a field that this version of percell doesn't have";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if self.result_type != 0 {
            builder = builder.result_type(result_type_of(self.result_type, "result_type")?);
        }
        if output_rank > 0 {
            let too_many =
                || misuse(format!("`output_rank` is {output_rank}, but can be at most 3"));
            builder = builder.output(self.output.get(..output_rank).ok_or_else(too_many)?);
        }
        if self.loop_limit > 0 {
            builder = builder.loop_limit(self.loop_limit);
        }
        if flags & PERCELL_FLAG_SEEDED != 0 {
            builder = builder.seed(self.seed);
        }
        if flags & PERCELL_FLAG_DOUBLE != 0 {
            builder = builder.precision(Precision::Double);
        }
        builder = builder.checked(flags & PERCELL_FLAG_CHECKED != 0);
        builder = builder.fast_math(flags & PERCELL_FLAG_FAST_MATH != 0);

        // SAFETY: the caller's promise.
        unsafe {
            if !self.name.is_null() {
                builder = builder.name(text(self.name, "name")?);
            }
            let count = self.constant_count;
            let names = texts(self.constant_names, count, "constant_names")?;
            let values = percell_value::all(self.constant_values, count, "constant_values")?;
            for (name, value) in names.into_iter().zip(values) {
                builder = builder.constant(name, value);
            }
            let functions = texts(self.functions, self.function_count, "functions")?;
            builder = functions.into_iter().fold(builder, KernelBuilder::function);
            let maps = texts(self.maps, self.map_count, "maps")?;
            Ok(maps.into_iter().fold(builder, KernelBuilder::map))
        }
    }
}

fn locked(kernel: Option<&percell_kernel>) -> Result<MutexGuard<'_, Kernel>> {
    Ok(required(kernel, "kernel")?.0.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The kernel as it is now, so that a long call holds up nobody.
pub(crate) fn snapshot(kernel: Option<&percell_kernel>) -> Result<Kernel> {
    Ok(locked(kernel)?.clone())
}

/// Parses a function, or a file that holds one. `settings` may be null. The first call of each kind
/// compiles it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_new(
    device: Option<&percell_device>,
    source: *const c_char,
    settings: *const percell_settings,
    kernel: Option<&mut MaybeUninit<*mut percell_kernel>>,
) -> percell_status {
    // SAFETY: the caller's promise.
    give_handle(kernel, "kernel", || unsafe {
        let mut builder = required(device, "device")?.device.kernel(text(source, "source")?);
        if !settings.is_null() {
            builder = read(settings, "settings")?.apply(builder)?;
        }
        Ok(percell_kernel(builder.build()?.into()))
    })
}

/// Computes every cell, and leaves the result on the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_run(
    kernel: Option<&percell_kernel>,
    arguments: *const percell_value,
    argument_count: usize,
    result: Option<&mut MaybeUninit<*mut percell_buffer>>,
) -> percell_status {
    give_handle(result, "result", || {
        // SAFETY: the caller's promise.
        let arguments = unsafe { percell_value::all(arguments, argument_count, "arguments") }?;
        snapshot(kernel)?.run_map(arguments).map(percell_buffer::from)
    })
}

/// Computes every cell straight into exactly `count` floats, which no argument may overlap. After
/// an error they are unspecified. Floats round integers past 2^24, which percell_kernel_run keeps.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_run_into(
    kernel: Option<&percell_kernel>,
    arguments: *const percell_value,
    argument_count: usize,
    result: *mut f32,
    count: usize,
) -> percell_status {
    // SAFETY: the caller's promise, and the result is apart from the arguments.
    guard(|| unsafe {
        let memory = slice_from_raw_parts(result, count);
        let arguments = percell_value::apart_from(arguments, argument_count, "arguments", memory)?;
        snapshot(kernel)?.run_into(arguments, slice_mut(result, count, "result")?)
    })
}

/// Likewise for a kernel that draws with `this.color`. Rows with gaps between them cost one copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_draw_into(
    kernel: Option<&percell_kernel>,
    arguments: *const percell_value,
    argument_count: usize,
    canvas: *const percell_canvas,
) -> percell_status {
    // SAFETY: the caller's promise, and the canvas is apart from the arguments.
    guard(|| unsafe {
        let canvas = read(canvas, "canvas")?;
        let arguments =
            percell_value::apart_from(arguments, argument_count, "arguments", canvas.memory())?;
        snapshot(kernel)?.draw_into(arguments, canvas.canvas()?)
    })
}

/// Compiles the kernel for such arguments, and reports what a call would be refused for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_check(
    kernel: Option<&percell_kernel>,
    arguments: *const percell_value,
    argument_count: usize,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        snapshot(kernel)?.check(percell_value::all(arguments, argument_count, "arguments")?)
    })
}

/// Changes a constant that the kernel was made with, for the calls that start from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_set_constant(
    kernel: Option<&percell_kernel>,
    name: *const c_char,
    value: *const percell_value,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| unsafe {
        locked(kernel)?.set_constant(text(name, "name")?, percell_value::at(value)?)
    })
}

/// Changes the output's size, likewise. It has `rank` lengths, and starts with the width.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_set_output(
    kernel: Option<&percell_kernel>,
    size: *const usize,
    rank: usize,
) -> percell_status {
    // SAFETY: the caller's promise.
    guard(|| locked(kernel)?.set_output(unsafe { slice(size, rank, "size") }?))
}

/// Sets the seed, and starts `Math.random()` from its beginning.
#[unsafe(no_mangle)]
pub extern "C" fn percell_kernel_set_seed(
    kernel: Option<&percell_kernel>,
    seed: u64,
) -> percell_status {
    guard(|| locked(kernel).map(|mut it| it.set_seed(seed)))
}

/// Makes a kernel that computes only a box of the output, from its first cell and its size, both
/// width first. It shares the compiled programs. A call checks the box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn percell_kernel_region(
    kernel: Option<&percell_kernel>,
    origin: *const usize,
    size: *const usize,
    rank: usize,
    region: Option<&mut MaybeUninit<*mut percell_kernel>>,
) -> percell_status {
    give_handle(region, "region", || {
        // SAFETY: the caller's promise.
        let (origin, size) =
            unsafe { (slice(origin, rank, "origin")?, slice(size, rank, "size")?) };
        Ok(percell_kernel(locked(kernel)?.region(origin, size).into()))
    })
}

/// Gives why "auto" last moved a call of this kernel from its GPU to the CPU, or null if it never
/// did. A reason becomes this thread's percell_last_error, and lasts as long.
#[unsafe(no_mangle)]
pub extern "C" fn percell_kernel_fallback_reason(
    kernel: Option<&percell_kernel>,
    reason: Option<&mut MaybeUninit<*const percell_error>>,
) -> percell_status {
    give(reason, "reason", || {
        Ok(locked(kernel)?.fallback_reason().map_or(null(), |it| {
            record(&it);
            percell_last_error()
        }))
    })
}

/// Frees the handle, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn percell_kernel_free(kernel: Option<Box<percell_kernel>>) {
    free(kernel);
}
