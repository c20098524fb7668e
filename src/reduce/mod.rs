//! Sums, extremes and their places, computed by kernels on a buffer's own device.

mod doubles;

use std::sync::{Arc, OnceLock};

use percell_core::data::{Elements, Shape};
use percell_core::host::DefaultFloats;
use percell_core::passes::Options;
use percell_core::{Error, ErrorKind, Result, SourceFile};
use percell_frontend_js::Settings;

use crate::binding::Grid;
use crate::code::Code;
use crate::{Argument, Buffer, Device, Kernel};

/// How many times shorter a step of `fold.js` makes a row.
const FAN: usize = 16;
const CONSTANTS: [&str; 6] = ["adds", "maximises", "seeks", "rank", "soughtRank", "isLast"];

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

/// What a step does.
#[derive(Clone, Copy)]
enum Fold<'a> {
    Sum,
    Min,
    Max,
    /// The least index of the elements that equal these.
    Seek(&'a Buffer),
}

/// What is reduced to one number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    Rows,
}

/// A device's copy of `fold.js` for each kind of [`Fold`], so that each has its own cache.
#[derive(Default)]
pub(crate) struct Folds([OnceLock<Result<Arc<Code>>>; 4]);

impl Folds {
    fn of(&self, fold: Fold<'_>) -> &OnceLock<Result<Arc<Code>>> {
        let [sum, min, max, seek] = &self.0;
        match fold {
            Fold::Sum => sum,
            Fold::Min => min,
            Fold::Max => max,
            Fold::Seek(_) => seek,
        }
    }
}

impl Buffer {
    /// Reduces all its elements on its device, and reads back only the answer. An index counts
    /// elements as they lie in [`Self::to_vec`].
    pub fn reduce(&self, reduction: Reduction) -> Result<f64> {
        Ok(self.reduced(reduction, Extent::Whole)?.to_vec_f64()?[0])
    }

    /// Reduces each row, which is its last dimension, and leaves the answers on its device. The
    /// answer for a single row has shape `[1]`.
    pub fn reduce_rows(&self, reduction: Reduction) -> Result<Buffer> {
        self.reduced(reduction, Extent::Rows)
    }

    pub(crate) fn reduced(&self, reduction: Reduction, extent: Extent) -> Result<Buffer> {
        let _floats = DefaultFloats::enter();
        let (fold, seeks) = self.plan(reduction)?;
        if let Some(Elements::F64(doubles)) = self.host_elements() {
            return self.reduced_on_host(doubles, reduction, extent);
        }
        let value = self.fold(fold, extent)?;
        if seeks { self.fold(Fold::Seek(&value), extent) } else { Ok(value) }
    }

    fn reduced_on_host(
        &self,
        doubles: &[f64],
        reduction: Reduction,
        extent: Extent,
    ) -> Result<Buffer> {
        self.check_open()?;
        let (&length, outer) = self.shape().split_last().expect("a buffer has a dimension");
        let (answers, shape) = match (extent, reduction) {
            (Extent::Rows, _) if !outer.is_empty() => {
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

    /// The fold that finds a value, and whether its index is wanted instead.
    fn plan(&self, reduction: Reduction) -> Result<(Fold<'static>, bool)> {
        self.check_open()?;
        if self.is_picture() {
            return Err(Error::new(ErrorKind::Argument, "a picture can't be reduced")
                .with_help("return the numbers to reduce from a kernel"));
        }
        if self.0.shape.elements() == 0 {
            let message = format!("a buffer of shape {:?} has nothing to reduce", self.0.shape);
            return Err(Error::new(ErrorKind::Argument, message));
        }
        Ok(match reduction {
            Reduction::Sum => (Fold::Sum, false),
            Reduction::Min | Reduction::ArgMin => (Fold::Min, reduction == Reduction::ArgMin),
            Reduction::Max | Reduction::ArgMax => (Fold::Max, reduction == Reduction::ArgMax),
        })
    }

    fn row_length(&self) -> usize {
        self.0.shape[self.0.shape.len() - 1]
    }

    fn fold(&self, first: Fold<'_>, extent: Extent) -> Result<Buffer> {
        let later = if let Fold::Seek(_) = first { Fold::Min } else { first };
        let is_done = |it: &Buffer| match extent {
            Extent::Rows if self.shape().len() > 1 => it.shape().len() < self.shape().len(),
            _ => it.shape() == [1],
        };
        let mut folded = self.step(first, extent)?;
        while !is_done(&folded) {
            folded = folded.step(later, extent)?;
        }
        Ok(folded)
    }

    fn step(&self, fold: Fold<'_>, extent: Extent) -> Result<Buffer> {
        let (rank, is_last) = (self.shape().len(), self.row_length() <= FAN);
        let mut size: Vec<_> = self.shape().iter().rev().copied().collect();
        size[0] = size[0].div_ceil(FAN);
        let grid = Grid::new(&size[usize::from(is_last && rank > 1)..])?;

        let mut arguments = vec![Argument::from(self)];
        if let Fold::Seek(sought) = fold {
            let count =
                if extent == Extent::Rows { self.row_length() } else { self.0.shape.elements() };
            arguments.extend([sought.into(), count.into()]);
        }
        let constants = vec![
            matches!(fold, Fold::Sum).into(),
            matches!(fold, Fold::Max).into(),
            matches!(fold, Fold::Seek(_)).into(),
            rank.into(),
            (if extent == Extent::Rows { rank - 1 } else { 0 }).into(),
            is_last.into(),
        ];
        let device = &self.0.device;
        let code = device.0.folds.of(fold).get_or_init(|| parse(device)).clone()?;
        let mut kernel = Kernel::new(device.clone(), code, constants);
        kernel.grid = Some(grid);
        kernel.run(arguments)
    }
}

fn parse(device: &Device) -> Result<Arc<Code>> {
    let file = SourceFile::new("fold.js", include_str!("fold.js"));
    let constants = CONSTANTS.map(String::from).to_vec();
    Code::new(device, file, &[], &[], constants, Options::default(), Settings::default())
        .map(Arc::new)
}
