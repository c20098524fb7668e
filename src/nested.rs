//! Rust's slices, arrays and vectors, nested to any depth, as one flat array.

use std::borrow::Cow;

use percell_core::data::Number;

use crate::argument::Passed;
use crate::{Argument, Array};

mod sealed {
    use std::borrow::Cow;

    use crate::Argument;

    /// What the innermost rows hold.
    pub trait Leaf: Copy {
        fn array<'a>(lengths: &[usize], values: Cow<'a, [Self]>) -> Argument<'a>;
    }

    pub trait Nested: Sized {
        type Element: Leaf;

        /// Adds the lengths of its dimensions, going by the first row of each.
        fn measure(first: Option<&Self>, lengths: &mut Vec<usize>);

        /// The elements of all `items`, if they lie side by side.
        fn contiguous(items: &[Self]) -> Option<&[Self::Element]>;

        /// Adds its elements, which must be of these lengths.
        fn append(&self, lengths: &[usize], all: &mut Vec<Self::Element>) -> Result<(), Ragged>;
    }

    /// A row of the wrong length.
    pub struct Ragged {
        /// Its indices, innermost first.
        pub path: Vec<usize>,
        pub length: usize,
        pub expected: usize,
    }
}

use sealed::Ragged;

/// A number that an array can hold: `f32`, `f64`, or an integer of up to 32 bits.
pub trait Element: Number + sealed::Nested {}

/// An [`Element`], an `i64` or a `u64`, or a slice, array or `Vec` of something [`Nested`].
pub trait Nested: sealed::Nested {}

impl<T: sealed::Nested> Nested for T {}

macro_rules! leaves {
    ($($number:ty),*: |$lengths:ident, $values:ident| $array:expr) => {$(
        impl sealed::Leaf for $number {
            fn array<'a>($lengths: &[usize], $values: Cow<'a, [Self]>) -> Argument<'a> {
                $array
            }
        }

        impl sealed::Nested for $number {
            type Element = Self;

            fn measure(_: Option<&Self>, _: &mut Vec<usize>) {}

            fn contiguous(items: &[Self]) -> Option<&[Self]> {
                Some(items)
            }

            fn append(&self, _: &[usize], all: &mut Vec<Self>) -> Result<(), Ragged> {
                all.push(*self);
                Ok(())
            }
        }
    )*};
}

macro_rules! elements {
    ($($number:ty),*) => {
        $(impl Element for $number {})*
        leaves!($($number),*: |lengths, values| Argument::array(lengths, values, false));
    };
}

elements!(i8, u8, i16, u16, i32, u32, f32, f64);
leaves!(i64, u64: |lengths, values| Argument::or_malformed(Array::from_integers(&values, lengths)));

macro_rules! rows {
    ($([$($generics:tt)*] $row:ty, |$items:pat_param| $contiguous:expr;)*) => {$(
        impl<T: Nested, $($generics)*> sealed::Nested for $row {
            type Element = T::Element;

            fn measure(first: Option<&Self>, lengths: &mut Vec<usize>) {
                measure(first.map_or(&[][..], |it| &it[..]), lengths);
            }

            fn contiguous($items: &[Self]) -> Option<&[T::Element]> {
                $contiguous
            }

            fn append(&self, lengths: &[usize], all: &mut Vec<T::Element>) -> Result<(), Ragged> {
                append(&self[..], lengths, all)
            }
        }
    )*};
}

rows! {
    [const N: usize] [T; N], |items| T::contiguous(items.as_flattened());
    [] Vec<T>, |_| None;
    [] &[T], |_| None;
}

fn measure<T: Nested>(items: &[T], lengths: &mut Vec<usize>) {
    lengths.push(items.len());
    T::measure(items.first(), lengths);
}

fn append<T: Nested>(
    items: &[T],
    lengths: &[usize],
    all: &mut Vec<T::Element>,
) -> Result<(), Ragged> {
    if items.len() != lengths[0] {
        return Err(Ragged { path: Vec::new(), length: items.len(), expected: lengths[0] });
    }
    if let Some(elements) = T::contiguous(items) {
        all.extend_from_slice(elements);
        return Ok(());
    }
    items.iter().enumerate().try_for_each(|(index, item)| {
        item.append(&lengths[1..], all).map_err(|mut ragged| {
            ragged.path.push(index);
            ragged
        })
    })
}

/// The elements are copied only if they don't lie side by side.
pub(crate) fn argument<T: Nested>(items: &[T]) -> Argument<'_> {
    use sealed::Leaf;

    let mut lengths = Vec::new();
    measure(items, &mut lengths);
    if let Some(elements) = T::contiguous(items) {
        return Leaf::array(&lengths, elements.into());
    }
    let mut all = Vec::new();
    match append(items, &lengths, &mut all) {
        Ok(()) => Leaf::array(&lengths, all.into()),
        Err(Ragged { path, length, expected }) => {
            let row: String = path.iter().rev().map(|index| format!("[{index}]")).collect();
            Argument(Passed::Malformed(format!(
                "is ragged: row {row} has length {length}, and the first has {expected}"
            )))
        }
    }
}
