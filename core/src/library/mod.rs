//! The intrinsics, written once as IR.

use crate::Builder;
use crate::ir::{Intrinsic, Value};

/// Builds the code of a call.
pub(crate) fn expand(_: &mut Builder, function: Intrinsic, _: &[Value]) -> Value {
    todo!("{function:?}")
}
