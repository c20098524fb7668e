//! Arrays that stay on a device.

use percell::{Array, Device, Image};

use crate::run;

const NEXT: &str = "function (a) { return a[this.thread.x] + 1; }";

on_every_backend! {
    fn an_upload_serves_many_calls_and_reads_back(device) {
        let values: Vec<f32> = (0..35).map(|it| it as f32 / 4.0).collect();
        let buffer = device.upload(Array::new(&values, [5, 7])).unwrap();
        assert_eq!(buffer.shape(), [5, 7]);
        let scale = device.kernel("function (a, k) { return a[this.thread.y][this.thread.x] * k; }");
        let scale = scale.build().unwrap();
        for k in [2.0, -0.5] {
            let expected: Vec<_> = values.iter().map(|it| it * k).collect();
            assert_eq!(scale.run((&buffer, k)).unwrap().to_vec().unwrap(), expected);
        }
        let mut slice = [0.0; 35];
        buffer.read_into(&mut slice).unwrap();
        assert_eq!(slice[..], values);
    }

    fn an_upload_keeps_its_element_type(device) {
        let words = device.upload(&[0xdead_beef_u32, 0x0100_0001]).unwrap();
        let low = "function (a) { return a[this.thread.x] & 0xffff; }";
        assert_eq!(run(device, low, 2, (&words,)), [48879.0, 1.0]);
        let elsewhere = Device::open("gles2").unwrap();
        assert_eq!(run(&elsewhere, low, 2, (&words,)), [48879.0, 1.0]);
        assert_eq!(run(&elsewhere, low, 2, (elsewhere.upload(&words).unwrap(),)), [48879.0, 1.0]);

        let small = device.upload(&[-3i8, 7]).unwrap();
        assert_eq!(small.to_vec().unwrap(), [-3.0, 7.0]);
        assert_eq!(run(device, NEXT, 2, (device.upload(&[0.5f64, 2.0]).unwrap(),)), [1.5, 3.0]);
        assert_eq!(run(device, NEXT, 1, (device.upload(&[0f32; 0]).unwrap(),)), [1.0]);
    }

    fn an_uploaded_picture_keeps_its_way_up(device) {
        let pixels = [255, 0, 0, 255, 0, 0, 51, 102];
        let picture = device.upload(Image::new(&pixels, 1, 2)).unwrap();
        assert_eq!(picture.to_pixels().unwrap(), pixels);
        assert_eq!(run(device, "p => Math.round(p[0][0].b * 255)", 1, (&picture,)), [51.0]);
        let copy = device.kernel("function (p) { this.color(p[this.thread.y][this.thread.x]); }");
        assert_eq!(copy.build().unwrap().run((&picture,)).unwrap().to_pixels().unwrap(), pixels);
    }

    fn clearing_leaves_clones_alone(device) {
        let mut buffer = device.kernel(NEXT).build().unwrap().run((&[1, 2, 3],)).unwrap();
        let clone = buffer.clone();
        buffer.clear().unwrap();
        assert_eq!(buffer.to_vec().unwrap(), [0.0; 3]);
        assert_eq!(run(device, NEXT, 3, (&buffer,)), [1.0; 3]);
        assert_eq!(clone.to_vec().unwrap(), [2.0, 3.0, 4.0]);

        let mut picture = device.upload(Image::new(&[9; 8], 2, 1)).unwrap();
        picture.clear().unwrap();
        assert_eq!(picture.to_pixels().unwrap(), [0; 8]);
    }

    fn a_kernel_feeds_on_its_own_result_and_old_results_stay(device) {
        // Large enough that dropped results are reused.
        const CELLS: usize = 20_000;
        let rotate = "function (a) { return a[(this.thread.x + 1) % a.length] + 1; }";
        let rotate = device.kernel(rotate).build().unwrap();
        let mut state = device.upload(&(0..CELLS).map(|it| it as f32).collect::<Vec<_>>()).unwrap();
        let mut kept = Vec::new();
        for step in 1..=20 {
            state = rotate.run((&state,)).unwrap();
            if step % 5 == 0 {
                kept.push((step, state.clone()));
            }
        }
        for (step, buffer) in kept {
            let expected: Vec<_> = (0..CELLS).map(|x| ((x + step) % CELLS + step) as f32).collect();
            assert_eq!(buffer.to_vec().unwrap(), expected);
        }
    }

    fn another_devices_buffer_is_copied(device) {
        for name in ["simd", "gles3", "gles31"] {
            let other = Device::open(name).unwrap();
            let theirs = other.kernel(NEXT).build().unwrap().run((&[1, 2],)).unwrap();
            assert_eq!(run(device, NEXT, 2, (&theirs,)), [3.0, 4.0]);
            let ours = device.upload(&theirs).unwrap();
            other.close();
            assert_eq!(run(device, NEXT, 2, (&ours,)), [3.0, 4.0]);
        }
    }

    fn ndarray_arrays_go_in_with_any_layout_and_come_out(device) {
        let matrix = ndarray::array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
        let twice = device.kernel("function (a) { return 2 * a[this.thread.y][this.thread.x]; }");
        let twice = twice.build().unwrap();
        assert_eq!(twice.run((&matrix,)).unwrap().to_ndarray().unwrap(), (&matrix * 2.0).into_dyn());
        let transposed = twice.run((matrix.t(),)).unwrap().to_ndarray().unwrap();
        assert_eq!(transposed, (&matrix.t() * 2.0).into_dyn());
    }

    fn deep_pictures_keep_every_bit(device) {
        use image::{DynamicImage, ImageBuffer, Luma, LumaA, Rgb, Rgba};
        let copy = "function (p) { const it = p[this.thread.y][this.thread.x]; return [it.r, it[1], it.b, it.a]; }";
        let copy = device.kernel(copy).output([1, 2]).build().unwrap();
        let level = |y: u32, channel: u16| 0x1234 + 0x4001 * y as u16 + channel;
        let unit = |y, channel| (f64::from(level(y, channel)) / 65535.0) as f32;
        let bright = |y: u32, channel: u16| 2.5 * y as f32 - 0.001 * f32::from(channel);
        type Row<'a> = &'a dyn Fn(u32) -> [f32; 4];
        let cases: [(DynamicImage, Row<'_>); 6] = [
            (ImageBuffer::from_fn(1, 2, |_, y| Luma([level(y, 0)])).into(), &|y| [unit(y, 0), unit(y, 0), unit(y, 0), 1.0]),
            (ImageBuffer::from_fn(1, 2, |_, y| LumaA([0, 1].map(|c| level(y, c)))).into(), &|y| [0, 0, 0, 1].map(|c| unit(y, c))),
            (ImageBuffer::from_fn(1, 2, |_, y| Rgb([0, 1, 2].map(|c| level(y, c)))).into(), &|y| [unit(y, 0), unit(y, 1), unit(y, 2), 1.0]),
            (ImageBuffer::from_fn(1, 2, |_, y| Rgba([0, 1, 2, 3].map(|c| level(y, c)))).into(), &|y| [0, 1, 2, 3].map(|c| unit(y, c))),
            (ImageBuffer::from_fn(1, 2, |_, y| Rgb([0, 1, 2].map(|c| bright(y, c)))).into(), &|y| [bright(y, 0), bright(y, 1), bright(y, 2), 1.0]),
            (ImageBuffer::from_fn(1, 2, |_, y| Rgba([0, 1, 2, 3].map(|c| bright(y, c)))).into(), &|y| [0, 1, 2, 3].map(|c| bright(y, c))),
        ];
        for (picture, row) in cases {
            let got = copy.run((&picture,)).unwrap().to_vec().unwrap();
            assert_eq!(got, [row(1), row(0)].concat(), "{:?}", picture.color());
        }
    }

    fn image_pictures_go_in_and_come_out(device) {
        let grey = image::GrayImage::from_fn(3, 2, |x, y| image::Luma([(10 * x + 100 * y) as u8]));
        let invert = "function (p) { this.color(1 - p[this.thread.y][this.thread.x].r, 0, 1); }";
        let invert = device.kernel(invert).build().unwrap();
        let inverted = invert.run((&image::DynamicImage::from(grey.clone()),)).unwrap().to_image().unwrap();
        let expected = |red: &dyn Fn(u8) -> u8| {
            image::RgbaImage::from_fn(3, 2, |x, y| image::Rgba([red(grey[(x, y)][0]), 0, 255, 255]))
        };
        assert_eq!(inverted, expected(&|it| 255 - it));
        assert_eq!(invert.run((&inverted,)).unwrap().to_image().unwrap(), expected(&|it| it));
    }
}
