//! Finds where the lanes of a load from an interior's view are, when they are evenly spaced.

use percell_core::analysis::Linear;
use percell_core::analysis::ranges::Ranges;
use percell_core::data::Element;
use percell_core::ir::{self, Ambient, Block, Definition, InputId, Statement, Value};
use percell_core::passes::Interior;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::Lowering;
use crate::jit::function::Var;
use crate::jit::lir::Op;

/// The most elements that one factor or constant may span, so that every byte offset fits 32 bits.
const MAX_DISTANCE: i64 = 1 << 26;

type Terms = SmallVec<[(Value, i32); 4]>;

pub struct Views<'a> {
    pub interior: &'a Interior,
    pub ranges: Ranges,
    /// For loads of words whose lanes are far apart: the offsets that the same block reads from the
    /// same terms.
    neighbours: FxHashMap<(InputId, Terms), FxHashSet<i32>>,
    /// For each such load that a `LoadTransposed` serves, the offset at which that starts.
    transposed: FxHashMap<(InputId, Terms, i32), i32>,
}

/// The position of a step's first lane, as a sum that doesn't wrap. It counts elements.
pub struct Position {
    terms: Terms,
    constant: i32,
    /// What each row of the step adds to the constant. A term that counts rows is always the first row's.
    rise: i32,
    /// What each lane adds.
    stride: i32,
}

/// Evenly spaced elements.
#[derive(Clone, Copy)]
pub struct Spaced {
    pub pointer: Var,
    /// In elements, like the stride.
    pub offset: i32,
    pub stride: i32,
}

impl<'a> Views<'a> {
    pub fn new(interior: &'a Interior) -> Self {
        let ranges = Ranges::within(&interior.module, &interior.region);
        Self {
            interior,
            ranges,
            neighbours: FxHashMap::default(),
            transposed: FxHashMap::default(),
        }
    }
}

impl Lowering<'_> {
    /// Whether a value is the coordinate that rises from each row of the step to the next.
    fn counts_rows(&self, value: Value) -> bool {
        *self.module.definition(value) == Definition::Ambient(Ambient::Cell(self.step.row_axis()))
    }

    /// Where an index into a view is, if lanes are evenly spaced.
    ///
    /// The sum has the same 32 bits as the index, which is in bounds and so from 0 to 2^31. If the
    /// sum's magnitude is below 2^31 too, they are equal.
    pub fn position(&self, index: Value) -> Option<Position> {
        let ranges = &self.views.as_ref()?.ranges;
        let (width, rows) = (i64::from(self.step.size()[0]), self.step.rows as i64);
        let is_near = |distance: i64| distance.abs() <= MAX_DISTANCE;
        let as_sum = || {
            let Linear { terms, constant, .. } = Linear::of(self.module, index);
            let (mut stride, mut rise, mut magnitude) = (0, 0, (3 * MAX_DISTANCE) as f64);
            for &(term, factor) in &terms {
                let factor = Some(i64::from(factor)).filter(|&it| is_near(it))?;
                stride += i64::from(self.slope(term)?) * factor;
                rise += if self.counts_rows(term) { factor } else { 0 };
                magnitude += ranges.get(term).magnitude() * factor.abs() as f64;
                is_near(stride).then_some(())?;
            }
            let fits = magnitude < f64::from(i32::MAX)
                && [constant.into(), stride * width, rise * rows].into_iter().all(is_near);
            fits.then_some(Position { terms, constant, rise: rise as i32, stride: stride as i32 })
        };
        // Otherwise the whole index is one term. The first lane's is in bounds, and the others are
        // too near it to wrap.
        let as_one_term = || {
            let stride = self.slope(index).filter(|&it| is_near(i64::from(it) * width))?;
            let rise = i32::from(self.counts_rows(index));
            Some(Position { terms: smallvec![(index, 1)], constant: 0, rise, stride })
        };
        as_sum().or_else(as_one_term)
    }

    /// The elements of vector `at`, in an array with elements of `size` bytes.
    pub fn spaced(&mut self, start: Var, size: i32, position: &Position, at: usize) -> Spaced {
        let row = at / self.step.columns;
        let scalar = |&(term, factor)| {
            (self.scalar(term, if self.counts_rows(term) { 0 } else { row }), factor)
        };
        let mut terms: SmallVec<[_; 4]> = position.terms.iter().map(scalar).collect();
        // The terms from outer loops go first, so that their sum is hoisted out of the inner ones.
        terms.sort_by_key(|&(scalar, _)| self.b.depth_of(scalar));
        let add = |pointer, (scalar, factor): (Var, i32)| {
            self.b.op(Op::Offset(factor * size), &[pointer, scalar])
        };
        let along = self.step.first_lane(at) as i32 * position.stride;
        Spaced {
            pointer: terms.into_iter().fold(start, add),
            offset: position.constant + row as i32 * position.rise + along,
            stride: position.stride,
        }
    }

    /// Finds the loads of a block that read four consecutive words in each lane between them, as
    /// when each cell walks along its own row.
    pub fn find_neighbours(&mut self, block: &Block) {
        let mut found = Vec::new();
        for it in &block.instructions {
            if let Statement::Compute(value) = it.statement
                && let Some(ir::Op::Load(input, indices)) = self.module.op(value)
                && self.views.as_ref().is_some_and(|it| it.interior.viewed(*input).is_some())
                && matches!(self.module[*input].element, Element::I32 | Element::U32 | Element::F32)
                && let Some(position) = self.position(indices[0]).filter(|it| it.stride.abs() > 2)
            {
                found.push((*input, self.rows_alike(&position), position));
            }
        }
        let Some(Views { neighbours, transposed, .. }) = &mut self.views else { return };
        for (input, rows, Position { terms, constant, rise, .. }) in found {
            let offsets = (0..rows as i32).map(|row| constant + row * rise);
            neighbours.entry((input, terms)).or_default().extend(offsets);
        }
        for ((input, terms), offsets) in neighbours.drain() {
            let mut offsets: Vec<_> = offsets.into_iter().collect();
            offsets.sort_unstable();
            for consecutive in offsets.chunk_by(|a, b| a + 1 == *b).filter(|it| it.len() >= 4) {
                for (at, &offset) in consecutive.iter().enumerate() {
                    transposed.insert(
                        (input, terms.clone(), offset),
                        consecutive[(at / 4 * 4).min(consecutive.len() - 4)],
                    );
                }
            }
        }
    }

    /// The step's number of rows if their positions differ only by `rise`, and otherwise 1.
    fn rows_alike(&self, position: &Position) -> usize {
        let is_level = |term| self.counts_rows(term) || self.is_level(term);
        if position.terms.iter().all(|&(term, _)| is_level(term)) { self.step.rows } else { 1 }
    }

    /// Which of the four outputs of a `LoadTransposed` a load is, if one serves it.
    pub fn word_of_transposed(
        &self,
        input: InputId,
        position: &Position,
        at: usize,
    ) -> Option<i32> {
        let row = (at / self.step.columns % self.rows_alike(position)) as i32;
        let offset = position.constant + row * position.rise;
        let transposed = Some(&self.views.as_ref()?.transposed).filter(|it| !it.is_empty())?;
        Some(offset - transposed.get(&(input, position.terms.clone(), offset))?)
    }
}
