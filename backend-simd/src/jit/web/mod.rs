//! What generated code needs of a browser. The npm package's `js/browser/routines.ts` and `workers.ts`
//! are the other half.
//!
//! | Module | Job |
//! | --- | --- |
//! | `executable` | Has the engine compile a routine, against this module's memory |
//! | `slices` | Computes a long run a short tile at a time, and gives way to the event loop |
//! | `workers`, `image` | Hand the rest of a run to workers, with a copy of all that it reads |

mod executable;
mod image;
mod slices;
mod workers;

use percell_core::backend::Report;

use super::isa::Isa;
use super::wasm::Simd128;
pub use executable::Executable;

pub const ISAS: &[&dyn Isa] = &[&Simd128];
/// What messages call the thing that runs them.
pub const PROCESSOR: &str = "this browser's WebAssembly";

// Rough times in nanoseconds. They choose between ways to get the same result.
/// The time of one unit of a routine's effort.
pub const EFFORT_TIME: f32 = 0.4;
/// The time to compile an interior, and what each of its operations adds.
pub const COMPILE_TIME: [f32; 2] = [1_000_000.0, 20_000.0];
/// A run that takes longer than this is cut into tiles.
pub const SOLO_TIME: f32 = 500_000.0;

/// How many threads a run can count on.
pub fn threads() -> usize {
    1
}

pub fn describe(report: Report) -> Report {
    let interpreted = "kernels whose local arrays or code are too large, by backend `cpu`";
    report
        .with("threads", threads())
        .with("workers", workers::count())
        .with("interpreted", interpreted)
}
