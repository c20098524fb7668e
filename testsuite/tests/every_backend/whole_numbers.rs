//! Whole numbers past what an `f32` holds, on their way in, between kernels and out.

use percell::{Argument, Array, Buffer, Device, ErrorKind, Reduction, ResultType};

use crate::refused;

fn result<'a>(device: &Device, expression: &str, a: impl Into<Argument<'a>>) -> Buffer {
    let source = format!("function (a) {{ const {{ x }} = this.thread; return {expression}; }}");
    device.kernel(source).build().unwrap().run((a.into(),)).unwrap()
}

fn exactly(buffer: &Buffer) -> Vec<f64> {
    buffer.to_vec_f64().unwrap()
}

on_every_backend! {
    fn a_container_never_changes_a_result(device) {
        let containers: [Argument<'_>; 4] = [
            (&[20240102i32, 19991230]).into(),
            (&[20240102u32, 19991230]).into(),
            (&[20240102f32, 19991230.0]).into(),
            (&[20240102f64, 19991230.0]).into(),
        ];
        for dates in containers {
            let mixed = result(device, "(a[x] + 1) * 3 + Math.floor(a[x] / 100) % 100", dates);
            assert_eq!(exactly(&mixed), [60720310.0, 59973705.0]);
        }
    }

    fn a_result_stays_exact_for_the_next_kernel_and_for_reductions(device) {
        let times = result(device, "a[x] * 1000 + x", &[1700000001u32, 1700000061, 1700000003]);
        assert_eq!(times.exact_type().unwrap(), ResultType::F64);
        assert_eq!(exactly(&times), [1700000001000.0, 1700000061001.0, 1700000003002.0]);
        assert_eq!(times.reduce(Reduction::Sum).unwrap(), 5100000065003.0);
        assert_eq!(times.reduce(Reduction::Max).unwrap(), 1700000061001.0);
        let since = result(device, "a[x] - a[0]", &times);
        assert_eq!(since.exact_type().unwrap(), ResultType::F32);
        assert_eq!(since.to_vec_as::<i32>().unwrap(), [0, 60001, 2002]);
    }

    fn a_whole_quotient_leaves_a_large_integer_exact(device) {
        let sums = result(device, "a[x] + (x * 7 + 3 - (x * 7 + 3) % 7) / 7", &[20160121, 20160121]);
        assert_eq!(exactly(&sums), [20160121.0, 20160122.0]);
    }

    fn a_count_that_is_multiplied_and_divided_by_turns_stays_exact(device) {
        let looped = "(n => { let c = 1; for (let i = 1; i <= 15; i++) c = c * (n - i + 1) / i; return c; })(a[x])";
        assert_eq!(exactly(&result(device, looped, &[30, 40])), [155117520.0, 40225345056.0]);
        let written_out = "a[x] * (a[x] - 1) / 2 * (a[x] - 2) / 3 * (a[x] - 3) / 4";
        assert_eq!(exactly(&result(device, written_out, &[5, 1000])), [5.0, 41417124750.0]);
    }

    fn a_rounding_sees_every_digit_of_an_integer(device) {
        type Rounding = fn(f64) -> f64;
        let roundings: [(&str, Rounding); 8] = [
            ("Math.round(n / 300000)", |n| (n / 300000.0).round()),
            ("Math.floor(n / 100 + 0.5)", |n| (n / 100.0 + 0.5).floor()),
            ("Math.round(n * 1.0825)", |n| (n * 1.0825).round()),
            ("Math.floor(Math.sqrt(n))", |n| n.sqrt().floor()),
            ("Number.isInteger(Math.sqrt(n))", |n| (n.sqrt().fract() == 0.0).into()),
            ("Math.floor(Math.log10(n))", |n| n.log10().floor()),
            ("Math.ceil(Math.log2(n))", |n| n.log2().ceil()),
            ("Math.floor(Math.log2(n))", |n| n.log2().floor()),
        ];
        let wide = [1.0, 24999999.0, 25000000.0, 25000001.0, 123456789.0, 27998286700.0, 1706553449000.0, 999999999999.0];
        let small = [1.0, 1000.0, 9999999.0, 4194303.0, 4194304.0, 4194305.0];
        for (expression, rounding) in roundings {
            let of_each = |numbers: &[f64]| {
                let got = result(device, &format!("(n => {expression})(a[x])"), numbers);
                assert_eq!(exactly(&got), numbers.iter().map(|&it| rounding(it)).collect::<Vec<_>>(), "{expression}");
            };
            of_each(&wide);
            if expression.contains("log") {
                of_each(&small);
            }
        }
    }

    fn a_whole_column_beside_fractions_is_exact(device) {
        let total = "function (rows, k) {
            let sum = 0;
            for (let i = 0; i < rows.length; i++) sum += rows[i][0] * k;
            return [sum, rows[0][0] * rows[1][2], rows[0][1] * rows[1][2]];
        }";
        let kernel = device.kernel(total).output([1]).build().unwrap();
        let rows = vec![[1000001f32, 0.5, 5003.0]; 101];
        for rows in [Argument::from(&rows), device.upload(&rows).unwrap().into()] {
            assert_eq!(exactly(&kernel.run((rows, 3)).unwrap()), [303000303.0, 5003005003.0, 2501.5]);
        }
        let halves = vec![[0.5f32, 2.0, 0.25]; 101];
        assert_eq!(exactly(&kernel.run((&halves, 3)).unwrap()), [151.5, 0.125, 0.5]);
    }

    fn whole_numbers_in_a_result_of_fractions_are_exact(device) {
        let doubled = result(device, "a[x] * 2", &[1234.5, 777.5]);
        assert_eq!(exactly(&result(device, "a[x] * 1000003 % 1009", &doubled)), [551.0, 459.0]);
        let pairs = result(device, "[a[x][0], a[x][1] * 3]", &[[1234567f32, 0.5], [7654321.0, 0.25]]);
        assert_eq!(exactly(&result(device, "a[x][0] * 1001", &pairs)), [1235801567.0, 7661975321.0]);
    }

    fn the_elements_of_a_short_constant_are_scalars(device) {
        let source = "function () {
            const [from, to, step] = this.constants.range, { times } = this.constants;
            let count = 0;
            for (let t = from; t < to; t += step) count++;
            return [count, times[1] - times[0], times[2] ?? -1];
        }";
        let kernel = device.kernel(source).output([1]).constant("range", &[0.0, 1.0, 0.01]);
        let mut kernel = kernel.constant("times", &[1700000000.5, 1700000060.5]).build().unwrap();
        assert_eq!(exactly(&kernel.run(()).unwrap()), [100.0, 60.0, -1.0]);
        kernel.set_constant("range", &[0.0, 1.0, 0.1]).unwrap();
        assert_eq!(exactly(&kernel.run(()).unwrap()), [11.0, 60.0, -1.0]);
    }

    fn integers_made_from_rounded_floats_are_told_apart(device) {
        let is_less = "(cell => cell < cell + 1)(Math.floor(a[x]) * 100000)";
        assert_eq!(exactly(&result(device, is_less, &[5000.5])), [1.0]);
    }

    fn a_fraction_is_not_lost_beside_whole_floats(device) {
        let near = [-16777214f32, -16777213.0];
        assert_eq!(exactly(&result(device, "a[x] >= -16777213.5", &near)), [0.0, 1.0]);
        assert_eq!(exactly(&result(device, "a[x] - a[0] + 0.25", &near)), [0.25, 1.25]);
    }

    fn a_large_float_among_fractions_is_divided_exactly(device) {
        let thirds = result(device, "Math.floor(a[x] / 3)", &[2147483648f32, 0.5]);
        assert_eq!(exactly(&thirds), [715827882.0, 0.0]);
    }

    fn a_precise_time_keeps_its_distance_from_whole_ones(device) {
        let source = "function (a, start) { return (a[this.thread.x] - start) * 0.5; }";
        let kernel = device.kernel(source).build().unwrap();
        let halves = kernel.run((&[1700000000001.0, 1700000000064.0], 1700000000000.5)).unwrap();
        assert_eq!(exactly(&halves), [0.25, 31.75]);
    }

    fn scalars_are_compared_rightly_past_what_the_host_computes(device) {
        let tests: String = (0..80).map(|it| format!("if (k === {it}) s += x + {it};")).collect();
        let source = format!("function (k) {{ const {{ x }} = this.thread; let s = 0; {tests} return s; }}");
        let kernel = device.kernel(source).output([2]).build().unwrap();
        for k in [0.0, 40.0, 79.0] {
            assert_eq!(exactly(&kernel.run((k,)).unwrap()), [k, k + 1.0]);
        }
    }

    fn a_result_type_converts_as_a_typed_array_does(device) {
        let source = "function (a) { return a[this.thread.x]; }";
        let converted = |ty| {
            let kernel = device.kernel(source).result_type(ty).build().unwrap();
            exactly(&kernel.run((&[-1.5, 2.5, 300.0, 4294967297.0],)).unwrap())
        };
        assert_eq!(converted(ResultType::U8), [255.0, 2.0, 44.0, 1.0]);
        assert_eq!(converted(ResultType::ClampedU8), [0.0, 2.0, 255.0, 255.0]);
        assert_eq!(converted(ResultType::I32), [-1.0, 2.0, 300.0, 1.0]);
        assert_eq!(converted(ResultType::U32), [4294967295.0, 2.0, 300.0, 1.0]);
        assert_eq!(converted(ResultType::F32), [-1.5, 2.5, 300.0, 4294967296.0]);
    }
}

#[test]
fn integers_of_64_bits_are_plain_numbers_up_to_the_last_that_a_double_holds() {
    let device = Device::open("cpu").unwrap();
    let kernel = |source| device.kernel(source).build().unwrap();
    let copy = kernel("(a, k) => a[this.thread.y][this.thread.x] + k");
    let rows = [[7, -(1i64 << 53)], [1_700_000_000_123, 5]];
    let expected = [8.0, -9_007_199_254_740_991.0, 1_700_000_000_124.0, 6.0];
    let (nested, flat) = (rows.map(Vec::from), Array::from_integers(rows.as_flattened(), [2, 2]));
    for array in [Argument::from(&rows), Argument::from(&nested), flat.unwrap().into()] {
        assert_eq!(copy.run((array, 1u64)).unwrap().to_vec_f64().unwrap(), expected);
    }
    // A typed array's `map` would drop the halves.
    let halve = kernel("a => a.map(v => v / 2)[this.thread.x]");
    assert_eq!(halve.run((&[1u64, 3],)).unwrap().to_vec().unwrap(), [0.5, 1.5]);

    let beyond = (1i64 << 53) + 1;
    let words = "`a` can't be passed: element [1][0], -9007199254740993, is beyond 2^53";
    refused(copy.run((&[[0, 0], [-beyond, 0]], 0)), ErrorKind::Argument, words);
    refused(copy.run((&rows, beyond)), ErrorKind::Argument, "9007199254740993 is beyond 2^53");
    refused(copy.run((&rows, usize::MAX)), ErrorKind::Argument, "is beyond 2^53");
}
