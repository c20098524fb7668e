//! Facts about a module's values, for passes and backends to share.

mod affine;
mod coalesce;
mod cost;
pub(crate) mod flow;
mod interval;
mod linear;
pub mod ranges;
mod uniformity;
mod uses;

pub use affine::{Affine, Slope};
pub(crate) use coalesce::base_and_offset;
pub use coalesce::{CoalescedLoad, coalesced_loads};
pub use cost::{CostModel, Locality};
pub use interval::Interval;
pub use linear::Linear;
pub use uniformity::Uniformity;
pub use uses::use_counts;
