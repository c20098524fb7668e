//! Floats keep their bits, and a driver's optimiser changes no answer.

use percell::gles::Tier;

use crate::*;

#[test]
fn a_million_floats_come_back_bit_for_bit() {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let random = std::iter::repeat_with(|| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        f32::from_bits((state >> 32) as u32)
    });
    let floats: Vec<f32> = random.filter(|it| it.is_normal()).take(1_000_000).collect();
    for options in all_options() {
        let device = open(&options);
        let kernel = device.kernel(IDENTITY).output([floats.len()]).build().unwrap();
        let once = kernel.run((&floats,)).unwrap();
        let twice = kernel.run((&once,)).unwrap();
        assert_cells(&device, &twice.to_vec().unwrap(), floats.len(), |at| floats[at]);
    }
}

#[test]
fn a_nan_with_any_bits_is_a_result_and_no_fault() {
    let floats = [u32::MAX, 0xffc0_0001, 0xffc0_ffff, 0x7fc0_0000].map(f32::from_bits);
    let source = "function (a, n) { let v = 0; for (let i = 0; i < n; i++) v = a[this.thread.x]; return v; }";
    for device in all_options().iter().map(open) {
        assert_cells(&device, &values!(device, [4], source, &floats, 2).unwrap(), 4, |_| f32::NAN);
    }
}

#[test]
fn floats_are_not_simplified_as_real_numbers() {
    type Case = (&'static str, fn(f32, f32) -> f32);
    fn truth(it: bool) -> f32 {
        f32::from(u8::from(it))
    }
    #[expect(clippy::neg_cmp_op_on_partial_ord, reason = "those are the cases")]
    let cases: [Case; 20] = [
        ("a * 0", |a, _| a * 0.0),
        ("a + 0", |a, _| a + 0.0),
        ("0 - a", |a, _| 0.0 - a),
        ("a - a", |a, _| a - a),
        ("a / a === 1", |a, _| truth(a / a == 1.0)),
        ("(a + b) - a", |a, b| (a + b) - a),
        ("a - (a - b)", |a, b| a - (a - b)),
        ("(a + 1e8) - 1e8", |a, _| (a + 1e8) - 1e8),
        ("(a * 1e30) * 1e-30", |a, _| (a * 1e30) * 1e-30),
        ("(b > 1 ? 0 : 1) * a", |a, b| truth(!(b > 1.0)) * a),
        ("!(a < b)", |a, b| truth(!(a < b))),
        ("!(a >= b)", |a, b| truth(!(a >= b))),
        ("a < b ? a : b", |a, b| if a < b { a } else { b }),
        ("a !== a", |a, _| truth(a != a)),
        ("a + b === a", |a, b| truth(a + b == a)),
        ("a - b === 0", |a, b| truth(a - b == 0.0)),
        ("Math.abs(a) >= 0", |a, _| truth(a.abs() >= 0.0)),
        ("a * a > 0", |a, _| truth(a * a > 0.0)),
        ("a + (b > 1 ? Infinity : b < 0 ? -Infinity : NaN)", |a, b| match b {
            _ if b > 1.0 => a + f32::INFINITY,
            _ if b < 0.0 => a - f32::INFINITY,
            _ => f32::NAN,
        }),
        ("b > 1 ? -0 : a", |a, b| if b > 1.0 { -0.0 } else { a }),
    ];
    let numbers =
        [0.0, -0.0, 1.0, -0.25, 4.0, 2f32.powi(40), f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let n = numbers.len();
    for device in [options(Tier::Gles2).packed(true), options(Tier::Gles3), options(Tier::Gles31)]
        .iter()
        .map(open)
    {
        assert_eq!(detail(&device, "special values"), "supported");
        for (expression, expected) in cases {
            let source = format!(
                "function (v) {{ const a = v[this.thread.x], b = v[this.thread.y]; return {expression}; }}"
            );
            println!("{expression}");
            let got = values!(device, [n, n], &source, &numbers).unwrap();
            assert_cells(&device, &got, n * n, |at| expected(numbers[at % n], numbers[at / n]));
        }
    }
}
