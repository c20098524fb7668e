//! What an operation costs on a target, in code and in time. The unit of both is one addition.
//!
//! Whatever weighs code asks here, and keeps only its own limits. A module need not be legal yet: an
//! operation that the target lacks costs about as much as its emulation will.

use std::cell::OnceCell;

use super::ranges::{Range, Ranges};
use crate::backend::Capabilities;
use crate::ir::*;

/// How a load's address relates to those of the loads that run beside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locality {
    /// It shares their address arithmetic and their fetch.
    Adjacent,
    /// Nothing is known yet.
    Unknown,
    /// It has an address, a bounds check and a fetch of its own.
    Scattered,
}

impl Locality {
    /// Both the size and the time of such a load.
    pub fn cost(self) -> usize {
        match self {
            Self::Adjacent => 1,
            Self::Unknown => 4,
            Self::Scattered => 16,
        }
    }
}

/// The costs of a module's operations on one target.
pub struct CostModel<'a> {
    module: &'a Module,
    has_integers: bool,
    has_doubles: bool,
    has_exact_division: bool,
    /// What emulation costs depends on how wide the numbers are.
    ranges: OnceCell<Ranges>,
}

impl<'a> CostModel<'a> {
    /// For the target that has these capabilities.
    pub fn new(module: &'a Module, target: &Capabilities) -> Self {
        Self {
            module,
            has_integers: target.integers,
            has_doubles: target.f64 && target.integers,
            has_exact_division: target.exact_division,
            ranges: OnceCell::new(),
        }
    }

    /// How many instructions compute a value. `locality` matters only if it is loaded.
    pub fn size(&self, value: Value, locality: Locality) -> usize {
        let Some(op) = self.module.op(value) else { return 0 };
        let involves = |is: fn(Type) -> bool| {
            is(self.module.ty(value)) || op.operands().iter().any(|&it| is(self.module.ty(it)))
        };
        let size = match op {
            Op::Load(..) | Op::LoadPart(..) | Op::LoadTable(..) | Op::LoadLocal(..) => {
                locality.cost()
            }
            _ if !self.has_doubles && involves(|ty| ty == Type::F64) => {
                self.emulated_double(value, op)
            }
            _ if !self.has_integers && involves(Type::is_integer) => {
                self.emulated_integer(value, op)
            }
            _ if divides(op) => 4,
            Op::Call(..) => 32,
            _ => 1,
        };
        // A vector holds half as many doubles.
        if self.has_doubles && self.module.ty(value) == Type::F64 { 2 * size } else { size }
    }

    /// How many instructions a block has, with those inside its branches and loops.
    pub fn block_size(&self, block: &Block, locality: Locality) -> usize {
        let mut size = 0;
        block.walk(&mut |it| match it.statement {
            Statement::Compute(value) => size += self.size(value, locality),
            _ => size += 1,
        });
        size
    }

    /// How long it takes to compute a value.
    pub fn time(&self, value: Value, locality: Locality) -> usize {
        let is_slow = self.has_exact_division && self.module.op(value).is_some_and(divides);
        self.size(value, locality) * if is_slow { 2 } else { 1 }
    }

    /// How long a block takes, if it goes through every branch and each loop runs to its bound.
    pub fn block_time(&self, block: &Block, locality: Locality) -> f32 {
        let of = |statement: &Statement| {
            let inside: f32 = statement.blocks().map(|it| self.block_time(it, locality)).sum();
            let repeats = |max: Option<u32>| max.unwrap_or(u32::MAX) as f32;
            match statement {
                Statement::Compute(value) => self.time(*value, locality) as f32,
                Statement::Loop(it) => (repeats(it.max_repeats) + 1.0) * inside,
                Statement::For(it) => repeats(it.max_repeats) * inside,
                _ => inside + 1.0,
            }
        };
        block.instructions.iter().map(|it| of(&it.statement)).sum()
    }

    fn range(&self, value: Value) -> Range {
        self.ranges.get_or_init(|| Ranges::of(self.module)).get(value)
    }

    /// The size of an operation on doubles that are held in pairs of integers.
    fn emulated_double(&self, value: Value, op: &Op) -> usize {
        let (whole, general) = match op {
            Op::Binary(Binary::Divide, ..) => (256, 256),
            Op::Call(Intrinsic::Fmod, _) => (64, 256),
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, ..) => (16, 128),
            _ => (4, 32),
        };
        let is_whole = op.operands().into_iter().chain([value]).all(|it| !self.range(it).fractions);
        (if is_whole { whole } else { general }) * if self.has_integers { 1 } else { 4 }
    }

    /// The size of an operation on integers that are held in floats.
    fn emulated_integer(&self, value: Value, op: &Op) -> usize {
        use Binary::*;
        let is_constant = |value| self.module.constant(value).is_some();
        // An integer is one float if it is narrow, and else two halves.
        let is_wide = |value| {
            self.module.ty(value).is_integer() && self.range(value).magnitude() > MAX_EXACT.into()
        };
        let wraps = self.range(value) == Range::all(self.module.ty(value));
        let (narrow, wide) = match *op {
            Op::Binary(Add | Subtract, ..) if wraps => (12, 12),
            Op::Binary(Multiply, ..) if wraps => (56, 56),
            Op::Binary(Divide | Remainder, ..) => (8, 160),
            Op::Binary(ShiftLeft | ShiftRight | And, _, b) if is_constant(b) => (2, 12),
            Op::Binary(ShiftLeft | ShiftRight, ..) => (24, 48),
            Op::Binary(Or | Xor, _, b) if is_constant(b) => (8, 64),
            Op::Binary(And | Or | Xor, ..) => (64, 256),
            Op::Bitcast(to, a) if to == Type::F32 || self.module.ty(a) == Type::F32 => (64, 64),
            Op::Call(Intrinsic::Random, _) => (2048, 2048),
            Op::Call(..) => (32, 32),
            _ => (1, 1),
        };
        if op.operands().into_iter().any(is_wide) { wide } else { narrow }
    }
}

fn divides(op: &Op) -> bool {
    matches!(op, Op::Binary(Binary::Divide | Binary::Remainder, ..) | Op::Unary(Unary::Sqrt, _))
}
