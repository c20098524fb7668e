//! A call of a kernel, as the front end sees it.

use percell_core::data::{Element, Shape};

/// An argument or a constant, without an array's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    /// Nothing, so that a default applies.
    Undefined,
    /// A number.
    Number(f64),
    /// A boolean.
    Boolean(bool),
    /// An array.
    Array(ArrayType, Shape),
}

/// How a kernel sees an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArrayType {
    /// As they are.
    Plain(Element),
    /// Bytes of shape `[height][width][4]`, seen as 0 to 1 with row 0 at the bottom.
    Image {
        /// Whether the top row is stored first.
        top_first: bool,
    },
}

impl ArrayType {
    /// How they are stored.
    pub fn element(self) -> Element {
        match self {
            Self::Plain(element) => element,
            Self::Image { .. } => Element::U8,
        }
    }
}

/// A call of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The output's size along x, y and z.
    pub size: [u32; 3],
    /// The first cell, if only a part of the output is launched.
    pub origin: Option<[u32; 3]>,
    /// The names of the constants.
    pub constants: &'a [String],
    /// The constants in that order, and then the arguments.
    pub values: &'a [Argument],
}

/// The key of `Math.random()` for one run.
#[derive(Clone, Copy, Debug)]
pub struct RandomKey {
    /// The kernel's seed.
    pub seed: u64,
    /// How many runs came before this one.
    pub run: u32,
}
