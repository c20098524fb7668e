//! Operations on whole arrays: reductions, scans, sorts, filters, histograms and scatters.
//!
//! `kernels` builds each from built-in kernels, so that every backend has it. A CPU takes the faster
//! code in `host`, and so do doubles, which no GPU holds.

mod check;
mod host;
mod kernels;
mod operand;
mod reduce;

use percell_core::Result;
use percell_core::backend::{DeviceKind, Target};
use percell_core::data::Element;
use percell_core::future::block_on;
use percell_core::host::DefaultFloats;

use crate::fusion::Batch;
use crate::{Argument, Arguments, Buffer, Device, Precision, ResultType, Task};
use operand::Operand;
pub use reduce::Reduction;

/// Something to do to whole arrays, with [`Device::apply`] or as a
/// [step of a pipeline](crate::pipeline::Plan::apply).
///
/// ```
/// use percell::{Device, Operation};
///
/// let device = Device::new()?;
/// let counts = device.apply(Operation::histogram(3), (&[2, 0, 2, 7],))?;
/// let starts = device.apply(Operation::scan().exclusive(), (&counts,))?;
/// assert_eq!(starts.to_vec()?, [0.0, 1.0, 1.0]);
/// # Ok::<(), percell::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Operation {
    kind: Kind,
    exclusive: bool,
    descending: bool,
    by_component: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Upload,
    Reduce(Reduction),
    ReduceRows(Reduction),
    Scan,
    Sort,
    Argsort,
    Filter,
    Histogram(usize),
    Scatter(usize, Combine),
}

/// What a [scatter](Operation::scatter) makes of the values that go to one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Combine {
    /// Their sum.
    Sum,
    /// The least; NaN if there is one, as with `Math.min`.
    Min,
    /// The greatest, likewise.
    Max,
    /// The one that comes last.
    Last,
}

impl Operation {
    const fn new(kind: Kind) -> Self {
        Self { kind, exclusive: false, descending: false, by_component: false }
    }

    /// [`Device::upload`].
    #[doc(hidden)]
    pub const fn upload() -> Self {
        Self::new(Kind::Upload)
    }

    /// Reduces all of an array to one of shape `[1]`.
    pub const fn reduce(reduction: Reduction) -> Self {
        Self::new(Kind::Reduce(reduction))
    }

    /// Reduces each row, which is an array's last dimension.
    pub const fn reduce_rows(reduction: Reduction) -> Self {
        Self::new(Kind::ReduceRows(reduction))
    }

    /// The running sums along each row. Vectors are added by component.
    pub const fn scan() -> Self {
        Self::new(Kind::Scan)
    }

    /// Sorts each row as a typed array does: ascending, with -0 before 0 and NaN last.
    pub const fn sort() -> Self {
        Self::new(Kind::Sort)
    }

    /// The indices that would sort each row. Equal keys keep their order.
    pub const fn argsort() -> Self {
        Self::new(Kind::Argsort)
    }

    /// Takes values and a mask, and gives the values whose mask is neither 0 nor NaN, in order. It
    /// waits for the device, to learn how many those are.
    pub const fn filter() -> Self {
        Self::new(Kind::Filter)
    }

    /// Counts how often each index below `bins` occurs. Any other is dropped.
    pub const fn histogram(bins: usize) -> Self {
        Self::new(Kind::Histogram(bins))
    }

    /// Takes indices and values, and combines the values of each index below `size`. A place that
    /// gets none holds 0.
    pub const fn scatter(size: usize, combine: Combine) -> Self {
        Self::new(Kind::Scatter(size, combine))
    }

    /// Makes a scan leave each element out of its own sum, so that a row starts with 0.
    pub const fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }

    /// Reverses a sort's order. Equal keys still keep theirs.
    pub const fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Makes a reduction or a scan take the last dimension for components, each with an answer of its own.
    pub const fn by_component(self) -> Self {
        Self { by_component: true, ..self }
    }

    /// The operand that has its values, or else its keys or indices.
    fn values<'o, 'a>(self, operands: &'o [Operand<'a>]) -> &'o Operand<'a> {
        &operands[usize::from(matches!(self.kind, Kind::Scatter(..)))]
    }

    /// Whether a GPU would round its doubles, or have to emulate them though all is on the host.
    fn needs_host(self, operands: &[Operand<'_>]) -> bool {
        let is_doubles = |it: &Operand<'_>| it.ty.element == Element::F64 && it.is_on_host();
        let values = self.values(operands);
        (operands.iter().any(is_doubles) && operands.iter().all(Operand::is_on_host))
            || (is_doubles(values) && values.bound().is_none_or(|it| it.fractions))
    }

    pub(crate) async fn run<'a>(
        self,
        batch: &mut Batch<'a>,
        arguments: Vec<Argument<'a>>,
    ) -> Result<Buffer> {
        let device = batch.device;
        self.check(arguments.len())?;
        device.check_open("the operation")?;
        if self.kind == Kind::Upload {
            return device.upload(&arguments[0]);
        }
        let mut operands = self.operands(device, arguments)?;
        if let Kind::Reduce(reduction) | Kind::ReduceRows(reduction) = self.kind {
            return reduce::run(batch, operands.remove(0), reduction).await;
        }
        let form = self.form(&operands)?;
        if form.shape.elements() == 0 || operands[0].shape.elements() == 0 {
            return form.zeros(device);
        }
        if device.report().kind == DeviceKind::Cpu || self.needs_host(&operands) {
            host::run(batch, self, &operands, form).await
        } else {
            kernels::run(batch, self, operands, form).await
        }
    }
}

impl Device {
    /// Applies an operation to arrays or buffers, and leaves its result on this device.
    pub fn apply<'a>(
        &self,
        operation: Operation,
        operands: impl Into<Arguments<'a>>,
    ) -> Result<Buffer> {
        block_on(operation.run(&mut Batch::new(self, None, None), operands.into().0.into_vec()))
    }

    /// Like [`Self::apply`], but a CPU may write a scan or a sort straight into the memory that `allocate`
    /// gives, and then gives no buffer. `allocate` is told the result's shape and its
    /// [exact type](Buffer::exact_type), which is `F32` or `F64`.
    #[doc(hidden)]
    pub fn apply_into<'a, 'm>(
        &self,
        operation: Operation,
        operands: impl Into<Arguments<'a>>,
        mut allocate: impl FnMut(&[usize], ResultType) -> Option<Target<'m>>,
    ) -> Result<Option<Buffer>> {
        if self.report().kind != DeviceKind::Cpu
            || !matches!(operation.kind, Kind::Scan | Kind::Sort)
        {
            return self.apply(operation, operands).map(Some);
        }
        let (_floats, arguments) = (DefaultFloats::enter(), operands.into().0.into_vec());
        operation.check(arguments.len())?;
        self.check_open("the operation")?;
        let operands = operation.operands(self, arguments)?;
        let (values, form) = (&operands[0], operation.form(&operands)?);
        if form.shape.elements() == 0 {
            return form.zeros(self).map(Some);
        }
        let is_plain = values.precision() == Precision::Single && !values.has_vectors();
        let allocate = &mut |element| {
            is_plain.then(|| allocate(&form.shape, ResultType::of(form.kind, element)))?
        };
        host::run_into(self, operation, &operands, form, allocate)
    }

    /// Starts [`Self::apply`] and returns at once. Borrowed arrays are copied first.
    pub fn start<'a>(
        &self,
        operation: Operation,
        operands: impl Into<Arguments<'a>>,
    ) -> Task<Buffer> {
        self.spawn(operation, operands.into(), false, |it| it)
    }

    /// Like [`Self::start`], with the result in a list, and [fetched](Buffer::fetch) if asked.
    #[doc(hidden)]
    pub fn start_list<'a>(
        &self,
        operation: Operation,
        operands: impl Into<Arguments<'a>>,
        fetches: bool,
    ) -> Task<Vec<Buffer>> {
        self.spawn(operation, operands.into(), fetches, |it| vec![it])
    }

    fn spawn<T: Send + 'static>(
        &self,
        operation: Operation,
        operands: Arguments<'_>,
        fetches: bool,
        wrap: fn(Buffer) -> T,
    ) -> Task<T> {
        let (device, operands) = (self.clone(), operands.into_owned().into_vec());
        Task::spawn(self, |progress| async move {
            let result =
                operation.run(&mut Batch::new(&device, None, Some(&progress)), operands).await?;
            result.settle().await?;
            Ok(wrap(if fetches { result.fetched().await? } else { result }))
        })
    }
}

impl Buffer {
    /// Reduces all its elements on its device, and reads back only the answer. An index counts
    /// elements as they lie in [`Self::to_vec`].
    pub fn reduce(&self, reduction: Reduction) -> Result<f64> {
        Ok(self.applied(Operation::reduce(reduction))?.to_vec_f64()?[0])
    }

    /// Reduces each row, which is its last dimension, and leaves the answers on its device. The
    /// answer for a single row has shape `[1]`.
    pub fn reduce_rows(&self, reduction: Reduction) -> Result<Buffer> {
        self.applied(Operation::reduce_rows(reduction))
    }

    fn applied(&self, operation: Operation) -> Result<Buffer> {
        self.check_open()?;
        self.0.device.apply(operation, (self,))
    }
}
