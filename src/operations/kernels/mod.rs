//! Operations as series of built-in kernels. A cell can only gather, so each asks where its value comes from.
//!
//! | Operation | Method | Loads for each element |
//! | --- | --- | --- |
//! | Scan | Totals of blocks on the way up, and running sums on the way down | About 10 |
//! | Sort | Merges, in which a cell finds its element by a binary search | About 15 for each doubling of the length |
//! | Filter | A scan of the mask, in which each cell searches for its own number | log of the length |
//! | Histogram, scatter | Sorts runs of about as many indices as there are places, finds each place in each run, and folds over the runs | log² of the places |
//!
//! No kernel looks at its arrays. Each is compiled for the bounds that the driver here passes on.

mod copies;
mod lines;
mod scan;
mod scatter;
mod sort;

use percell_core::Result;
use percell_core::future::BoxFuture;
use percell_core::ir::Binary;
use percell_signature::{F64_EXACT, Values};

use super::operand::{Form, Operand, class};
use super::{Combine, Kind, Operation};
use crate::binding::Grid;
use crate::builtin::{Builtin, sum_bound};
use crate::fusion::Batch;
use crate::launch::Results;
use crate::{Argument, Buffer, survey};
pub use copies::{Arrange, Transpose};
use copies::{Flags, Search, Take};
pub use lines::{Cells, Components, Source};

/// Runs an operation that has something to do, and isn't a reduction.
pub async fn run<'a>(
    batch: &mut Batch<'a>,
    operation: Operation,
    operands: Vec<Operand<'a>>,
    form: Form,
) -> Result<Buffer> {
    let mut operands = operands.into_iter();
    let (first, second) = (operands.next().expect("it has an operand"), operands.next());
    match (operation.kind, second) {
        (Kind::Scan, _) => {
            let bound = bound_of_sums(batch, &first).await?;
            scan::run(batch, first, bound, operation.exclusive, form).await
        }
        (Kind::Sort | Kind::Argsort, _) => {
            let (length, has_order) = (first.length(), operation.kind == Kind::Argsort);
            let (keys, order) =
                sort::runs(batch, first, length, has_order, operation.descending).await?;
            Ok(order.unwrap_or(keys))
        }
        (Kind::Filter, Some(mask)) => filter(batch, first, mask, form).await,
        (Kind::Scatter(_, combine), Some(values)) => {
            let bound = match combine {
                Combine::Sum => bound_of_sums(batch, &values).await?,
                _ => values.source().bound,
            };
            scatter::scatter(batch, first, values, combine, bound, form).await
        }
        _ => scatter::histogram(batch, first, form).await,
    }
}

async fn filter<'a>(
    batch: &mut Batch<'a>,
    values: Operand<'a>,
    mask: Operand<'a>,
    form: Form,
) -> Result<Buffer> {
    let (length, from) = (mask.length(), mask.source());
    let flags = Operand::line_of(batch.builtin(Flags { from }, &[length], [mask.argument]).await?);
    let (bound, line) = (counting_to(length), flags.form(flags.shape));
    let count = scan::fold(batch, flags.clone(), Binary::Add, bound).await?;
    let sums = scan::run(batch, flags, bound, false, line).await?;
    batch.flush().await?;
    let form = form.with_length(count.fetched().await?.to_vec_f64()?[0] as usize);
    if form.shape[0] == 0 {
        return form.zeros(batch.device);
    }
    let places = batch.builtin(Search { bound }, &form.shape[..1], [sums.into()]).await?;
    take(batch, values, places, 0, form).await
}

/// The values at some places, of which the first is numbered `first`. A place before that gives 0.
async fn take<'a>(
    batch: &mut Batch<'a>,
    values: Operand<'a>,
    places: Buffer,
    first: i32,
    form: Form,
) -> Result<Buffer> {
    let places = Operand::line_of(places);
    let take = Take {
        from: values.source(),
        places: places.source(),
        first,
        inlines_values: values.argument.buffer().is_some_and(Buffer::is_pending),
        cells: form.cells(),
        kind: form.kind,
    };
    batch.builtin(take, &form.grid(), [values.argument, places.argument]).await
}

/// The bound of counts and indices up to `max`.
fn counting_to(max: usize) -> Option<Values> {
    class(Values::whole(0.0, max as f64))
}

/// The bound of any sum along a line. The operand is read only if nothing bounds its elements.
async fn bound_of_sums(batch: &mut Batch<'_>, operand: &Operand<'_>) -> Result<Option<Values>> {
    let buffer = operand.argument.buffer();
    if let Some(&total) = buffer.and_then(|it| it.0.total.get()) {
        return Ok(counting_to(total));
    }
    let values = match (operand.bound(), buffer) {
        (None, Some(buffer)) => {
            batch.flush().await?;
            let values = buffer.fetched().await?.with_elements(|it| survey::scan(it, false))?;
            *buffer.0.measured[0].get_or_init(|| values)
        }
        (bound, _) => bound.unwrap_or(Values::FLOATS),
    };
    let sums = sum_bound(values, operand.length());
    Ok(class(sums).filter(|_| sums.range().magnitude() <= F64_EXACT))
}

impl<'a> Batch<'a> {
    /// Calls a built-in kernel of one result. Its grid's size is width first.
    pub(super) fn builtin(
        &mut self,
        builtin: impl Builtin + 'static,
        grid: &[usize],
        arguments: impl IntoIterator<Item = Argument<'a>>,
    ) -> BoxFuture<'_, Result<Buffer>> {
        first(self.builtin_map(Box::new(builtin), Grid::new(grid), Vec::from_iter(arguments)))
    }

    /// Likewise, for several results. Boxing keeps one copy of this code, and its callers' futures small.
    fn builtin_map(
        &mut self,
        builtin: Box<dyn Builtin>,
        grid: Result<Grid>,
        arguments: Vec<Argument<'a>>,
    ) -> BoxFuture<'_, Result<Results>> {
        Box::pin(async move {
            let kernel = self.device.builtin(builtin, arguments.len(), grid?)?;
            self.call(&kernel, arguments, kernel.next_call().random).await
        })
    }
}

fn first(results: BoxFuture<'_, Result<Results>>) -> BoxFuture<'_, Result<Buffer>> {
    Box::pin(async { Ok(results.await?.swap_remove(0)) })
}
