//! Arrays in host memory.

use std::fmt;
use std::ops::Deref;

use crate::ir::{Scalar, Type};
use crate::{Error, ErrorKind, Result};

/// Arrays and outputs hold at most this many elements, so that an `i32` can index them.
pub const MAX_ELEMENTS: usize = i32::MAX as usize;

/// Three dimensions, and the components of a vector.
pub const MAX_RANK: usize = 4;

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

macro_rules! elements {
    ($($name:ident($stored:ty) loads as $loaded:ident;)*) => {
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

            /// How many there are.
            pub fn count(self) -> usize {
                match self {
                    $(Self::$name(values) => values.len(),)*
                }
            }

            /// Their memory.
            pub fn bytes(self) -> &'a [u8] {
                match self {
                    $(Self::$name(values) => bytemuck::cast_slice(values),)*
                }
            }

            /// The value that loading element `index` gives, if there is one.
            #[inline]
            pub fn load(self, index: usize) -> Option<Scalar> {
                match self {
                    $(Self::$name(values) => values.get(index).map(|&v| Scalar::$loaded(v as _)),)*
                }
            }
        }

        $(impl<'a> From<&'a [$stored]> for Elements<'a> {
            fn from(values: &'a [$stored]) -> Self {
                Self::$name(values)
            }
        })*
    };
}

elements! {
    I8(i8) loads as I32;
    U8(u8) loads as I32;
    I16(i16) loads as I32;
    U16(u16) loads as I32;
    I32(i32) loads as I32;
    U32(u32) loads as U32;
    F32(f32) loads as F32;
    F64(f64) loads as F32;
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
    bytemuck::try_zeroed_vec(count).map_err(|()| {
        let bytes = count.saturating_mul(size_of::<T>());
        Error::new(ErrorKind::OutOfMemory, format!("out of memory allocating {bytes} bytes"))
    })
}
