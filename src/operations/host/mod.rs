//! Operations in Rust, on the host's threads. No result depends on how many those are.

mod filter;
mod radix;
mod scan;
mod scatter;
mod sort;

use bytemuck::Zeroable;
use percell_core::Result;
use percell_core::backend::DeviceKind;
use percell_core::data::zeros;
use percell_core::host::expect_writes;

use super::operand::{Form, Operand};
use super::{Kind, Operation};
use crate::download::HostCopies;
use crate::fusion::Batch;
use crate::{Buffer, Precision};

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

/// Memory that is about to be written in full.
fn unwritten<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    let mut memory = zeros(count)?;
    expect_writes(&mut memory);
    Ok(memory)
}

/// Runs an operation that has something to do, and isn't a reduction.
pub async fn run<'a>(
    batch: &mut Batch<'a>,
    operation: Operation,
    operands: &[Operand<'a>],
    mut form: Form,
) -> Result<Buffer> {
    // A browser's GPU can't be waited for, so what is on one is fetched first.
    let mut copies = HostCopies::default();
    if batch.device.report().kind != DeviceKind::Cpu {
        batch.flush().await?;
        for buffer in operands.iter().filter_map(|it| it.argument.buffer()) {
            copies.add(buffer).await?;
        }
    }
    let values = operation.values(operands);
    let elements = match operation.kind {
        Kind::Histogram(size) => scatter::run(batch, operands, size, None).await?,
        Kind::Scatter(size, combine) => scatter::run(batch, operands, size, Some(combine)).await?,
        kind => {
            batch.flush().await?;
            let held = values.elements()?;
            let (elements, length) = (held.elements(), values.length());
            match kind {
                Kind::Scan => {
                    scan::run(elements, length, values.components(), operation.exclusive)?
                }
                Kind::Sort => sort::keys(elements, length, operation.descending)?,
                Kind::Argsort => sort::order(elements, length, operation.descending)?,
                _ => {
                    let mask = operands[1].elements()?;
                    let kept = filter::run(elements, values.components(), mask.elements())?;
                    form = form.with_length(kept.elements().count() / values.components());
                    kept
                }
            }
        }
    };
    let are_indices = matches!(operation.kind, Kind::Argsort | Kind::Histogram(_));
    let precision = if are_indices { Precision::Single } else { values.precision() };
    form.keep(batch.device, elements, precision)
}
