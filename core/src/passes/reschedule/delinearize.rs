//! Gives a flat output the rows that its kernel works out for itself.
//!
//! ```text
//! ; 192 cells                         ; 64 by 3 cells
//! %0 = remainder cell.x, 64     =>    yield cell.x, cell.y
//! %1 = divide cell.x, 64
//! yield %0, %1
//! ```
//!
//! The cells keep their places in memory, and loads that were gathers become those of a stencil.

use super::coordinates;
use crate::analysis::Linear;
use crate::ir::*;
use crate::passes::rewrite::{Rewriter, Rule};
use crate::passes::{dead_code, run_pass};

/// The module and the size of its grid, if a line of `cells` has rows of at least `min_width`.
pub fn delinearize(module: &Module, cells: u32, min_width: u32) -> Option<(Module, [u32; 3])> {
    let divisors = module.values().filter_map(|it| {
        let (dividend, divisor, _) = division(module, it)?;
        cell_over(module, dividend)?.checked_mul(divisor)
    });
    let width = divisors
        .filter(|&it| (min_width..cells).contains(&it) && cells.is_multiple_of(it))
        .min()?;
    let size = [width, cells / width, 1];
    let module = run_pass("delinearize", || {
        let mut rewriter = Rewriter::new(module, Rows { size, x: Value(0), y: Value(0) });
        let b = &mut rewriter.builder;
        let ([x, y, _], zero) = (coordinates(b, size), b.constant(0));
        let start = b.mul(y, width as i32);
        let index = b.add(start, x);
        rewriter.rule = Rows { size, x, y };
        rewriter.set_cell([index, zero, zero]);
        dead_code::run(rewriter.finish())
    });
    Some((module, size))
}

/// Whether an operation might take a cell's coordinate apart, once its operands are constants.
pub fn divides(module: &Module, value: Value) -> bool {
    use Binary::*;
    matches!(module.op(value), Some(&Op::Binary(Divide | Remainder | ShiftRight | And, a, _))
        if *module.definition(without_bitcast(module, a)) == Definition::Ambient(Ambient::Cell(Axis::X)))
}

fn without_bitcast(module: &Module, value: Value) -> Value {
    match module.op(value) {
        Some(&Op::Bitcast(_, a)) if module.ty(a).is_integer() => a,
        _ => value,
    }
}

/// Which part of a division is wanted.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Quotient,
    Remainder,
}

/// What an operation divides, and by which constant, if its operand isn't negative.
fn division(module: &Module, value: Value) -> Option<(Value, u32, Wanted)> {
    let &Op::Binary(op, a, b) = module.op(value).filter(|_| module.ty(value).is_integer())? else {
        return None;
    };
    let (divisor, wanted) = match (op, module.constant(b)?.bits() as u32) {
        (Binary::Divide, by) => (by, Wanted::Quotient),
        (Binary::Remainder, by) => (by, Wanted::Remainder),
        (Binary::ShiftRight, count) => (1 << (count & 31), Wanted::Quotient),
        (Binary::And, mask) => {
            (mask.checked_add(1).filter(|it| it.is_power_of_two())?, Wanted::Remainder)
        }
        _ => return None,
    };
    (1..=i32::MAX as u32).contains(&divisor).then_some((a, divisor, wanted))
}

/// What the cell's x was divided by to give a value.
fn cell_over(module: &Module, mut value: Value) -> Option<u32> {
    let mut product = 1u32;
    loop {
        value = without_bitcast(module, value);
        if *module.definition(value) == Definition::Ambient(Ambient::Cell(Axis::X)) {
            return Some(product);
        }
        let (dividend, divisor @ 2.., Wanted::Quotient) = division(module, value)? else {
            return None;
        };
        (value, product) = (dividend, product.checked_mul(divisor)?);
    }
}

/// The new grid, and its coordinates.
struct Rows {
    size: [u32; 3],
    x: Value,
    y: Value,
}

/// A number that is `y * per_row + within`, where neither part is negative and their sum doesn't wrap.
struct Parts {
    per_row: u32,
    /// The cell's x over this, or 0 if it is `None`.
    within: Option<u32>,
}

impl Rewriter<'_, Rows> {
    /// Takes a new value apart, if it is such a number.
    fn parts(&self, value: Value) -> Option<Parts> {
        let (module, Rows { size, y, .. }) = (self.builder.module(), &self.rule);
        let sum = Linear::of(module, value);
        let mut others = sum.terms.iter().filter(|it| it.0 != *y);
        let within = match (others.next(), others.next()) {
            (None, _) => None,
            (Some(&(term, 1)), None) => Some(cell_over(module, term)?),
            _ => return None,
        };
        let per_row = u32::try_from(sum.factor(*y)).ok().filter(|it| (1..=size[0]).contains(it))?;
        (sum.constant == 0).then_some(Parts { per_row, within })
    }

    fn divide(
        &mut self,
        Parts { per_row, within }: Parts,
        by: u32,
        wanted: Wanted,
    ) -> Option<Value> {
        let (b, Rows { size, x, y }) = (&mut self.builder, &self.rule);
        let greatest = within.map_or(0, |it| (size[0] - 1) / it);
        let within = match within {
            Some(divisor) => b.div(*x, divisor as i32),
            None => b.constant(0),
        };
        if per_row.is_multiple_of(by) {
            let (quotient, remainder) = match greatest < by {
                true => (b.constant(0), within),
                false => (b.div(within, by as i32), b.rem(within, by as i32)),
            };
            let rows = b.mul(*y, (per_row / by) as i32);
            return Some(if wanted == Wanted::Quotient {
                b.add(rows, quotient)
            } else {
                remainder
            });
        }
        // The divisor is a number of whole rows, such as a plane.
        let rows =
            (by.is_multiple_of(per_row) && greatest < per_row).then_some((by / per_row) as i32)?;
        if wanted == Wanted::Quotient {
            return Some(b.div(*y, rows));
        }
        let row = b.rem(*y, rows);
        let start = b.mul(row, per_row as i32);
        Some(b.add(start, within))
    }
}

impl Rule for Rows {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, _: &Op) -> Option<Value> {
        let (dividend, divisor, wanted) = division(rewriter.source, value)?;
        let dividend = rewriter.get(dividend);
        let result = rewriter.divide(rewriter.parts(dividend)?, divisor, wanted)?;
        Some(rewriter.builder.bitcast(rewriter.source.ty(value), result))
    }
}
