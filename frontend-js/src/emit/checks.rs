//! Writes the checks that fail a cell. Each computes its index just as the access that it guards does.

use percell_core::ir::Type::{Bool, F32, F64, U32};
use percell_core::ir::{self, Fault, Value};

use super::Emitter;
use crate::graph::{Check, Node};
use crate::numbers::Interval;

impl Emitter<'_, '_> {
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
            (Check::Inside(wording, max), &[applies, index, length]) => {
                let position = self.index(index, max);
                let (position, length) = (self.b.bitcast(U32, position), self.get(length, U32));
                let (applies, outside) = (self.get(applies, Bool), self.b.ge(position, length));
                let (failed, shown) = (self.b.and(applies, outside), self.unrounded(index));
                self.b.fail(failed, Fault::Check(wording, [shown, length]));
            }
            (Check::Outgrown(wording, length), &[applies, min, max, ref index @ ..]) => {
                let lost = self.outgrown(length, [min, max], index.first().copied());
                let applies = self.get(applies, Bool);
                let failed = self.b.and(applies, lost);
                self.b.fail(failed, Fault::Refused(wording));
            }
            (Check::Refused(wording), &[condition]) => {
                let failed = self.get(condition, Bool);
                self.b.fail(failed, Fault::Refused(wording));
            }
            _ => unreachable!("{check:?} of {} nodes", operands.len()),
        }
    }

    /// Whether JavaScript's array would be longer, or would have something at `index` that this lacks.
    fn outgrown(&mut self, length: u32, written: [Node; 2], index: Option<Node>) -> Value {
        let inside = Interval::new(0.0, f64::from(length) - 1.0);
        let is_inside =
            |&it: &Node| self.known.fact(it).certain().is_some_and(|it| it.within(inside));
        if written.iter().all(is_inside) || index.as_ref().is_some_and(is_inside) {
            return self.b.constant(false);
        }
        let [min, max] = written.map(|it| self.get(it, F32));
        let Some(index) = index.map(|it| self.get(it, F32)) else {
            return self.b.ge(max, length as f32);
        };
        let b = &mut self.b;
        let (above, below) = (b.ge(index, min), b.le(index, max));
        let (before, beyond) = (b.lt(index, 0f32), b.ge(index, length as f32));
        let (written, outside) = (b.and(above, below), b.or(before, beyond));
        b.and(written, outside)
    }

    /// Fails where a number has a fraction. NaN and the infinities pass, and fail the bounds check
    /// instead.
    fn fail_on_fraction(&mut self, wording: &'static ir::Check, number: Value) {
        let floor = self.b.floor(number);
        let failed = self.b.lt(floor, number);
        self.b.fail(failed, Fault::Check(wording, [number; 2]));
    }
}
