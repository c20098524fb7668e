//! A module as the interpreter runs it.

use std::fmt;

use percell_core::Span;
use percell_core::ir::{Ambient, Fault};

use super::execute::{LaneOp, ScalarOp};

/// The lanes that are computed or skipped together: one AVX-512 vector, two of AVX2, four of NEON.
pub const CHUNK: usize = 16;
/// The most cells in a block, so that a `u64` has a bit for each chunk.
pub const MAX_LANES: usize = 64 * CHUNK;
/// Effort is counted in additions of one chunk, about a nanosecond each. Dispatching an
/// instruction takes this much.
pub const DISPATCH_EFFORT: usize = 4;
/// The most operands that a [`LaneOp`] has.
pub const MAX_OPERANDS: usize = 5;
/// The slots that hold [`CellBlock::origin`](crate::grid::CellBlock::origin).
pub const ORIGIN: [Slot; 3] = [Slot(0), Slot(1), Slot(2)];

/// Holds a scalar's bits. True is 32 ones, here as in a lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Slot(pub u32);

/// Holds 32 bits for each lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u32);

/// Something with 32 bits for each lane.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A slot's low half, in every lane.
    Scalar(Slot),
    Vector(Register),
}

/// An index for each of some dimensions of an array.
pub type Indices = Box<[Slot]>;

/// The index of an instruction; during compilation, the number of a [`BlockInstruction::Label`].
pub type Label = u32;

#[derive(Debug, Default)]
pub struct Bytecode {
    pub instructions: Vec<BlockInstruction>,
    /// The words of the outputs' components, once the instructions have run.
    pub results: Vec<Operand>,
    /// How many of those each output has.
    pub words: Vec<usize>,
    pub constants: Vec<(Slot, u64)>,
    /// The slots that the launch fills.
    pub arguments: Vec<(Slot, Ambient)>,
    /// The arrays that follow the launch's inputs. A table of `F64`s is two of these.
    pub tables: Vec<Vec<u32>>,
    /// The inputs that are read as doubles. The array of each has only the low words, and the arrays
    /// that follow the tables have their high words.
    pub double_inputs: Vec<usize>,
    pub slots: usize,
    pub registers: usize,
    /// How many [`Strided`] loads have a transpose cache.
    pub transpose_caches: usize,
    /// The 32-bit words of local arrays that each lane has.
    pub local_words: usize,
    pub max_lanes: usize,
    pub can_fail: bool,
    /// A guess at how many instructions a block takes.
    pub likely_instructions: f32,
    /// A guess at the effort of those instructions, for each chunk.
    pub likely_effort: f32,
}

/// An instruction, which acts on a whole block of cells.
// `repr(u8)` gives the tag its own byte, which is quicker to read than one packed into a field.
#[derive(Clone, Debug)]
#[repr(u8)]
pub enum BlockInstruction {
    // Scalars.
    Scalar {
        op: ScalarOp,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    /// Calls the [math function](crate::math) with this number.
    Call {
        function: u32,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    Move {
        to: Slot,
        from: Slot,
    },
    Choose {
        to: Slot,
        condition: Slot,
        then: Slot,
        otherwise: Slot,
    },
    LoadScalar {
        to: Slot,
        array: u32,
        indices: Indices,
    },

    // Registers. These write whole chunks, whichever of their lanes are active.
    Lanes(LaneCall),
    Ramp {
        to: Register,
        ramp: Ramp,
    },
    Copy {
        to: Register,
        from: Operand,
    },
    /// A `Copy` from a register that is never read again, which only trades their memory.
    Swap(Register, Register),
    /// Reads consecutive elements of the last dimension, from the one that `indices` name.
    LoadRow {
        to: Register,
        array: u32,
        indices: Indices,
    },
    LoadStrided(Box<Strided>),
    /// Looks for evenly spaced indices, once for all the gathers that use them.
    FindAffineLanes {
        index: Register,
        affine: AffineLanes,
    },
    Gather(Box<Gather>),
    LoadLocal {
        to: Register,
        local: Local,
        index: Operand,
    },

    // These affect the active lanes only.
    Blend {
        to: Register,
        from: Operand,
    },
    Store {
        local: Local,
        index: Operand,
        value: Operand,
    },
    Fill {
        local: Local,
        value: Operand,
    },
    Fail {
        condition: Operand,
        fault: Fault,
        span: Span,
    },

    // Control.
    Jump(Label),
    Branch {
        condition: Slot,
        when: bool,
        to: Label,
    },
    /// The only jump backward. It adds one to `index`, and jumps if that is still below `count`.
    Repeat {
        index: Slot,
        count: Slot,
        to: Label,
    },
    /// Pushes the mask of the active lanes whose condition is `when`, or jumps if there are none.
    /// `taken` says which it did.
    Narrow {
        condition: Register,
        when: bool,
        taken: Slot,
        skip: Label,
    },
    /// Pushes a copy of the mask, from which a loop removes the lanes that leave.
    Enter,
    /// Takes the lanes in which either condition is false out of the mask, and pushes a mask of
    /// them, or jumps if there are none.
    Retire {
        stay: Register,
        all_stay: Slot,
        skip: Label,
    },
    /// Pops a mask.
    Widen,
    JumpIfIdle(Label),
    /// Moves the active lanes together, in every few iterations of the loop that `index` counts.
    Compact {
        index: Slot,
        moved: Box<Moved>,
    },
    /// Undoes the moves of a `Compact`.
    Expand(Box<Moved>),

    // These are gone from finished bytecode.
    Label(Label),
    /// Starts the life of a register that is only written in part.
    Reserve(Register),
    Nothing,
}

/// An operation on each lane.
#[derive(Clone, Copy)]
pub struct LaneCall {
    pub op: LaneOp,
    /// Which operands are scalars, from the lowest bit.
    pub scalars: u8,
    /// Only the first [`LaneOp::results`] are used.
    pub to: [Register; 2],
    /// Only the first [`LaneOp::operands`] are used.
    pub from: [Operand; MAX_OPERANDS],
}

/// An integer that is `first + slope * lane`, with wrapping.
#[derive(Clone, Copy, Debug)]
pub struct Ramp {
    pub first: Slot,
    pub slope: Slot,
}

/// The lanes from `start` to `end`, in which a register equals a ramp.
#[derive(Clone, Copy, Debug)]
pub struct AffineLanes {
    pub ramp: Ramp,
    pub start: Slot,
    pub end: Slot,
}

/// A load whose indices are all affine.
#[derive(Clone, Debug)]
pub struct Strided {
    pub to: Register,
    pub array: u32,
    pub indices: Vec<Ramp>,
    /// The transpose cache in which it may keep what a loop's next iterations will read.
    pub transpose_cache: Option<u32>,
}

/// A load with any index in one dimension, or in several adjacent ones that are taken as one.
#[derive(Clone, Debug)]
pub struct Gather {
    pub to: Register,
    pub array: u32,
    /// The indices of the dimensions before.
    pub outer: Indices,
    pub index: Register,
    pub affine: AffineLanes,
    /// The indices of the dimensions after.
    pub inner: Indices,
}

/// What moves when a loop's lanes do.
#[derive(Clone, Debug)]
pub struct Moved {
    /// The registers that the loop uses and that were set before it.
    pub registers: Vec<Register>,
    /// Counts the pairs of lanes that have traded places.
    pub trades: Slot,
}

/// A part of each lane's [`Bytecode::local_words`].
#[derive(Clone, Copy, Debug)]
pub struct Local {
    pub start: usize,
    pub length: u32,
}

/// What an instruction does with a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Bytecode {
    /// A guess at the effort for each cell, when cells come in lines of this length.
    pub fn effort_per_cell(&self, length: usize) -> f32 {
        let lanes = length.min(self.max_lanes);
        let chunks = lanes.div_ceil(CHUNK) as f32;
        (self.likely_instructions * DISPATCH_EFFORT as f32 + self.likely_effort * chunks)
            / lanes as f32
    }
}

impl LaneCall {
    pub fn new(op: LaneOp, to: &[Register], from: &[Operand]) -> Self {
        debug_assert_eq!((to.len(), from.len()), (op.results(), op.operands()), "{op:?}");
        let mut call = Self { op, scalars: 0, to: [to[0]; 2], from: [from[0]; MAX_OPERANDS] };
        call.to[..to.len()].copy_from_slice(to);
        for (i, &operand) in from.iter().enumerate() {
            call.from[i] = operand;
            call.scalars |= u8::from(matches!(operand, Operand::Scalar(_))) << i;
        }
        call
    }

    pub fn results(&self) -> &[Register] {
        &self.to[..self.op.results()]
    }

    pub fn operands(&self) -> &[Operand] {
        &self.from[..self.op.operands()]
    }
}

impl Operand {
    pub fn register(&mut self) -> Option<&mut Register> {
        match self {
            Self::Scalar(_) => None,
            Self::Vector(register) => Some(register),
        }
    }
}

impl BlockInstruction {
    /// Its rough effort for each chunk.
    pub fn effort(&self) -> usize {
        match self {
            Self::Lanes(call) => call.op.effort(),
            Self::Gather(_) => 12,
            Self::LoadStrided(_) | Self::LoadLocal { .. } | Self::Store { .. } => 4,
            Self::LoadRow { .. }
            | Self::Copy { .. }
            | Self::Narrow { .. }
            | Self::Retire { .. } => 1,
            _ => 0,
        }
    }

    /// Visits the registers that it reads, and then those that it writes.
    pub fn registers(&mut self, mut visit: impl FnMut(&mut Register, Access)) {
        let mut read = |operand: &mut Operand| operand.register().map(|it| visit(it, Access::Read));
        match self {
            Self::Lanes(call) => {
                call.from[..call.op.operands()].iter_mut().for_each(|it| _ = read(it));
                call.to[..call.op.results()].iter_mut().for_each(|it| visit(it, Access::Write));
            }
            Self::Copy { to, from }
            | Self::Blend { to, from }
            | Self::LoadLocal { to, index: from, .. } => {
                read(from);
                visit(to, Access::Write);
            }
            Self::Swap(to, from) => {
                visit(from, Access::Read);
                visit(to, Access::Write);
            }
            Self::Compact { moved, .. } | Self::Expand(moved) => {
                moved.registers.iter_mut().for_each(|it| visit(it, Access::Read));
            }
            Self::Gather(load) => {
                visit(&mut load.index, Access::Read);
                visit(&mut load.to, Access::Write);
            }
            Self::LoadStrided(load) => visit(&mut load.to, Access::Write),
            Self::Ramp { to, .. } | Self::LoadRow { to, .. } | Self::Reserve(to) => {
                visit(to, Access::Write)
            }
            Self::Store { index, value, .. } => _ = (read(index), read(value)),
            Self::Fill { value, .. } | Self::Fail { condition: value, .. } => _ = read(value),
            Self::Narrow { condition: it, .. }
            | Self::Retire { stay: it, .. }
            | Self::FindAffineLanes { index: it, .. } => {
                visit(it, Access::Read);
            }
            _ => {}
        }
    }

    /// Where it may jump.
    pub fn target(&mut self) -> Option<&mut Label> {
        match self {
            Self::Jump(to) | Self::JumpIfIdle(to) => Some(to),
            Self::Branch { to, .. } | Self::Repeat { to, .. } => Some(to),
            Self::Narrow { skip, .. } | Self::Retire { skip, .. } => Some(skip),
            _ => None,
        }
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "s{}", self.0)
    }
}

impl fmt::Debug for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl fmt::Debug for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(slot) => slot.fmt(f),
            Self::Vector(register) => register.fmt(f),
        }
    }
}

impl fmt::Debug for LaneCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} = {:?} {:?}", self.results(), self.op, self.operands())
    }
}

impl fmt::Display for Bytecode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} registers of up to {} lanes", self.registers, self.max_lanes)?;
        writeln!(f, "{ORIGIN:?} = the first lane's cell")?;
        self.arguments.iter().try_for_each(|(slot, it)| writeln!(f, "{slot:?} = {it:?}"))?;
        self.constants.iter().try_for_each(|(slot, it)| writeln!(f, "{slot:?} = {it:#x}"))?;
        self.instructions
            .iter()
            .enumerate()
            .try_for_each(|(i, instruction)| writeln!(f, "{i:4}  {instruction:?}"))?;
        writeln!(f, "yield {:?}", self.results)
    }
}
