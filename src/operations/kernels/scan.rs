//! Scans and folds, in blocks of [`BLOCK`].
//!
//! A scan adds up each block, scans those totals, and then has each cell add its own block's elements to
//! the total of the blocks before. So a sum is a shallow tree, and its rounding hardly grows with the length.

use percell_core::Result;
use percell_core::ir::{Axis, Binary};
use percell_signature::{Translation, Values};

use super::lines::{Cells, Source, combine, finish};
use crate::Buffer;
use crate::builtin::{Builtin, KernelWriter};
use crate::fusion::Batch;
use crate::operations::operand::{Form, Operand};

pub const BLOCK: usize = 8;

/// The running sums of each line. `bound` holds for any sum along one.
pub async fn run<'a>(
    batch: &mut Batch<'a>,
    values: Operand<'a>,
    bound: Option<Values>,
    exclusive: bool,
    form: Form,
) -> Result<Buffer> {
    let mut levels = vec![values];
    while let Some(last) = levels.last().filter(|it| it.length() > BLOCK) {
        let totals = blocks(batch, last.clone(), Binary::Add, bound).await?;
        levels.push(Operand::rows_of(totals));
    }
    let mut before = None::<Buffer>;
    while let Some(level) = levels.pop() {
        let (exclusive, form) =
            if levels.is_empty() { (exclusive, form) } else { (true, level.form(level.shape)) };
        let (from, has_totals) = (level.source(), before.is_some());
        let running = Running { from, cells: form.cells(), has_totals, exclusive, bound };
        let arguments = [level.argument].into_iter().chain(before.map(Into::into));
        before = Some(batch.builtin(running, &form.grid(), arguments).await?);
    }
    Ok(before.expect("there is a level"))
}

/// Combines all of each line, and gives a row of one element for each.
pub async fn fold<'a>(
    batch: &mut Batch<'a>,
    mut values: Operand<'a>,
    op: Binary,
    bound: Option<Values>,
) -> Result<Buffer> {
    while values.length() > 1 {
        values = Operand::rows_of(blocks(batch, values, op, bound).await?);
    }
    batch.device.upload(values.argument)
}

/// Combines each block, and gives a row for each line.
async fn blocks<'a>(
    batch: &mut Batch<'a>,
    values: Operand<'a>,
    op: Binary,
    bound: Option<Values>,
) -> Result<Buffer> {
    let grid = [values.length().div_ceil(BLOCK), values.rows() * values.components()];
    batch.builtin(Fold { from: values.source(), op, bound }, &grid, [values.argument]).await
}

#[derive(Debug)]
struct Fold {
    from: Source,
    op: Binary,
    bound: Option<Values>,
}

impl Builtin for Fold {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (from, line, block) = (self.from.declare(&mut w, 0), w.cell(Axis::Y), w.cell(Axis::X));
        let (ty, (length, _)) = (from.combined_type(self.op, self.bound), from.length(&mut w));
        let (first, last) = (w.b.mul(block, BLOCK as i32), w.b.sub(length, 1));
        let element = |at: i32| {
            // Past the end a sum adds 0, and an extreme takes the last element again.
            let index = w.b.add(first, at);
            let index = if self.op == Binary::Add { index } else { w.b.min(index, last) };
            let element = from.load(&mut w, line, index);
            w.b.convert(ty, element)
        };
        let mut terms = Vec::from_iter((0..BLOCK as i32).map(element));
        while terms.len() > 1 {
            terms = terms.chunks(2).map(|it| combine(&mut w, self.op, it[0], it[1])).collect();
        }
        finish(w, &[(&terms, self.bound)])
    }
}

/// Running sums within each block. A second array has the total of the blocks before each.
#[derive(Debug)]
struct Running {
    from: Source,
    cells: Cells,
    has_totals: bool,
    exclusive: bool,
    bound: Option<Values>,
}

impl Builtin for Running {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let from = self.from.declare(&mut w, 0);
        let totals = self.has_totals.then(|| w.bounded_array(1, self.bound));
        let (mut row, components) = self.cells.indices(&mut w);
        let (ty, index) = (from.combined_type(Binary::Add, self.bound), row.remove(row.len() - 1));
        let (block, end) =
            (w.b.shr(index, BLOCK.ilog2() as i32), w.b.add(index, i32::from(!self.exclusive)));
        let (first, zero) = (w.b.mul(block, BLOCK as i32), w.b.number(ty, 0.0));
        let running = |component| {
            let mut sum = zero;
            for at in 0..(BLOCK - usize::from(self.exclusive)) as i32 {
                let (index, last) =
                    (w.b.add(first, at), self.from.lines.has_components.then_some(component));
                let indices = Vec::from_iter(row.iter().copied().chain([index]).chain(last));
                let (element, counts) = (w.load(&from.array, &indices), w.b.lt(index, end));
                let element = w.b.convert(ty, element);
                let term = w.b.select(counts, element, zero);
                sum = w.b.add(sum, term);
            }
            let Some(totals) = &totals else { return sum };
            let line = self.cells.line(&mut w, &row, component);
            let before = w.load(totals, &[line, block]);
            let before = w.b.convert(ty, before);
            w.b.add(before, sum)
        };
        let sums = Vec::from_iter(components.into_iter().map(running));
        finish(w, &[(&sums, self.bound)])
    }
}
