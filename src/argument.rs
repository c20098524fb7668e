//! What can be passed to a kernel.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use percell_core::data::{ElementVec, Elements, MAX_ELEMENTS, MAX_RANK, Shape};
use percell_core::host::DefaultFloats;
use percell_core::{Error, Result};
use percell_signature::structure::Structure;
use percell_signature::{ArrayType, View};
use smallvec::SmallVec;

use crate::canvas::Rows;
use crate::nested;
use crate::{Buffer, Element, Nested};

/// One argument or constant of a kernel. It converts from:
///
/// - a number, a `bool` or a `&str`;
/// - a slice, array or `Vec`, nested up to five deep if the innermost length is 2 to 4, else four;
/// - an [`Object`](crate::Object), [`Objects`](crate::Objects) or [`Strings`](crate::Strings);
/// - an [`Array`], an [`Image`] or a [`Buffer`], which may be borrowed;
/// - with the features of their names, an `ndarray` array or an `image` picture.
///
/// A malformed one, such as a ragged array or an integer beyond 2^53, is reported by the call that it is
/// passed to.
#[derive(Clone)]
pub struct Argument<'a>(pub(crate) Passed<'a>);

#[derive(Clone)]
pub(crate) enum Passed<'a> {
    Number(f64),
    Boolean(bool),
    Host(ArrayType, Shape, Held<'a>),
    Buffer(Cow<'a, Buffer>),
    /// A buffer without some of its leading lengths of 1, and the shape that is left.
    Squeezed(Buffer, Shape),
    /// It has its leaves, of which none is a structure.
    Structure(Arc<Structure>, Vec<Argument<'a>>),
    Omitted,
    Unknown,
    /// What is wrong with it, as the end of a sentence.
    Malformed(String),
}

#[derive(Clone)]
pub(crate) enum Held<'a> {
    Borrowed(Elements<'a>),
    Owned(Arc<ElementVec>),
}

impl Held<'_> {
    pub fn elements(&self) -> Elements<'_> {
        match self {
            Self::Borrowed(elements) => *elements,
            Self::Owned(owned) => owned.elements(),
        }
    }

    pub fn into_owned(self) -> Arc<ElementVec> {
        match self {
            Self::Borrowed(elements) => Arc::new(elements.to_vec()),
            Self::Owned(owned) => owned,
        }
    }
}

impl<'a> Argument<'a> {
    /// Leaves a parameter to its default, as `undefined` does in JavaScript.
    pub fn omitted() -> Self {
        Self(Passed::Omitted)
    }

    /// Stands for an argument that [`Kernel::check`](crate::Kernel::check),
    /// [`ir`](crate::Kernel::ir) and [`code`](crate::Kernel::code) should guess from how the kernel
    /// uses it: a small whole number, or floats of as many dimensions as it indexes.
    pub fn unknown() -> Self {
        Self(Passed::Unknown)
    }

    /// A buffer without its first `count` lengths, which must be 1. It gives no output a size.
    #[doc(hidden)]
    pub fn squeezed(buffer: Buffer, count: usize) -> Self {
        let parts = buffer.shape().split_at_checked(count);
        let parts =
            parts.filter(|(outer, _)| !buffer.is_picture() && outer.iter().all(|&it| it == 1));
        Self(match parts.and_then(|(_, inner)| Shape::new(inner)) {
            Some(shape) => Passed::Squeezed(buffer, shape),
            None => Passed::Malformed(format!("doesn't start with {count} spare lengths of 1")),
        })
    }

    pub(crate) fn array<T: Element>(lengths: &[usize], values: Cow<'a, [T]>, image: bool) -> Self {
        let malformed = |why| Self(Passed::Malformed(why));
        let vectors = lengths.len() == MAX_RANK && (2..=4).contains(&lengths[MAX_RANK - 1]);
        if lengths.is_empty() || (lengths.len() >= MAX_RANK && !vectors) {
            return malformed(format!(
                "has shape {lengths:?}, but an array has 1 to 4 dimensions, of numbers or of 2- to 4-vectors"
            ));
        }
        let Some(shape) = Shape::new(lengths) else {
            return malformed(format!(
                "has shape {lengths:?}, which is more than {MAX_ELEMENTS} elements"
            ));
        };
        if shape.elements() != values.len() {
            let (length, needed) = (values.len(), shape.elements());
            return malformed(format!(
                "has {length} elements, but its shape {lengths:?} needs {needed}"
            ));
        }
        let held = match values {
            Cow::Borrowed(values) => Held::Borrowed(values.into()),
            Cow::Owned(values) => Held::Owned(Arc::new(values.into())),
        };
        let ty = if image { ArrayType::image(true) } else { ArrayType::typed(T::ELEMENT) };
        Self(Passed::Host(ty, shape, held))
    }

    /// Keeps a conversion's error for the call that the argument is passed to.
    pub(crate) fn or_malformed(converted: Result<impl Into<Self>>) -> Self {
        let malformed =
            |why: Error| Passed::Malformed(format!("can't be passed: {}", why.message()));
        converted.map_or_else(|why| Self(malformed(why)), Into::into)
    }

    pub(crate) fn buffer(&self) -> Option<&Buffer> {
        match &self.0 {
            Passed::Buffer(buffer) => Some(buffer),
            Passed::Squeezed(buffer, _) => Some(buffer),
            _ => None,
        }
    }

    /// The numbers and arrays that it is made of, if it is a structure.
    pub(crate) fn leaves(&self) -> &[Self] {
        if let Passed::Structure(_, leaves) = &self.0 { leaves } else { &[] }
    }

    /// The buffers that it is, or is made of.
    pub(crate) fn buffers(&self) -> impl Iterator<Item = &Buffer> {
        self.buffer().into_iter().chain(self.leaves().iter().filter_map(Self::buffer))
    }

    pub(crate) fn into_owned(self) -> Argument<'static> {
        Argument(match self.0 {
            Passed::Number(number) => Passed::Number(number),
            Passed::Boolean(truth) => Passed::Boolean(truth),
            Passed::Host(ty, shape, held) => {
                Passed::Host(ty, shape, Held::Owned(held.into_owned()))
            }
            Passed::Buffer(buffer) => Passed::Buffer(Cow::Owned(buffer.into_owned())),
            Passed::Squeezed(buffer, shape) => Passed::Squeezed(buffer, shape),
            Passed::Structure(structure, leaves) => {
                Passed::Structure(structure, leaves.into_iter().map(Self::into_owned).collect())
            }
            Passed::Omitted => Passed::Omitted,
            Passed::Unknown => Passed::Unknown,
            Passed::Malformed(why) => Passed::Malformed(why),
        })
    }
}

/// The constant, argument or leaf at a position in a call.
pub(crate) fn value_at<'a>(
    constants: &'a [Argument<'a>],
    arguments: &'a [Argument<'a>],
    position: usize,
) -> &'a Argument<'a> {
    let leaves = constants.iter().chain(arguments).flat_map(Argument::leaves);
    constants
        .iter()
        .chain(arguments)
        .chain(leaves)
        .nth(position)
        .expect("the call has that position")
}

impl fmt::Debug for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Passed::Number(number) => number.fmt(f),
            Passed::Boolean(truth) => truth.fmt(f),
            Passed::Host(ty, shape, _) => write!(f, "{ty:?} {shape:?}"),
            Passed::Buffer(buffer) => buffer.fmt(f),
            Passed::Squeezed(buffer, shape) => write!(f, "{buffer:?} as {shape:?}"),
            Passed::Structure(_, leaves) => write!(f, "a structure of {leaves:?}"),
            Passed::Omitted => f.write_str("omitted"),
            Passed::Unknown => f.write_str("unknown"),
            Passed::Malformed(why) => write!(f, "an array that {why}"),
        }
    }
}

/// Flat elements, seen as an array of some shape.
#[derive(Clone, Debug)]
pub struct Array<'a>(Argument<'a>);

impl<'a> Array<'a> {
    /// Borrows `values`. The shape is outermost first, so with `[height, width]` the kernel's
    /// `a[y][x]` is `values[y * width + x]`.
    pub fn new<T: Element>(values: &'a [T], shape: impl AsRef<[usize]>) -> Self {
        Self(Argument::array(shape.as_ref(), values.into(), false))
    }

    /// Like [`Self::new`], but keeps the values.
    pub fn from_vec<T: Element>(values: Vec<T>, shape: impl AsRef<[usize]>) -> Self {
        Self(Argument::array(shape.as_ref(), values.into(), false))
    }

    /// Says what the elements stand for, if they aren't those of a typed array.
    #[doc(hidden)]
    #[must_use]
    pub fn seen_as(mut self, view: View) -> Self {
        if let Passed::Host(ty, ..) = &mut (self.0).0 {
            ty.view = view;
        }
        self
    }
}

/// A picture. The kernel's `image[y][x]` is `[r, g, b, a]` from 0 to 1, with row 0 at the bottom.
#[derive(Clone, Debug)]
pub struct Image<'a>(Argument<'a>);

impl<'a> Image<'a> {
    /// Borrows RGBA bytes, top row first.
    pub fn new(rgba: &'a [u8], width: usize, height: usize) -> Self {
        Self(Argument::array(&[height, width, 4], rgba.into(), true))
    }

    /// Like [`Self::new`], for rows that start `stride` bytes apart. Rows with gaps between them
    /// are copied.
    pub fn with_stride(rgba: &'a [u8], width: usize, height: usize, stride: usize) -> Self {
        Self(match (Rows { width, height, stride: Some(stride) }).packed(rgba) {
            Ok(packed) => Argument::array(&[height, width, 4], packed, true),
            Err(why) => Argument(Passed::Malformed(why)),
        })
    }

    /// Like [`Self::new`], but keeps the bytes.
    pub fn from_vec(rgba: Vec<u8>, width: usize, height: usize) -> Self {
        Self(Argument::array(&[height, width, 4], rgba.into(), true))
    }
}

macro_rules! conversions {
    ($([$($generics:tt)*] |$value:ident: $from:ty| $argument:expr;)*) => {$(
        impl<'a, $($generics)*> From<$from> for Argument<'a> {
            fn from($value: $from) -> Self {
                $argument
            }
        }
    )*};
}

conversions! {
    [] |truth: bool| Self(Passed::Boolean(truth));
    [T: Element] |number: T| Self(Passed::Number(DefaultFloats::widen(number)));
    [] |integer: i64| Self::or_malformed(Self::from_integer(integer));
    [] |integer: u64| Self::or_malformed(Self::from_integer(integer));
    [] |integer: usize| (integer as u64).into();
    [] |array: Array<'a>| array.0;
    [] |image: Image<'a>| image.0;
    [] |buffer: &'a Buffer| buffer.0.structure.clone().unwrap_or(Self(Passed::Buffer(Cow::Borrowed(buffer))));
    [] |buffer: Buffer| buffer.0.structure.clone().unwrap_or(Self(Passed::Buffer(Cow::Owned(buffer))));
    [] |argument: &Argument<'a>| argument.clone();
    [T: Nested] |items: &'a [T]| nested::argument(items);
    [T: Nested] |items: &'a Vec<T>| items.as_slice().into();
    [T: Nested, const N: usize] |items: &'a [T; N]| items.as_slice().into();
}

pub(crate) type List<'a> = SmallVec<[Argument<'a>; 6]>;

/// All the arguments of a call: a tuple of up to twelve things that convert to an [`Argument`], or
/// an array, slice or `Vec` of `Argument`s. One argument is `(a,)`, and none is `()`.
pub struct Arguments<'a>(pub(crate) List<'a>);

impl Arguments<'_> {
    pub(crate) fn into_owned(self) -> List<'static> {
        self.0.into_iter().map(Argument::into_owned).collect()
    }
}

impl<'a> From<&[Argument<'a>]> for Arguments<'a> {
    fn from(arguments: &[Argument<'a>]) -> Self {
        Self(arguments.into())
    }
}

impl<'a> From<&Vec<Argument<'a>>> for Arguments<'a> {
    fn from(arguments: &Vec<Argument<'a>>) -> Self {
        arguments.as_slice().into()
    }
}

impl<'a> From<Vec<Argument<'a>>> for Arguments<'a> {
    fn from(arguments: Vec<Argument<'a>>) -> Self {
        Self(arguments.into())
    }
}

impl<'a, const N: usize> From<[Argument<'a>; N]> for Arguments<'a> {
    fn from(arguments: [Argument<'a>; N]) -> Self {
        Self(arguments.into_iter().collect())
    }
}

macro_rules! tuples {
    () => {
        impl From<()> for Arguments<'_> {
            fn from((): ()) -> Self {
                Self(List::new())
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<'a, $first: Into<Argument<'a>>, $($rest: Into<Argument<'a>>),*>
            From<($first, $($rest),*)> for Arguments<'a>
        {
            #[allow(non_snake_case)]
            fn from(($first, $($rest),*): ($first, $($rest),*)) -> Self {
                [$first.into(), $($rest.into()),*].into()
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
