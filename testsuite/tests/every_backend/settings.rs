//! What can change between a kernel's calls.

use percell::{Array, ErrorKind, Image};

use crate::refused;

on_every_backend! {
    fn a_constant_can_become_any_kind_of_value(device) {
        let source = "function () { const c = this.constants; return c.flat ? c.v[this.thread.x] : c.v[0][1][0] * c.k; }";
        let kernel = device.kernel(source).constant("flat", true).constant("v", &[1, 2]).constant("k", 1);
        let mut kernel = kernel.output([2]).build().unwrap();
        let before = kernel.clone();
        let values = |kernel: &percell::Kernel| kernel.run(()).unwrap().to_vec().unwrap();

        kernel.set_constant("v", &[0.5, 4.0, 9.0]).unwrap();
        assert_eq!(values(&kernel), [0.5, 4.0]);
        kernel.set_constant("v", kernel.run(()).unwrap()).unwrap();
        assert_eq!(values(&kernel), [0.5, 4.0]);
        kernel.set_constant("flat", false).unwrap();
        kernel.set_constant("k", 2.5).unwrap();
        kernel.set_constant("v", Array::new(&[1u8, 2, 4, 8], [1, 2, 2])).unwrap();
        assert_eq!(values(&kernel), [10.0; 2]);
        kernel.set_constant("v", Image::new(&[0, 0, 0, 0, 255, 0, 0, 0], 2, 1)).unwrap();
        assert_eq!(values(&kernel), [2.5; 2]);
        assert_eq!(values(&before), [1.0, 2.0]);

        refused(kernel.set_constant("kk", 1), ErrorKind::Argument, "no constant `kk`");
        refused(kernel.set_constant("v", &vec![vec![1], vec![]]), ErrorKind::Argument, "ragged");
        assert_eq!(values(&kernel), [2.5; 2]);
    }

    fn constants_that_keep_changing_stay_right(device) {
        let source = "function () {
            const { n, gain } = this.constants;
            let sum = 0;
            for (let i = 0; i < n; i++) sum += (i * n + this.thread.x) % 7;
            return sum * gain + n / 2;
        }";
        let kernel = device.kernel(source).constant("n", 0).constant("gain", 0).output([3]);
        let mut kernel = kernel.build().unwrap();
        for (n, quarters) in (0..24).chain([3000, 1, 70]).zip((-6..).step_by(3)) {
            let gain = quarters as f32 / 4.0;
            kernel.set_constant("n", n).unwrap();
            kernel.set_constant("gain", gain).unwrap();
            let cell = |x| (0..n).map(|i| (i * n + x) % 7).sum::<i32>() as f32 * gain + n as f32 / 2.0;
            assert_eq!(kernel.run(()).unwrap().to_vec().unwrap(), [0, 1, 2].map(cell), "{n}, {gain}");
        }
    }

    fn a_kernel_says_what_it_takes_and_gives(device) {
        let source = "function (a, b, c = a, [d], e) { const f = b => b + c; return [f(1), 0]; }";
        let kernel = device.kernel(source).output([3, 5]).build().unwrap();
        let used = Vec::from_iter(kernel.parameters().map(|it| it.is_used));
        assert_eq!(used, [true, false, true, true, false]);
        let layout = kernel.layout((1, 2, 3, &[4], 5)).unwrap();
        assert_eq!((layout.shape(), layout.components(), layout.is_picture()), (&[5, 3, 2][..], 2, false));
        assert_eq!(kernel.backend(), device.report().backend);
    }

    fn the_output_can_change_size_and_axes(device) {
        let source = "function () { return this.thread.x + this.thread.y * 10 + this.output.x * 100; }";
        let mut kernel = device.kernel(source).output([2]).build().unwrap();
        assert_eq!(kernel.run(()).unwrap().to_vec().unwrap(), [200.0, 201.0]);
        kernel.set_output([1, 2]).unwrap();
        assert_eq!(kernel.run(()).unwrap().to_vec().unwrap(), [100.0, 110.0]);
        refused(kernel.set_output([3, 0]), ErrorKind::Output, "empty");
        kernel.set_output([5000]).unwrap();
        assert_eq!(kernel.run(()).unwrap().to_vec().unwrap()[4999], 504_999.0);
    }

    fn a_region_holds_the_cells_of_the_whole(device) {
        let source = "function (a) {
            const { x, y, z } = this.thread;
            return [a[(z * this.output.y + y) * this.output.x + x], this.output.z, Math.random()];
        }";
        let values: Vec<_> = (0..70 * 9 * 4).collect();
        let kernel = device.kernel(source).output([70, 9, 4]).seed(5).build().unwrap();
        let whole = kernel.run((&values,)).unwrap().to_vec().unwrap();
        for ([x, y, z], [width, height, depth]) in [([3, 2, 1], [60, 5, 2]), ([69, 0, 3], [1, 9, 1])] {
            let mut part = kernel.region([x, y, z], [width, height, depth]);
            part.set_seed(5);
            let part = part.run((&values,)).unwrap();
            assert_eq!(part.shape(), [depth, height, width, 3]);
            for (at, cell) in part.to_vec().unwrap().chunks(3).enumerate() {
                let index = ((z + at / width / height) * 9 + y + at / width % height) * 70 + x + at % width;
                assert_eq!(cell, [index as f32, 4.0, whole[index * 3 + 2]]);
            }
        }
        refused(kernel.region([0, 0, 3], [1, 1, 2]).run((&values,)), ErrorKind::Output, "outside");
        refused(kernel.region([0], [1]).run((&values,)), ErrorKind::Output, "axes");
    }

    fn a_region_reaches_the_end_of_an_output_too_large_to_hold(device) {
        let kernel = device.kernel("function () { return (this.thread.x * 3) % 1000; }");
        let kernel = kernel.output([2_000_000_000]).build().unwrap();
        let last = kernel.region([1_999_999_998], [2]).run(()).unwrap();
        assert_eq!(last.to_vec().unwrap(), [994.0, 997.0]);
    }
}
