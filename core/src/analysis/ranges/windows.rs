//! Bounds the length of a window that is clamped at both ends, which intervals alone can't.
//!
//! ```text
//! subtract (min (%x + %r), %n), (max (%x - %r), 0)    ; at most 2 * %r, wherever %x is
//! ```

use super::Range;
use crate::analysis::{Interval, Linear};
use crate::ir::*;

/// The range of `end - start`, if those are the least and the greatest of two `I32`s. That is the least of
/// the four differences, in each of which terms may cancel.
pub fn length(
    module: &Module,
    end: Value,
    start: Value,
    range: impl Fn(Value) -> Range,
) -> Option<Range> {
    let (&Op::Binary(Binary::Min, a, b), &Op::Binary(Binary::Max, c, d)) =
        (module.op(end)?, module.op(start)?)
    else {
        return None;
    };
    (module.ty(end) == Type::I32).then_some(())?;
    let mut least = Interval::point(f64::INFINITY);
    for (end, start) in [(a, c), (a, d), (b, c), (b, d)] {
        let fitting = |it: Interval| Some(it).filter(|&it| Range::from(it).fits(Type::I32));
        let plain = fitting(range(end).interval().plus(range(start).interval().negated()))?;
        // The sum has the difference's 32 bits, so the two are equal if neither wraps.
        let Linear { terms, constant } = Linear::of(module, end).plus(module, start, -1);
        let multiples = terms
            .iter()
            .map(|&(term, by)| range(term).interval().times(Interval::point(by.into())));
        let sum = multiples
            .map(fitting)
            .try_fold(Interval::point(constant.into()), |sum, it| fitting(sum.plus(it?)));
        let difference = sum.and_then(|it| it.meet(plain)).unwrap_or(plain);
        least = Interval { min: least.min.min(difference.min), max: least.max.min(difference.max) };
    }
    Some(least.into())
}
