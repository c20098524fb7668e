//! Sums, means, extremes and their places. Every device computes them with the same kernels.

mod doubles;
mod stage;

use percell_core::data::{Element, Elements};
use percell_core::ir::Binary;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, Values};

use super::kernels::{Arrange, Transpose};
use super::operand::{Lines, Operand};
use crate::Buffer;
use crate::fusion::Batch;
use stage::{STRIP, Stage, Task};

/// How many elements a cell combines in one stage.
const FAN_IN: usize = 16;
/// A flat array of this many elements no longer fits a core's cache.
const MIN_STRIPPED: usize = 1 << 17;

/// A way to make one number of many. Integers stay exact, and doubles stay doubles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum, added pairwise in an order that depends only on the shape.
    Sum,
    /// The least; NaN if there is one, as with `Math.min`.
    Min,
    /// The greatest, likewise.
    Max,
    /// The index of the first element that is the least, or of the first NaN.
    ArgMin,
    /// The index of the first element that is the greatest, or of the first NaN.
    ArgMax,
    /// Their sum over their count.
    Mean,
}

/// What is reduced to one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Whole,
    Rows,
}

pub(super) async fn run<'a>(
    batch: &mut Batch<'a>,
    operand: Operand<'a>,
    reduction: Reduction,
) -> Result<Buffer> {
    let form = operand.reduced_form();
    if operand.shape.elements() == 0 {
        if reduction == Reduction::Sum {
            return form.zeros(batch.device);
        }
        let message = format!("an array of shape {:?} has nothing to reduce", operand.shape);
        return Err(Error::new(ErrorKind::Argument, message));
    }
    if operand.ty.element == Element::F64 && !operand.ty.is_expansion {
        batch.flush().await?;
        let held = operand.elements()?;
        let Elements::F64(doubles) = held.elements() else { unreachable!("they are doubles") };
        let answers = doubles::lines(doubles, &operand, reduction);
        return form.keep(batch.device, answers.into(), operand.precision());
    }

    let (length, Lines { outer, has_components, .. }) = (operand.length(), operand.lines);
    // A mean of integers past 2^24 is a double, as an `f32` would round it by more than 1.
    let is_wide = reduction == Reduction::Mean && operand.is_wide();
    // A stage's grid has an axis for each dimension, but for a last one that it finishes.
    let is_short = operand.shape.last() <= Some(&FAN_IN);
    let is_rearranged = has_components || operand.shape.len() - usize::from(is_short) > 3;
    let lines = if is_rearranged {
        let grid = [length, operand.rows() * operand.components()];
        let transpose = Transpose { from: operand.source() };
        Operand::rows_of(batch.builtin(transpose, &grid, [operand.argument]).await?)
    } else {
        operand
    };
    let scope = if outer > 0 || is_rearranged { Scope::Rows } else { Scope::Whole };
    let answers = in_stages(batch, lines, reduction, scope).await?;
    if reduction != Reduction::Mean && answers.shape() == &form.shape[..] {
        return Ok(answers);
    }
    let answers = Operand::elements_of(answers);
    let (from, is_mean) = (answers.source(), reduction == Reduction::Mean);
    let bound = if is_mean { Some(Values::FLOATS).filter(|_| !is_wide) } else { from.bound };
    let arrange = Arrange {
        from,
        cells: form.cells(),
        is_mean,
        has_counts: false,
        bound,
        kind: ArrayKind::Plain,
    };
    batch.builtin(arrange, &form.grid(), [answers.argument, length.into()]).await
}

async fn in_stages<'a>(
    batch: &mut Batch<'a>,
    operand: Operand<'a>,
    reduction: Reduction,
    scope: Scope,
) -> Result<Buffer> {
    let task = match reduction {
        Reduction::Sum | Reduction::Mean => Task::Sum,
        Reduction::Min | Reduction::ArgMin => Task::Extreme(Binary::Min),
        Reduction::Max | Reduction::ArgMax => Task::Extreme(Binary::Max),
    };
    if !matches!(reduction, Reduction::ArgMin | Reduction::ArgMax) {
        return stages(batch, operand, None, [task; 2], scope).await;
    }
    let extreme = stages(batch, operand.clone(), None, [task; 2], scope).await?;
    stages(batch, operand, Some(extreme), [Task::Find(scope), Task::Extreme(Binary::Min)], scope)
        .await
}

/// Runs a stage of the first task, and then stages of the second until the answer is left.
async fn stages<'a>(
    batch: &mut Batch<'a>,
    mut operand: Operand<'a>,
    mut sought: Option<Buffer>,
    [mut task, later]: [Task; 2],
    scope: Scope,
) -> Result<Buffer> {
    let rank = operand.shape.len();
    // Wide numbers keep the order in which `doubles` adds them, as one backend has them there and another here.
    let goes_down = rank == 1 && operand.shape[0] >= MIN_STRIPPED && !operand.ty.is_wide();
    let mut strips = if goes_down { operand.shape[0].div_ceil(STRIP) } else { 1 };
    loop {
        let (stage, mut size) = (
            Stage { task, goes_down: strips > 1 },
            Vec::from_iter(operand.shape.iter().rev().copied()),
        );
        (size[0], strips) = (size[0].div_ceil(FAN_IN), strips.div_ceil(FAN_IN));
        let grid = match size[..] {
            _ if stage.goes_down => &[STRIP, strips],
            // With one element left of each row, the result has no dimension for them.
            [1, _, ..] => &size[1..],
            _ => &size,
        };
        let arguments = [operand.argument].into_iter().chain(sought.take().map(Into::into));
        let partial = batch.builtin(stage, grid, arguments).await?;
        let is_answer = match scope {
            Scope::Rows => partial.shape().len() < rank,
            Scope::Whole => partial.shape() == [1],
        };
        if is_answer {
            return Ok(partial);
        }
        (operand, task) = (Operand::rows_of(partial), later);
    }
}
