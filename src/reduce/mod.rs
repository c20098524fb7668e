//! Sums, extremes and their places, computed by kernels on a buffer's own device.

use std::sync::{Arc, OnceLock};

use percell_core::data::Element;
use percell_core::ir::MAX_EXACT;
use percell_core::passes::Options;
use percell_core::{Error, ErrorKind, Result, SourceFile};
use percell_frontend_js::Settings;

use crate::binding::Grid;
use crate::code::Code;
use crate::{Argument, Buffer, Device, Kernel, Precision};

/// How many times shorter a step of `fold.js` makes a row.
const FAN: usize = 16;
const CONSTANTS: [&str; 8] =
    ["adds", "maximises", "seeks", "rank", "soughtRank", "isLast", "double", "isNear"];

/// An index that an `f32` can't hold is found in two parts, of which the lower has this many bits.
const LOW_BITS: u32 = 12;

/// A way to make one number of many. Each takes the elements as [`Buffer::to_vec`] gives them, or
/// as doubles if that is the buffer's [precision](Buffer::precision). Integers are compared exactly.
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
    /// The least `(index - base) >> shift` of the elements that equal what is sought.
    Seek {
        sought: &'a Buffer,
        base: u32,
        shift: u32,
    },
}

/// What is reduced to one number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    Rows,
}

/// A device's copy of `fold.js` for each precision and kind of [`Fold`], so that each has its own cache.
#[derive(Default)]
pub(crate) struct Folds([[OnceLock<Result<Arc<Code>>>; 4]; 2]);

impl Folds {
    fn of(&self, fold: Fold<'_>, double: bool) -> &OnceLock<Result<Arc<Code>>> {
        let [sum, min, max, seek] = &self.0[usize::from(double)];
        match fold {
            Fold::Sum => sum,
            Fold::Min => min,
            Fold::Max => max,
            Fold::Seek { .. } => seek,
        }
    }
}

impl Buffer {
    /// Reduces all its elements on its device, and reads back only the answer. An index counts
    /// elements as they lie in [`Self::to_vec`].
    pub fn reduce(&self, reduction: Reduction) -> Result<f64> {
        let read = |buffer: Buffer| Ok(buffer.to_vec_f64()?[0]);
        let (fold, seeks) = self.plan(reduction)?;
        if seeks && self.0.shape.elements() <= MAX_EXACT as usize {
            return read(self.reduced(reduction, Extent::Whole)?);
        }
        let near = self.near(fold, Extent::Whole)?;
        let sought = self.fold(fold, Extent::Whole, near.as_ref())?;
        if !seeks {
            let (value, near) = (read(sought)?, near.map(read).transpose()?);
            return Ok(near.map_or(value, |it| it + value));
        }
        let seek = |base, shift| {
            read(self.fold(
                Fold::Seek { sought: &sought, base, shift },
                Extent::Whole,
                near.as_ref(),
            )?)
        };
        let base = (seek(0, LOW_BITS)? as u32) << LOW_BITS;
        Ok(f64::from(base) + seek(base, 0)?)
    }

    /// Reduces each row, which is its last dimension, and leaves the answers on its device. The
    /// answer for a single row has shape `[1]`.
    pub fn reduce_rows(&self, reduction: Reduction) -> Result<Buffer> {
        self.reduced(reduction, Extent::Rows)
    }

    pub(crate) fn reduced(&self, reduction: Reduction, extent: Extent) -> Result<Buffer> {
        let (fold, seeks) = self.plan(reduction)?;
        let count = match extent {
            Extent::Whole => self.0.shape.elements(),
            Extent::Rows => self.row_length(),
        };
        if seeks && count > MAX_EXACT as usize {
            let message = format!("a buffer can't hold an index among {count} elements exactly");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("`Buffer::reduce` gives any index exactly; or use shorter rows"));
        }
        if !seeks {
            return self.fold(fold, extent, None);
        }
        let near = self.near(fold, extent)?;
        let sought = &self.fold(fold, extent, near.as_ref())?;
        self.fold(Fold::Seek { sought, base: 0, shift: 0 }, extent, near.as_ref())
    }

    /// The rounded extreme, if the elements are integers that an `f32` may not tell apart.
    fn near(&self, fold: Fold<'_>, extent: Extent) -> Result<Option<Buffer>> {
        let is_wide = matches!(self.0.ty.element(), Element::I32 | Element::U32);
        (is_wide && !matches!(fold, Fold::Sum)).then(|| self.fold(fold, extent, None)).transpose()
    }

    /// The fold that finds a value, and whether its index is wanted instead.
    fn plan(&self, reduction: Reduction) -> Result<(Fold<'static>, bool)> {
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

    /// With `near`, each element stands for its distance from that.
    fn fold(&self, first: Fold<'_>, extent: Extent, near: Option<&Buffer>) -> Result<Buffer> {
        let later = if let Fold::Seek { .. } = first { Fold::Min } else { first };
        let is_done = |it: &Buffer| match extent {
            Extent::Rows if self.shape().len() > 1 => it.shape().len() < self.shape().len(),
            _ => it.shape() == [1],
        };
        let mut folded = self.step(first, extent, near)?;
        while !is_done(&folded) {
            folded = folded.step(later, extent, None)?;
        }
        Ok(folded)
    }

    fn step(&self, fold: Fold<'_>, extent: Extent, near: Option<&Buffer>) -> Result<Buffer> {
        let (rank, is_last) = (self.shape().len(), self.row_length() <= FAN);
        let mut size: Vec<_> = self.shape().iter().rev().copied().collect();
        size[0] = size[0].div_ceil(FAN);
        let grid = Grid::new(&size[usize::from(is_last && rank > 1)..])?;

        let mut arguments = vec![Argument::from(self), near.map_or(0.into(), Into::into)];
        if let Fold::Seek { sought, base, shift } = fold {
            arguments.extend([sought.into(), base.into(), shift.into()]);
        }
        let double = self.precision() == Precision::Double;
        let constants = vec![
            matches!(fold, Fold::Sum).into(),
            matches!(fold, Fold::Max).into(),
            matches!(fold, Fold::Seek { .. }).into(),
            rank.into(),
            (if extent == Extent::Rows { rank - 1 } else { 0 }).into(),
            is_last.into(),
            double.into(),
            near.is_some().into(),
        ];
        let device = &self.0.device;
        let code = device.0.folds.of(fold, double).get_or_init(|| parse(device, double)).clone()?;
        let mut kernel = Kernel::new(device.clone(), code, constants);
        kernel.grid = Some(grid);
        kernel.run(arguments)
    }
}

fn parse(device: &Device, double: bool) -> Result<Arc<Code>> {
    let file = SourceFile::new("fold.js", include_str!("fold.js"));
    let constants = CONSTANTS.map(String::from).to_vec();
    let settings = Settings { double, ..Settings::default() };
    Code::new(device, file, &[], &[], constants, Options::default(), settings).map(Arc::new)
}
