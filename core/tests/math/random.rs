//! The random generator's statistics.

use percell_backend_cpu::Cpu;
use percell_core::backend::Backend;
use percell_core::ir::{Intrinsic, Type};

use crate::harness::*;

fn draws(device: &dyn Backend, keys: &[[u32; 5]]) -> Vec<u32> {
    map_words(device, keys, |b, key| {
        let fraction = b.call(Intrinsic::Random, &key);
        let whole = b.mul(fraction, 16777216f32);
        b.convert(Type::U32, whole)
    })
}

/// Checks by χ² that bytes are evenly spread: neither less nor more so than chance makes them.
#[track_caller]
fn assert_even(what: &str, bytes: impl Iterator<Item = u32>) {
    let mut counts = [0.0; 256];
    bytes.for_each(|it| counts[it as usize] += 1.0);
    let mean = counts.iter().sum::<f64>() / 256.0;
    let chi_square: f64 = counts.iter().map(|it| (it - mean) * (it - mean) / mean).sum();
    let deviations = (chi_square - 255.0) / 510f64.sqrt();
    assert!(deviations.abs() < 4.5, "{what}: {deviations} standard deviations");
}

#[test]
fn counting_any_part_of_the_key_gives_even_and_independent_numbers() {
    for (part, step) in (0..5).flat_map(|part| [(part, 1), (part, 1 << 16)]) {
        let key = |n: u32| std::array::from_fn(|i| if i == part { n * step } else { 0 });
        let numbers = draws(&Cpu::default(), &(0..1 << 16).map(key).collect::<Vec<_>>());
        let what = format!("part {part} by {step}");
        for shift in [0, 8, 16] {
            assert_even(&what, numbers.iter().map(|it| it >> shift & 255));
        }
        for lag in [1, 2, 256] {
            let pairs = numbers.iter().zip(&numbers[lag..]);
            assert_even(&what, pairs.map(|(a, b)| a >> 20 << 4 | b >> 20));
        }
    }
}

#[test]
fn no_stream_is_another_moved_along() {
    let keys = (0..1 << 16).map(|n| [n >> 14, n >> 12 & 3, n >> 10 & 3, n >> 5 & 31, n & 31]);
    let mut numbers = draws(&Cpu::default(), &keys.collect::<Vec<_>>());
    numbers.sort_unstable();
    numbers.dedup();
    // Among 2^16 numbers of 24 bits, chance repeats 128, give or take 11.
    assert!((80..180).contains(&((1 << 16) - numbers.len())));
}

#[test]
fn every_device_draws_the_same() {
    let keys = Dice(1).list(300, |it| [(); 5].map(|()| it.up_to_bits(32) as u32));
    for gpu in gpus() {
        assert_eq!(
            draws(gpu.as_ref(), &keys),
            draws(&Cpu::default(), &keys),
            "{}",
            name(gpu.as_ref())
        );
    }
}
