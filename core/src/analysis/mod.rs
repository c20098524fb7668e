//! Facts about a module's values, for passes and backends to share.

mod affine;
mod flow;
mod uniformity;

pub use affine::{Affine, Slope};
pub use uniformity::Uniformity;
