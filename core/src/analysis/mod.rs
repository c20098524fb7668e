//! Facts about a module's values, for passes and backends to share.

mod affine;
mod flow;
pub mod ranges;
mod stretches;
mod uniformity;

pub use affine::{Affine, Slope};
pub(crate) use stretches::base_and_offset;
pub use stretches::{Stretch, stretches};
pub use uniformity::Uniformity;
