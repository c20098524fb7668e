//! Compares the vector backend with the reference backend, bit for bit, on every tier and
//! instruction set that this machine can run. Generated code has guard pages around every buffer.

mod disassembly;
mod doubles;
mod fast_math;
mod fusion;
mod generated;
mod guard_pages;
mod interiors;
mod limits;
mod operations;
mod programs;
mod random;

use percell_backend_cpu::Cpu;
use percell_backend_simd::{Eagerness, Options, ScheduleKind, Simd};
use percell_core::backend::{Array, Backend, Data, Launch, Program, Storage};
use percell_core::data::ElementVec;
use percell_core::data::{Elements, Shape};
use percell_core::ir::*;
use percell_core::{Builder, ErrorKind};

use guard_pages::{End, guarded_outcome};

/// A module, compiled for the reference and for each instruction set.
struct Rivals {
    module: Module,
    reference: Box<dyn Program>,
    tested: Vec<(String, Box<dyn Program>)>,
    generated: Vec<(String, Box<dyn Program>)>,
}

impl Rivals {
    fn new(module: Module) -> Self {
        validate(&module).unwrap();
        let compile = |it: Simd| (it.report().device.clone(), it.compile(module.clone()).unwrap());
        let mut backends = Simd::portable_on_every_instruction_set();
        assert!(!backends.is_empty());
        backends.push(Simd::portable());
        let tested = backends.into_iter().map(compile).collect();
        let mut generated = Vec::new();
        for eagerness in [Eagerness::Never, Eagerness::Always] {
            let each =
                Simd::generating_on_every_instruction_set(eagerness).into_iter().map(compile);
            generated.extend(each.map(|(name, it)| (format!("{name}, {eagerness:?}"), it)));
        }
        for kind in [ScheduleKind::Scalar, ScheduleKind::Compacted] {
            let forcing =
                Simd::open(&Options::default().eagerness(Eagerness::Forcing(kind))).unwrap();
            generated.push((format!("the schedule {kind:?}"), compile(forcing).1));
        }
        // This one may give an interior and its edges different instruction sets.
        if Simd::generating_on_every_instruction_set(Eagerness::Never).len() > 1 {
            generated.push(("the default".into(), compile(eager()).1));
        }
        Self {
            reference: Cpu::default().compile(module.clone()).unwrap(),
            tested,
            generated,
            module,
        }
    }

    /// Checks that all give the same result or the same kind of error, and returns that kind.
    fn agree(&self, launch: &Launch<'_>, case: impl std::fmt::Debug) -> Option<ErrorKind> {
        let expected = outcome(self.reference.as_ref(), launch);
        let guarded =
            self.generated.iter().flat_map(|it| [(it, Some(End::First)), (it, Some(End::Last))]);
        for ((name, program), end) in self.tested.iter().map(|it| (it, None)).chain(guarded) {
            let found = match end {
                Some(end) => guarded_outcome(program.as_ref(), self.module.outputs(), launch, end),
                None => outcome(program.as_ref(), launch),
            };
            let difference = match (&found, &expected) {
                _ if found == expected => continue,
                (Ok(found), Ok(expected)) => {
                    let at = found.iter().zip(expected).position(|(a, b)| a != b).unwrap();
                    let [found, expected] = [found[at], expected[at]].map(f32::from_bits);
                    format!("element {at} is {found:?}, not {expected:?}")
                }
                _ => format!("{:?}, not {:?}", found.err(), expected.err()),
            };
            let (size, code) = (launch.size, program.code().unwrap());
            panic!("{}\n{code}\n{case:?} at {size:?} on {name}: {difference}", self.module);
        }
        expected.err()
    }
}

/// Some seeds, or with `PERCELL_FEWER_SEEDS=N` one in so many of them, as for an emulator.
fn seeds(all: std::ops::Range<u64>) -> impl Iterator<Item = u64> {
    all.step_by(std::env::var("PERCELL_FEWER_SEEDS").map_or(1, |it| it.parse().unwrap()))
}

/// `simd` as users get it, but with code for every launch's interior.
fn eager() -> Simd {
    Simd::open(&Options::default().eagerness(Eagerness::Always)).unwrap()
}

/// The bits of every output, one after another.
fn outcome(program: &dyn Program, launch: &Launch<'_>) -> Result<Vec<u32>, ErrorKind> {
    let bits = |result| match result {
        Storage::Host(ElementVec::U8(bytes)) => {
            bytes.into_iter().map(|it| f32::from(it).to_bits()).collect()
        }
        Storage::Host(words) => bytemuck::cast_slice::<u8, u32>(words.elements().bytes()).to_vec(),
        _ => unreachable!("a CPU's results are in host memory"),
    };
    Ok(program.run(launch).map_err(|it| it.kind())?.into_iter().flat_map(bits).collect())
}

fn array<'a>(elements: impl Into<Elements<'a>>, shape: &[usize]) -> Array<'a> {
    Array::new(Shape::new(shape).unwrap(), Data::Host(elements.into()))
}

/// Up to four floats that tell any two values of one type apart, other than NaNs.
fn reveal(b: &mut Builder, value: Value) -> Vec<Value> {
    match b.ty(value) {
        Type::F32 => vec![value],
        Type::Bool => vec![b.convert(Type::F32, value)],
        Type::I32 | Type::U32 => {
            let bits = b.bitcast(Type::U32, value);
            [b.shr(bits, 16u32), b.and(bits, 0xffffu32)].map(|it| b.convert(Type::F32, it)).into()
        }
        Type::F64 => {
            let mut rest = value;
            let mut peel = || {
                let part = b.convert(Type::F32, rest);
                let wide = b.convert(Type::F64, part);
                rest = b.sub(rest, wide);
                part
            };
            vec![peel(), peel(), peel()]
        }
    }
}

/// Ends a module that has an output for each value.
fn finish(mut b: Builder, values: &[Value]) -> Module {
    let outputs: Vec<_> = values.iter().map(|&it| reveal(&mut b, it)).collect();
    b.finish(outputs.iter().map(|it| Output::floats(it.len() as u8)).collect(), outputs.concat())
}

/// The values of a type at which operations are likeliest to go wrong.
fn edges(ty: Type) -> Vec<Scalar> {
    let integers =
        [0, 1, 2, 3, 7, 16, 31, 32, 33, 255, 65537, (1 << 24) + 1, 0x5555_5555, i32::MAX];
    let integers = integers.into_iter().flat_map(|it| [it, !it]).chain([1 << 30, i32::MIN + 1]);
    let [two_31, two_32] = [31, 32].map(|it| 2f64.powi(it));
    let small = [0.0, 1e-310, 1e-45, 0.1, 0.5, 0.999_999_9, 1.0, 1.5, 2.5, 3.0, 8_388_607.5];
    let limits = [two_31 - 128.0, two_31 - 0.5, two_31, two_31 + 0.5, two_32 - 0.5, two_32];
    let large = [3e9, 4_503_599_627_370_495.5, 1e19, 3.4e38, 1e300, f64::INFINITY, f64::NAN];
    let floats = small.into_iter().chain(limits).chain(large).flat_map(|it| [it, -it]);
    match ty {
        Type::Bool => vec![false.into(), true.into()],
        Type::I32 => integers.map(Scalar::I32).collect(),
        Type::U32 => integers.map(|it| Scalar::U32(it.cast_unsigned())).collect(),
        Type::F32 | Type::F64 => floats.map(|it| Scalar::of(ty, it)).collect(),
    }
}

/// The edge value of a type that an index names.
fn edge(b: &mut Builder, ty: Type, index: Value) -> Value {
    if ty == Type::Bool {
        let bit = b.and(index, 1);
        return b.eq(bit, 1);
    }
    let table = b.table(ty, edges(ty));
    b.op(Op::LoadTable(table, index))
}

const TYPES: [Type; 5] = [Type::Bool, Type::I32, Type::U32, Type::F32, Type::F64];
const NUMBERS: [Type; 4] = [Type::I32, Type::U32, Type::F32, Type::F64];

/// Every operation on one or two values of a type, other than a bitcast of a float.
fn every_op(ty: Type, a: Value, b: Value) -> Vec<Op> {
    use {Binary::*, Comparison::*, Unary::*};
    let unary: &[_] = match ty {
        Type::Bool => &[Not],
        Type::I32 => &[Negate, Abs, Not],
        Type::U32 => &[Negate, Not],
        Type::F32 => &[Negate, Abs, Floor, Ceil, Trunc, IsNan, Sqrt],
        Type::F64 => &[Negate, Abs, Floor, Ceil, Trunc, IsNan],
    };
    let mut ops: Vec<_> = unary.iter().map(|&op| Op::Unary(op, a)).collect();
    if !ty.is_float() {
        ops.extend([And, Or, Xor].map(|op| Op::Binary(op, a, b)));
    }
    if ty.is_integer() {
        ops.extend([Remainder, ShiftLeft, ShiftRight].map(|op| Op::Binary(op, a, b)));
        ops.extend(NUMBERS[..3].iter().filter(|&&to| to != ty).map(|&to| Op::Bitcast(to, a)));
    }
    if ty != Type::Bool {
        ops.extend([Add, Subtract, Multiply, Divide, Min, Max].map(|op| Op::Binary(op, a, b)));
        ops.extend([Equal, NotEqual, Less, LessOrEqual].map(|op| Op::Compare(op, a, b)));
        let converts = |to: &Type| *to != ty && (to.is_float() || ty.is_float());
        ops.extend(NUMBERS.into_iter().filter(converts).map(|to| Op::Convert(to, a)));
    }
    ops
}
