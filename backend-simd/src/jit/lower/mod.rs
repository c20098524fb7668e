//! Lowers a module to a function that computes a rectangle of cells, a [`Step`] at a time.
//!
//! Each operation is made for every vector of the step, and a uniform or affine integer also as a
//! scalar for every row. The builder shares those that are equal, and the unused are dropped.

mod addresses;
mod control;
mod loads;
mod locals;
mod numbers;
mod operations;

use percell_core::analysis::Slope;
use percell_core::ir::{
    Ambient, Axis, Comparison, Definition, Module, Output, Quantity, Scalar, Type, Value, unasked,
};
use percell_core::passes::Interior;
use smallvec::SmallVec;

use super::builder::Builder;
use super::lir::*;
use super::step::Step;
use crate::lanes::{Kind, Lanes};
use addresses::Views;

/// One vector of a value: two halves of an `F64`, or else the same variable twice.
type Pair = [Var; 2];

const LESS: Test = Test::Compare { op: Comparison::Less, signed: true };
const BELOW: Test = Test::Compare { op: Comparison::Less, signed: false };
const DIFFERENT: Test = Test::Compare { op: Comparison::NotEqual, signed: true };

#[derive(Clone, Default)]
struct Place {
    /// For each row, its first lane; or none.
    scalars: SmallVec<[Var; 4]>,
    /// For each vector of the step, row by row.
    vectors: SmallVec<[Pair; 4]>,
}

struct Lowering<'a> {
    module: &'a Module,
    lanes: Lanes<'a>,
    step: Step,
    b: Builder,
    places: Vec<Place>,
    views: Option<Views<'a>>,
    /// The first slot of each local array.
    locals: Vec<usize>,
    /// The coordinates of the step's first cell.
    origin: [Var; 3],
    /// The active lanes of each vector; or none, if all are.
    mask: Vec<Var>,
    /// The likely effort for one vector of what is lowered so far, in the innermost loop.
    effort: f32,
}

/// The function, and the likely effort of one vector. An interior's module must be `module`.
pub fn lower(module: &Module, interior: Option<&Interior>, step: Step) -> (Function, f32) {
    let mut b = Builder::new(step.lanes);
    let [first, last] = [Argument::First, Argument::Last]
        .map(|end| Axis::ALL.map(|axis| b.argument(Class::Scalar, end(axis))));
    let mut this = Lowering {
        module,
        lanes: Lanes::new(module, Some(Axis::X)),
        step,
        b,
        places: vec![Place::default(); module.values().len()],
        views: interior.map(Views::new),
        locals: Vec::new(),
        origin: first,
        mask: Vec::new(),
        effort: 1.0,
    };
    this.declare_locals();
    for axis in [1, 0] {
        this.origin[axis] = this.b.open_loop(&[first[axis]])[0];
    }
    for value in module.values() {
        if let Definition::Ambient(ambient) = module.definition(value) {
            this.ambient(value, *ambient);
        }
    }
    this.block(module.body(), &[]);
    this.store_results();
    for (axis, length) in step.size().into_iter().enumerate() {
        let (now, length) = (this.origin[axis], this.b.immediate(length as i32));
        let next = this.b.op(Op::Scalar(Integer::Add), &[now, length]);
        let next = this.b.op(Op::Choose(LESS), &[next, last[axis], next, last[axis]]);
        this.b.close_loop(&[(LESS, [now, last[axis]])], &[next]);
    }
    (this.b.finish(), this.effort)
}

impl Lowering<'_> {
    fn ambient(&mut self, value: Value, ambient: Ambient) {
        let ty = self.module.ty(value);
        let quantity = match ambient {
            Ambient::Constant(scalar) => return self.set_constant(value, scalar),
            Ambient::Undefined(_) => return self.set_constant(value, Scalar::from_bits(ty, 0)),
            Ambient::Cell(axis) => {
                let rows = (0..self.step.rows).map(|row| {
                    let down = self.b.immediate(if axis == Axis::Y { row as i32 } else { 0 });
                    self.b.op(Op::Scalar(Integer::Add), &[self.origin[axis as usize], down])
                });
                let scalars = rows.collect();
                return self.set_scalars(value, scalars);
            }
            Ambient::Size(axis) => Quantity::Size(axis),
            Ambient::Uniform(position) => Quantity::Uniform(position),
            Ambient::Length(input, dimension) => Quantity::Length(input, dimension),
            _ => unasked(),
        };
        if ty.is_float() {
            let vector = self.b.argument(Class::Vector, Argument::Quantity(quantity));
            self.set_vectors(value, |_, _| [vector; 2]);
        } else {
            let scalar = self.quantity(quantity);
            self.set_scalars(value, SmallVec::from_elem(scalar, self.step.rows));
        }
    }

    fn quantity(&mut self, quantity: Quantity) -> Var {
        self.b.argument(Class::Scalar, Argument::Quantity(quantity))
    }

    fn set_constant(&mut self, value: Value, scalar: Scalar) {
        let word = if scalar == Scalar::Bool(true) { u32::MAX } else { scalar.bits() as u32 };
        let vector = match scalar {
            Scalar::F64(number) => self.b.doubles(number.to_bits()),
            _ => self.b.words(word),
        };
        self.set_vectors(value, |_, _| [vector; 2]);
        if !scalar.ty().is_float() {
            let scalar = self.b.immediate(word as i32);
            self.places[value.index()].scalars = SmallVec::from_elem(scalar, self.step.rows);
        }
    }

    /// Sets each vector of a value. Those that can't differ are made once.
    fn set_vectors(&mut self, value: Value, mut vector: impl FnMut(&mut Self, usize) -> Pair) {
        let is_uniform = self.slope(value) == Some(0);
        let mut vectors = SmallVec::<[Pair; 4]>::new();
        for at in 0..self.step.vectors() {
            let repeats = is_uniform && at % self.step.columns > 0;
            vectors.push(if repeats { vectors[at - 1] } else { vector(self, at) });
        }
        self.places[value.index()].vectors = vectors;
    }

    /// Sets a uniform or affine value from the first lane of each row.
    fn set_scalars(&mut self, value: Value, scalars: SmallVec<[Var; 4]>) {
        let slope = self.slope(value).expect("it has a first lane") as u32;
        self.set_vectors(value, |this, at| {
            let first = this.b.op(Op::Splat, &[scalars[at / this.step.columns]]);
            if slope == 0 {
                return [first; 2];
            }
            let before = this.step.first_lane(at) as u32;
            let ramp = this.b.constant(|lane| (before + lane).wrapping_mul(slope));
            [this.b.integer(Integer::Add, first, ramp); 2]
        });
        self.places[value.index()].scalars = scalars;
    }

    /// What a value gains from lane to lane, if that is constant.
    fn slope(&self, value: Value) -> Option<i32> {
        match self.lanes.kind(value) {
            Kind::Uniform => Some(0),
            Kind::Affine(Slope::Constant(slope)) => Some(slope),
            Kind::Affine(Slope::Uniform) | Kind::Varying => None,
        }
    }

    fn pair(&self, value: Value, at: usize) -> Pair {
        self.places[value.index()].vectors[at]
    }

    fn vector(&self, value: Value, at: usize) -> Var {
        self.pair(value, at)[0]
    }

    /// The first lane of a row.
    fn scalar(&mut self, value: Value, row: usize) -> Var {
        match self.places[value.index()].scalars.get(row) {
            Some(&scalar) => scalar,
            None => self.b.op(Op::FirstLane, &[self.vector(value, row * self.step.columns)]),
        }
    }

    /// An operation on each half of some pairs.
    fn halves<const N: usize>(&mut self, op: Op, inputs: [Pair; N]) -> Pair {
        let low = self.b.op(op, &inputs.map(|it| it[0]));
        let is_single = inputs.iter().all(|it| it[0] == it[1]);
        [low, if is_single { low } else { self.b.op(op, &inputs.map(|it| it[1])) }]
    }

    fn blend(&mut self, ty: Type, mask: Var, then: Pair, otherwise: Pair) -> Pair {
        let masks = if ty == Type::F64 { self.zip(mask, mask) } else { [mask; 2] };
        self.halves(Op::Blend, [masks, then, otherwise])
    }

    /// The `F64`s with these low and high words.
    fn zip(&mut self, low: Var, high: Var) -> Pair {
        [0, 1].map(|half| self.b.op(Op::Zip(half), &[low, high]))
    }

    fn store_results(&mut self) {
        let [width, height] = [Axis::X, Axis::Y].map(|axis| self.quantity(Quantity::Size(axis)));
        let [x, y, z] = self.origin;
        let mut scalar = |op, a, b| self.b.op(Op::Scalar(op), &[a, b]);
        let planes = scalar(Integer::Multiply, z, height);
        let rows = scalar(Integer::Add, planes, y);
        let mut cells = vec![scalar(Integer::Multiply, rows, width)];
        (1..self.step.rows).for_each(|row| cells.push(scalar(Integer::Add, cells[row - 1], width)));

        let mut yields = &self.module.body().yields[..];
        for (position, &output) in (0..).zip(self.module.outputs()) {
            let values = yields.split_off(..output.components()).expect("the module is valid");
            let start = self.b.argument(Class::Scalar, Argument::Output(position));
            for at in 0..self.step.vectors() {
                let words = self.stored_words(output, values, at);
                let cell_bytes = 4 * words.len() as i32;
                let row =
                    self.b.op(Op::Offset(cell_bytes), &[start, cells[at / self.step.columns]]);
                let mut inputs = vec![self.b.op(Op::Offset(cell_bytes), &[row, x])];
                inputs.extend(&words);
                let offset = self.step.first_lane(at) as i32 * cell_bytes;
                self.b.effect(Op::Store { offset, components: words.len() as u8 }, &inputs);
            }
        }
    }

    fn stored_words(&mut self, output: Output, values: &[Value], at: usize) -> Vars {
        let words: Vars = values.iter().map(|&it| self.vector(it, at)).collect();
        let b = &mut self.b;
        if output == Output::Pixel {
            let bytes: Vars = words.iter().map(|&it| b.op(Op::Convert(Word::I32), &[it])).collect();
            let pixel = bytes.into_iter().rev().reduce(|higher, byte| {
                let higher = b.op(Op::Shift(Integer::ShiftLeft, 8), &[higher]);
                b.integer(Integer::Or, higher, byte)
            });
            return pixel.into_iter().collect();
        }
        if output.ty().is_integer() {
            return words;
        }
        let nan = b.words(f32::NAN.to_bits());
        let canonical = |float| {
            let is_nan = b.op(Op::Float(Float::Unordered, Precision::Single), &[float, float]);
            b.op(Op::Blend, &[is_nan, nan, float])
        };
        words.into_iter().map(canonical).collect()
    }
}
