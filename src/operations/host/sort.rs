//! Sorts numbers as unsigned integers that have the same order.
//!
//! To find an order, each integer gets its index as further low bits, which also keeps equal keys apart.

use bytemuck::{Zeroable, cast, cast_slice_mut};
use percell_core::Result;
use percell_core::data::{Element, ElementVec, Elements, Number};

use super::memory::{Allocate, Written, callers};
use super::radix::{Bits, sort_rows};
use super::{PART, unwritten, with_slice};
use crate::parallel;

/// A number that an unsigned integer can stand for.
trait Key: Number {
    type Bits: Bits;
    /// Those bits, with room for an index below them.
    type Indexed: Bits + From<Self::Bits> + From<u32>;

    fn bits(self) -> Self::Bits;
    fn from_bits(bits: Self::Bits) -> Self;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Key for $integer {
            type Bits = u32;
            type Indexed = u64;

            fn bits(self) -> u32 {
                (self as u32).wrapping_sub(Self::MIN as u32)
            }

            fn from_bits(bits: u32) -> Self {
                bits.wrapping_add(Self::MIN as u32) as Self
            }
        }
    )*};
}
integers!(i8, u8, i16, u16, i32, u32);

macro_rules! floats {
    ($($float:ty: $signed:ty, $bits:ty, $indexed:ty;)*) => {$(
        /// A positive float gains its sign bit, and a negative one has every bit inverted.
        impl Key for $float {
            type Bits = $bits;
            type Indexed = $indexed;

            fn bits(self) -> $bits {
                let bits = if self.is_nan() { Self::NAN.abs() } else { self }.to_bits();
                bits ^ ((bits as $signed >> (<$bits>::BITS - 1)) | <$signed>::MIN) as $bits
            }

            fn from_bits(bits: $bits) -> Self {
                let flipped = (!bits as $signed >> (<$bits>::BITS - 1)) | <$signed>::MIN;
                <$float>::from_bits(bits ^ flipped as $bits)
            }
        }
    )*};
}
floats! {
    f32: i32, u32, u64;
    f64: i64, u64, u128;
}

/// Sorts each run of `length` keys.
pub fn keys(
    keys: Elements<'_>,
    length: usize,
    descending: bool,
    allocate: &mut Allocate<'_, '_>,
) -> Result<Written> {
    fn of<T: Key>(
        keys: &[T],
        length: usize,
        descending: bool,
        allocate: &mut Allocate<'_, '_>,
    ) -> Result<Written> {
        let flip = T::Bits::all_if(descending);
        let mut bits = mapped(keys, |_, key| key.bits() ^ flip)?;
        if size_of::<T>() < size_of::<T::Bits>() {
            let bits = sorted(bits, length, 0)?;
            return Ok(Some(mapped(&bits, |_, bits| T::from_bits(bits ^ flip))?.into()));
        }
        // Only `f32`s are read as their own type whatever they hold.
        let theirs = if T::ELEMENT == Element::F32 { callers(allocate, keys.len())? } else { None };
        let mut ours = theirs.is_none().then(|| unwritten::<T>(keys.len())).transpose()?;
        let to = cast_slice_mut(theirs.or(ours.as_deref_mut()).expect("there is one of them"));
        sort_rows(&mut bits, to, length, 0);
        parallel::for_each(to.chunks_mut(PART), |part| {
            part.iter_mut().for_each(|it| *it = cast(T::from_bits(*it ^ flip)));
        });
        Ok(ours.map(Into::into))
    }
    with_slice!(keys, |keys| of(keys, length, descending, allocate))
}

/// The indices that would do that.
pub fn order(keys: Elements<'_>, length: usize, descending: bool) -> Result<ElementVec> {
    fn of<T: Key>(keys: &[T], length: usize, descending: bool) -> Result<ElementVec> {
        let flip = T::Bits::all_if(descending);
        let indexed =
            |at, key: T| T::Indexed::from(key.bits() ^ flip) << u32::BITS | (at as u32).into();
        let bits = sorted(mapped(keys, indexed)?, length, u32::BITS)?;
        Ok(mapped(&bits, |_, bits| (bits.low() % length as u32) as i32)?.into())
    }
    with_slice!(keys, |keys| of(keys, length, descending))
}

fn sorted<T: Bits>(mut bits: Vec<T>, length: usize, first: u32) -> Result<Vec<T>> {
    let mut sorted = unwritten(bits.len())?;
    sort_rows(&mut bits, &mut sorted, length, first);
    Ok(sorted)
}

/// A new array of a function of each position and element.
fn mapped<From: Copy + Sync, To: Zeroable + Send>(
    from: &[From],
    function: impl Fn(usize, From) -> To + Sync,
) -> Result<Vec<To>> {
    let mut all = unwritten(from.len())?;
    let parts = all.chunks_mut(PART).zip(from.chunks(PART)).enumerate();
    parallel::for_each(parts, |(part, (to, from))| {
        let pairs = to.iter_mut().zip(from).enumerate();
        pairs.for_each(|(at, (to, &from))| *to = function(part * PART + at, from));
    });
    Ok(all)
}
