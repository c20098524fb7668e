//! Each fused operation, with every mix of uniform and varying operands.

use super::*;

/// A fused operation, and an expression in postfix that should become it. In one, `f`, `i`, `u` and
/// `b` are new operands of each type, and a number is an `F32` constant.
const CASES: &[(&str, &str)] = &[
    ("AddAdd", "f f + f +"),
    ("SubAdd", "f f - f +"),
    ("MulAdd", "f f f * +"),
    ("AddSub", "f f + f -"),
    ("SubSub", "f f - f -"),
    ("MulSub", "f f * f -"),
    ("SubProduct", "f f f * -"),
    ("AddMul", "f f + f *"),
    ("SubMul", "f f f - *"),
    ("MulMul", "f f * f *"),
    ("ConvertMul", "i float f *"),
    ("ConvertDivide", "i float f /"),
    ("ConvertMulAdd", "i float f * f +"),
    ("DivideBySum", "f f f + /"),
    ("DivideByProduct", "f f f * /"),
    ("MulMulAdd", "f f * f * f +"),
    ("MulAddAdd", "f f * f + f +"),
    ("AddAddAdd", "f f + f + f +"),
    ("AddProducts", "f f * f f * +"),
    ("SubProducts", "f f * f f * -"),
    ("SubTwoProducts", "f f f * - f f * -"),
    ("Horner", "f f * f + f * f +"),
    ("AccumulateProducts", "f f f * + f f * +"),
    ("FloorMulAdd", "f f * f + floor"),
    ("RaiseLower", "f 0 max 2.5 min"),
    ("LowerRaise", "f 2.5 min 0 max"),
    ("SumAtMost", "f f + f <="),
    ("SumLess", "f f + f <"),
    ("SumToI32", "f f + int"),
    ("FloorToI32", "f floor int"),
    ("MulAddInt", "i i * i +"),
    ("AddAddInt", "i i + i +"),
    ("MaxMinI32", "i i max i min"),
    ("MinMaxI32", "i i min i max"),
    ("AddShiftLeft", "i i + i <<"),
    ("ShiftLeftXor", "u u << u ^"),
    ("ShiftRightXor", "u u >> u ^"),
    ("ShiftRightAnd", "u u >> u &"),
    ("AndAnd", "u u & u &"),
    ("OrOr", "u u | u |"),
    ("NotAnd", "u u not &"),
    ("Neither", "u u | not"),
    ("LessI32And", "i i < b &"),
    ("AtMostI32And", "i i <= b &"),
    ("UnequalIntAnd", "i i != b &"),
    ("LessF32And", "f f < b &"),
    ("AtMostF32And", "f f <= b &"),
    ("EqualIntOr", "i i == b |"),
    ("LessF32Or", "f f < b |"),
    ("SelectSum", "b f f + f ?"),
    ("SelectSumInt", "b i i + i ?"),
    ("SelectLessF32", "f f < i i ?"),
    ("SelectAtMostF32", "f f <= f f ?"),
    ("SelectEqualF32", "f f == f f ?"),
    ("SelectLessI32", "i i < f f ?"),
    ("SelectEqualInt", "u u == f f ?"),
];

/// The module for an expression. `uniform` has a bit for each operand that depends on y alone.
fn module(expression: &str, uniform: u32) -> Module {
    let mut b = Builder::default();
    let [x, y] = [Axis::X, Axis::Y].map(|axis| b.ambient(Ambient::Cell(axis)));
    let row = b.mul(y, 977);
    let cell = b.add(row, x);
    let (mut stack, mut operands) = (Vec::new(), 0);
    for word in expression.split(' ') {
        let mut operand = |ty| {
            let seed = if uniform >> operands & 1 == 1 { y } else { cell };
            operands += 1;
            let noise = b.mul(seed, 0x2545_f491_i32.wrapping_mul(operands * operands));
            let noise = b.shr(noise, 12);
            let noise = b.and(noise, 0xffff);
            let index = b.rem(noise, edges(ty).len() as i32);
            edge(&mut b, ty, index)
        };
        let mut pop = || stack.pop().unwrap();
        let value = match word {
            "f" => operand(Type::F32),
            "i" => operand(Type::I32),
            "u" => operand(Type::U32),
            "b" => operand(Type::Bool),
            "float" => b.convert(Type::F32, pop()),
            "int" => b.convert(Type::I32, pop()),
            "floor" => b.floor(pop()),
            "not" => b.not(pop()),
            "?" => {
                let [otherwise, then, condition] = [pop(), pop(), pop()];
                b.select(condition, then, otherwise)
            }
            _ => match word.parse::<f32>() {
                Ok(number) => b.constant(number),
                Err(_) => {
                    let [right, left] = [pop(), pop()];
                    b.op(infix(word, left, right))
                }
            },
        };
        stack.push(value);
    }
    finish(b, &stack)
}

fn infix(word: &str, a: Value, b: Value) -> Op {
    use {Binary::*, Comparison::*};
    let op = match word {
        "==" => return Op::Compare(Equal, a, b),
        "!=" => return Op::Compare(NotEqual, a, b),
        "<" => return Op::Compare(Less, a, b),
        "<=" => return Op::Compare(LessOrEqual, a, b),
        "+" => Add,
        "-" => Subtract,
        "*" => Multiply,
        "/" => Divide,
        "min" => Min,
        "max" => Max,
        "&" => And,
        "|" => Or,
        "^" => Xor,
        "<<" => ShiftLeft,
        ">>" => ShiftRight,
        _ => panic!("unknown word {word}"),
    };
    Op::Binary(op, a, b)
}

#[test]
fn fused_operations_round_as_their_parts_do() {
    for (name, expression) in CASES {
        let operands = expression.split(' ').filter(|it| ["f", "i", "u", "b"].contains(it)).count();
        let mut fused = false;
        for uniform in 0..1 << operands {
            let rivals = Rivals::new(module(expression, uniform));
            rivals.agree(&Launch::new([48, 24, 1], &[], &[]), name);
            fused |= rivals.tested[0].1.code().unwrap().contains(&format!("= {name} "));
        }
        assert!(fused, "`{expression}` never became {name}");
    }
}
