//! Sums, extremes and their places, computed by kernels on a buffer's own device.

mod doubles;
mod stage;

use percell_core::data::{Elements, Shape};
use percell_core::future::block_on;
use percell_core::{Error, ErrorKind, Result};

use crate::binding::Grid;
use crate::builtin::BuiltinKernel;
use crate::launch::Destination;
use crate::{Argument, Buffer};

/// How many elements a cell combines in one stage.
const FAN_IN: usize = 16;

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
}

/// What is reduced to one number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    Whole,
    Rows,
}

impl Buffer {
    /// Reduces all its elements on its device, and reads back only the answer. An index counts
    /// elements as they lie in [`Self::to_vec`].
    pub fn reduce(&self, reduction: Reduction) -> Result<f64> {
        Ok(block_on(self.reduced(reduction, Scope::Whole))?.to_vec_f64()?[0])
    }

    /// Reduces each row, which is its last dimension, and leaves the answers on its device. The
    /// answer for a single row has shape `[1]`.
    pub fn reduce_rows(&self, reduction: Reduction) -> Result<Buffer> {
        block_on(self.reduced(reduction, Scope::Rows))
    }

    pub(crate) async fn reduced(&self, reduction: Reduction, scope: Scope) -> Result<Buffer> {
        self.check_reducible()?;
        if let Some(Elements::F64(doubles)) = self.host_elements() {
            return self.reduced_on_host(doubles, reduction, scope);
        }
        // A single row is the whole.
        let scope = if self.shape().len() == 1 { Scope::Whole } else { scope };
        let kernel = match reduction {
            Reduction::Sum => &stage::SUM,
            Reduction::Min | Reduction::ArgMin => &stage::MIN,
            Reduction::Max | Reduction::ArgMax => &stage::MAX,
        };
        let value = self.later_stages(self.stage(kernel, None).await?, kernel, scope).await?;
        if !matches!(reduction, Reduction::ArgMin | Reduction::ArgMax) {
            return Ok(value);
        }
        let find = if scope == Scope::Rows { &stage::FIND_IN_ROWS } else { &stage::FIND };
        self.later_stages(self.stage(find, Some(&value)).await?, &stage::MIN, scope).await
    }

    fn reduced_on_host(
        &self,
        doubles: &[f64],
        reduction: Reduction,
        scope: Scope,
    ) -> Result<Buffer> {
        let (&length, outer) = self.shape().split_last().expect("a buffer has a dimension");
        let (answers, shape) = match (scope, reduction) {
            (Scope::Rows, _) if !outer.is_empty() => {
                (doubles::rows(doubles, length, reduction), outer)
            }
            (_, Reduction::Sum) => {
                let sums = doubles::rows(doubles, length, reduction);
                (
                    outer.iter().rfold(sums, |sums, &it| doubles::rows(&sums, it, reduction)),
                    &[1][..],
                )
            }
            _ => (doubles::rows(doubles, doubles.len(), reduction), &[1][..]),
        };
        self.0.device.doubles(
            answers,
            Shape::new(shape).expect("it is a part of a shape"),
            self.precision(),
        )
    }

    fn check_reducible(&self) -> Result<()> {
        self.check_open()?;
        if self.is_picture() {
            return Err(Error::new(ErrorKind::Argument, "a picture can't be reduced")
                .with_help("return the numbers to reduce from a kernel"));
        }
        if self.0.shape.elements() == 0 {
            let message = format!("a buffer of shape {:?} has nothing to reduce", self.0.shape);
            return Err(Error::new(ErrorKind::Argument, message));
        }
        Ok(())
    }

    /// Runs stages on `partial`, the result of this buffer's first stage, until the answer is left.
    async fn later_stages(
        &self,
        mut partial: Buffer,
        kernel: &BuiltinKernel,
        scope: Scope,
    ) -> Result<Buffer> {
        let is_answer = |it: &Buffer| match scope {
            Scope::Rows => it.shape().len() < self.shape().len(),
            Scope::Whole => it.shape() == [1],
        };
        while !is_answer(&partial) {
            partial = partial.stage(kernel, None).await?;
        }
        Ok(partial)
    }

    /// Runs one stage. If that leaves one element of each row, the result has no dimension for them.
    async fn stage(&self, kernel: &BuiltinKernel, sought: Option<&Buffer>) -> Result<Buffer> {
        let mut size: Vec<_> = self.shape().iter().rev().copied().collect();
        size[0] = size[0].div_ceil(FAN_IN);
        let grid = Grid::new(if size[0] == 1 && size.len() > 1 { &size[1..] } else { &size })?;
        let arguments: Vec<_> = [self].into_iter().chain(sought).map(Argument::from).collect();
        let kernel = self.0.device.builtin(kernel, grid)?;
        Ok(kernel
            .launch(&arguments, kernel.next_call(), Destination::Buffers)
            .await?
            .swap_remove(0))
    }
}
