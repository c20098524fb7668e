//! A radix sort of unsigned integers.
//!
//! One pass deals a long row into *buckets* by its top bits, on every thread. A bucket fits the cache,
//! where one thread sorts it by its other digits, from the lowest up. Floats crowd into few values of
//! their top bits, so a count of those decides where each bucket starts.

use std::ops::{BitOr, BitXor, Not, Shl, Shr, Sub};

use bytemuck::Pod;

use super::PART;
use crate::parallel;

/// With fewer elements, comparing them is faster.
const MIN_LENGTH: usize = 512;
/// The memory that a bucket should take.
const BUCKET_BYTES: usize = 128 << 10;
/// More buckets than this are more streams than the cache can write at once.
const MAX_BUCKETS: usize = 1024;
/// How many top bits are counted, and the most bits in a digit.
const TOP_BITS: u32 = 16;
const DIGIT_BITS: u32 = 11;

pub trait Bits:
    Copy
    + Ord
    + Default
    + Pod
    + Send
    + Sync
    + Not<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + Sub<Output = Self>
{
    fn low(self) -> u32;

    /// The position above its highest 1.
    fn width(self) -> u32;

    fn all_if(condition: bool) -> Self {
        if condition { !Self::default() } else { Self::default() }
    }

    fn digit(self, shift: u32, bits: u32) -> usize {
        ((self >> shift).low() & ((1 << bits) - 1)) as usize
    }
}

macro_rules! bits {
    ($($bits:ty),*) => {$(
        impl Bits for $bits {
            fn low(self) -> u32 {
                self as u32
            }

            fn width(self) -> u32 {
                Self::BITS - self.leading_zeros()
            }
        }
    )*};
}
bits!(u32, u64, u128);

/// Sorts each run of `length` integers into `sorted`, and leaves anything in `all`. Those that differ only
/// below bit `first` must be in order already.
pub fn sort_rows<T: Bits>(all: &mut [T], sorted: &mut [T], length: usize, first: u32) {
    if length > 2 * PART {
        let rows = all.chunks_mut(length).zip(sorted.chunks_mut(length));
        rows.for_each(|(from, to)| sort_long(from, to, first));
    } else {
        let part = PART.next_multiple_of(length);
        parallel::for_each(all.chunks_mut(part).zip(sorted.chunks_mut(part)), |(from, to)| {
            to.copy_from_slice(from);
            to.chunks_mut(length).for_each(|row| sort_short(row, &mut from[..length], first));
        });
    }
}

/// The position above the highest bit in which some of a row's integers differ from `one`.
fn spread<T: Bits>(row: &[T], one: T) -> u32 {
    row.iter().fold(T::default(), |all, &it| all | (it ^ one)).width()
}

/// Sorts `from` into `to`, and leaves anything in `from`.
fn sort_long<T: Bits>(from: &mut [T], to: &mut [T], first: u32) {
    let part = from.len().div_ceil(parallel::threads().min(from.len() / PART));
    let spreads = parallel::map(from.chunks(part), |it| spread(it, from[0]));
    let shift = spreads.into_iter().fold(0, u32::max).saturating_sub(TOP_BITS).max(first);
    let counts = parallel::map(from.chunks(part), |part| {
        let mut counts = vec![0u32; 1 << TOP_BITS];
        part.iter().for_each(|it| counts[it.digit(shift, TOP_BITS)] += 1);
        counts
    });

    // Each top digit's bucket, and how much each part has for each bucket.
    let wanted = (BUCKET_BYTES / size_of::<T>()).max(2 * from.len() / MAX_BUCKETS);
    let (mut buckets, mut shares) = (vec![0u16; 1 << TOP_BITS], vec![vec![0; counts.len()]]);
    let mut filled = 0;
    for (digit, bucket) in buckets.iter_mut().enumerate() {
        let count: usize = counts.iter().map(|it| it[digit] as usize).sum();
        if count > 0 && filled > 0 && filled + count > wanted {
            shares.push(vec![0; counts.len()]);
            filled = 0;
        }
        let last = shares.len() - 1;
        shares[last].iter_mut().zip(&counts).for_each(|(share, it)| *share += it[digit] as usize);
        (*bucket, filled) = (last as u16, filled + count);
    }

    let (mut rest, mut places) = (&mut *to, Vec::from_iter(counts.iter().map(|_| Vec::new())));
    for (&share, part) in shares.iter().flat_map(|it| it.iter().zip(0..)) {
        places[part].push(rest.split_off_mut(..share).expect("it was counted").iter_mut());
    }
    parallel::for_each(from.chunks(part).zip(places), |(part, mut places)| {
        for &it in part {
            let bucket = buckets[it.digit(shift, TOP_BITS)];
            *places[usize::from(bucket)].next().expect("it was counted") = it;
        }
    });

    let (mut spare, mut rest) = (from, to);
    let buckets = shares.iter().map(|it| it.iter().sum()).map(|count: usize| {
        [&mut rest, &mut spare].map(|it| it.split_off_mut(..count).expect("it was counted"))
    });
    parallel::share(buckets, |buckets| {
        let mut cached = Vec::new();
        for [bucket, spare] in buckets {
            if bucket.len() > 4 * wanted {
                sort_short(bucket, spare, first);
            } else {
                cached.resize(cached.len().max(bucket.len()), T::default());
                sort_short(bucket, &mut cached[..bucket.len()], first);
            }
        }
    });
}

/// Sorts a row on this thread, with the help of as much other memory.
fn sort_short<T: Bits>(row: &mut [T], spare: &mut [T], first: u32) {
    if row.len() < MIN_LENGTH {
        return row.sort_unstable();
    }
    let (least, greatest) = row.iter().fold((row[0], row[0]), |(a, b), &it| (a.min(it), b.max(it)));
    // A bucket may straddle a power of two, so its integers differ in fewer bits once its least is taken off.
    let least = least >> first << first;
    let bits = (greatest - least).width().saturating_sub(first);
    let passes = bits.div_ceil(DIGIT_BITS);
    let digit_bits = bits.div_ceil(passes.max(1));
    let digit = |it: T, pass: u32| {
        (it - least).digit(first + pass * digit_bits, digit_bits) % (1 << DIGIT_BITS)
    };
    let (mut from, mut to, mut counts) = (row, spare, [0u32; 1 << DIGIT_BITS]);
    from.iter().for_each(|&it| counts[digit(it, 0)] += 1);
    for pass in 0..passes {
        let (mut starts, mut start) = (std::mem::replace(&mut counts, [0; 1 << DIGIT_BITS]), 0);
        starts[..1 << digit_bits].iter_mut().for_each(|it| start += std::mem::replace(it, start));
        let mut deal = |it: T| {
            let place = &mut starts[digit(it, pass)];
            to[std::mem::replace(place, *place + 1) as usize] = it;
        };
        if pass + 1 == passes {
            from.iter().for_each(|&it| deal(it));
        } else {
            for &it in &*from {
                deal(it);
                counts[digit(it, pass + 1)] += 1;
            }
        }
        (from, to) = (to, from);
    }
    if passes % 2 == 1 {
        to.copy_from_slice(from);
    }
}
