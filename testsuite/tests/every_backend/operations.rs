//! Scans, sorts, filters, histograms and scatters, against plain loops.

use percell::{
    Arguments, Array, Buffer, Combine, Device, ErrorKind, Operation, Reduction, ResultType,
};

use crate::refused;

/// Whole numbers from `low` up to `low + span`, with many ties.
fn scattered(count: usize, low: i32, span: u64) -> Vec<i32> {
    (0..count as u64).map(|it| ((it + 7).pow(2) * 761 % 1_000_003 % span) as i32 + low).collect()
}

fn doubles<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
    values.iter().map(|&it| it.into()).collect()
}

fn running(values: &[f64]) -> Vec<f64> {
    values
        .iter()
        .scan(0.0, |sum, it| {
            *sum += it;
            Some(*sum)
        })
        .collect()
}

fn order(keys: &[f64], descending: bool) -> Vec<f64> {
    let mut order = Vec::from_iter(0..keys.len());
    order.sort_by(|&a, &b| {
        if descending { keys[b].total_cmp(&keys[a]) } else { keys[a].total_cmp(&keys[b]) }
    });
    order.into_iter().map(|it| it as f64).collect()
}

fn combined(indices: &[i32], values: &[f64], size: usize, combine: Combine) -> Vec<f64> {
    let mut places = vec![None; size];
    for (&index, &new) in indices.iter().zip(values) {
        let Some(place) = places.get_mut(index as usize) else { continue };
        *place = Some(place.map_or(new, |old: f64| match combine {
            Combine::Sum => old + new,
            Combine::Min => old.min(new),
            Combine::Max => old.max(new),
            _ => new,
        }));
    }
    places.into_iter().map(Option::unwrap_or_default).collect()
}

#[track_caller]
fn apply<'a>(
    device: &Device,
    operation: Operation,
    operands: impl Into<Arguments<'a>>,
) -> Vec<f64> {
    device.apply(operation, operands).unwrap().to_vec_f64().unwrap()
}

/// A kernel's result of vectors, of which component `c` is `c + 1` times a value.
fn vectors(device: &Device, values: &[i32]) -> Buffer {
    let source = "function (a) { const v = a[this.thread.x]; return [v, 2 * v, 3 * v]; }";
    device.kernel(source).build().unwrap().run((values,)).unwrap()
}

fn tripled(values: Vec<f64>) -> Vec<f64> {
    values.into_iter().flat_map(|it| [it, 2.0 * it, 3.0 * it]).collect()
}

fn every_operation(device: &Device, length: usize, size: usize) {
    let (indices, quarters) =
        (scattered(length, -2, size as u64 + 4), scattered(length, -400, 1009));
    // Quarters add up exactly in any order.
    let floats = Vec::from_iter(quarters.iter().map(|&it| it as f32 / 4.0));
    let (keys, what) = (doubles(&floats), format!("{length} elements and {size} places"));
    assert!(
        apply(device, Operation::scan(), (&indices,)) == running(&doubles(&indices)),
        "scan of {what}"
    );

    let ascending = order(&keys, false);
    let sorted = Vec::from_iter(ascending.iter().map(|&it| keys[it as usize]));
    assert!(apply(device, Operation::sort(), (&floats,)) == sorted, "sort of {what}");
    assert!(apply(device, Operation::argsort(), (&floats,)) == ascending, "argsort of {what}");

    let mask = Vec::from_iter(indices.iter().map(|it| it % 3));
    let kept = Vec::from_iter(keys.iter().zip(&mask).filter(|it| *it.1 != 0).map(|it| *it.0));
    assert!(apply(device, Operation::filter(), (&floats, &mask)) == kept, "filter of {what}");

    let counts = combined(&indices, &vec![1.0; length], size, Combine::Sum);
    assert!(
        apply(device, Operation::histogram(size), (&indices,)) == counts,
        "histogram of {what}"
    );
    for combine in [Combine::Sum, Combine::Min, Combine::Max, Combine::Last] {
        let got = apply(device, Operation::scatter(size, combine), (&indices, &floats));
        assert!(got == combined(&indices, &keys, size, combine), "{combine:?} of {what}");
    }
}

on_every_backend! {
    fn lengths_of_0_1_and_a_prime(device) {
        for (length, size) in [(0, 3), (1, 3), (1009, 37), (1009, 1000)] {
            every_operation(device, length, size);
        }
        assert!(apply(device, Operation::histogram(0), (&[1, 2],)).is_empty());
        assert!(apply(device, Operation::filter(), (&[1, 2], &[0.0, f32::NAN])).is_empty());
        assert_eq!(apply(device, Operation::reduce(Reduction::Sum), (&[0f32; 0],)), [0.0]);
    }

    fn long_rows_are_merged_from_splits(device) {
        for (shape, span) in [([1, 9001], 1 << 20), ([3, 2789], 5)] {
            let values = scattered(shape[0] * shape[1], -2, span);
            let (array, keys) = (Array::new(&values, shape), doubles(&values));
            let orders = Vec::from_iter(keys.chunks(shape[1]).flat_map(|it| order(it, true)));
            assert!(apply(device, Operation::argsort().descending(), (array,)) == orders);
        }
        let falling = Vec::from_iter((0..8209).rev().map(|it| it as f32 / 4.0));
        let rising = Vec::from_iter((0..8209).map(|it| f64::from(it) / 4.0));
        assert!(apply(device, Operation::sort(), (&falling,)) == rising);
    }

    fn integers_stay_exact(device) {
        let large = [4_000_000_001u32, 7, 4_000_000_000, 16_777_217, 4_000_000_001, 1, 2, 3, 4, 5];
        assert_eq!(apply(device, Operation::scan(), (&large,)), running(&doubles(&large)));
        let sorted = device.apply(Operation::sort().descending(), (&large,)).unwrap();
        assert_eq!(sorted.result_type(), ResultType::U32);
        assert_eq!(sorted.to_vec_as::<u32>().unwrap()[..4], [4_000_000_001, 4_000_000_001, 4_000_000_000, 16_777_217]);
        let indices = [0, 1, 0, 1, 2, 9, 9, 9, 9, 9];
        assert_eq!(apply(device, Operation::scatter(3, Combine::Sum), (&indices, &large)), [8_000_000_001.0, 16_777_224.0, 4_000_000_001.0]);
        assert_eq!(apply(device, Operation::histogram(8), (&large,)), [0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0]);

        // Nothing bounds these until they are looked at.
        let floors = device.kernel("function (a) { return Math.floor(a[this.thread.x]); }").build().unwrap();
        let floors = floors.run((&[8_000_001.5f32, 8_000_000.5, 8_000_002.5],)).unwrap();
        assert_eq!(apply(device, Operation::scan().exclusive(), (&floors,)), [0.0, 8_000_001.0, 16_000_001.0]);
        assert_eq!(apply(device, Operation::scan(), (&floors,))[2], 24_000_003.0);
    }

    fn keys_have_a_typed_arrays_order(device) {
        let keys = [1.5, f32::NAN, 0.0, f32::INFINITY, -0.0, -2.0, f32::NAN, f32::NEG_INFINITY, 0.0, 1.5];
        for descending in [false, true] {
            let operation = if descending { Operation::argsort().descending() } else { Operation::argsort() };
            assert_eq!(apply(device, operation, (&keys,)), order(&doubles(&keys), descending));
        }
        let close = [1.0 + 1e-12, 1.0, -f64::NAN, 1.0 - 1e-12];
        assert_eq!(apply(device, Operation::argsort(), (&close,)), [3.0, 1.0, 0.0, 2.0]);
        assert_eq!(apply(device, Operation::scan(), (&[0.1, 0.2],)), [0.1, 0.1 + 0.2]);
    }

    fn rows_are_scanned_and_sorted_by_themselves(device) {
        let values = scattered(2 * 3 * 19, -50, 101);
        let (array, rows) = (Array::new(&values, [2, 3, 19]), doubles(&values));
        let each = |of: &dyn Fn(&[f64]) -> Vec<f64>| Vec::from_iter(rows.chunks(19).flat_map(of));
        assert_eq!(apply(device, Operation::scan(), (array.clone(),)), each(&running));
        assert_eq!(apply(device, Operation::argsort().descending(), (array.clone(),)), each(&|it| order(it, true)));
        assert_eq!(apply(device, Operation::histogram(9), (array.clone(),)), combined(&values, &[1.0; 114], 9, Combine::Sum));
        assert_eq!(apply(device, Operation::filter(), (array.clone(), array)), Vec::from_iter(rows.iter().copied().filter(|&it| it != 0.0)));
    }

    fn vectors_go_by_component(device) {
        let (values, indices) = (scattered(70, 1, 50), scattered(70, -1, 7));
        let (buffer, numbers) = (vectors(device, &values), doubles(&values));
        let sums = device.apply(Operation::scan(), (&buffer,)).unwrap();
        assert_eq!((sums.components(), sums.to_vec_f64().unwrap()), (3, tripled(running(&numbers))));
        for combine in [Combine::Sum, Combine::Max, Combine::Last] {
            let got = device.apply(Operation::scatter(5, combine), (&indices, &buffer)).unwrap();
            assert_eq!((got.components(), got.to_vec_f64().unwrap()), (3, tripled(combined(&indices, &numbers, 5, combine))));
        }
        let kept = numbers.iter().zip(&indices).filter(|it| *it.1 != 0).map(|it| *it.0).collect();
        assert_eq!(apply(device, Operation::filter(), (&buffer, &indices)), tripled(kept));
        assert_eq!(apply(device, Operation::reduce(Reduction::Sum).by_component(), (&buffer,)), tripled(vec![numbers.iter().sum()]));

        let wide = Array::new(&values, [10, 7]);
        let columns = |of: &dyn Fn(Vec<f64>) -> f64| Vec::from_iter((0..7).map(|at| of(numbers[at..].iter().step_by(7).copied().collect())));
        assert_eq!(apply(device, Operation::scatter(1, Combine::Sum), (&[0; 10], wide)), columns(&|it| it.iter().sum()));
    }

    fn means_of_wholes_rows_and_components(device) {
        let (floats, exact) = ([[[1f32, 10.0], [2.0, 30.0]], [[4.0, 50.0], [9.0, 70.0]]], [[[1f64, 10.0], [2.0, 30.0]], [[4.0, 50.0], [9.0, 70.0]]]);
        for values in [device.upload(&floats).unwrap(), device.upload(&exact).unwrap()] {
            let [whole, rows] = [Operation::reduce, Operation::reduce_rows].map(|it| it(Reduction::Mean));
            assert_eq!(values.reduce(Reduction::Mean).unwrap(), 22.0);
            assert_eq!(apply(device, whole.by_component(), (&values,)), [4.0, 40.0]);
            assert_eq!(apply(device, rows, (&values,)), [5.5, 16.0, 27.0, 39.5]);
            let each = device.apply(rows.by_component(), (&values,)).unwrap();
            assert_eq!((each.shape(), each.to_vec_f64().unwrap()), (&[2, 2][..], vec![1.5, 20.0, 6.5, 60.0]));
        }
        assert_eq!(apply(device, Operation::reduce(Reduction::Mean), (&[1_700_000_001, 1_700_000_002],)), [1_700_000_001.5]);
    }

    fn mistakes_name_both_sides(device) {
        let mistake = |result, words| refused(result, ErrorKind::Argument, words);
        mistake(device.apply(Operation::filter(), (&[1, 2, 3], &[1, 0])), "`values` of shape [3] and `mask` of shape [2]");
        mistake(device.apply(Operation::scatter(2, Combine::Sum), (&[[0, 1]], &[5, 6])), "shape [2] and `indices` of shape [1, 2]");
        mistake(device.apply(Operation::scan().by_component(), (&[1, 2],)), "1 dimension, and going by component takes at least 2");
        mistake(device.apply(Operation::sort(), (&vectors(device, &[1, 2]),)), "a key is one number");
        mistake(device.apply(Operation::sort().exclusive(), (&[1],)), "`sort` can't be exclusive");
        mistake(device.apply(Operation::filter(), (&[1],)), "takes values and mask");
        mistake(device.apply(Operation::scan(), (5,)), "is not an array");
        refused(device.apply(Operation::histogram(1 << 31), (&[1],)), ErrorKind::Output, "more than");
        assert_eq!(device.start(Operation::scan(), (&[1, 2],)).wait().unwrap().to_vec().unwrap(), [1.0, 3.0]);
    }
}

#[test]
fn threads_share_long_arrays() {
    let device = Device::open("simd").unwrap();
    every_operation(&device, 300_007, 200);
    every_operation(&device, 300_007, 70_001);
    let values = scattered(2 * 140_001, -(1 << 30), 1 << 31);
    let (rows, keys) = (Array::new(&values, [2, 140_001]), doubles(&values));
    let orders = Vec::from_iter(keys.chunks(140_001).flat_map(|it| order(it, true)));
    assert!(apply(&device, Operation::argsort().descending(), (rows,)) == orders);
    assert!(apply(&device, Operation::argsort(), (&keys,)) == order(&keys, false));
    assert!(
        apply(&device, Operation::scan(), (&vectors(&device, &scattered(100_003, -9, 99)),))
            == tripled(running(&doubles(&scattered(100_003, -9, 99))))
    );
}
