//! What double precision adds: loads and outputs of `F64`s, their roots, and calls.

use percell_core::data::Element;

use super::*;

fn builder() -> Builder {
    let mut b = Builder::default();
    b.require(Extension::DoublePrecision);
    b
}

fn finish_doubles(b: Builder, values: Vec<Value>) -> Module {
    b.finish(vec![Output::new(Element::F64, 1); values.len()], values)
}

#[test]
fn every_function_on_every_pair_of_edge_values() {
    use Intrinsic::*;
    let unary =
        [Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp, Expm1];
    let count = edges(Type::F64).len() as u32;
    for axes in [[Axis::X, Axis::Y], [Axis::Y, Axis::X]] {
        let mut b = builder();
        let [left, right] = axes.map(|axis| {
            let index = b.ambient(Ambient::Cell(axis));
            edge(&mut b, Type::F64, index)
        });
        let unary = unary.into_iter().chain([Log, Log1p, Log2, Log10, Cbrt]);
        let mut results: Vec<_> = unary.map(|it| b.call(it, &[left])).collect();
        results.extend([Atan2, Pow, Hypot].map(|it| b.call(it, &[left, right])));
        results.extend([b.sqrt(left), b.call(Hypot, &[left, right, results[0]])]);
        let is_less = b.lt(left, right);
        results.extend(b.if_else(
            is_less,
            |b| vec![b.call(Exp, &[right])],
            |b| vec![b.call(Log, &[right])],
        ));
        Rivals::new(finish_doubles(b, results))
            .agree(&Launch::new([count, count, 1], &[], &[]), axes);
    }
}

#[test]
fn loads_and_outputs_of_every_shape() {
    let numbers: Vec<f64> = (0..5 * 90).map(|it| f64::from(it) / 7.0 - 9.0).collect();
    let mut b = builder();
    let [rows, line, empty] = [2, 1, 1].map(|rank| b.input(Element::F64, rank, 1 << 20));
    let [x, y] = [Axis::X, Axis::Y].map(|axis| b.ambient(Ambient::Cell(axis)));
    let (before, twice, backward, scattered) =
        (b.sub(x, 2), b.mul(x, 2), b.sub(60, x), b.xor(x, 21));
    let mut loaded = vec![b.op(Op::Load(empty, [x].into())), b.op(Op::Load(rows, [x, y].into()))];
    for index in [x, before, twice, backward, scattered, y] {
        loaded.extend([
            b.op(Op::Load(rows, [y, index].into())),
            b.op(Op::Load(line, [index].into())),
        ]);
    }
    let outputs = [1, 2, 3, 4, 4].map(|it| Output::new(Element::F64, it));
    let rivals = Rivals::new(b.finish(outputs.into(), loaded));
    let inputs =
        [array(&numbers[..], &[5, 90]), array(&numbers[..], &[450]), array(&numbers[..0], &[0])];
    for size in [[1, 1, 1], [3, 40, 1], [37, 6, 1], [45, 5, 2], [90, 5, 1]] {
        rivals.agree(&Launch::new(size, &[], &inputs), ());
    }
}
