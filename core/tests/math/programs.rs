//! Random programs give the same bits on every device. Their operands have ranges of many sizes, so
//! this tests the range analysis too.

use percell_backend_cpu::Cpu;
use percell_core::analysis::ranges::Ranges;
use percell_core::data::{Element, Elements};
use percell_core::ir::Type::{F32, F64, I32, U32};
use percell_core::ir::*;
use percell_core::passes::Options;
use percell_core::{Builder, Iteration};

use crate::harness::*;
use crate::integers::{BINARY, word};

const CELLS: usize = 48;

struct Author {
    dice: Dice,
    b: Builder,
    /// The integers that are visible, oldest first.
    pool: Vec<Value>,
    local: LocalId,
    lookup: InputId,
}

impl Author {
    fn operand(&mut self, ty: Type) -> Value {
        let value = match self.dice.below(8) {
            0 => self.b.constant(word(&mut self.dice)),
            1 => self.b.constant(self.dice.below(34) as u32),
            2..5 => self.pool[self.pool.len() - 1 - self.dice.below(3) as usize],
            _ => self.dice.pick(&self.pool),
        };
        self.b.bitcast(ty, value)
    }

    fn integer_type(&mut self) -> Type {
        self.dice.pick(&[I32, I32, U32])
    }

    fn condition(&mut self) -> Value {
        use Comparison::*;
        let ty = self.integer_type();
        let op = self.dice.pick(&[Equal, NotEqual, Less, Less, LessOrEqual]);
        let op = Op::Compare(op, self.operand(ty), self.operand(ty));
        self.b.op(op)
    }

    fn float(&mut self, ty: Type, depth: u32) -> Value {
        use Binary::*;
        if depth == 0 {
            let from = self.integer_type();
            let integer = self.operand(from);
            return self.b.convert(ty, integer);
        }
        let shallower = self.dice.below(depth.into()) as u32;
        let (x, y) = (self.float(ty, depth - 1), self.float(ty, shallower));
        match self.dice.below(8) {
            0 => self.b.neg(x),
            1 | 2 => self.b.call(Intrinsic::Fmod, &[x, y]),
            // A GPU may round `F32` arithmetic otherwise.
            _ if ty == F32 => self.b.op(Op::Binary(self.dice.pick(&[Min, Max]), x, y)),
            _ => self.b.op(Op::Binary(self.dice.pick(&[Add, Subtract, Multiply, Multiply]), x, y)),
        }
    }

    /// Writes a few statements in a scope of their own, and returns an `I32` for each of `count`.
    fn block(&mut self, extra: &[Value], depth: u32, count: usize) -> Vec<Value> {
        let outer = self.pool.len();
        self.pool.extend(extra);
        (0..3).for_each(|_| self.statement(depth));
        let yields = (0..count).map(|_| self.operand(I32)).collect();
        self.pool.truncate(outer);
        yields
    }

    fn statement(&mut self, depth: u32) {
        let ty = self.integer_type();
        let (x, y, index) = (self.operand(ty), self.operand(ty), self.operand(I32));
        let value = match self.dice.below(if depth == 0 { 28 } else { 31 }) {
            0..16 => self.b.op(Op::Binary(self.dice.pick(&BINARY), x, y)),
            16 => self
                .b
                .op(Op::Unary(self.dice.pick(&[Unary::Negate, Unary::Not, Unary::Abs]), index)),
            17 | 18 => self.b.shr(x, Scalar::from_bits(ty, self.dice.below(32))),
            19 => {
                let condition = self.condition();
                self.b.select(condition, x, y)
            }
            20..24 => {
                let (float, depth) = (self.dice.pick(&[F32, F64, F64]), self.dice.below(3) as u32);
                let float = self.float(float, depth);
                match self.dice.below(3) {
                    0 => self.b.convert(ty, float),
                    1 => self.b.call(Intrinsic::Wrap, &[float]),
                    _ => {
                        let (rounded, nan) = (self.b.convert(F32, float), self.b.is_nan(float));
                        let bits = self.b.bitcast(I32, rounded);
                        self.b.select(nan, 0, bits)
                    }
                }
            }
            24 => {
                let bits = self.b.bitcast(U32, x);
                self.b.call(Intrinsic::LeadingZeros, &[bits])
            }
            25 => {
                let (value, place) = (self.operand(I32), self.b.and(index, 7));
                self.b.store(self.local, place, value);
                let place = self.operand(I32);
                let place = self.b.rem(place, 6);
                self.b.op(Op::LoadLocal(self.local, place))
            }
            26 => {
                let elements = self.dice.list(4, |it| Scalar::from_bits(ty, word(it).into()));
                let (table, place) = (self.b.table(ty, elements), self.b.rem(index, 5));
                self.b.op(Op::LoadTable(table, place))
            }
            27 => self.b.op(Op::Load(self.lookup, [index].into_iter().collect())),
            28 => self.branch(depth - 1),
            29 => self.count(depth - 1),
            _ => self.repeat(depth - 1),
        };
        self.pool.push(value);
    }

    fn branch(&mut self, depth: u32) -> Value {
        let condition = self.condition();
        let [then, otherwise] = [(); 2].map(|()| {
            self.b.open();
            let yields = self.block(&[], depth, 1);
            self.b.close(yields)
        });
        self.b.branch(condition, then, otherwise)[0]
    }

    fn count(&mut self, depth: u32) -> Value {
        let (count, initial) = (self.operand(I32), [self.operand(I32), self.operand(I32)]);
        let count = self.b.rem(count, 4);
        let (index, carried) = self.b.open_for(&initial);
        let mut next = self.block(&[index, carried[0].current, carried[1].current], depth, 2);
        next[1] = self.b.add(carried[1].current, next[1]);
        let results = self.b.close_for(count, (index, carried), next, Some(3));
        self.dice.pick(&results)
    }

    fn repeat(&mut self, depth: u32) -> Value {
        let initial = [self.operand(I32), self.b.constant(0)];
        let carried = self.b.open_loop(&initial);
        let results = self.block(&[carried[0].current, carried[1].current], depth, 2);
        let (wanted, allowed) = (self.b.ne(results[1], 0), self.b.lt(carried[1].current, 2));
        let next = vec![results[0], self.b.add(carried[1].current, 1)];
        let iteration = Iteration { repeat: self.b.and(wanted, allowed), next, results };
        self.b.close_loop(carried, iteration, Some(2))[0]
    }
}

/// A program, and the integers that it yields in halves.
fn program(seed: u64) -> (Module, Vec<Value>) {
    let mut b = Builder::default();
    let mut pool = [Element::I32, Element::U32, Element::I16, Element::U8]
        .map(|it| element(&mut b, it))
        .to_vec();
    pool.extend([b.shr(pool[1], 8u32), b.shr(pool[0], 7), b.shr(pool[1], 20u32)]);
    let (local, lookup) = (b.local(I32, 4, None), b.input(Element::I16, 1, MAX_EXACT));
    b.fill(local, pool[2]);
    let mut author = Author { dice: Dice(seed), b, pool, local, lookup };
    (0..8).for_each(|_| author.statement(2));
    let Author { mut b, pool, .. } = author;
    let results = pool[7..].to_vec();
    let yields = results.iter().flat_map(|&it| halves(&mut b, it)).collect();
    (b.finish(vec![Output::floats(4); 4], yields), results)
}

#[test]
fn random_programs_agree() {
    let count = std::env::var("PERCELL_PROGRAMS").map_or(300, |it| it.parse().unwrap());
    for seed in 0..count {
        let (module, values) = program(seed);
        let mut dice = Dice(!seed);
        let [a, b, c] = [(); 3].map(|()| dice.list(CELLS, word));
        let a: Vec<_> = a.into_iter().map(|it| it as i32).collect();
        let (shorts, bytes): (Vec<_>, Vec<_>) =
            c.iter().map(|&it| (it as i16, (it >> 3) as u8)).unzip();
        let inputs = [
            Elements::I32(&a),
            Elements::U32(&b),
            Elements::I16(&shorts),
            Elements::U8(&bytes),
            Elements::I16(&shorts),
        ];

        let mut options = Options::default();
        options.optimize = false;
        let expected = launch_with(&Cpu::default(), options, module.clone(), CELLS, &[], &inputs);
        let result = |outputs: &[Vec<f32>], value: usize, cell: usize| {
            let halves = &outputs[value / 2][cell * 4 + value % 2 * 2..];
            Scalar::from_bits(module.ty(values[value]), (halves[0] as u64) << 16 | halves[1] as u64)
        };
        let places =
            || (0..values.len()).flat_map(|value| (0..CELLS).map(move |cell| (value, cell)));
        for ranges in [Ranges::of(&module), Ranges::proven(&module)] {
            for (value, cell) in places() {
                let (range, got) = (ranges.get(values[value]), result(&expected, value, cell));
                assert!(
                    range.contains(got.to_f64()),
                    "seed {seed}: result {value} is {got}, not in {range:?}\n{module}"
                );
            }
        }
        options.optimize = seed % 2 == 0;
        for device in if seed % 15 == 0 { devices() } else { models() } {
            let got = launch_with(device.as_ref(), options, module.clone(), CELLS, &[], &inputs);
            for (value, cell) in places() {
                let [got, expected] = [&got, &expected].map(|it| result(it, value, cell));
                let (name, operands) = (name(device.as_ref()), inputs.map(|it| it.load(cell)));
                assert!(
                    got == expected,
                    "seed {seed} on {name}: result {value} is {got}, not {expected}, for {operands:?}\n{module}"
                );
            }
        }
    }
}
