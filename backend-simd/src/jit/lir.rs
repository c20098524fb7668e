//! The operations of the low-level IR, which every instruction set is given.
//!
//! By this point cells are laid out in lanes, divergent control flow is masks, and loads have
//! addresses and bounds checks. Arithmetic still means what it means in [`percell_core::ir`], down
//! to NaN, -0, overflow and shift counts. Making a processor agree is the job of its
//! [`Selector`](super::select::Selector).

use percell_core::data::Element;
use percell_core::ir::{Binary, Comparison, Type, Unary};
use smallvec::smallvec;

use super::function::{self, Class, Classes, Location, Operation, Relation, Var, Variable};

pub type Function = function::Function<Op>;

/// 2^22. Three times this, plus a whole number no larger than it, is an `F32` whose last bit is worth 1.
pub const SMALL: f64 = 4_194_304.0;

/// An operation on two scalars. It wraps, and a shift uses the low five bits of its count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Integer {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

/// An operation. Its `Type` is that of its operands, whose class is [`Class::of`] it.
///
/// Offsets, strides and scales are in bytes. An operation on memory takes a pointer first, unless
/// it names its array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Scalars.
    Scalar(Integer),
    /// An unsigned scalar over this constant, which is at least 2.
    Quotient(u32),
    /// The third scalar if the first two are so related, and otherwise the fourth.
    Choose(Relation),
    /// A pointer, moved by a signed scalar times this scale.
    Offset(i32),
    /// The word in a vector's first lane.
    FirstLane,
    /// A scalar in every lane of a vector or a mask.
    Splat(Class),

    // The IR's operations, in each lane.
    Unary(Unary, Type),
    /// Never the `Divide` or `Remainder` of integers, which no vector unit has.
    Binary(Binary, Type),
    /// The third `F32` plus, or less, the product of the first two. It may be rounded once or twice.
    MultiplyAdd {
        subtracts: bool,
    },
    Compare(Comparison, Type),
    /// The second input where the first, a mask, is true, and the third elsewhere.
    Select(Type),
    Convert {
        from: Type,
        to: Type,
    },
    /// `Convert` from `F32` to `I32`, of numbers whose magnitude is at most [`SMALL`].
    ConvertSmall,
    /// The low (0) or high (1) word of each `f64`.
    WordOfDoubles(u8),
    /// The `f64`s with these low and high words.
    DoublesOfWords,

    // Inputs and tables, which never change. An element narrower than a word is extended to one.
    /// Evenly spaced elements. It touches nothing outside the span from the first to the last.
    Load {
        element: Element,
        offset: i32,
        stride: i32,
    },
    /// What four `Load`s of words give, at this offset and the next three words.
    LoadTransposed {
        offset: i32,
        stride: i32,
    },
    /// Consecutive words where a mask is true, and zeros elsewhere. It touches no other word.
    LoadMasked,
    /// An array's elements at a vector of positions where a mask is true, and zeros elsewhere. It
    /// touches nothing outside the array.
    Gather {
        array: u32,
        element: Element,
    },

    // Local arrays and outputs. Positions count words.
    /// One vector of consecutive words.
    LoadLocal {
        offset: i32,
    },
    /// The words at a vector of positions.
    GatherLocal {
        offset: i32,
    },
    /// Stores the second vector's words at the first's positions, which all differ.
    Scatter {
        offset: i32,
    },
    /// Stores one to four vectors interleaved, so that each lane's words are together.
    Store {
        offset: i32,
        components: u8,
    },
    /// Stores the word in a vector's first lane.
    StoreFirstLane {
        offset: i32,
    },

    /// Counts this much effort, and now and then asks the caller whether to return at once.
    Poll(u32),
    /// Has the caller answer the [request](super::calls) that is in the frame.
    Call,
    Return,
}

impl Operation for Op {
    fn outputs(self) -> Classes {
        let class = match self {
            Self::Scalar(_)
            | Self::Quotient(_)
            | Self::Choose(_)
            | Self::Offset(_)
            | Self::FirstLane => Class::Scalar,
            Self::Splat(class) => class,
            Self::Unary(Unary::IsNan, _) | Self::Compare(..) => Class::Mask,
            Self::Unary(_, ty) | Self::Binary(_, ty) | Self::Select(ty) => Class::of(ty),
            Self::Convert { to, .. } => Class::of(to),
            Self::DoublesOfWords
            | Self::Load { element: Element::F64, .. }
            | Self::Gather { element: Element::F64, .. } => Class::Doubles,
            Self::MultiplyAdd { .. }
            | Self::ConvertSmall
            | Self::WordOfDoubles(_)
            | Self::Load { .. }
            | Self::LoadMasked
            | Self::Gather { .. }
            | Self::LoadLocal { .. }
            | Self::GatherLocal { .. } => Class::Vector,
            Self::LoadTransposed { .. } => return smallvec![Class::Vector; 4],
            Self::Scatter { .. }
            | Self::Store { .. }
            | Self::StoreFirstLane { .. }
            | Self::Poll(_)
            | Self::Call
            | Self::Return => {
                return Classes::new();
            }
        };
        smallvec![class]
    }

    fn identity(self, inputs: &[Var], variables: &[Variable]) -> Option<Var> {
        let is_zero = |var: Var| variables[var.index()].home == Some(Location::Immediate(0));
        match (self, inputs) {
            (Self::Scalar(Integer::Add) | Self::Offset(_), &[a, b]) if is_zero(b) => Some(a),
            (Self::Binary(Binary::And | Binary::Or, _), &[a, b]) if a == b => Some(a),
            (Self::Select(_), &[_, a, b]) if a == b => Some(a),
            _ => None,
        }
    }
}
