//! Rewrites of a module. No pass changes what a cell computes on a CPU, bit for bit.
//!
//! [`prepare`] runs the [`PIPELINE`] for every backend. A backend may then run the others here.
//! Each opens with an example, in a shorthand of the IR's text that leaves out types and nests
//! operations. `core/tests/passes` has the exact ones.

mod check_loops;
mod coarsen;
mod count_loops;
mod dead_code;
mod fill_loops;
mod float_barriers;
#[doc(hidden)]
pub mod fuse;
mod interior;
mod legalize;
mod limit_loops;
mod linearize;
mod observer;
mod pipeline;
mod promote;
mod reroll;
#[doc(hidden)]
pub mod reschedule;
mod rewrite;
mod share_loads;
mod sign_barriers;
mod simplify;
mod single_trip_loops;
mod strip_mine;
mod tables_to_inputs;
mod unroll;

pub use check_loops::check_loops;
pub use coarsen::{Coarsened, Tile, UNROLL_FACTOR, coarsen, partial_unroll, row_walks};
pub use fill_loops::{FillLoops, fill_loops};
pub use float_barriers::{Barriers, float_barriers};
pub use interior::{Interior, bounded_interior, specialize, structural_uniforms, version};
pub use linearize::linearize;
pub use observer::{PassObserver, run_pass, set_observer};
pub use pipeline::{
    Options, PIPELINE, Pass, PassContext, lower, prepare, prepare_early, prepare_rest,
};
pub use share_loads::{GROUP_SIDE, Sharing, share_loads};
pub use sign_barriers::sign_barriers;
pub use single_trip_loops::single_trip_loops;
pub use tables_to_inputs::tables_to_inputs;

/// How many values a module may come to have. One operation can become hundreds, so a pass that
/// expands them stops doing so beyond this, and what it then gives is refused.
const MAX_VALUES: usize = 3_000_000;

fn is_too_large(module: &crate::ir::Module) -> bool {
    module.values().len() > MAX_VALUES
}
