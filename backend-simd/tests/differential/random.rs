//! Makes random modules, and arguments for them.

use fastrand::Rng;
use percell_core::Iteration;
use percell_core::data::Element;
use percell_core::ir::unasked;

use super::*;

pub const ELEMENTS: [Element; 8] = {
    use Element::*;
    [I8, U8, I16, U16, I32, U32, F32, F64]
};

/// The most iterations that a loop has.
const LONG: i32 = 26;

/// An input's kind and shape, and memory that is aligned for any element.
pub struct Input {
    pub element: Element,
    shape: Vec<usize>,
    memory: Vec<f64>,
}

impl Input {
    fn new(rng: &mut Rng) -> Self {
        let rank = rng.usize(1..=4);
        let longest = [300, 60, 24, 9][rank - 1];
        let shape = (0..rank).map(|_| rng.usize(0..=longest)).collect();
        Self::with_shape(rng, shape)
    }

    pub fn with_shape(rng: &mut Rng, shape: Vec<usize>) -> Self {
        let element = ELEMENTS[rng.usize(..ELEMENTS.len())];
        Self::of(rng, element, shape)
    }

    pub fn of(rng: &mut Rng, element: Element, shape: Vec<usize>) -> Self {
        let mut memory = vec![0.0; shape.iter().product()];
        match element {
            Element::F64 => memory.fill_with(|| rng.f64() * 40.0 - 8.0),
            Element::F32 => {
                bytemuck::cast_slice_mut(&mut memory).fill_with(|| rng.f32() * 40.0 - 8.0)
            }
            _ => rng.fill(bytemuck::cast_slice_mut(&mut memory)),
        }
        Self { element, shape, memory }
    }

    pub fn array(&self) -> Array<'_> {
        fn first<T: bytemuck::Pod>(memory: &[f64]) -> &[T] {
            &bytemuck::cast_slice(memory)[..memory.len()]
        }
        let elements = match self.element {
            Element::I8 => Elements::I8(first(&self.memory)),
            Element::U8 => Elements::U8(first(&self.memory)),
            Element::I16 => Elements::I16(first(&self.memory)),
            Element::U16 => Elements::U16(first(&self.memory)),
            Element::I32 => Elements::I32(first(&self.memory)),
            Element::U32 => Elements::U32(first(&self.memory)),
            Element::F32 => Elements::F32(first(&self.memory)),
            Element::F64 => Elements::F64(&self.memory),
            _ => unasked(),
        };
        array(elements, &self.shape)
    }
}

pub struct Case {
    pub module: Module,
    pub uniforms: Vec<Scalar>,
    pub inputs: Vec<Input>,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    b: Builder,
    visible: Vec<Value>,
    inputs: Vec<InputId>,
    locals: Vec<LocalId>,
}

pub fn case(rng: &mut Rng) -> Case {
    let mut b = Builder::default();
    let inputs: Vec<_> = (0..3).map(|_| Input::new(rng)).collect();
    let ids = inputs.iter().map(|it| b.input(it.element, it.shape.len() as u8, 1 << 16)).collect();
    let uniforms: Vec<_> = TYPES.into_iter().map(|ty| scalar(rng, ty)).collect();
    let mut visible: Vec<_> = TYPES.into_iter().map(|ty| b.uniform(ty)).collect();
    for axis in [Axis::Z, Axis::Y, Axis::X] {
        let [size, cell] = [Ambient::Size(axis), Ambient::Cell(axis)].map(|it| b.ambient(it));
        visible.extend([size, cell]);
        visible.extend([Type::U32, Type::F32, Type::F64].map(|ty| b.convert(ty, cell)));
    }
    let mut generator = Generator { rng, b, visible, inputs: ids, locals: Vec::new() };
    for _ in 0..2 {
        let ty = generator.one_of(&NUMBERS);
        let local = generator.b.local(ty, generator.rng.u32(1..9), None);
        let value = generator.value(ty);
        generator.b.fill(local, value);
        generator.locals.push(local);
    }
    generator.statements(3);
    Case { module: generator.finish(), uniforms, inputs }
}

fn scalar(rng: &mut Rng, ty: Type) -> Scalar {
    match rng.u8(..5) {
        0 => rng.choice(edges(ty)).unwrap(),
        _ => Scalar::of(ty, rng.f64() * 12.0 - 3.0),
    }
}

impl Generator<'_> {
    fn one_of<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    /// A constant or a visible value; more often a recent one, so that operations form chains.
    fn value(&mut self, ty: Type) -> Value {
        let fitting: Vec<_> =
            self.visible.iter().copied().filter(|&it| self.b.ty(it) == ty).collect();
        match self.rng.u8(..8) {
            0 => self.b.constant(scalar(self.rng, ty)),
            1..4 => self.one_of(&fitting),
            _ => self.one_of(&fitting[fitting.len().saturating_sub(3)..]),
        }
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn types(&mut self) -> Vec<Type> {
        let likely = [&TYPES[..], &[Type::I32; 3], &[Type::F32; 2]].concat();
        (0..self.rng.usize(1..5)).map(|_| self.one_of(&likely)).collect()
    }

    /// An `I32` that is often small.
    fn index(&mut self) -> Value {
        let value = self.value(Type::I32);
        match self.rng.u8(..4) {
            0 => self.b.rem(value, self.rng.i32(1..9)),
            1 => self.b.constant(self.rng.i32(0..3)),
            _ => value,
        }
    }

    fn condition(&mut self) -> Value {
        let ty = self.one_of(&[Type::I32, Type::F32]);
        let (a, b) = (self.value(ty), self.value(ty));
        match self.rng.u8(..5) {
            0 => self.b.lt(a, b),
            1 => self.b.le(a, b),
            2 => self.b.eq(a, b),
            3 => {
                let index = self.index();
                self.b.lt(index, self.rng.i32(0..40))
            }
            _ => self.value(Type::Bool),
        }
    }

    /// A tree of a few operations whose inner results nothing else reads, as fusion needs.
    fn tree(&mut self, ty: Type, ops: &[Binary], depth: u32) -> Value {
        if depth == 0 || self.rng.u8(..4) == 0 {
            return self.value(ty);
        }
        let (op, shorter) = (self.one_of(ops), self.rng.u32(..depth));
        let (a, b) = (self.tree(ty, ops, depth - 1), self.tree(ty, ops, shorter));
        self.b.op(if self.rng.bool() { Op::Binary(op, a, b) } else { Op::Binary(op, b, a) })
    }

    fn expression(&mut self) -> Value {
        use Binary::*;
        let op = match self.rng.u8(..14) {
            0..2 => {
                return self.tree(Type::F32, &[Add, Add, Subtract, Multiply, Multiply, Divide], 4);
            }
            2..4 => {
                return self.tree(
                    Type::I32,
                    &[Add, Add, Subtract, Multiply, ShiftLeft, Min, Max],
                    2,
                );
            }
            4 => return self.tree(Type::U32, &[Xor, And, Or, ShiftLeft, ShiftRight], 2),
            5 => {
                let ty = self.one_of(&TYPES);
                Op::Select(self.condition(), self.value(ty), self.value(ty))
            }
            6 => {
                let mut value = self.tree(Type::F32, &[Add, Multiply], 2);
                for _ in 0..2 {
                    let limit = self.b.constant(scalar(self.rng, Type::F32));

                    let ops = [
                        Op::Binary(Min, value, limit),
                        Op::Binary(Max, value, limit),
                        Op::Unary(Unary::Floor, value),
                    ];
                    value = self.b.op(self.rng.choice(ops).unwrap());
                }
                return value;
            }
            7 | 13 => {
                let input = self.inputs[self.rng.usize(..self.inputs.len())];
                Op::Load(input, (0..self.b.module()[input].rank).map(|_| self.index()).collect())
            }
            8 => Op::LoadLocal(self.locals[self.rng.usize(..2)], self.index()),
            9 => {
                let ty = self.one_of(&NUMBERS);
                Op::LoadTable(self.b.table(ty, edges(ty)), self.index())
            }
            _ => {
                let ty = self.one_of(&TYPES);
                let ops = every_op(ty, self.value(ty), self.value(ty));
                self.rng.choice(ops).unwrap()
            }
        };
        self.b.op(op)
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(..=4 + 4 * depth) {
            let results = match self.rng.u8(..if depth == 0 { 12 } else { 17 }) {
                0..10 => vec![self.expression()],
                10..12 => self.effect(),
                12..15 => self.branch(depth - 1),
                15 => self.repeat(depth - 1),
                _ => self.count(depth - 1),
            };
            self.visible.extend(results);
        }
    }

    fn effect(&mut self) -> Vec<Value> {
        let local = self.locals[self.rng.usize(..2)];
        let (index, value) = (self.index(), self.value(self.b.module()[local].ty));
        match self.rng.u8(..40) {
            0 => {
                let condition = self.condition();
                self.b.fail(condition, Fault::LoopLimit(0));
            }
            1..6 => self.b.fill(local, value),
            _ => self.b.store(local, index, value),
        }
        Vec::new()
    }

    /// Generates statements that see `bound`, and then whatever `end` picks from among them.
    fn scope<T>(&mut self, depth: u32, bound: &[Value], end: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.visible.len();
        self.visible.extend(bound);
        self.statements(depth);
        let result = end(self);
        self.visible.truncate(outer);
        result
    }

    fn arm(&mut self, depth: u32, types: &[Type]) -> Block {
        self.b.open();
        let yields = self.scope(depth, &[], |this| this.values(types));
        self.b.close(yields)
    }

    /// An `If` whose results are undefined where its condition fails.
    fn guarded(&mut self, depth: u32, condition: Value, types: &[Type]) -> Vec<Value> {
        let then = self.arm(depth, types);
        let yields = types.iter().map(|&ty| self.b.undefined(ty)).collect();
        self.b.branch(condition, then, Block { instructions: Vec::new(), yields })
    }

    fn branch(&mut self, depth: u32) -> Vec<Value> {
        let (condition, types) = (self.condition(), self.types());
        if self.rng.u8(..4) == 0 {
            let pairs = self.guarded(depth, condition, &types).into_iter().zip(self.values(&types));
            return pairs.map(|(a, b)| self.b.select(condition, a, b)).collect();
        }
        let (then, otherwise) = (self.arm(depth, &types), self.arm(depth, &types));
        self.b.branch(condition, then, otherwise)
    }

    /// A number of iterations that is small for most cells, so that the rest are compacted.
    fn patience(&mut self) -> Value {
        let [x, y] = [Axis::X, Axis::Y].map(|axis| self.b.ambient(Ambient::Cell(axis)));
        let seed = self.b.add(x, y);
        let noise = self.b.mul(seed, self.rng.i32(..));
        let noise = self.b.shr(noise, 9);
        let divisor = self.b.and(noise, 15);
        self.b.div(LONG, divisor)
    }

    fn repeat(&mut self, depth: u32) -> Vec<Value> {
        let (types, result_types) = (self.types(), self.types());
        let (is_long, patience) = (self.rng.u8(..3) == 0, self.patience());
        let mut initial = self.values(&types);
        initial.push(self.b.constant(0));
        let carried = self.b.open_loop(&initial);
        let current: Vec<_> = carried.iter().map(|it| it.current).collect();
        let iteration = self.scope(depth, &current, |this| {
            let counter = current[types.len()];
            let (short, wanted) = if is_long {
                (this.b.lt(counter, LONG), this.b.lt(counter, patience))
            } else {
                (this.b.lt(counter, this.rng.i32(1..5)), this.condition())
            };
            let repeat = this.b.and(short, wanted);
            let mut next = if this.rng.bool() {
                this.guarded(depth, repeat, &types)
            } else {
                this.values(&types)
            };
            next.push(this.b.add(counter, 1));
            Iteration { repeat, next, results: this.values(&result_types) }
        });
        self.b.close_loop(carried, iteration, Some(LONG as u32))
    }

    fn count(&mut self, depth: u32) -> Vec<Value> {
        let (types, count) = (self.types(), self.index());
        let count = if self.rng.u8(..4) == 0 { self.patience() } else { self.b.min(count, 4) };
        let initial = self.values(&types);
        let (index, carried) = self.b.open_for(&initial);
        let bound: Vec<_> = carried.iter().map(|it| it.current).chain([index]).collect();
        let next = self.scope(depth, &bound, |this| this.values(&types));
        self.b.close_for(count, (index, carried), next, Some(LONG as u32))
    }

    /// Gives out a pixel, and some of the visible values in outputs of every width.
    fn finish(mut self) -> Module {
        let mut yields = Vec::new();
        for value in self.values(&[Type::I32; 4]) {
            let byte = self.b.and(value, 255);
            yields.push(self.b.convert(Type::F32, byte));
        }
        for &value in self.visible.iter().rev().take(24).filter(|_| self.rng.bool()) {
            yields.extend(reveal(&mut self.b, value));
        }
        let (mut outputs, mut left) = (vec![Output::Pixel], yields.len() - 4);
        while left > 0 {
            let width = self.rng.usize(1..=left.min(4));
            outputs.push(Output::floats(width as u8));
            left -= width;
        }
        self.b.finish(outputs, yields)
    }
}
