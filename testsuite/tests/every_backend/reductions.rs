//! Sums, extremes and their places.

use percell::Reduction::{self, *};
use percell::{Array, Device, ErrorKind, Image};

use crate::refused;

/// Small whole numbers with many ties, whose sums are exact in any order.
fn scattered(count: usize) -> Vec<f32> {
    (0..count as u64).map(|it| ((it + 7).pow(2) * 761 % 1009 % 201) as f32 - 100.0).collect()
}

fn expected(values: &[f32], reduction: Reduction) -> f32 {
    let first = |of| {
        let sought = expected(values, of);
        values.iter().position(|&it| it == sought).unwrap() as f32
    };
    match reduction {
        Sum => values.iter().sum(),
        Min => values.iter().copied().fold(f32::MAX, f32::min),
        Max => values.iter().copied().fold(f32::MIN, f32::max),
        ArgMin => first(Min),
        _ => first(Max),
    }
}

on_every_backend! {
    fn wholes_and_rows_of_every_rank(device) {
        let shapes: [&[usize]; 7] = [&[1], &[17], &[4100], &[3, 16], &[19, 33], &[2, 3, 20], &[2, 2, 3, 4]];
        for shape in shapes {
            let values = scattered(shape.iter().product());
            let buffer = device.upload(Array::new(&values, shape)).unwrap();
            let (&length, outer) = shape.split_last().unwrap();
            for reduction in [Sum, Min, Max, ArgMin, ArgMax] {
                let whole = buffer.reduce(reduction).unwrap();
                assert_eq!(whole, f64::from(expected(&values, reduction)), "{reduction:?} of {shape:?}");
                let rows = buffer.reduce_rows(reduction).unwrap();
                assert_eq!(rows.shape(), if outer.is_empty() { &[1] } else { outer });
                let each: Vec<_> = values.chunks(length).map(|it| expected(it, reduction)).collect();
                assert_eq!(rows.to_vec().unwrap(), each, "{reduction:?} of rows of {shape:?}");
            }
        }
    }

    fn a_long_flat_array_has_each_element_counted_once(device) {
        // The last strip has five elements, and all the numbers are on one side of the 0 that lies past the end.
        let mut values = Vec::from_iter(scattered(512 * 257 + 5).iter().map(|it| it.abs() + 2.0));
        (values[70_001], values[512 * 257 + 4]) = (500.0, 1.0);
        let buffer = device.upload(&values).unwrap();
        for reduction in [Sum, Min, ArgMin, ArgMax] {
            assert_eq!(buffer.reduce(reduction).unwrap(), f64::from(expected(&values, reduction)), "{reduction:?}");
        }
    }

    fn a_sum_is_pairwise(device) {
        // Added in order, these are out by about 1000.
        let tenths = device.kernel("() => 0.1").output([1_000_003]).build().unwrap().run(()).unwrap();
        let exact = f64::from(0.1f32) * 1_000_003.0;
        assert!((tenths.reduce(Sum).unwrap() - exact).abs() < exact * 20.0 * 2f64.powi(-24));
    }

    fn the_first_nan_wins_and_infinities_count(device) {
        let buffer = device.upload(&[1.0, f32::INFINITY, f32::NAN, -5.0, f32::NAN]).unwrap();
        assert!([Sum, Min, Max].iter().all(|&it| buffer.reduce(it).unwrap().is_nan()));
        assert_eq!([ArgMin, ArgMax].map(|it| buffer.reduce(it).unwrap()), [2.0; 2]);
        let buffer = device.upload(&[1.0, f32::INFINITY, f32::NEG_INFINITY]).unwrap();
        assert_eq!([Max, ArgMax, ArgMin].map(|it| buffer.reduce(it).unwrap()), [f64::INFINITY, 1.0, 2.0]);
    }

    fn integers_that_round_alike_are_told_apart(device) {
        let signed = device.upload(&[[1 << 24, (1 << 24) + 1, 5], [i32::MIN + 9, i32::MIN + 2, 0]]).unwrap();
        let expected = [16_777_217.0, 1.0, -2_147_483_646.0, 4.0];
        assert_eq!([Max, ArgMax, Min, ArgMin].map(|it| signed.reduce(it).unwrap()), expected);
        assert_eq!(signed.reduce_rows(ArgMin).unwrap().to_vec().unwrap(), [2.0, 1.0]);
        let unsigned: Vec<_> = (0..40).map(|it| u32::MAX - (it + 9) % 40).collect();
        let unsigned = device.upload(&unsigned).unwrap();
        assert_eq!([Max, ArgMax, ArgMin].map(|it| unsigned.reduce(it).unwrap()), [u32::MAX.into(), 31.0, 30.0]);
    }

    fn a_sum_of_integers_is_exact_as_it_outgrows_each_type(device) {
        // The stages add in floats, then in 32-bit integers, and the last in doubles.
        let values: Vec<_> = (0..70_000).map(|it| 65_535 - (it % 7) as u16).collect();
        let sum: f64 = values.iter().map(|&it| f64::from(it)).sum();
        assert_eq!(device.upload(&values).unwrap().reduce(Sum).unwrap(), sum);
    }

    fn integers_reduce_and_other_things_do_not(device) {
        let bytes = device.upload(&[200u8, 100, 255]).unwrap();
        assert_eq!([Sum, ArgMax].map(|it| bytes.reduce(it).unwrap()), [555.0, 2.0]);
        refused(device.upload(&[0f32; 0]).unwrap().reduce(Min), ErrorKind::Argument, "nothing to reduce");
        let picture = device.upload(Image::new(&[0; 4], 1, 1)).unwrap();
        refused(picture.reduce(Sum), ErrorKind::Argument, "picture");
    }
}

#[test]
fn an_index_past_what_a_float_holds_is_exact() {
    const PLACE: usize = (1 << 24) + 4097;
    let mut values = vec![1u8; PLACE + 10];
    (values[PLACE], values[PLACE + 2]) = (0, 0);
    let buffer = Device::open("simd").unwrap().upload(&values).unwrap();
    assert_eq!(buffer.reduce(ArgMin).unwrap(), PLACE as f64);
    assert_eq!(buffer.reduce_rows(ArgMin).unwrap().to_vec_f64().unwrap(), [PLACE as f64]);
}

#[test]
fn a_sum_is_the_same_on_every_cpu_backend_and_thread_count() {
    let values: Vec<_> = scattered(300_007).iter().map(|it| (it / 9.0).exp()).collect();
    let sum = |(backend, threads)| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            Device::open(backend).unwrap().upload(&values).unwrap().reduce(Sum).unwrap()
        })
    };
    let sums = [("cpu", 2), ("simd-portable", 3), ("simd", 1), ("simd", 7)].map(sum);
    assert_eq!(sums, [sums[0]; 4]);
    assert!((sums[0] / values.iter().map(|&it| f64::from(it)).sum::<f64>() - 1.0).abs() < 1e-6);
}
