//! The math functions of doubles. Both tiers call them lane by lane, since only the reference's own
//! code gives its bits.

use percell_core::ir::Intrinsic::{self, *};
use percell_core::ir::{eval, unasked};

const FUNCTIONS: [Intrinsic; 22] = [
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp, Expm1, Log,
    Log1p, Log2, Log10, Cbrt, Pow, Hypot,
];

/// What names a function in code. It is never 0.
pub fn number(function: Intrinsic) -> u32 {
    FUNCTIONS.iter().position(|&it| it == function).unwrap_or_else(|| unasked()) as u32 + 1
}

/// The function with this number, on the bits of two doubles.
pub fn function(number: u32) -> impl Fn(u64, u64) -> u64 {
    let function = eval::on_doubles(FUNCTIONS[number as usize - 1]);
    move |a, b| function(f64::from_bits(a), f64::from_bits(b)).to_bits()
}

/// A call with any number of operands, by way of calls with two. Only `Hypot` has more.
pub fn chain<T: Clone>(operands: &[T], mut call: impl FnMut(T, T) -> T) -> T {
    match operands {
        [only] => call(only.clone(), only.clone()),
        _ => operands.iter().cloned().reduce(call).expect("a call has an operand"),
    }
}
