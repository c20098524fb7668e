//! Statements and control flow.

use super::{Check, LocalId, Module, Op, Operands, Scalar, Value};
use crate::{Error, ErrorKind, Span};

/// Statements in order, and the values that they hand to whatever holds the block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// What it does.
    pub instructions: Vec<Instruction>,
    /// What it gives.
    pub yields: Vec<Value>,
}

/// A statement, and the source it came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// What it does.
    pub statement: Statement,
    /// Where it was written.
    pub span: Span,
}

/// One step of a cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Statement {
    /// Evaluates the [`Op`] that defines this value.
    Compute(Value),
    /// Sets an element of a local array, if it has one at that index.
    Store {
        /// The array.
        local: LocalId,
        /// An `I32`.
        index: Value,
        /// The new element.
        value: Value,
    },
    /// Sets every element of a local array.
    Fill {
        /// The array.
        local: LocalId,
        /// The new element.
        value: Value,
    },
    /// Fails the run if a condition holds. A backend may stop at once, or let the cell go on to its
    /// end and report the first failure then.
    Fail {
        /// A `Bool`.
        condition: Value,
        /// What to report.
        fault: Fault,
    },
    /// Runs one of two blocks.
    If(Box<If>),
    /// Runs a block until it says to stop.
    Loop(Box<Loop>),
    /// Runs a block a number of times that is known on entry.
    For(Box<For>),
}

/// Runs one of two blocks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct If {
    /// A `Bool`.
    pub condition: Value,
    /// Runs if the condition is true.
    pub then: Block,
    /// Runs if it is false.
    pub otherwise: Block,
    /// Set to what the block that ran yields.
    pub results: Vec<Value>,
}

/// A value that passes from one iteration to the next. A loop's carried values are all replaced at
/// once, so one's `next` may be another's `current`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Carried {
    /// What the body reads.
    pub current: Value,
    /// Its contents in the first iteration.
    pub initial: Value,
    /// Its contents in the next one, visible at the end of the body.
    pub next: Value,
}

/// Runs a block at least once, and again for as long as `repeat` is true at its end.
///
/// In the iteration that ends the loop the carried values' `next` is unused, and in the others the
/// body's yields are.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loop {
    /// The loop's state.
    pub carried: Vec<Carried>,
    /// One iteration.
    pub body: Block,
    /// A `Bool`, visible at the end of the body.
    pub repeat: Value,
    /// Set to what the body yields in its last iteration.
    pub results: Vec<Value>,
    /// How often `repeat` can be true each time the loop is entered, if that is known.
    pub max_repeats: Option<u32>,
}

/// Runs a block `count` times.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct For {
    /// An `I32`. The body doesn't run if it is 0 or less.
    pub count: Value,
    /// An `I32` that counts iterations from 0.
    pub index: Value,
    /// The loop's state.
    pub carried: Vec<Carried>,
    /// One iteration. It yields nothing.
    pub body: Block,
    /// Set to the carried values as they are after the last iteration.
    pub results: Vec<Value>,
    /// How large `count` can be, if that is known.
    pub max_repeats: Option<u32>,
}

/// Why a cell fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// Its loops repeated more than this many times in all.
    LoopLimit(u32),
    /// It failed a check, whose message may show these two numbers. Only with
    /// [`Extension::Checks`](super::Extension::Checks).
    Check(&'static Check, [Value; 2]),
    /// It did something that a kernel can't, and that only a run could show.
    Refused(&'static Check),
    /// A GPU's driver ended the loop before this statement early.
    #[doc(hidden)]
    LoopCut,
}

impl Fault {
    /// The values that it reads.
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::LoopLimit(_) | Self::Refused(_) | Self::LoopCut => &[],
            Self::Check(_, numbers) => numbers,
        }
    }

    /// The same fault with other values.
    #[must_use]
    pub fn map(self, f: impl FnMut(Value) -> Value) -> Self {
        match self {
            Self::LoopLimit(_) | Self::Refused(_) | Self::LoopCut => self,
            Self::Check(check, numbers) => Self::Check(check, numbers.map(f)),
        }
    }

    /// The error for this fault at the statement with `span`, in a cell if the backend knows which.
    pub fn error(self, span: Span, cell: Option<[u32; 3]>) -> Error {
        self.error_with(span, cell, &[])
    }

    /// [`Self::error`], with the contents of its [operands](Self::operands).
    pub fn error_with(self, span: Span, cell: Option<[u32; 3]>, contents: &[Scalar]) -> Error {
        let cell = match cell {
            Some([x, y, z]) => format!("cell ({x}, {y}, {z})"),
            None => "a cell".to_owned(),
        };
        let (kind, deed, help) = match self {
            Self::LoopLimit(limit) => (
                ErrorKind::LoopLimit,
                &*format!("passed the loop limit of {limit} iterations"),
                "check that this loop ends; if it needs more, raise the loop limit",
            ),
            Self::LoopCut => (
                ErrorKind::LoopLimit,
                "passed this GPU's loop limit, which ended a loop early",
                "check that this loop ends; if it does, split the work or use a CPU backend \
                 (llvmpipe allows 65535 iterations in all)",
            ),
            Self::Check(check, _) => (ErrorKind::Check, check.message, check.help),
            Self::Refused(check) => (ErrorKind::Kernel, check.message, check.help),
        };
        let fill = |text: String, (at, &it)| text.replace(&format!("{{{at}}}"), &spelled(it));
        let message = contents.iter().enumerate().fold(format!("{cell} {deed}"), fill);
        Error::new(kind, message).at(span).with_help(help)
    }
}

/// A number as a user would write it.
fn spelled(number: Scalar) -> String {
    let exact = number.to_f64();
    match number {
        _ if exact.is_infinite() => if exact < 0.0 { "-Infinity" } else { "Infinity" }.into(),
        _ if exact.fract() == 0.0 && exact.abs() < 1e21 => format!("{exact:.0}"),
        Scalar::F32(single) => format!("{single:?}"),
        _ => format!("{exact:?}"),
    }
}

impl Statement {
    /// The blocks directly inside it.
    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let (first, second) = match self {
            Self::If(it) => (Some(&it.then), Some(&it.otherwise)),
            Self::Loop(it) => (Some(&it.body), None),
            Self::For(it) => (Some(&it.body), None),
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }

    /// The values that it makes visible to later statements.
    pub fn results(&self) -> &[Value] {
        match self {
            Self::Compute(value) => std::slice::from_ref(value),
            Self::If(it) => &it.results,
            Self::Loop(it) => &it.results,
            Self::For(it) => &it.results,
            Self::Store { .. } | Self::Fill { .. } | Self::Fail { .. } => &[],
        }
    }

    /// The values that it reads, besides what its blocks yield and what it carries.
    #[doc(hidden)]
    pub fn operands(&self, module: &Module) -> Operands {
        match self {
            Self::Compute(value) => module.op(*value).map(Op::operands).unwrap_or_default(),
            Self::Store { index, value, .. } => [*index, *value].into(),
            Self::Fill { value, .. } => [*value].into(),
            Self::Fail { condition, fault } => {
                [&[*condition], fault.operands()].concat()[..].into()
            }
            Self::If(it) => [it.condition].into(),
            Self::Loop(it) => [it.repeat].into(),
            Self::For(it) => [it.count].into(),
        }
    }

    /// Its state, if it is a loop.
    #[doc(hidden)]
    pub fn carried(&self) -> &[Carried] {
        match self {
            Self::Loop(it) => &it.carried,
            Self::For(it) => &it.carried,
            _ => &[],
        }
    }

    /// Whether it is a `Loop` or a `For`.
    pub fn is_loop(&self) -> bool {
        matches!(self, Self::Loop(_) | Self::For(_))
    }
}

impl Block {
    /// Visits every instruction at any depth, each before those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Instruction)) {
        for instruction in &self.instructions {
            visit(instruction);
            instruction.statement.blocks().for_each(|block| block.walk(visit));
        }
    }

    /// Whether any statement at any depth passes `test`.
    pub fn any(&self, test: &impl Fn(&Statement) -> bool) -> bool {
        self.instructions.iter().any(|Instruction { statement, .. }| {
            test(statement) || statement.blocks().any(|block| block.any(test))
        })
    }

    /// The number of instructions at any depth.
    pub fn size(&self) -> usize {
        let mut size = 0;
        self.walk(&mut |_| size += 1);
        size
    }
}
