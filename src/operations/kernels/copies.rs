//! The kernels that move elements, or say where they go.

use percell_core::ir::{Axis, Type};
use percell_signature::{ArrayKind, Translation, Values};

use super::lines::{Cells, Source, finish, halvings, partition_point};
use crate::builtin::{Builtin, KernelWriter};
use crate::operations::operand::Lines;

/// Makes a row of each line.
#[derive(Debug)]
pub struct Transpose {
    pub from: Source,
}

impl Builtin for Transpose {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (from, line, index) = (self.from.declare(&mut w, 0), w.cell(Axis::Y), w.cell(Axis::X));
        let element = from.load(&mut w, line, index);
        finish(w, &[(&[element], self.from.bound)])
    }

    fn reads_once(&self) -> bool {
        true
    }
}

/// Gives the answers for some lines their result's shape. A second argument is the lines' length if
/// the answers are sums to take the mean of, or else how many values each row had.
#[derive(Debug)]
pub struct Arrange {
    pub from: Source,
    pub cells: Cells,
    pub is_mean: bool,
    /// Whether a row that had no values gives 0.
    pub has_counts: bool,
    pub bound: Option<Values>,
    pub kind: ArrayKind,
}

impl Builtin for Arrange {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (from, first) = (self.from.declare(&mut w, 0), w.b.constant(0));
        let (row, components) = self.cells.indices(&mut w);
        let is_wide = self.from.bound.is_none_or(|it| it.wide) && from.array.ty != Type::F32;
        let length = self.is_mean.then(|| w.number(1, if is_wide { Type::F64 } else { Type::F32 }));
        let has_values = self.has_counts.then(|| {
            let counts = w.bounded_array(1, None);
            let (count, none) = (w.load(&counts, &[row[0], first]), w.b.number(counts.ty, 0.0));
            w.b.ne(count, none)
        });
        let answer = |component| {
            let line = self.cells.line(&mut w, &row, component);
            let (answer, b) = (from.load(&mut w, line, first), &mut w.b);
            let answer = length.map_or(answer, |length| {
                let sum = b.convert(b.ty(length), answer);
                b.div(sum, length)
            });
            let zero = b.number(b.ty(answer), 0.0);
            has_values.map_or(answer, |it| b.select(it, answer, zero))
        };
        let answers = Vec::from_iter(components.into_iter().map(answer));
        finish(w, &[(&answers, self.bound)])
    }

    fn kind(&self) -> ArrayKind {
        self.kind
    }
}

/// The values at the places that a second array gives.
#[derive(Debug)]
pub struct Take {
    pub from: Source,
    pub places: Source,
    /// The number of the first place. A lower one gives 0.
    pub first: i32,
    /// Whether the step that computes the values may be inlined, in place of that for the places.
    pub inlines_values: bool,
    pub cells: Cells,
    pub kind: ArrayKind,
}

impl Builtin for Take {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (from, places) = (self.from.declare(&mut w, 0), self.places.declare(&mut w, 1));
        let (indices, components) = self.cells.indices(&mut w);
        let place = places.integer_at(&mut w, indices[0]);
        let index = w.b.sub(place, self.first);
        let (is_place, index) = (w.b.ge(index, 0), w.b.max(index, 0));
        let value = |component| {
            let (value, zero) =
                (from.load(&mut w, component, index), w.b.number(from.array.ty, 0.0));
            w.b.select(is_place, value, zero)
        };
        let values = Vec::from_iter(components.into_iter().map(value));
        let mut translation = finish(w, &[(&values, self.from.bound)]);
        if self.from.lines.has_components {
            // Any of them may be a column of integers among fractions.
            translation.forecast = translation.forecast.with_whole_components(vec![u8::MAX]);
        }
        translation
    }

    fn reads_once(&self) -> bool {
        self.inlines_values
    }

    fn kind(&self) -> ArrayKind {
        self.kind
    }
}

/// 1 for each element that is truthy, and else 0.
#[derive(Debug)]
pub struct Flags {
    pub from: Source,
}

impl Builtin for Flags {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let (from, index) = (self.from.declare(&mut w, 0), w.cell(Axis::X));
        let (element, b) = (from.at(&mut w, index), &mut w.b);
        let zero = b.number(from.array.ty, 0.0);
        let mut is_truthy = b.ne(element, zero);
        if from.array.ty.is_float() {
            let is_nan = b.is_nan(element);
            is_truthy = b.select(is_nan, false, is_truthy);
        }
        finish(w, &[(&[is_truthy], Some(Values::whole(0.0, 1.0)))])
    }

    fn reads_once(&self) -> bool {
        true
    }
}

/// Takes the running sums of some flags, and gives the place of each 1.
#[derive(Debug)]
pub struct Search {
    pub bound: Option<Values>,
}

impl Builtin for Search {
    fn build(&self, mut w: KernelWriter<'_>) -> Translation {
        let lines = Lines { outer: 0, along: 1, has_components: false };
        let sums = Source { lines, bound: self.bound }.declare(&mut w, 0);
        let ((length, max), number) = (sums.length(&mut w), w.cell(Axis::X));
        let (first, steps) = (w.b.constant(0), w.b.constant(halvings(max) as i32));
        let place = partition_point(&mut w, [first, length], (steps, max), |w, index| {
            let sum = sums.integer_at(w, index);
            w.b.le(sum, number)
        });
        finish(w, &[(&[place], self.bound)])
    }
}
