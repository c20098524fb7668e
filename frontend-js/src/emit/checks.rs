//! The tests of checked mode. Each computes just what the access that it guards does.

use percell_core::ir::Type::{Bool, F64, U32};
use percell_core::ir::{self, Fault, Value};

use super::Emitter;
use crate::graph::{Check, Node};

impl Emitter<'_> {
    pub fn check(&mut self, check: Check, operands: &[Node]) {
        match (check, operands) {
            (Check::Never(wording), &[condition]) => {
                let (failed, unused) = (self.get(condition, Bool), self.b.constant(0));
                self.b.fail(failed, Fault::Check(wording, [unused; 2]));
            }
            (Check::Whole(_), &[number]) if self.known.fact(number).integer => {}
            (Check::Whole(wording), &[number]) => {
                let number = self.get(number, self.ty(number));
                self.fail_on_fraction(wording, number);
            }
            (Check::Whole(wording), &[a, b]) => {
                let integers = self.common_type(a, b, true).is_some();
                let ty = if integers { F64 } else { self.float_type(&[a, b]) };
                let (a, b) = (self.get(a, ty), self.get(b, ty));
                let quotient = self.b.div(a, b);
                self.fail_on_fraction(wording, quotient);
            }
            (Check::Inside(wording, most), &[applies, index, length]) => {
                let position = self.index(index, most);
                let (position, length) = (self.b.bitcast(U32, position), self.get(length, U32));
                let (applies, outside) = (self.get(applies, Bool), self.b.ge(position, length));
                let (failed, shown) = (self.b.and(applies, outside), self.unrounded(index));
                self.b.fail(failed, Fault::Check(wording, [shown, length]));
            }
            _ => unreachable!("{check:?} of {} nodes", operands.len()),
        }
    }

    /// NaN and the infinities have none; they are outside every array instead.
    fn fail_on_fraction(&mut self, wording: &'static ir::Check, number: Value) {
        let floor = self.b.floor(number);
        let failed = self.b.lt(floor, number);
        self.b.fail(failed, Fault::Check(wording, [number; 2]));
    }
}
