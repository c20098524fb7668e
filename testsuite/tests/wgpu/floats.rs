//! Floats keep their bits, and a driver's optimiser changes no answer.

use crate::*;

#[test]
fn floats_of_any_bits_come_back_as_they_were() {
    let floats: Vec<f32> =
        (0..1u32 << 20).map(|it| f32::from_bits(it.wrapping_mul(0x9e37_79b9))).collect();
    let device = plain();
    let copy = device.kernel(IDENTITY).build().unwrap();
    let twice = copy.run((&copy.run((&floats,)).unwrap(),)).unwrap();
    assert_cells(&twice.to_vec().unwrap(), floats.len(), |at| floats[at]);
}

#[test]
fn special_values_give_what_the_reference_gives() {
    let expressions = [
        "[a * 0, a + 0, 0 - a, a - a]",
        "[a / a, (a + b) - a, a - (a - b), (a + 1e8) - 1e8]",
        "[(a * 1e30) * 1e-30, (b > 1 ? 0 : 1) * a, -(a - b), -(a * b)]",
        "[!(a < b), !(a >= b), a !== a, a !== b]",
        "[a < b ? a : b, a === b ? a : b, a === 0 ? 0 : a, a + b === a]",
        "[a - b === 0, Math.abs(a) >= 0, a * a > 0, isFinite(a)]",
        "[Math.min(a, b), Math.max(a, b), Math.max(a, 0), Math.sign(a)]",
        "[Math.floor(a), Math.round(a), Math.trunc(a), Math.sqrt(a)]",
        "[a % b, a | 0, Math.abs(-a), 1 / Math.abs(a)]",
        "[b > 1 ? -0 : a, b > 1 ? NaN : a, a + Infinity, a * -Infinity]",
        "[[NaN, -0, Infinity, -Infinity][this.thread.x], NaN, -0, -Infinity]",
    ];
    let numbers =
        [0.0, -0.0, 1.0, -0.25, 4.0, 2f32.powi(40), f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let (cpu, size) = (Device::open("cpu").unwrap(), [numbers.len(); 2]);
    for device in [false, true].map(|it| open(Options::default().guarded(it))) {
        for expression in expressions {
            println!("{expression} with {} floats", detail::<String>(&device, "floats"));
            let source = format!(
                "function (v) {{ const a = v[this.thread.x], b = v[this.thread.y]; return {expression}; }}"
            );
            let [expected, got] =
                [&cpu, &*device].map(|it| values(it, &size, &source, (&numbers,)).unwrap());
            assert_cells(&got, expected.len(), |at| expected[at]);
        }
    }
}
