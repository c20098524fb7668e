//! The faults of GPU.js that this project exists to end.

use percell::{Argument, Array};

use crate::run;

on_every_backend! {
    fn thread_times_fraction_is_fraction_times_thread(device) {
        let expected: Vec<f32> = (0..10u8).map(|x| f32::from(x) * 1.77).collect();
        assert_eq!(run(device, "function () { return this.thread.x * 1.77; }", 10, ()), expected);
        assert_eq!(run(device, "function () { return 1.77 * this.thread.x; }", 10, ()), expected);
        assert_eq!(run(device, "function (k) { return this.thread.x * k; }", 10, (1.77,)), expected);
    }

    fn deep_branches_are_right_or_refused(device) {
        let nested = |depth: u8| {
            let opening: String = (0..depth).map(|n| format!("if (x > {n}) {{ s += a[{n}];")).collect();
            let closing = "}".repeat(depth.into());
            let source = format!("a => {{ let x = this.thread.x, s = 0; {opening}{closing} return s; }}");
            device.kernel(source).build()?.run((&[1.0; 128],))?.to_vec()
        };
        let expected = |depth: u8| (0..128).map(|x| f32::from(depth.min(x))).collect::<Vec<_>>();
        assert_eq!(nested(64).unwrap(), expected(64));
        match device.report().kind {
            percell::DeviceKind::Cpu => assert_eq!(nested(120).unwrap(), expected(120)),
            _ => crate::refused(nested(120), percell::ErrorKind::Limit, "more than 64 deep"),
        }
    }

    fn return_inside_a_loop_ends_it(device) {
        let source = "function () {
            for (let i = 0; i < 100; i++) if (i >= this.thread.x * 2) return i;
            return -1;
        }";
        assert_eq!(run(device, source, 4, ()), [0.0, 2.0, 4.0, 6.0]);
    }

    fn continue_in_do_while_reaches_the_test(device) {
        let source = "function () {
            let i = 0;
            do { i++; if (i < 50) continue; } while (i <= this.thread.x);
            return i;
        }";
        assert_eq!(run(device, source, 4, ()), [1.0, 2.0, 3.0, 4.0]);
    }

    fn assigning_to_an_argument_stays_in_its_cell(device) {
        let source = "function (k) { k += this.thread.x; k *= 2; return k; }";
        assert_eq!(run(device, source, 4, (10,)), [20.0, 22.0, 24.0, 26.0]);
        assert_eq!(run(device, source, 4, (0.5,)), [1.0, 3.0, 5.0, 7.0]);
    }

    fn one_kernel_takes_every_kind_of_array_in_any_order(device) {
        let kernel = device.kernel("function (a) { return a[this.thread.x] * 2 + a.length; }");
        let kernel = kernel.output([3]).build().unwrap();
        let count = |device: &percell::Device| {
            let kernel = device.kernel("function () { return this.thread.x + 5; }").output([3]);
            kernel.build().unwrap().run(()).unwrap()
        };
        let (own, foreign) = (count(device), count(&percell::Device::open("gles3").unwrap()));
        let (nested, long) = (vec![vec![1.0f32, 2.0], vec![3.0, 4.0]], vec![0.25f32; 5000]);
        let calls: [(Argument<'_>, [f32; 3]); 15] = [
            ((&[1.5f32, 2.0, 3.0]).into(), [6.0, 7.0, 9.0]),
            ((&[1.5f64, 2.0, 3.0]).into(), [6.0, 7.0, 9.0]),
            ((&[-1i8, 2, 3]).into(), [1.0, 7.0, 9.0]),
            ((&[255u8, 2, 3]).into(), [513.0, 7.0, 9.0]),
            ((&[-300i16, 2, 3]).into(), [-597.0, 7.0, 9.0]),
            ((&[65535u16, 2, 3]).into(), [131_073.0, 7.0, 9.0]),
            ((&[-70_000i32, 2, 3]).into(), [-139_997.0, 7.0, 9.0]),
            ((&[1u32 << 31, 2, 3]).into(), [4_294_967_296.0, 7.0, 9.0]),
            ((&[4.0f32]).into(), [9.0, 1.0, 1.0]),
            ((&[0f32; 0]).into(), [0.0, 0.0, 0.0]),
            ((&long).into(), [5000.5; 3]),
            ((&nested).into(), [4.0, 6.0, 8.0]),
            (Array::new(&[9u8, 8, 7, 6], [1, 2, 2]).into(), [19.0, 17.0, 15.0]),
            ((&own).into(), [13.0, 15.0, 17.0]),
            ((&foreign).into(), [13.0, 15.0, 17.0]),
        ];
        for first in &calls {
            for second in &calls {
                for (argument, expected) in [first, second] {
                    let result = kernel.run((argument,)).unwrap().to_vec().unwrap();
                    assert_eq!(result, expected, "{argument:?}, around {:?}", first.0);
                }
            }
        }
    }

    fn one_kernel_takes_every_kind_of_number_in_any_order(device) {
        let kernel = device.kernel("function (n) { return (n + 3) % 8; }").build().unwrap();
        // More kinds than the kernel keeps programs for.
        let whole = (0..40).flat_map(|bits| [2f64.powi(bits) + 1.0, -(2f64.powi(bits))]);
        for n in whole.clone().chain([0.0, 0.5, -2.25]).chain(whole) {
            assert_eq!(kernel.run((n,)).unwrap().to_vec().unwrap(), [((n + 3.0) % 8.0) as f32], "{n}");
        }
        assert_eq!(kernel.run((true,)).unwrap().to_vec().unwrap(), [4.0]);
    }

    fn the_output_follows_the_first_array(device) {
        let kernel = device.kernel("function (k, a) { return this.output.x * 10 + this.output.y; }");
        let kernel = kernel.build().unwrap();
        for (height, width) in [(2, 3), (1, 40), (70, 1)] {
            let result = kernel.run((1, &vec![vec![0u8; width]; height])).unwrap();
            assert_eq!(result.shape(), [height, width]);
            assert_eq!(result.to_vec().unwrap(), vec![(width * 10 + height) as f32; width * height]);
        }
    }
}

#[test]
fn indices_past_24_bits_find_their_element() {
    let values: Vec<f32> = (0..17_000_000).map(|it| (it % 1001) as f32).collect();
    for backend in ["cpu", "simd"] {
        let source = "function (a, at, width, row) {
            return [a[at], a[4099 * width + this.thread.x], a[Math.floor(row) * width + 2]];
        }";
        let read = run(
            &percell::Device::open(backend).unwrap(),
            source,
            1,
            (&values, 16_999_999, 4099, 4099.5),
        );
        assert_eq!(read, [16_999_999, 4099 * 4099, 4099 * 4099 + 2].map(|it| values[it]));
    }
}
