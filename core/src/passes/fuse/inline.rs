//! Computes a step's result where a later step would load it.
//!
//! ```text
//! yield input0[cell.x] * 2          =>    %0 = multiply input0[cell.x], 2
//!                                         yield %0 + 1
//! yield input0[cell.x] + 1
//! ```
//!
//! A step yields exactly what would have been stored, so no rounding is lost.

use std::mem::take;

use super::loads;
use crate::Builder;
use crate::ir::*;
use crate::passes::rewrite::{Rewriter, Rule};
use crate::passes::run_pass;

/// A module that has no extensions, and what feeds each of its inputs.
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The module.
    pub module: &'a Module,
    /// One for each of its inputs.
    pub feeds: &'a [Feed],
}

/// Where one of a step's inputs comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// An input of the whole. They are numbered in the order that steps first take them.
    Input(usize),
    /// An output of an earlier step.
    Output {
        /// That step's position.
        step: usize,
        /// The output's.
        output: usize,
    },
}

/// Where the last step has the others computed. Among themselves they share a grid, and each
/// [reads its own cell](reads_own_cell).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// Once, at its own cell of the same grid.
    Cell,
    /// At each load, which may be of any cell. Three further `I32` uniforms are the size of their grid.
    Load,
}

/// Whether every load from an input is of the loading cell, if that input is a result on the same grid.
pub fn reads_own_cell(module: &Module, input: usize, size: &[u32]) -> bool {
    let is_own = |(&index, axis): (&Value, usize)| {
        *module.definition(index) == Definition::Ambient(Ambient::Cell(Axis::ALL[axis]))
            || (size[axis] == 1 && module.constant(index) == Some(0.into()))
    };
    loads(module, input).iter().all(|it| it.iter().zip((0..size.len()).rev()).all(is_own))
}

/// One module that gives the last step's outputs. It takes each step's uniforms in turn.
pub fn inline(steps: &[Step<'_>], site: Site) -> Module {
    run_pass("inline", || {
        let mut b = Builder::default();
        let linker = Linker::new(&mut b, steps, site);
        let [cell, size] =
            [Ambient::Cell, Ambient::Size].map(|of| Axis::ALL.map(|axis| b.ambient(of(axis))));
        let earlier = (site == Site::Cell).then(|| linker.earlier_steps(&mut b, cell));
        let last = steps.len() - 1;
        let yields = linker.copy(&mut b, last, [cell, size], earlier.as_deref());
        let module = b.finish(steps[last].module.outputs.clone(), yields);
        Module { fast_math: steps.iter().all(|it| it.module.fast_math), ..module }
    })
}

/// The steps, and the new module's declarations.
struct Linker<'a> {
    steps: &'a [Step<'a>],
    inputs: Vec<InputId>,
    /// For each step.
    uniforms: Vec<Vec<Value>>,
    /// The size of the grid of the steps before the last.
    size: [Value; 3],
}

impl<'a> Linker<'a> {
    fn new(b: &mut Builder, steps: &'a [Step<'a>], site: Site) -> Self {
        let (mut inputs, mut uniforms) = (Vec::new(), Vec::new());
        for Step { module, feeds } in steps {
            uniforms.push(module.uniforms.iter().map(|&ty| b.uniform(ty)).collect());
            for (input, feed) in module.inputs.iter().zip(*feeds) {
                if *feed == Feed::Input(inputs.len()) {
                    let new = b.input(input.element, input.rank, input.max_elements);
                    b.promise_elements(new, input.promised);
                    inputs.push(new);
                }
            }
        }
        let size = Axis::ALL.map(|axis| match site {
            Site::Cell => b.ambient(Ambient::Size(axis)),
            Site::Load => b.uniform(Type::I32),
        });
        Self { steps, inputs, uniforms, size }
    }

    /// What each step before the last yields in a cell.
    fn earlier_steps(&self, b: &mut Builder, cell: [Value; 3]) -> Vec<Vec<Value>> {
        let mut earlier = Vec::new();
        for step in 0..self.steps.len() - 1 {
            earlier.push(self.copy(b, step, [cell, self.size], Some(&earlier)));
        }
        earlier
    }

    /// Copies a step, and gives what it yields. Without `earlier`, each load computes those steps.
    fn copy(
        &self,
        b: &mut Builder,
        step: usize,
        [cell, size]: [[Value; 3]; 2],
        earlier: Option<&[Vec<Value>]>,
    ) -> Vec<Value> {
        let Step { module, feeds } = self.steps[step];
        let mut rewriter = Rewriter::new(module, Loads { linker: self, feeds, earlier });
        rewriter.builder = take(b);
        for old in module.values() {
            let Definition::Ambient(ambient) = *module.definition(old) else { continue };
            let new = match ambient {
                Ambient::Cell(axis) => cell[axis as usize],
                Ambient::Size(axis) => size[axis as usize],
                Ambient::Uniform(at) => self.uniforms[step][at as usize],
                Ambient::Length(input, dimension) => {
                    let (feed, rank) = (feeds[input.index()], module[input].rank);
                    self.length(&mut rewriter.builder, feed, rank, dimension)
                }
                _ => continue,
            };
            share_promise(&mut rewriter.builder, new, module.promised(old));
            rewriter.set(old, new);
        }
        let yields = rewriter.inline(&module.body);
        *b = rewriter.builder;
        yields
    }

    fn length(&self, b: &mut Builder, feed: Feed, rank: u8, dimension: u8) -> Value {
        match feed {
            Feed::Input(at) => b.ambient(Ambient::Length(self.inputs[at], dimension)),
            Feed::Output { step, output } => {
                let components = self.steps[step].module.outputs[output].components();
                let axes = usize::from(rank) - usize::from(components > 1);
                match axes.checked_sub(usize::from(dimension) + 1) {
                    Some(axis) => self.size[axis],
                    None => b.constant(components as i32),
                }
            }
        }
    }

    /// The cell of the earlier steps' grid that is nearest to some indices, and whether it is theirs.
    fn nearest_cell(&self, b: &mut Builder, indices: &[Value]) -> ([Value; 3], Value) {
        let (mut cell, mut is_inside) = ([b.constant(0); 3], b.constant(true));
        for (axis, &index) in indices.iter().rev().enumerate() {
            let last = b.sub(self.size[axis], 1);
            let below = b.min(index, last);
            cell[axis] = b.max(below, 0);
            let is_same = b.eq(cell[axis], index);
            is_inside = b.and(is_inside, is_same);
        }
        (cell, is_inside)
    }
}

/// Every step's promise about a quantity that they share holds, so the tightest bounds do.
fn share_promise(b: &mut Builder, value: Value, promised: Option<Bounds>) {
    let module = b.module();
    let is_quantity = matches!(module.definition(value), Definition::Ambient(_))
        && module.constant(value).is_none();
    let tighter = |a: Bounds, b: Bounds| Bounds { min: a.min.max(b.min), max: a.max.min(b.max) };
    let both = module.promised(value).into_iter().chain(promised).reduce(tighter);
    if is_quantity {
        b.promise(value, both);
    }
}

struct Loads<'a> {
    linker: &'a Linker<'a>,
    feeds: &'a [Feed],
    earlier: Option<&'a [Vec<Value>]>,
}

impl Rule for Loads<'_> {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, op: &Op) -> Option<Value> {
        let Op::Load(input, indices) = op else { return None };
        let (indices, ty) = (rewriter.get_all(indices.iter().copied()), rewriter.source.ty(value));
        let (Loads { linker, feeds, earlier }, b) = (&rewriter.rule, &mut rewriter.builder);
        let (step, output) = match feeds[input.index()] {
            Feed::Input(at) => return Some(b.op(Op::Load(linker.inputs[at], indices[..].into()))),
            Feed::Output { step, output } => (step, output),
        };
        let outputs = &linker.steps[step].module.outputs;
        let first: usize = outputs[..output].iter().map(|it| it.components()).sum();
        let count = outputs[output].components();
        let (place, component) = indices.split_at(indices.len() - usize::from(count > 1));

        let (yields, is_inside) = match earlier {
            Some(earlier) => (earlier[step].clone(), b.constant(true)),
            None => {
                let (cell, is_inside) = linker.nearest_cell(b, place);
                (linker.earlier_steps(b, cell).swap_remove(step), is_inside)
            }
        };
        let mut element = b.number(ty, 0.0);
        for (at, &number) in yields[first..first + count].iter().enumerate() {
            let mut is_wanted = is_inside;
            if let [component] = *component {
                let is_this = b.eq(component, at as i32);
                is_wanted = b.and(is_wanted, is_this);
            }
            let number = b.convert(ty, number);
            element = b.select(is_wanted, number, element);
        }
        Some(element)
    }
}
