//! Arrays in host memory.

use std::convert::identity;
use std::fmt;
use std::ops::{Deref, Range};

use crate::ir::{Scalar, Type};
use crate::{Error, ErrorKind, Result};

/// Arrays and outputs hold at most this many elements, so that an `i32` can index them.
pub const MAX_ELEMENTS: usize = i32::MAX as usize;

/// Four dimensions, and the components of a vector.
pub const MAX_RANK: usize = 5;

/// An array's lengths, outermost first: 1 to [`MAX_RANK`] of them, with a product of at most
/// [`MAX_ELEMENTS`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    lengths: [usize; MAX_RANK],
    rank: usize,
}

impl Shape {
    /// `None` if there are no lengths, too many, or too many elements.
    pub fn new(lengths: &[usize]) -> Option<Self> {
        let rank = lengths.len();
        let extent = lengths.iter().try_fold(1usize, |n, &length| n.checked_mul(length.max(1)))?;
        if rank == 0 || rank > MAX_RANK || extent > MAX_ELEMENTS {
            return None;
        }
        Some(Self { lengths: std::array::from_fn(|i| *lengths.get(i).unwrap_or(&0)), rank })
    }

    /// The number of elements, which may be 0.
    pub fn elements(&self) -> usize {
        self.iter().product()
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.lengths[..self.rank]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

/// A Rust type that an [`Element`] names.
pub trait Number: bytemuck::Pod + Into<f64> + Send + Sync {
    /// Its name.
    const ELEMENT: Element;

    /// The nearest float, or for an integer type the low bits of the truncated number.
    fn from_f64(number: f64) -> Self;

    /// Some of them, with the type erased.
    fn erase(values: &[Self]) -> Elements<'_>;

    /// Likewise, for those that are owned.
    fn erase_vec(values: Vec<Self>) -> ElementVec;
}

macro_rules! elements {
    ($($name:ident($stored:ty) loads as $loaded:ident from $narrow:ident;)*) => {
        /// How an array's elements are stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Element {
            $(#[doc = concat!("`", stringify!($stored), "`")] $name,)*
        }

        impl Element {
            /// The type that loading one gives. An `f64` is rounded to nearest.
            pub fn loaded(self) -> Type {
                match self {
                    $(Self::$name => Type::$loaded,)*
                }
            }

            /// The bytes that one takes.
            pub fn size(self) -> usize {
                match self {
                    $(Self::$name => size_of::<$stored>(),)*
                }
            }
        }

        /// Borrowed elements, with the last index varying fastest.
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub enum Elements<'a> {
            $(#[doc = concat!("`", stringify!($stored), "`")] $name(&'a [$stored]),)*
        }

        impl<'a> Elements<'a> {
            /// How they are stored.
            pub fn element(self) -> Element {
                match self {
                    $(Self::$name(_) => Element::$name,)*
                }
            }

            /// Their memory.
            pub fn bytes(self) -> &'a [u8] {
                match self {
                    $(Self::$name(values) => bytemuck::cast_slice(values),)*
                }
            }

            /// Some of them.
            pub fn slice(self, range: Range<usize>) -> Self {
                match self {
                    $(Self::$name(values) => Self::$name(&values[range]),)*
                }
            }

            /// The value that loading element `index` gives, if there is one.
            #[inline]
            pub fn load(self, index: usize) -> Option<Scalar> {
                match self {
                    $(Self::$name(values) => values.get(index).map(|&v| Scalar::$loaded(v as _)),)*
                }
            }

            /// Fills a slice of the same length, as [`Number::from_f64`] converts.
            pub fn convert<T: Number>(self, to: &mut [T]) {
                match self {
                    _ if self.element() == T::ELEMENT => {
                        to.copy_from_slice(bytemuck::cast_slice(self.bytes()));
                    }
                    $(Self::$name(values) => {
                        to.iter_mut().zip(values).for_each(|(to, &it)| *to = T::from_f64(it.into()));
                    })*
                }
            }

            /// A copy.
            pub fn to_vec(self) -> ElementVec {
                match self {
                    $(Self::$name(values) => ElementVec::$name(values.to_vec()),)*
                }
            }
        }

        /// Owned elements.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum ElementVec {
            $(#[doc = concat!("`", stringify!($stored), "`")] $name(Vec<$stored>),)*
        }

        impl ElementVec {
            /// `count` zeros, or an error if there is no memory for them.
            pub fn zeros(element: Element, count: usize) -> Result<Self> {
                match element {
                    $(Element::$name => zeros(count).map(Self::$name),)*
                }
            }

            /// Borrows them.
            pub fn elements(&self) -> Elements<'_> {
                match self {
                    $(Self::$name(values) => Elements::$name(values),)*
                }
            }

            /// Borrows them, to be overwritten.
            pub fn target(&mut self) -> Target<'_> {
                match self {
                    $(Self::$name(values) => Target::new(values),)*
                }
            }
        }

        impl Target<'_> {
            /// Sets one element, as [`Number::from_f64`] converts.
            pub fn set(&mut self, index: usize, number: f64) {
                match self.element {
                    $(Element::$name => {
                        bytemuck::cast_slice_mut(self.bytes)[index] = <$stored>::from_f64(number);
                    })*
                }
            }
        }

        $(impl Number for $stored {
            const ELEMENT: Element = Element::$name;

            #[inline]
            fn from_f64(number: f64) -> Self {
                $narrow(number) as _
            }

            fn erase(values: &[Self]) -> Elements<'_> {
                Elements::$name(values)
            }

            fn erase_vec(values: Vec<Self>) -> ElementVec {
                ElementVec::$name(values)
            }
        })*
    };
}

elements! {
    I8(i8) loads as I32 from low_bits;
    U8(u8) loads as I32 from low_bits;
    I16(i16) loads as I32 from low_bits;
    U16(u16) loads as I32 from low_bits;
    I32(i32) loads as I32 from low_bits;
    U32(u32) loads as U32 from low_bits;
    F32(f32) loads as F32 from identity;
    F64(f64) loads as F32 from identity;
}

/// An integer with the same low 32 bits as a truncated number; 0 if that isn't finite.
#[inline]
fn low_bits(number: f64) -> i64 {
    if number.abs() < 9e18 { number as i64 } else { (number % 4_294_967_296.0) as i64 }
}

impl Elements<'_> {
    /// How many there are.
    pub fn count(self) -> usize {
        self.bytes().len() / self.element().size()
    }
}

impl<'a, T: Number> From<&'a [T]> for Elements<'a> {
    fn from(values: &'a [T]) -> Self {
        T::erase(values)
    }
}

impl<T: Number> From<Vec<T>> for ElementVec {
    fn from(values: Vec<T>) -> Self {
        T::erase_vec(values)
    }
}

/// Host memory that receives elements of one type.
#[derive(Debug)]
pub struct Target<'a> {
    element: Element,
    bytes: &'a mut [u8],
}

impl<'a> Target<'a> {
    /// A slice as a target.
    pub fn new<T: Number>(values: &'a mut [T]) -> Self {
        Self { element: T::ELEMENT, bytes: bytemuck::cast_slice_mut(values) }
    }

    /// The type of its elements.
    pub fn element(&self) -> Element {
        self.element
    }

    /// Its memory, which is aligned for its elements.
    pub fn bytes(&mut self) -> &mut [u8] {
        self.bytes
    }

    /// Its memory, or an error unless that holds exactly `count` of `element`.
    pub fn bytes_for(self, element: Element, count: usize) -> Result<&'a mut [u8]> {
        if (self.element, self.bytes.len()) != (element, count * element.size()) {
            let message = "a result was read into memory of another kind or size";
            return Err(Error::new(ErrorKind::Output, message));
        }
        Ok(self.bytes)
    }

    /// The same memory, for a shorter time.
    pub fn reborrow(&mut self) -> Target<'_> {
        Target { element: self.element, bytes: self.bytes }
    }

    /// The first `count` elements, and the rest.
    pub fn split_at(self, count: usize) -> (Self, Self) {
        let Self { element, bytes } = self;
        let (first, rest) = bytes.split_at_mut(count * element.size());
        (Self { element, bytes: first }, Self { element, bytes: rest })
    }

    /// Takes the first `count` elements off it.
    pub fn split_off(&mut self, count: usize) -> Self {
        let (first, rest) =
            std::mem::take(&mut self.bytes).split_at_mut(count * self.element.size());
        self.bytes = rest;
        Self { element: self.element, bytes: first }
    }
}

impl Element {
    /// The least and greatest value of an integer element.
    pub fn bounds(self) -> Option<(i64, i64)> {
        match self {
            Self::I8 => Some((i8::MIN.into(), i8::MAX.into())),
            Self::U8 => Some((0, u8::MAX.into())),
            Self::I16 => Some((i16::MIN.into(), i16::MAX.into())),
            Self::U16 => Some((0, u16::MAX.into())),
            Self::I32 => Some((i32::MIN.into(), i32::MAX.into())),
            Self::U32 => Some((0, u32::MAX.into())),
            Self::F32 | Self::F64 => None,
        }
    }
}

/// `count` zeros, or an error where `vec!` would abort. Large blocks cost nothing until written.
#[doc(hidden)]
pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(count).map_err(|()| out_of_memory(count, size_of::<T>()))
}

/// Room for `count` elements, or an error where `Vec::with_capacity` would abort.
#[doc(hidden)]
pub fn with_capacity<T>(count: usize) -> Result<Vec<T>> {
    let mut empty = Vec::new();
    empty.try_reserve_exact(count).map_err(|_| out_of_memory(count, size_of::<T>()))?;
    Ok(empty)
}

fn out_of_memory(count: usize, size: usize) -> Error {
    let bytes = (count as u64).saturating_mul(size as u64);
    Error::new(ErrorKind::OutOfMemory, format!("out of memory allocating {bytes} bytes"))
}
