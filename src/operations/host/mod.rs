//! Operations in Rust, on the host's threads. No result depends on how many those are.

mod filter;
mod integer_scan;
mod memory;
mod radix;
mod scan;
mod scatter;
mod sort;

use percell_core::Result;
use percell_core::backend::DeviceKind;

use super::operand::{Form, Operand};
use super::{Kind, Operation};
use crate::download::HostCopies;
use crate::fusion::Batch;
use crate::{Buffer, Device, Precision};
use memory::{Allocate, unwritten};

/// Evaluates an expression with the slice that some `Elements` hold, whatever its type.
macro_rules! with_slice {
    ($elements:expr, |$slice:ident| $body:expr) => {
        match $elements {
            percell_core::data::Elements::I8($slice) => $body,
            percell_core::data::Elements::U8($slice) => $body,
            percell_core::data::Elements::I16($slice) => $body,
            percell_core::data::Elements::U16($slice) => $body,
            percell_core::data::Elements::I32($slice) => $body,
            percell_core::data::Elements::U32($slice) => $body,
            percell_core::data::Elements::F32($slice) => $body,
            percell_core::data::Elements::F64($slice) => $body,
            _ => percell_core::ir::unasked(),
        }
    };
}
use with_slice;

/// The elements in a part that one thread takes.
const PART: usize = 1 << 16;

/// Runs an operation that has something to do, and isn't a reduction.
pub async fn run<'a>(
    batch: &mut Batch<'a>,
    operation: Operation,
    operands: &[Operand<'a>],
    form: Form,
) -> Result<Buffer> {
    // A browser's GPU can't be waited for, so what is on one is fetched first.
    let mut copies = HostCopies::default();
    if batch.device.report().kind != DeviceKind::Cpu {
        batch.flush().await?;
        for buffer in operands.iter().filter_map(|it| it.argument.buffer()) {
            copies.add(buffer).await?;
        }
    }
    let (size, combine) = match operation.kind {
        Kind::Histogram(size) => (size, None),
        Kind::Scatter(size, combine) => (size, Some(combine)),
        _ => {
            batch.flush().await?;
            let result = run_into(batch.device, operation, operands, form, &mut |_| None)?;
            return Ok(result.expect("it had no other memory"));
        }
    };
    let elements = scatter::run(batch, operands, size, combine).await?;
    form.keep(batch.device, elements, precision(operation, operands))
}

/// Runs a scan, a sort or a filter whose operands have their elements. It gives nothing if the result went
/// to the caller's memory.
pub fn run_into(
    device: &Device,
    operation: Operation,
    operands: &[Operand<'_>],
    mut form: Form,
    allocate: &mut Allocate<'_, '_>,
) -> Result<Option<Buffer>> {
    let (values, held) = (&operands[0], operands[0].elements()?);
    let (elements, length, components) = (held.elements(), values.length(), values.components());
    let written = match operation.kind {
        Kind::Scan => scan::run(elements, length, components, operation.exclusive, allocate)?,
        Kind::Sort => sort::keys(elements, length, operation.descending, allocate)?,
        Kind::Argsort => Some(sort::order(elements, length, operation.descending)?),
        _ => {
            let kept = filter::run(elements, components, operands[1].elements()?.elements())?;
            form = form.with_length(kept.elements().count() / components);
            Some(kept)
        }
    };
    written.map(|it| form.keep(device, it, precision(operation, operands))).transpose()
}

fn precision(operation: Operation, operands: &[Operand<'_>]) -> Precision {
    let are_indices = matches!(operation.kind, Kind::Argsort | Kind::Histogram(_));
    if are_indices { Precision::Single } else { operation.values(operands).precision() }
}
