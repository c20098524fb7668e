//! The types that a result's numbers can have.

use std::fmt;
use std::str::FromStr;

use percell_core::data::Element;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::ArrayKind;

/// The type of a result's numbers. Each is that of one of JavaScript's typed arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultType {
    /// `Int8Array`'s. Like the other integers, it drops a fraction and wraps.
    I8,
    /// `Uint8Array`'s.
    U8,
    /// `Uint8ClampedArray`'s, which rounds to the nearest byte.
    ClampedU8,
    /// `Int16Array`'s.
    I16,
    /// `Uint16Array`'s.
    U16,
    /// `Int32Array`'s.
    I32,
    /// `Uint32Array`'s.
    U32,
    /// `Float32Array`'s.
    F32,
    /// `Float64Array`'s.
    F64,
}

const ALL: [(ResultType, ArrayKind, &str); 9] = [
    (ResultType::I8, ArrayKind::Typed(Element::I8), "i8"),
    (ResultType::U8, ArrayKind::Typed(Element::U8), "u8"),
    (ResultType::ClampedU8, ArrayKind::Clamped, "clamped-u8"),
    (ResultType::I16, ArrayKind::Typed(Element::I16), "i16"),
    (ResultType::U16, ArrayKind::Typed(Element::U16), "u16"),
    (ResultType::I32, ArrayKind::Typed(Element::I32), "i32"),
    (ResultType::U32, ArrayKind::Typed(Element::U32), "u32"),
    (ResultType::F32, ArrayKind::Typed(Element::F32), "f32"),
    (ResultType::F64, ArrayKind::Typed(Element::F64), "f64"),
];

impl ResultType {
    /// The kind of array that it stands for.
    #[doc(hidden)]
    pub fn kind(self) -> ArrayKind {
        ALL[self as usize].1
    }

    /// That of an array of this kind, or of its elements if it is a plain one.
    pub(crate) fn of(kind: ArrayKind, element: Element) -> Self {
        let is_untyped = matches!(kind, ArrayKind::Plain | ArrayKind::Other);
        let kind = if is_untyped { ArrayKind::Typed(element) } else { kind };
        ALL.iter().find(|it| it.1 == kind).expect("every element has a type").0
    }
}

/// Its name: `i8`, `u8`, `clamped-u8`, and so on up to `f64`.
impl fmt::Display for ResultType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(ALL[*self as usize].2)
    }
}

impl FromStr for ResultType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        ALL.iter().find(|it| it.2 == name).map(|it| it.0).ok_or_else(|| {
            let names = ALL.map(|it| it.2).join(", ");
            Error::new(ErrorKind::Argument, format!("the result type `{name}` is none of {names}"))
        })
    }
}
