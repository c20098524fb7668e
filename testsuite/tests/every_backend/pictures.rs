//! Images in, `this.color` out, and `Math.random()`.

use percell::{Canvas, Device, ErrorKind, Image};

use crate::refused;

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

    fn rows_may_have_gaps_which_are_left_alone(device) {
        const GAP: u8 = 0xEE;
        let (width, height) = (5, 3);
        let laid_out = |stride: usize| -> Vec<u8> {
            let byte = |at| if at % stride < width * 4 { (at / stride * 50 + at % stride) as u8 } else { GAP };
            (0..(height - 1) * stride + width * 4).map(byte).collect()
        };
        let copy = device.kernel(COPY).build().unwrap();
        let mapping = device.kernel("function one() { return 1; }\n".to_owned() + &COPY.replace("(image) {", "copy(image) { one();"));
        let mapping = mapping.map("one").build().unwrap();
        for (from, to) in [(20, 20), (20, 23), (64, 20), (21, 64)] {
            let (source, expected) = (laid_out(from), laid_out(to));
            let image = || Image::with_stride(&source, width, height, from);
            let check = |draw: &dyn Fn(Canvas<'_>) -> percell::Result<()>| {
                let mut bytes = vec![GAP; expected.len() + 9];
                draw(Canvas::with_stride(&mut bytes, width, height, to)).unwrap();
                assert_eq!(bytes, [&expected[..], &[GAP; 9]].concat(), "strides {from} and {to}");
            };
            check(&|canvas| copy.draw_into((image(),), canvas));
            check(&|canvas| mapping.draw_into((image(),), canvas));
            check(&|canvas| copy.run((image(),))?.read_picture_into(canvas));
            check(&|canvas| device.upload(image())?.read_picture_into(canvas));
        }
    }

    fn rows_that_do_not_fit_are_refused(device) {
        let (source, copy) = ([0; 24], device.kernel(COPY).build().unwrap());
        let run = |width, height, stride| copy.run((Image::with_stride(&source, width, height, stride),));
        refused(run(2, 3, 7), ErrorKind::Argument, "a stride of 7 bytes, too few for 2 pixels");
        refused(run(2, 3, 9), ErrorKind::Argument, "has 24 bytes, but 2 x 3 pixels with a stride of 9 need 26");
        refused(run(2, usize::MAX, usize::MAX), ErrorKind::Argument, "has 24 bytes");
        refused(run(0, 3, 9), ErrorKind::Output, "is empty");

        let draw = |canvas| copy.draw_into((Image::new(&source, 2, 3),), canvas);
        let [a, b, c, d, e] = &mut [[0; 32]; 5];
        refused(draw(Canvas::new(a, 2, 3)), ErrorKind::Output, "has 32 bytes");
        refused(draw(Canvas::new(&mut b[..24], 3, 2)), ErrorKind::Output, "is 3 x 2, but the picture is 2 x 3");
        refused(draw(Canvas::with_stride(c, 2, 3, 0)), ErrorKind::Output, "too few for 2 pixels");
        refused(draw(Canvas::with_stride(d, 2, 3, 13)), ErrorKind::Output, "need 34");
        let numbers = device.kernel("() => 1").output([2, 4]).build().unwrap();
        refused(numbers.draw_into((), Canvas::new(e, 2, 4)), ErrorKind::Output, "not a picture");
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
