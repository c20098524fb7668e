//! Facts about a module's values, for passes and backends to share.

mod affine;
pub(crate) mod flow;
mod linear;
pub mod ranges;
mod stretches;
mod uniformity;

pub use affine::{Affine, Slope};
pub use linear::Linear;
pub(crate) use stretches::base_and_offset;
pub use stretches::{Stretch, stretches};
pub use uniformity::Uniformity;
