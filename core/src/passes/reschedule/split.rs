//! Shares a cell's long loop among many cells, and then joins what those give.
//!
//! ```text
//! for %i < 4100 (%m = 0) {       =>    for %k < 4 (%m = 0) {             ; the parts: 32 by 32 cells
//!   repeat (max %m, a[%i])               repeat (max %m, a[4 + cell.y * 128 + %k * 32 + cell.x])
//! }                                    }
//!
//!                                      for %i < 4 (%m = 0) { repeat (max %m, a[%i]) }    ; the whole
//!                                      for %j < 1024 (%n = %m) { repeat (max %n, parts[%j]) }
//! ```
//!
//! Neighbouring parts take neighbouring iterations, so their loads are whole vectors.

use super::reductions::{self, Contest, Reduction, Reductions};
use super::{constants, coordinates};
use crate::Builder;
use crate::data::{Element, MAX_ELEMENTS};
use crate::expansion::MAX_TERMS;
use crate::ir::*;
use crate::passes::limit_loops::max_repeats;
use crate::passes::rewrite::{Identity, Rewriter, Rule, rewrite};
use crate::passes::{dead_code, run_pass};

/// How many parts take neighbouring iterations: a few vectors of them.
const WIDTH: u32 = 32;
/// The rows of parts that are wanted for all cells together, so that threads can share them.
const ROWS: u32 = 32;
/// The most iterations in a part.
const MAX_LENGTH: u32 = 1024;
/// The most terms in a part of a sum that rounds. The front end's blocks have as many.
const MAX_INEXACT_TERMS: f64 = 4096.0;

/// Two modules that between them do one's work.
pub struct SplitReduction {
    /// It takes the original's arguments, and each of its outputs has one component.
    pub parts: Module,
    /// The grid of `parts`. It has a plane for each of the original's cells.
    pub size: [u32; 3],
    /// It gives the original's outputs on the original's grid. Each output of `parts` is a further input,
    /// with a row for each plane.
    pub whole: Module,
}

/// Splits the module of a grid of `size`, if all its loops are inside one `For` of reductions.
pub fn split_reduction(module: &Module, size: [u32; 3]) -> Option<SplitReduction> {
    // A sum that begins inside an iteration isn't split, so a long one needs its blocks.
    let has_short_iterations = max_repeats(&only_loop(module)?.1.body) <= MAX_INEXACT_TERMS as u64;
    let mut module = match module.allows_fast_math() && has_short_iterations {
        true => dead_code::run(rewrite(module, WithoutBlocks)),
        false => module.clone(),
    };
    let (at, it, count) = only_loop(&module)?;
    let Reductions { each, partial_results, inexact_terms } = reductions::find(&module, it, count)?;
    let max_length = ((MAX_INEXACT_TERMS / inexact_terms) as u32).min(MAX_LENGTH);
    (max_length > 0).then_some(())?;
    let cells = size.iter().product::<u32>();
    let wanted_rows = ROWS.div_ceil(cells).max(count.div_ceil(WIDTH * max_length));
    let length = (count / WIDTH / wanted_rows).max(1);
    let rows = count / (WIDTH * length);
    (1..=MAX_ELEMENTS)
        .contains(&(WIDTH as usize * rows as usize).checked_mul(cells as usize)?)
        .then_some(())?;

    // What is promised of a running result doesn't hold of a part of it.
    partial_results.into_iter().for_each(|it| module.values[it.index()].promised = None);
    let (_, it, _) = only_loop(&module)?;
    let head = count - WIDTH * rows * length;
    let split =
        Split { module: &module, at, it, each, size, grid: [WIDTH, rows, cells], head, length };
    let parts = run_pass("split-reduction", || dead_code::run(split.parts()));
    let whole = run_pass("join-reduction", || dead_code::run(split.whole()));
    Some(SplitReduction { parts, size: split.grid, whole })
}

/// The position, the loop and the count of a `For` that has all of a module's other loops inside it.
fn only_loop(module: &Module) -> Option<(usize, &For, u32)> {
    let statements = module.body.instructions.iter().map(|it| &it.statement).enumerate();
    let mut looping = statements
        .filter(|(_, it)| it.is_loop() || it.blocks().any(|it| it.any(&Statement::is_loop)));
    let (Some((at, Statement::For(it))), None) = (looping.next(), looping.next()) else {
        return None;
    };
    Some((at, it, module.constant(it.count)?.to_f64() as u32))
}

/// Undoes the front end's sums in blocks, since parts take their place. A total and a partial sum add up
/// to the same as their rounded sum and its error, which replace them when a block is full.
struct WithoutBlocks;

impl Rule for WithoutBlocks {
    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::If(it) = statement else { return None };
        let (&[total, partial], &[sum, error]) = (&it.otherwise.yields[..], &it.then.yields[..])
        else {
            return None;
        };
        let is_sum = |a, b| rewriter.source.op(sum) == Some(&Op::Binary(Binary::Add, a, b));
        let ends_block = (is_sum(total, partial) || is_sum(partial, total))
            && rewriter.source.op(error)
                == Some(&Op::Call(Intrinsic::SumError, [total, partial].into()))
            && it.then.instructions.len() == 2
            && it.otherwise.instructions.is_empty();
        ends_block.then(|| rewriter.get_all([total, partial]))
    }
}

struct Split<'a> {
    module: &'a Module,
    /// The loop, and its position in the module's body.
    it: &'a For,
    at: usize,
    each: Vec<Reduction>,
    size: [u32; 3],
    grid: [u32; 3],
    /// The first iterations, which no part has.
    head: u32,
    /// The iterations in a part.
    length: u32,
}

impl Split<'_> {
    /// The position of each `Best`, and its contest. Parts also give the iteration in which each was
    /// last replaced, or -1, since that settles ties.
    fn contests(&self) -> impl Iterator<Item = (usize, Contest)> {
        self.each.iter().enumerate().filter_map(|(at, it)| match it {
            Reduction::Best(contest) => Some((at, *contest)),
            _ => None,
        })
    }

    /// Copies the statements in a range of the module's body.
    fn copy(&self, rewriter: &mut Rewriter<'_, Identity>, range: impl Iterator<Item = usize>) {
        for Instruction { statement, span } in range.map(|at| &self.module.body.instructions[at]) {
            rewriter.builder.at(*span);
            rewriter.copy(statement);
        }
    }

    /// How a value passes through memory.
    fn elements(&self, ty: Type) -> &'static [Element] {
        match ty {
            Type::I32 => &[Element::I32],
            Type::U32 => &[Element::U32],
            Type::F64 if self.module.uses(Extension::DoublePrecision) => &[Element::F64],
            Type::F64 => &[Element::F32; MAX_TERMS],
            _ => &[Element::F32],
        }
    }

    fn parts(&self) -> Module {
        let mut rewriter = Rewriter::new(self.module, Identity);
        let [x, y, cell] = coordinates(&mut rewriter.builder, self.grid);
        let size = constants(&mut rewriter.builder, self.size);
        rewriter.set_cell_at(cell, size);
        self.copy(&mut rewriter, 0..self.at);

        let mut initial = rewriter.initial(&self.it.carried);
        let b = &mut rewriter.builder;
        for (initial, reduction) in initial.iter_mut().zip(&self.each) {
            *initial = match reduction {
                Reduction::Fold(Binary::Add | Binary::Xor) => b.number(b.ty(*initial), -0.0),
                Reduction::Fold(Binary::Multiply) => b.number(b.ty(*initial), 1.0),
                _ => *initial,
            };
        }
        initial.extend(self.contests().map(|_| b.constant(-1)));
        let row = b.mul(y, (WIDTH * self.length) as i32);
        let (first, count) = (b.add(row, self.head as i32), b.constant(self.length as i32));
        let (turn, carried) = b.open_for(&initial);
        let moved = b.mul(turn, WIDTH as i32);
        let index = b.add(first, moved);
        let index = b.add(index, x);
        rewriter.carry(&self.it.carried, &carried);
        let mut next = rewriter.for_body(self.it, index);
        for ((_, contest), when) in self.contests().zip(&carried[self.each.len()..]) {
            let wins = rewriter.get(contest.wins);
            next.push(rewriter.builder.select(wins, index, when.current));
        }
        let mut b = rewriter.builder;
        let (mut outputs, mut yields) = (Vec::new(), Vec::new());
        for (at, result) in b.close_for(count, (turn, carried), next, None).into_iter().enumerate()
        {
            if self.each.get(at) != Some(&Reduction::Kept) {
                let elements = self.elements(b.ty(result));
                outputs.extend(elements.iter().map(|&it| Output::new(it, 1)));
                yields.extend(if elements.len() > 1 { b.expand(result) } else { vec![result] });
            }
        }
        b.finish(outputs, yields)
    }

    fn whole(&self) -> Module {
        let mut rewriter = Rewriter::new(self.module, Identity);
        self.copy(&mut rewriter, 0..self.at);
        let head = rewriter.builder.constant(self.head as i32);
        let state = rewriter.copy_for(self.it, head, None);
        let results = self.join(&mut rewriter.builder, &state);
        rewriter.set_all(self.it.results.iter().copied(), &results);
        self.copy(&mut rewriter, self.at + 1..self.module.body.instructions.len());
        let yields = rewriter.get_all(self.module.body.yields.iter().copied());
        rewriter.builder.finish(self.module.outputs.clone(), yields)
    }

    /// Folds each of a cell's parts into the state that the head left.
    fn join(&self, b: &mut Builder, state: &[Value]) -> Vec<Value> {
        let mut cell = b.constant(0);
        for axis in Axis::ALL.into_iter().rev() {
            let (outer, coordinate) =
                (b.mul(cell, self.size[axis as usize] as i32), b.ambient(Ambient::Cell(axis)));
            cell = b.add(outer, coordinate);
        }
        let mut types: Vec<_> = state.iter().map(|&it| b.ty(it)).collect();
        types.extend(self.contests().map(|_| Type::I32));
        // Sums of `F32`s are joined as doubles, so that thousands of parts lose nothing.
        let widened =
            state.iter().zip(&self.each).map(|(&it, reduction)| match (b.ty(it), reduction) {
                (Type::F32, Reduction::Fold(Binary::Add)) => b.convert(Type::F64, it),
                _ => it,
            });
        let mut initial: Vec<_> = widened.collect();
        initial.extend(self.contests().map(|_| b.constant(-1)));

        let count = b.constant((self.grid[0] * self.grid[1]) as i32);
        let results = b.count(count, &initial, None, |b, index, state| {
            let part = (0..state.len()).map(|at| match self.each.get(at) {
                Some(Reduction::Kept) => state[at],
                _ => self.load(b, types[at], [cell, index]),
            });
            let part: Vec<_> = part.collect();
            self.combine(b, state, &part)
        });
        results.into_iter().zip(types).map(|(it, ty)| b.convert(ty, it)).collect()
    }

    /// Declares the next inputs, and reads a part's value from them.
    fn load(&self, b: &mut Builder, ty: Type, indices: [Value; 2]) -> Value {
        let load = |&element| {
            let input = b.input(element, 2, self.grid.iter().product());
            b.op(Op::Load(input, indices.into()))
        };
        match self.elements(ty).iter().map(load).collect::<Vec<_>>()[..] {
            [only] => only,
            ref terms => b.contract(ty, terms),
        }
    }

    fn combine(&self, b: &mut Builder, state: &[Value], part: &[Value]) -> Vec<Value> {
        let mut next = state.to_vec();
        for (at, reduction) in self.each.iter().enumerate() {
            if let Reduction::Fold(op) = *reduction {
                let term = b.convert(b.ty(state[at]), part[at]);
                next[at] = b.op(Op::Binary(op, state[at], term));
            }
        }
        for ((best, contest), when) in self.contests().zip(self.each.len()..) {
            let mut beats = |at: usize, greater_wins| match greater_wins {
                true => b.gt(part[at], state[at]),
                false => b.lt(part[at], state[at]),
            };
            let (is_better, wins_tie) =
                (beats(best, contest.greater_wins), beats(when, contest.later_wins_ties));
            let is_tie = b.eq(part[best], state[best]);
            let by_tie = b.and(is_tie, wins_tie);
            let wins = b.or(is_better, by_tie);
            let companions =
                (0..self.each.len()).filter(|&it| self.each[it] == Reduction::Companion(best));
            for at in companions.chain([best, when]) {
                next[at] = b.select(wins, part[at], state[at]);
            }
        }
        next
    }
}
