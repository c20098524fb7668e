//! The intrinsics, written once as IR.
//!
//! The code is inlined into kernels and runs on vector lanes, so common operands take a short
//! straight path and rare ones a branch. It runs on GPUs too: whatever must survive fusing and
//! reordering is exact in any order or is [pinned](Expr::pinned).

mod circular;
mod coefficients;
pub(crate) mod exact;
mod exponential;
pub(crate) mod expr;
pub(crate) mod float;
pub(crate) mod integer;
mod inverse;
mod power;
mod remainder;

use crate::Builder;
use crate::analysis::ranges::Range;
use crate::backend::Capabilities;
use crate::ir::{Intrinsic, Value};
use expr::{Code, Expr};

/// An operand, and what it can be.
pub(crate) type Operand<'a> = (Expr<'a>, Range);

/// The constant that a call on constants gives on a CPU.
pub(crate) fn evaluate(builder: &mut Builder, function: Intrinsic, operands: &[Value]) -> Value {
    Code::with(builder, &Capabilities::default(), |code| {
        let operand = |&it| (code.expr(it), Range::all(code.expr(it).ty()));
        let operands: Vec<_> = operands.iter().map(operand).collect();
        Library::default().call(function, &operands).value
    })
}

/// Builds the code of calls, in one module.
#[derive(Default)]
pub(crate) struct Library {
    angles: circular::Angles,
}

impl Library {
    /// Ranges may shorten the code, but never change its result.
    pub fn call<'a>(&mut self, function: Intrinsic, ranged: &[Operand<'a>]) -> Expr<'a> {
        use Intrinsic::*;
        let operands: Vec<_> = ranged.iter().map(|&(it, _)| it).collect();
        let x = operands[0];
        match function {
            Sin => self.angles.reduce(ranged[0]).sin(),
            Cos => self.angles.reduce(ranged[0]).cos(),
            Tan => circular::tan(ranged[0]),
            Asin => inverse::asin(x),
            Acos => inverse::acos(x),
            Atan => inverse::atan(x),
            Atan2 => inverse::atan2(x, operands[1]),
            Sinh => exponential::sinh(x),
            Cosh => exponential::cosh(x),
            Tanh => exponential::tanh(x),
            Asinh => inverse::asinh(x),
            Acosh => inverse::acosh(x),
            Atanh => inverse::atanh(x),
            Exp => exponential::exp(x),
            Expm1 => exponential::expm1(x),
            Log => exponential::log(x),
            Log1p => exponential::log1p(x),
            Log2 => exponential::log2(x),
            Log10 => exponential::log10(x),
            Cbrt => power::cbrt(x),
            Pow => power::pow(x, operands[1]),
            Hypot => power::hypot(&operands),
            Round => exact::round(x),
            Sign => exact::sign(x),
            SumError => exact::sum_error(x, operands[1]),
            Fmod => remainder::fmod(ranged[0], ranged[1]),
            Wrap => integer::wrap(ranged[0]),
            LeadingZeros => integer::leading_zeros(x),
            Random => integer::random(std::array::from_fn(|i| operands[i])),
            Native { .. } => unreachable!("a native function is the backend's to call"),
        }
    }
}
