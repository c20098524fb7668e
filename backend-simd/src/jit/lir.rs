//! The low-level IR: what a vector processor does in one or a few instructions, on as many
//! registers as it likes.
//!
//! A *scalar* is 32 bits or a pointer. A *vector* has a 32-bit word for each lane, or an `f64` for
//! each of half of them. True is all ones. Each [`Var`] is assigned once, and control flow is two
//! pairs of brackets: [`Op::Skip`] to [`Op::Join`], and [`Op::Loop`] to [`Op::Repeat`].

use std::fmt;

use percell_core::Span;
use percell_core::data::Element;
use percell_core::ir::{Axis, Comparison, Fault, Quantity};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

pub type Vars = SmallVec<[Var; 4]>;

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Scalar,
    Vector,
}

/// Where a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(u8),
    /// A slot of the frame, which is as large as a vector.
    Slot(u32),
    /// One of [`Function::constants`].
    Constant(u32),
    /// A scalar that is part of the instruction.
    Immediate(i32),
}

/// What the caller puts in a slot of the frame. Arrays are the launch's, and then the tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The coordinate of the first step's first cell.
    First(Axis),
    /// That of the last step's. It may overlap the one before.
    Last(Axis),
    /// A float in every lane, or else a scalar.
    Quantity(Quantity),
    /// Points to an array's elements.
    Array(u32),
    /// The position of the last element of a narrow array at which a whole word can be read.
    LastWord(u32),
    /// Points to an output.
    Output(u32),
    /// Points to [`Function::local_slots`] slots.
    Locals,
    /// Points to eight zero bytes.
    Zeros,
    /// Points to where a failure is described: its position in [`Function::faults`] plus one, and
    /// the step's x and y, each in a slot; and then the failing lanes of each of the step's vectors.
    Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
}

/// An operation on two 32-bit integers. A shift's count is from 0 to 31.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Float {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `if a < b { a } else { b }`
    Lesser,
    /// `if a > b { a } else { b }`
    Greater,
    Compare(Comparison),
    /// Whether either is NaN.
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardZero,
}

/// What a vector's words are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    I32,
    F32,
}

/// A question about two inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Compares scalars.
    Compare { op: Comparison, signed: bool },
    /// Whether some lane is true in both vectors.
    Any,
}

/// Offsets, strides and scales are in bytes. An operation on memory takes a pointer first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Scalar(Integer),
    /// The third scalar if the first two pass the test, and otherwise the fourth.
    Choose(Test),
    /// A pointer, moved by a signed scalar times this scale.
    Offset(i32),
    FirstLane,
    Splat,

    Integer(Integer),
    Shift(Integer, u8),
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    Abs,
    Equal,
    /// Of signed integers.
    Greater,
    /// The bits of the second that the first lacks.
    AndNot,
    /// The second where the first is true, and the third elsewhere.
    Blend,
    Float(Float, Precision),
    Round(Rounding, Precision),
    Sqrt,
    /// Converts from the other kind of word, as the IR does.
    Convert(Word),
    /// The low (0) or high (1) half of the lanes, converted to `f64`s.
    Widen(Word, u8),
    /// Converts two such halves back.
    Narrow(Word),
    /// Half of the lanes, as 64 bits made of a low and a high word.
    Zip(u8),
    /// The low (0) or high (1) words of two such halves.
    Unzip(u8),

    /// Evenly spaced elements of at most 32 bits, each extended to a word.
    Load {
        element: Element,
        offset: i32,
        stride: i32,
    },
    /// What four `Load`s of words give, at this offset and the next three words.
    LoadTile {
        offset: i32,
        stride: i32,
    },
    /// Consecutive words where a mask is true, and zeros elsewhere. It touches no other.
    LoadWhere,
    /// Likewise, the words at a vector of signed positions. The mask comes last.
    Gather {
        offset: i32,
        scale: u8,
    },
    /// Stores one to four vectors, with each lane's words together.
    Store {
        offset: i32,
        components: u8,
    },
    /// Stores the second vector's words at the first's positions, which count words.
    Scatter {
        offset: i32,
    },

    /// Counts this much effort, and now and then asks the caller whether to return at once.
    Poll(u32),
    Return,
    /// Runs the instructions up to its `Join` only if the first two inputs pass the test. The other
    /// inputs are the `Join`'s outputs if they don't.
    Skip(Test),
    /// Its outputs are its inputs, or those of its `Skip`.
    Join,
    /// Its outputs are its inputs, and later those of its `Repeat`.
    Loop,
    /// Goes back to its `Loop` if each test passes. Each takes two inputs, ahead of the others.
    /// What the last iteration computed stays visible.
    Repeat(Test, Option<Test>),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub op: Op,
    pub inputs: Vars,
    pub outputs: Vars,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub class: Class,
    /// Where a constant or an argument is. No instruction assigns one.
    pub home: Option<Location>,
}

/// Computes a rectangle of cells.
#[derive(Debug, Default)]
pub struct Function {
    pub instructions: Vec<Instruction>,
    pub variables: Vec<Variable>,
    /// The words of each constant vector.
    pub constants: Vec<SmallVec<[u32; 8]>>,
    /// What the frame's first slots hold.
    pub arguments: Vec<Argument>,
    pub local_slots: usize,
    pub faults: Vec<(Fault, Span)>,
}

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Op {
    /// Whether its two inputs may trade places.
    pub fn commutes(self) -> bool {
        use Integer::*;
        matches!(
            self,
            Self::Integer(Add | Multiply | And | Or | Xor)
                | Self::Float(Float::Add | Float::Multiply, _)
                | Self::Float(Float::Compare(Comparison::Equal | Comparison::NotEqual), _)
                | Self::Min { .. }
                | Self::Max { .. }
                | Self::Equal
        )
    }

    pub fn is_control(self) -> bool {
        matches!(self, Self::Skip(_) | Self::Join | Self::Loop | Self::Repeat(..))
    }

    /// The tests that its first inputs are for.
    pub fn tests(self) -> impl Iterator<Item = Test> {
        let tests = match self {
            Self::Skip(test) => [Some(test), None],
            Self::Repeat(first, second) => [Some(first), second],
            _ => [None; 2],
        };
        tests.into_iter().flatten()
    }
}

impl Instruction {
    /// The inputs that a control instruction passes on.
    pub fn passed(&self) -> &[Var] {
        &self.inputs[2 * self.op.tests().count()..]
    }
}

impl fmt::Debug for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |var: &Var| match self.variables[var.index()].home {
            Some(Location::Slot(at)) => format!("{:?}", self.arguments[at as usize]),
            Some(Location::Constant(at)) => match &self.constants[at as usize][..] {
                words if words.iter().all(|it| *it == words[0]) => format!("{:#x}", words[0]),
                words => format!("{words:x?}"),
            },
            Some(Location::Immediate(number)) => number.to_string(),
            _ => format!("{var:?}"),
        };
        let list = |vars: &Vars| vars.iter().map(name).collect::<Vec<_>>().join(", ");
        let mut indent = 0;
        for Instruction { op, inputs, outputs } in &self.instructions {
            indent -= if matches!(op, Op::Join | Op::Repeat(..)) { 2 } else { 0 };
            let equals = if outputs.is_empty() { "" } else { " = " };
            writeln!(f, "{:indent$}{}{equals}{op:?} {}", "", list(outputs), list(inputs))?;
            indent += if matches!(op, Op::Skip(_) | Op::Loop) { 2 } else { 0 };
        }
        Ok(())
    }
}
