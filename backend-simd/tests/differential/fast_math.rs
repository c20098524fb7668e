//! Fused multiply-add, against `f32::mul_add`.

use percell_core::backend::Capabilities;
use percell_core::passes::{self, prepare};

use super::*;

/// With this many values live at once, some operands are in memory.
const SUMS: i32 = 40;

fn number(x: i32, which: i32) -> f32 {
    (x + 3 * which + 1) as f32 / 7.0
}

/// Each output is `a * b + c`, `c - a * b`, `a * b - c`, and a product that is used twice.
pub fn products_and_sums() -> Module {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let numbers = (0..SUMS + 4).map(|which| {
        let whole = b.add(x, 3 * which + 1);
        let float = b.convert(Type::F32, whole);
        b.div(float, 7f32)
    });
    let (numbers, mut yields): (Vec<_>, Vec<_>) = (numbers.collect(), Vec::new());
    for five in numbers.windows(5) {
        let [first, second, third, shared] = [1, 2, 3, 4].map(|it| b.mul(five[0], five[it]));
        let twice = b.add(shared, five[1]);
        yields.extend([
            b.add(first, five[2]),
            b.sub(five[3], second),
            b.sub(third, five[4]),
            b.sub(twice, shared),
        ]);
    }
    let mut options = passes::Options::default();
    options.fast_math = true;
    let module = b.finish(vec![Output::floats(4); SUMS as usize], yields);
    prepare(module, &Capabilities::default(), options).unwrap()
}

#[test]
fn a_product_with_one_use_is_fused() {
    let mut expected = Vec::new();
    for (sum, x) in (0..SUMS).flat_map(|sum| (0..70).map(move |x| (sum, x))) {
        let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|it| number(x, sum + it));
        expected.extend(
            [a.mul_add(b, c), (-a).mul_add(c, d), a.mul_add(d, -e), a * e + b - a * e]
                .map(f32::to_bits),
        );
    }
    for eagerness in [Eagerness::Never, Eagerness::Always, Eagerness::Forcing(ScheduleKind::Scalar)]
    {
        let backends = Simd::generating_on_every_instruction_set(eagerness);
        assert!(!backends.is_empty());
        for backend in backends {
            let program = backend.compile(products_and_sums()).unwrap();
            let found = outcome(program.as_ref(), &Launch::new([70, 1, 1], &[], &[]));
            assert!(found.unwrap() == expected, "{}, {eagerness:?}", backend.report().device);
        }
    }
}
