//! Facts about a module's values, for passes and backends to share.

mod affine;
mod flow;
pub mod ranges;
mod uniformity;

pub use affine::{Affine, Slope};
pub use uniformity::Uniformity;
