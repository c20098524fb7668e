//! Makes a step compute any band of its rows from a *window* of each input: the rows that the band reads.
//!
//! ```text
//! %0 = max (cell.y - 1), 0                 =>    yield input0[cell.y, cell.x]
//! %1 = min (cell.y + 1), size.y - 1                  + input0[cell.y + 2, cell.x]
//! yield input0[%0, cell.x] + input0[%1, cell.x]
//! ```
//!
//! A *row* is a slice along a grid's outermost axis, or an array's outermost dimension. Away from the
//! first and last rows, clamps and border tests are decided, and a window moves with its band. So the
//! *inner* module serves every band there, and a backend sees the same launch each time. The *edge*
//! module keeps those tests, and is told where its band and its windows start.
//!
//! A load outside a window gives 0 like any other, so no memory safety rests on this.

use std::ops::Range;

use super::loads;
use crate::analysis::Linear;
use crate::analysis::ranges::Ranges;
use crate::backend::{Capabilities, Launch};
use crate::ir::*;
use crate::passes::interior::{decide_along, specialize, structural_uniforms};
use crate::passes::rewrite::{Rewriter, Rule};
use crate::passes::{dead_code, run_pass};

/// A window may leave at most this fraction of the rows to each edge.
const MAX_EDGE: u32 = 4;

/// The rows of each input that a step's bands read, and the modules that compute them.
///
/// It holds for every launch with the same size, array shapes and [fixed](Self::fixed) uniforms.
#[derive(Debug)]
pub struct Windows {
    /// The module for the inner rows, and that for the edges.
    pub modules: [Module; 2],
    /// The position and value of each uniform that is built into those.
    pub fixed: Vec<(usize, Scalar)>,
    inner: Range<u32>,
    /// For each input, unless every band needs all of it.
    reaches: Vec<Option<Reach>>,
}

/// The rows of an input that a step reads.
#[derive(Debug)]
struct Reach {
    slide: Slide,
    /// All that the rows before the inner ones read, and all that those after them do.
    edges: [Range<u32>; 2],
}

/// Inner row `y` reads from `factor * y + min` to `factor * y + max`. A picture that is stored top row first has
/// a negative factor.
#[derive(Clone, Copy, Debug)]
struct Slide {
    factor: i64,
    min: i64,
    max: i64,
}

/// Rows that one launch computes.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The rows; never none.
    pub rows: Range<u32>,
    /// 0 before the inner rows, and 1 after them.
    edge: Option<usize>,
}

impl Piece {
    /// Whether it takes the second of the [modules](Windows::modules).
    pub fn is_edge(&self) -> bool {
        self.edge.is_some()
    }
}

impl Windows {
    /// For bands along `axis`. Only the launch's size, uniforms and shapes count.
    pub fn of(module: &Module, launch: &Launch<'_>, axis: Axis, target: &Capabilities) -> Self {
        let (grid, rows) = (launch.size.map(|it| 0..it), launch.size[axis as usize]);
        let whole = specialize(module, launch, target);
        let (decided, region) = decide_along(&whole, &grid, axis, target);
        let (ranges, mut inner) =
            (Ranges::within(&decided, &region), region[axis as usize].clone());
        let lengths: Vec<_> = launch.inputs.iter().map(|it| it.shape[0] as u32).collect();

        let mut slides = Vec::new();
        for (input, &length) in lengths.iter().enumerate() {
            let slide = Slide::of(&decided, input, axis, &ranges);
            let fitting = slide.and_then(|it| it.fitting(rows, length));
            fitting.iter().for_each(|it| inner = inner.start.max(it.start)..inner.end.min(it.end));
            slides.push(fitting.and(slide));
        }
        let edges = [0..inner.start, inner.end..rows].map(|rows| {
            let mut edge = grid.clone();
            edge[axis as usize] = rows.clone();
            (!rows.is_empty()).then(|| Ranges::within(&whole, &edge))
        });
        let reach = |input: usize| {
            let read = |it: &Option<Ranges>| {
                it.as_ref().map_or(0..0, |it| rows_read(&whole, input, lengths[input], it))
            };
            Some(Reach { slide: slides[input]?, edges: edges.each_ref().map(read) })
        };
        let reaches = (0..lengths.len()).map(reach).collect();

        let modules = [
            run_pass("inner-window", || inner_module(&decided, axis, rows, &slides)),
            run_pass("edge-window", || edge_module(&whole, axis, rows, &slides)),
        ];
        let fixed = structural_uniforms(module).into_iter().map(|at| (at, launch.uniforms[at]));
        Self { modules, fixed: fixed.collect(), inner, reaches }
    }

    /// How many rows the longer edge has, in a grid of so many.
    pub fn edge_rows(&self, rows: u32) -> u32 {
        self.inner.start.max(rows - self.inner.end)
    }

    /// The launches that compute some rows, in order.
    pub fn pieces(&self, rows: &Range<u32>) -> impl Iterator<Item = Piece> + use<> {
        let [from, to] =
            [self.inner.start, self.inner.end].map(|it| it.clamp(rows.start, rows.end));
        let all = [(rows.start..from, Some(0)), (from..to, None), (to..rows.end, Some(1))];
        all.into_iter().filter(|it| !it.0.is_empty()).map(|(rows, edge)| Piece { rows, edge })
    }

    /// Whether a band needs less than all of an input.
    pub fn has_window(&self, input: usize) -> bool {
        self.reaches[input].is_some()
    }

    /// The rows of an input that a piece must be given, unless that is all of them. They are never none.
    pub fn window(&self, piece: &Piece, input: usize) -> Option<Range<u32>> {
        let Reach { slide: Slide { factor, min, max }, edges } = self.reaches[input].as_ref()?;
        let [a, b] = [piece.rows.start, piece.rows.end - 1].map(|it| factor * i64::from(it));
        let sliding = (a.min(b) + min) as u32..(a.max(b) + max + 1) as u32;
        Some(piece.edge.map_or(sliding, |it| edges[it].clone()))
    }

    /// The uniforms that follow the step's own, for a piece.
    pub fn uniforms(&self, piece: &Piece) -> impl Iterator<Item = Scalar> {
        let (ty, inputs) =
            if piece.is_edge() { (Type::I32, self.reaches.len()) } else { (Type::F64, 0) };
        let starts = (0..inputs).filter_map(|it| Some(self.window(piece, it)?.start));
        [piece.rows.start].into_iter().chain(starts).map(move |it| Scalar::of(ty, it.into()))
    }
}

/// A load's row as a multiple of the cell's, and the rest of the sum.
fn split_row(module: &Module, row: Value, axis: Axis) -> (i32, Linear) {
    let mut rest = Linear::of(module, row);
    let is_cell = |it: Value| *module.definition(it) == Definition::Ambient(Ambient::Cell(axis));
    let at = rest.terms.iter().position(|it| is_cell(it.0));
    (at.map_or(0, |at| rest.terms.remove(at).1), rest)
}

impl Slide {
    fn of(module: &Module, input: usize, axis: Axis, ranges: &Ranges) -> Option<Self> {
        let mut all = None::<Self>;
        for indices in loads(module, input) {
            let (factor, rest) = split_row(module, indices[0], axis);
            let [mut min, mut max] = [f64::from(rest.constant); 2];
            for &(term, by) in &rest.terms {
                let [a, b] =
                    [ranges.get(term).min, ranges.get(term).max].map(|it| it * f64::from(by));
                (min, max) = (min + a.min(b), max + a.max(b));
            }
            let is_near = min.abs().max(max.abs()) <= f64::from(i32::MAX);
            let (factor, min, max) = (i64::from(factor), min as i64, max as i64);
            let so_far = all.unwrap_or(Self { factor, min, max });
            (is_near && factor != 0 && factor == so_far.factor).then_some(())?;
            all = Some(Self { factor, min: min.min(so_far.min), max: max.max(so_far.max) });
        }
        all
    }

    /// Those of so many rows that read only within an array of this length, if most do.
    fn fitting(self, rows: u32, length: u32) -> Option<Range<u32>> {
        // A row fits if its number, times the magnitude of the factor, is between these.
        let ([low, high], step) =
            ([-self.min, i64::from(length) - 1 - self.max], self.factor.abs());
        let [low, high] = if self.factor > 0 { [low, high] } else { [-high, -low] };
        let (start, end) = ((low + step - 1).div_euclid(step).max(0), high.div_euclid(step) + 1);
        let (end, edge) = (end.min(rows.into()), i64::from(rows / MAX_EDGE));
        (start <= edge && end >= i64::from(rows) - edge).then_some(start as u32..end as u32)
    }
}

/// The rows of an input of this length that some cells can read, or one if they read none.
fn rows_read(module: &Module, input: usize, length: u32, ranges: &Ranges) -> Range<u32> {
    let last = f64::from(length - 1);
    let each = loads(module, input).into_iter().map(|it| ranges.get(it[0]));
    let inside = each.map(|it| (it.min.max(0.0), it.max.min(last))).filter(|it| it.0 <= it.1);
    let (min, max) = inside.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    min as u32..max as u32 + 1
}

/// Makes a copy's band start at the row that a further uniform of type `ty` gives.
fn start_at_uniform(r: &mut Rewriter<'_, impl Rule>, axis: Axis, rows: u32, ty: Type) {
    let b = &mut r.builder;
    let (first, local) = (b.uniform(ty), b.ambient(Ambient::Cell(axis)));
    for value in [first, local] {
        b.promise(value, Some(Bounds { min: 0, max: i64::from(rows) - 1 }));
    }
    let first = b.convert(Type::I32, first);
    let (row, cell) = (b.add(local, first), Definition::Ambient(Ambient::Cell(axis)));
    r.source.values().filter(|&it| *r.source.definition(it) == cell).for_each(|it| r.set(it, row));
}

fn inner_module(module: &Module, axis: Axis, rows: u32, slides: &[Option<Slide>]) -> Module {
    let mut rewriter = Rewriter::new(module, Sliding { axis, slides });
    // A backend may build an integer uniform into its code, and would then compile for each band.
    start_at_uniform(&mut rewriter, axis, rows, Type::F64);
    dead_code::run(rewriter.finish())
}

struct Sliding<'a> {
    axis: Axis,
    slides: &'a [Option<Slide>],
}

impl Rule for Sliding<'_> {
    fn compute(rewriter: &mut Rewriter<'_, Self>, _: Value, op: &Op) -> Option<Value> {
        let Op::Load(input, old) = op else { return None };
        let (axis, slide) = (rewriter.rule.axis, rewriter.rule.slides[input.index()]?);
        let (factor, rest) = split_row(rewriter.source, old[0], axis);
        let b = &mut rewriter.builder;
        let mut local = b.ambient(Ambient::Cell(axis));
        if factor < 0 {
            // The window starts where the band's last row reads.
            let height = b.ambient(Ambient::Size(axis));
            let last = b.sub(height, 1);
            local = b.sub(local, last);
        }
        let mut row = b.mul(local, factor);
        for (term, by) in rest.terms {
            let (term, b) = (rewriter.get(term), &mut rewriter.builder);
            let term = b.convert(Type::I32, term);
            let multiple = b.mul(term, by);
            row = b.add(row, multiple);
        }
        let mut indices = rewriter.get_all(old.iter().copied());
        indices[0] = rewriter.builder.add(row, rest.constant.wrapping_sub(slide.min as i32));
        Some(rewriter.builder.op(Op::Load(*input, indices[..].into())))
    }
}

fn edge_module(module: &Module, axis: Axis, rows: u32, slides: &[Option<Slide>]) -> Module {
    let mut rewriter = Rewriter::new(module, Shifted(Vec::new()));
    start_at_uniform(&mut rewriter, axis, rows, Type::I32);
    let start = |it: &Option<Slide>| it.map(|_| rewriter.builder.uniform(Type::I32));
    rewriter.rule.0 = slides.iter().map(start).collect();
    dead_code::run(rewriter.finish())
}

/// The first row of each input's window, if it has one.
struct Shifted(Vec<Option<Value>>);

impl Rule for Shifted {
    fn compute(rewriter: &mut Rewriter<'_, Self>, _: Value, op: &Op) -> Option<Value> {
        let Op::Load(input, old) = op else { return None };
        let start = rewriter.rule.0[input.index()]?;
        let mut indices = rewriter.get_all(old.iter().copied());
        indices[0] = rewriter.builder.sub(indices[0], start);
        Some(rewriter.builder.op(Op::Load(*input, indices[..].into())))
    }
}
