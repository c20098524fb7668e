//! A call of a kernel, as its compiler may see it.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use percell_core::data::{Element, Shape};
use percell_core::ir::Scalar;

use crate::structure::Structure;
use crate::{Probe, Values};

/// An argument or a constant, without an array's elements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Descriptor {
    /// Nothing, so that a default applies.
    Undefined,
    /// A number.
    Number(f64),
    /// A boolean.
    Boolean(bool),
    /// An array.
    Array(ArrayType, Shape),
    /// One of the call's [structures](Call::structures).
    Structure,
}

impl Descriptor {
    /// Its value, if it is a number or a boolean.
    pub(crate) fn scalar(self) -> Option<Scalar> {
        match self {
            Self::Number(number) => Some(number.into()),
            Self::Boolean(truth) => Some(truth.into()),
            Self::Undefined | Self::Array(..) | Self::Structure => None,
        }
    }

    /// How many dimensions it has, which is 0 unless it is an array.
    pub fn rank(self) -> usize {
        if let Self::Array(_, shape) = self { shape.len() } else { 0 }
    }
}

/// How an array's elements are stored, and how a kernel sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ArrayType {
    /// Their type.
    pub element: Element,
    /// Whether they are stored only as an [expansion](percell_core::expansion).
    pub is_expansion: bool,
    /// What they stand for.
    pub view: View,
}

/// What an array's elements stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// Numbers, in rows of this kind.
    Numbers(ArrayKind),
    /// Likewise, but the last dimension is the components of a kernel's result.
    Vectors(ArrayKind),
    /// Booleans, as 1 and 0.
    Booleans,
    /// Values of several kinds, such as numbers and `null`, each converted to a number.
    Coerced,
    /// Bytes of shape `[height][width][4]`, seen as 0 to 1 with row 0 at the bottom. An array of
    /// pictures has one more dimension, which comes first.
    Image {
        /// Whether the top row is stored first.
        top_first: bool,
    },
}

/// What an array does to a value that is stored in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayKind {
    /// Nothing, as an `Array`.
    Plain,
    /// Wraps or rounds it, as the typed array of this element.
    Typed(Element),
    /// Clamps it to a byte, as a `Uint8ClampedArray`.
    Clamped,
    /// What no kernel can do: it is a `Float16Array`, or stands for rows of several kinds.
    Other,
}

impl ArrayType {
    /// Elements that are stored as they are.
    pub const fn new(element: Element, view: View) -> Self {
        Self { element, is_expansion: false, view }
    }

    /// The typed array of these elements.
    pub const fn typed(element: Element) -> Self {
        Self::new(element, View::Numbers(ArrayKind::Typed(element)))
    }

    /// A picture.
    pub const fn image(top_first: bool) -> Self {
        Self::new(Element::U8, View::Image { top_first })
    }

    /// Whether it is a picture.
    pub fn is_image(self) -> bool {
        matches!(self.view, View::Image { .. })
    }

    /// The kind of its innermost rows.
    pub fn kind(self) -> ArrayKind {
        match self.view {
            View::Numbers(kind) | View::Vectors(kind) => kind,
            _ => ArrayKind::Plain,
        }
    }

    /// The bound that the type alone sets on the elements.
    pub fn bound(self) -> Option<Values> {
        let bounds = if self.view == View::Booleans { Some((0, 1)) } else { self.element.bounds() };
        bounds.map(|(min, max)| Values::whole(min as f64, max as f64))
    }

    /// The type without its kind, and without whether its rows are vectors. Few kernels can tell those
    /// apart, so most programs serve them all.
    pub(crate) fn general(self) -> Self {
        match self.view {
            View::Numbers(_) | View::Vectors(_) => {
                Self { view: View::Numbers(ArrayKind::Plain), ..self }
            }
            _ => self,
        }
    }

    /// Whether it can hold a whole number that its loaded type would round.
    pub fn is_wide(self) -> bool {
        self.is_expansion || self.element == Element::F64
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
    /// The constants in that order, then the arguments, and then the leaves of each structure.
    pub values: &'a [Descriptor],
    /// How many of those are constants or arguments.
    pub given: usize,
    /// Whether the last argument is the kernel's [outer scope](crate::Interface::has_scope).
    pub has_scope: bool,
    /// The constants and arguments that are structures.
    pub structures: &'a [Placed<'a>],
    /// What is asked in place of the results.
    pub probe: Option<Probe>,
    /// The way to learn about the arrays' elements.
    pub survey: &'a dyn Survey,
}

/// A structure in a call.
#[derive(Clone, Debug)]
pub struct Placed<'a> {
    /// Its own position.
    pub position: usize,
    /// Those of its leaves.
    pub leaves: Range<usize>,
    /// Itself.
    pub structure: &'a Arc<Structure>,
}

impl Call<'_> {
    /// The positions of the arguments, without the outer scope.
    pub fn arguments(&self) -> Range<usize> {
        self.constants.len()..self.given - usize::from(self.has_scope)
    }

    /// Whether a value is a constant, the outer scope or a leaf of either. Those are compiled in.
    pub fn is_constant(&self, position: usize) -> bool {
        let owner = self.structures.iter().find(|it| it.leaves.contains(&position));
        let position = owner.map_or(position, |it| it.position);
        position < self.given && !self.arguments().contains(&position)
    }
}

/// Looks at the elements of a call's arrays, which go by their position in it.
pub trait Survey: Debug {
    /// What is known for next to nothing: a bound from the kernel that made the array, or a
    /// fraction among its first elements.
    fn glance(&self, position: usize) -> Option<Values>;

    /// Whether a look at a column of a result of fractions, or else a thorough one at all of it, would
    /// have to read it from a GPU.
    fn is_remote(&self, position: usize, column: Option<usize>) -> bool;

    /// What the elements are. Unless `thoroughly`, the whole numbers among fractions are counted
    /// only as far as they decide [`Values::wide`].
    fn measure(&self, position: usize, thoroughly: bool) -> Values;

    /// What the elements with this last index are, in the first so many rows of an array of floats.
    /// It stops at a fraction, and gives [`Values::FLOATS`].
    fn column(&self, position: usize, column: usize, rows: usize) -> Values;

    /// One element of a short array, or 0 if it has none there.
    fn element(&self, position: usize, index: usize) -> f64;
}

/// The key of `Math.random()` for one run.
#[derive(Clone, Copy, Debug)]
pub struct RandomKey {
    /// The kernel's seed.
    pub seed: u64,
    /// How many runs came before this one.
    pub run: u32,
}
