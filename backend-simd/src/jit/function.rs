//! The form that code has from lowering to register allocation, whatever its operations are.
//!
//! A [`Function`] first holds the operations of [`lir`](super::lir), and after instruction
//! selection those of one processor. Each [`Var`] is assigned once. Control flow is two pairs of
//! *brackets*: [`Opcode::Skip`] to [`Opcode::Join`], and [`Opcode::Loop`] to [`Opcode::Repeat`].

use std::fmt;
use std::hash::Hash;

use percell_core::ir::{Axis, Comparison, Quantity, Scalar, Type};
use smallvec::SmallVec;

/// A variable: a position in [`Function::variables`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

pub type Vars = SmallVec<[Var; 4]>;

/// What a variable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// A 32-bit integer or a pointer. True is all ones, and false is zero.
    Scalar,
    /// A 32-bit word for each lane.
    Vector,
    /// True or false for each lane. Instruction selection decides how it is stored.
    Mask,
    /// An `f64` for each lane. Instruction selection splits it into two vectors.
    Doubles,
}

pub type Classes = SmallVec<[Class; 4]>;

/// Where a variable is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A register of the variable's class.
    Register(u8),
    /// A slot of the frame. Every slot is as large as a vector.
    Slot(u32),
    /// One of [`Function::constants`].
    Constant(u32),
    /// A scalar that is part of the instruction.
    Immediate(i32),
}

/// What the caller puts in a slot of the frame. Arrays are numbered inputs first, then tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Argument {
    /// The coordinate at which the first step starts.
    First(Axis),
    /// The coordinate at which the last step starts. That step may overlap the one before.
    Last(Axis),
    /// A size, length or uniform. A float is repeated to fill the slot, and the others are scalars.
    Quantity(Quantity),
    /// Points to an array's elements.
    Array(u32),
    /// For an array of 8- or 16-bit elements, the last position at which 32 bits can be read.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86 gathers words"))]
    LastWord(u32),
    /// Points to an output.
    Output(u32),
    /// Points to the slots that hold local arrays.
    Locals,
    /// Points to a slot of zeros, which a load reads when it is out of bounds.
    Zeros,
    /// Points to the slots that describe a failure: the fault's number (from 1), the step's x, its
    /// y, and then one for each vector of the step, with all ones in the lanes that failed.
    Failure,
}

/// A comparison of two scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation {
    pub op: Comparison,
    pub signed: bool,
}

/// What a branch depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// Whether two scalars are so related.
    Compare(Relation),
    /// Whether any lane of a mask is true.
    Any,
}

/// A set of operations that a [`Function`] can hold.
pub trait Operation: Copy + Eq + Hash + fmt::Debug {
    /// The class of each output. An operation with none is there for its effect.
    fn outputs(self) -> Classes;

    /// The input that the output always equals, if there is one.
    fn identity(self, _inputs: &[Var], _variables: &[Variable]) -> Option<Var> {
        None
    }
}

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode<O> {
    Op(O),
    /// Runs the instructions up to its `Join` only if its first inputs pass the test. If they
    /// don't, its other inputs become the `Join`'s outputs.
    Skip(Test),
    /// Ends a `Skip`. If that was not skipped, its outputs are its own inputs.
    Join,
    /// Starts a loop. Its outputs are its inputs at first, and then those of its `Repeat`.
    Loop,
    /// Goes back to its `Loop` if its first inputs pass each test, and passes on the others. After
    /// the loop, the variables of its last iteration stay visible.
    Repeat(Test, Option<Test>),
}

#[derive(Clone, Debug)]
pub struct Instruction<O> {
    pub opcode: Opcode<O>,
    pub inputs: Vars,
    pub outputs: Vars,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub class: Class,
    /// Where it is, if it is a constant or an argument. No instruction assigns those.
    pub home: Option<Location>,
}

/// The words of a constant vector. A mask has all ones for true, and an `f64` is repeated to fill
/// it.
pub type Words = SmallVec<[u32; 16]>;

/// Code that computes a rectangle of cells.
#[derive(Debug)]
pub struct Function<O> {
    /// The cells that one vector holds.
    pub lanes: usize,
    pub instructions: Vec<Instruction<O>>,
    pub variables: Vec<Variable>,
    pub constants: Vec<Words>,
    /// What the frame's first slots hold.
    pub arguments: Vec<Argument>,
}

/// The 64 bits that are repeated to fill a constant or a slot with copies of a scalar.
pub fn repeated_bits(scalar: Scalar) -> u64 {
    match scalar {
        Scalar::F64(number) => number.to_bits(),
        Scalar::Bool(true) => u64::MAX,
        word => word.bits() << 32 | word.bits(),
    }
}

impl Var {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Class {
    /// The classes that are left after instruction selection, so that each has its own registers.
    pub const ALLOCATED: [Self; 3] = [Self::Scalar, Self::Vector, Self::Mask];

    /// The class that holds one value of a type for each lane.
    pub fn of(ty: Type) -> Self {
        match ty {
            Type::Bool => Self::Mask,
            Type::I32 | Type::U32 | Type::F32 => Self::Vector,
            Type::F64 => Self::Doubles,
        }
    }
}

/// Something for each of [`Class::ALLOCATED`], indexed by `class as usize`.
pub type PerClass<T> = [T; Class::ALLOCATED.len()];

impl Test {
    fn input_count(self) -> usize {
        match self {
            Self::Compare(_) => 2,
            Self::Any => 1,
        }
    }
}

impl<O> Opcode<O> {
    pub fn opens_bracket(&self) -> bool {
        matches!(self, Self::Skip(_) | Self::Loop)
    }

    pub fn closes_bracket(&self) -> bool {
        matches!(self, Self::Join | Self::Repeat(..))
    }
}

impl<O> Instruction<O> {
    /// The tests of a `Skip` or a `Repeat`, each with its inputs.
    pub fn conditions(&self) -> impl Iterator<Item = (Test, &[Var])> {
        let tests = match self.opcode {
            Opcode::Skip(test) => [Some(test), None],
            Opcode::Repeat(first, second) => [Some(first), second],
            _ => [None; 2],
        };
        let mut rest = &self.inputs[..];
        tests.into_iter().flatten().map(move |test| {
            (test, rest.split_off(..test.input_count()).expect("each test has its inputs"))
        })
    }

    /// The inputs that one end of a bracket passes on: those that aren't tested.
    pub fn passed(&self) -> &[Var] {
        &self.inputs[self.conditions().map(|(_, inputs)| inputs.len()).sum()..]
    }
}

impl<O> Function<O> {
    pub fn class(&self, var: Var) -> Class {
        self.variables[var.index()].class
    }
}

impl fmt::Debug for Var {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl<O: Operation> fmt::Display for Function<O> {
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
        for Instruction { opcode, inputs, outputs } in &self.instructions {
            indent -= if opcode.closes_bracket() { 2 } else { 0 };
            let equals = if outputs.is_empty() { "" } else { " = " };
            let what: &dyn fmt::Debug = if let Opcode::Op(op) = opcode { op } else { opcode };
            writeln!(f, "{:indent$}{}{equals}{what:?} {}", "", list(outputs), list(inputs))?;
            indent += if opcode.opens_bracket() { 2 } else { 0 };
        }
        Ok(())
    }
}
