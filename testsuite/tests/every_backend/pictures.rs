//! Images in, `this.color` out, and `Math.random()`.

use percell::{Device, ErrorKind, Image};

const COPY: &str = "function (image) {
    const p = image[this.thread.y][this.thread.x];
    this.color(p.r, p.g, p[2], p.a);
}";

on_every_backend! {
    fn copying_a_picture_leaves_every_byte(device) {
        let bytes: Vec<u8> = (0..13 * 7 * 4).map(|it| (it * 7 % 256) as u8).collect();
        let copy = device.kernel(COPY).build().unwrap();
        let once = copy.run((Image::new(&bytes, 13, 7),)).unwrap();
        assert_eq!(once.to_pixels().unwrap(), bytes);
        assert_eq!(copy.run((&once,)).unwrap().to_pixels().unwrap(), bytes);
    }

    fn row_zero_is_the_bottom(device) {
        let (top, bottom) = ([255, 0, 0, 255], [0, 255, 0, 0]);
        let column = device.kernel("function (image) { return image[this.thread.x][0]; }").output([3]);
        let read = column.build().unwrap().run((Image::new(&[top, bottom].concat(), 1, 2),)).unwrap();
        assert_eq!(read.to_vec().unwrap(), [[0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 1.0], [0.0; 4]].concat());

        let ramp = device.kernel("function () { this.color(this.thread.y, 0, 0); }").output([1, 2]);
        assert_eq!(ramp.build().unwrap().run(()).unwrap().to_pixels().unwrap(), [top, [0, 0, 0, 255]].concat());
    }

    fn colour_is_clamped_and_rounded(device) {
        let source = "function (v) { if (this.thread.x === 0) this.color(v[0], v[1], v[2], v[3]); }";
        let kernel = device.kernel(source).output([2, 1]).build().unwrap();
        let pixels = kernel.run((&[-3.0, 7.0, 0.5, 0.101],)).unwrap().to_pixels().unwrap();
        assert_eq!(pixels, [0, 255, 128, 26, 0, 0, 0, 0]);
    }

    fn a_picture_needs_two_axes(device) {
        let kernel = device.kernel("function () { this.color(1, 1, 1); }").output([4]).build().unwrap();
        assert_eq!(kernel.run(()).unwrap_err().kind(), ErrorKind::Output);
    }

    fn a_seed_gives_the_same_draws_everywhere(device) {
        let two_runs = |device: &Device| {
            let kernel = device.kernel("function () { return [Math.random(), Math.random()]; }");
            let kernel = kernel.output([8, 4]).seed(42).build().unwrap();
            [(), ()].map(|()| kernel.run(()).unwrap().to_vec().unwrap()).concat()
        };
        let draws = two_runs(device);
        assert_eq!(draws, two_runs(&Device::open("cpu").unwrap()));
        let distinct: std::collections::BTreeSet<_> = draws.iter().map(|it| it.to_bits()).collect();
        assert_eq!(distinct.len(), draws.len());
        assert!(draws.iter().all(|it| (0.0..1.0).contains(it)));
    }
}
