//! Random stencils, products and transposes, whose indices are in bounds up to some edge.

use fastrand::Rng;
use percell_core::Iteration;
use percell_core::backend::Capabilities;
use percell_core::passes::{Interior, Options, prepare};

use super::random::Input;
use super::*;

/// The most iterations that a loop has, and so the length that an index from one needs.
const LONG: i32 = 23;

struct Generator<'a> {
    rng: &'a mut Rng,
    b: Builder,
    /// Integers from 0 up to a length: the cell's coordinates, and the indices of open loops.
    axes: Vec<(Value, i32)>,
    inputs: Vec<Input>,
    uniforms: Vec<Scalar>,
}

impl Generator<'_> {
    /// A constant or a uniform.
    fn number(&mut self, number: i32) -> Value {
        if self.rng.bool() {
            return self.b.constant(number);
        }
        self.uniforms.push(number.into());
        self.b.uniform(Type::I32)
    }

    /// An index, and about the length that it needs.
    fn index(&mut self) -> (Value, i32) {
        let (axis, length) = self.axes[self.rng.usize(..self.axes.len())];
        let near = self.rng.i32(-3..=3);
        let (near, limit, last) = (self.number(near), self.number(length), self.number(length - 1));
        let moved = self.b.add(axis, near);
        match self.rng.u8(..14) {
            0 => (self.b.sub(last, moved), length),
            1 => {
                let above = self.b.max(moved, 0);
                (self.b.min(above, last), length)
            }
            2 => {
                let lifted = self.b.add(moved, limit);
                (self.b.rem(lifted, limit), length)
            }
            3 => (self.b.and(moved, (length as u32).next_power_of_two() as i32 - 1), length),
            4 => (self.b.abs(moved), length),
            5 => (self.b.div(moved, self.rng.i32(1..4)), length),
            6 => {
                let count = self.rng.i32(1..6);
                (self.b.constant(count - 1), count)
            }
            7 | 8 => {
                let (other, other_length) = self.axes[self.rng.usize(..self.axes.len())];
                let rows = self.b.mul(other, limit);
                (self.b.add(rows, moved), length * other_length)
            }
            9 => {
                let stride = self.rng.i32(2..7);
                let scaled = self.b.mul(axis, stride);
                (
                    self.b.add(scaled, self.rng.i32(..stride) & 1),
                    length * stride - self.rng.i32(0..2),
                )
            }
            10 | 11 => (moved, length),
            _ => (axis, length),
        }
    }

    /// The sum of a few neighbouring elements of a new input.
    fn load(&mut self) -> Value {
        let (mut indices, mut shape) = (Operands::default(), Vec::new());
        for _ in 0..self.rng.usize(1..=3) {
            let (index, length) = self.index();
            if shape.iter().product::<usize>() * (length as usize) < 60_000 {
                indices.push(index);
                shape.push(length as usize);
            }
        }
        let neighbours = self.rng.choice([0, 0, 1, 3, 5]).unwrap();
        *shape.last_mut().unwrap() += neighbours;
        let input = Input::with_shape(self.rng, shape);
        let id = self.b.input(input.element, indices.len() as u8, 1 << 17);
        self.inputs.push(input);
        let mut sum = self.b.constant(0.5f32);
        for _ in 0..=neighbours {
            let element = self.b.op(Op::Load(id, indices.clone()));
            let (element, scaled) = (self.b.convert(Type::F32, element), self.b.mul(sum, 0.75f32));
            sum = self.b.add(scaled, element);
            *indices.last_mut().unwrap() = self.b.add(indices[indices.len() - 1], 1);
        }
        sum
    }

    /// `sum` with something added, for an index from 0 up to `length`.
    fn iteration(&mut self, index: Value, length: i32, sum: Value, depth: u32) -> Value {
        self.axes.extend([(index, length); 2]);
        let term = self.expression(depth);
        self.axes.truncate(self.axes.len() - 2);
        self.b.add(sum, term)
    }

    fn expression(&mut self, depth: u32) -> Value {
        let zero = self.b.constant(0.0f32);
        match self.rng.u8(..if depth == 0 { 1 } else { 8 }) {
            0 => self.load(),
            1 | 2 => {
                let (a, b) = (self.expression(depth - 1), self.expression(depth - 1));
                self.b.mul(a, b)
            }
            3 => {
                let (index, length) = self.index();
                let border = self.rng.choice([1, length / 2, length - 1]).unwrap();
                let condition = self.b.lt(index, border);
                let [then, otherwise] = [(); 2].map(|()| {
                    self.b.open();
                    let result = self.expression(depth - 1);
                    self.b.close(vec![result])
                });
                self.b.branch(condition, then, otherwise)[0]
            }
            4..7 => {
                let length = self.rng.i32(1..=LONG);
                let mut count = self.number(length);
                if self.rng.u8(..4) == 0 {
                    let uneven = self.index().0;
                    count = self.b.min(count, uneven);
                }
                let (index, carried) = self.b.open_for(&[zero, self.axes[0].0]);
                let walker = self.b.add(carried[1].current, 1);
                self.axes.push((carried[1].current, self.axes[0].1 + length - 1));
                let sum = self.iteration(index, length, carried[0].current, depth - 1);
                self.axes.pop();
                self.b.close_for(count, (index, carried), vec![sum, walker], Some(LONG as u32))[0]
            }
            // Lanes leave at different times, and what they leave with is an index.
            _ => {
                let (start, end) = (self.b.constant(0), self.index().0);
                let end = self.b.and(end, 3);
                let carried = self.b.open_loop(&[zero, start]);
                let count = carried[1].current;
                let sum = self.iteration(count, 4, carried[0].current, depth - 1);
                let (repeat, next) = (self.b.lt(count, end), vec![sum, self.b.add(count, 1)]);
                let results = self.b.close_loop(
                    carried,
                    Iteration { repeat, next, results: vec![sum, count] },
                    Some(3),
                );
                self.iteration(results[1], 4, results[0], 0)
            }
        }
    }
}

pub struct Case {
    pub module: Module,
    pub size: [u32; 3],
    pub inputs: Vec<Input>,
    pub uniforms: Vec<Scalar>,
}

/// The widths go through every remainder of the widest step.
pub fn case(seed: u64, promised: Option<Bounds>) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let size = match seed % 8 {
        0 => [rng.u32(1..8), rng.u32(20..90), rng.u32(1..3)],
        1 => [rng.u32(100..230), 1, 1],
        _ => [24 + (seed / 8 % 96) as u32, rng.u32(1..19), rng.u32(1..3)],
    };
    let mut b = Builder::default();
    let axes = [Axis::X, Axis::Y, Axis::X, Axis::Y, Axis::X, Axis::Z]
        .map(|axis| (b.ambient(Ambient::Cell(axis)), size[axis as usize] as i32));
    let mut generator =
        Generator { rng, b, axes: axes.into(), inputs: Vec::new(), uniforms: Vec::new() };
    let result = generator.expression(2);
    let Generator { mut b, inputs, uniforms, .. } = generator;
    for value in b.module().values() {
        if b.ty(value) == Type::I32
            && b.module().op(value).is_none()
            && b.module().constant(value).is_none()
        {
            b.promise(value, promised);
        }
    }
    let module = b.finish(vec![Output::floats(1)], vec![result]);
    Case { module, size, inputs, uniforms }
}

#[test]
fn interiors_and_edges_agree_with_the_reference() {
    let (mut split, mut unchecked) = (0, 0);
    for seed in seeds(0..768) {
        let Case { mut module, size, inputs, uniforms } = case(seed, None);
        if seed % 3 == 0 {
            module = prepare(module, &Capabilities::default(), Options::default()).unwrap();
        }
        let inputs: Vec<_> = inputs.iter().map(Input::array).collect();
        let (launch, grid) = (Launch::new(size, &uniforms, &inputs), size.map(|it| 0..it));
        let interior = Interior::of(&module, &launch, &grid, &Capabilities::default());
        let is_view = |it| matches!(interior.module.op(it), Some(Op::Load(input, _)) if interior.viewed(*input).is_some());
        split += usize::from(interior.region != grid);
        unchecked += usize::from(interior.module.values().any(is_view));
        assert_eq!(Rivals::new(module).agree(&launch, seed), None);
    }
    let count = seeds(0..768).count();
    assert!(
        4 * split > count && 3 * unchecked > 2 * count,
        "{split} have edges, and {unchecked} unchecked loads"
    );
}

/// The results may be anything, but the guard pages must stay untouched.
#[test]
fn false_promises_touch_no_other_memory() {
    for seed in seeds(2000..2150) {
        let Case { module, size, inputs, uniforms } = case(seed, Some(Bounds { min: 0, max: 1 }));
        let module = prepare(module, &Capabilities::default(), Options::default()).unwrap();
        let inputs: Vec<_> = inputs.iter().map(Input::array).collect();
        // The reference runs the same prepared module, so it is wrong in the same way.
        assert_eq!(Rivals::new(module).agree(&Launch::new(size, &uniforms, &inputs), seed), None);
    }
}

/// Lanes run a different number of iterations, and the longest reads the input's last element.
#[test]
fn a_triangular_walk_along_rows_stays_in_its_input() {
    for seed in 0..16 {
        let mut b = Builder::default();
        let input = Input::with_shape(&mut Rng::with_seed(seed), vec![256, 256]);
        let (id, x) = (b.input(input.element, 2, 1 << 17), b.ambient(Ambient::Cell(Axis::X)));
        let (zero, count) = (b.constant(0.0f32), b.add(x, 1));
        let (index, carried) = b.open_for(&[zero]);
        let element = b.op(Op::Load(id, [x, index].into_iter().collect()));
        let element = b.convert(Type::F32, element);
        let sum = b.add(carried[0].current, element);
        let sum = b.close_for(count, (index, carried), vec![sum], Some(256));
        let (module, inputs) = (b.finish(vec![Output::floats(1)], sum), [input.array()]);
        assert_eq!(Rivals::new(module).agree(&Launch::new([256, 8, 1], &[], &inputs), seed), None);
    }
}
