//! How often JavaScript runs a loop whose counter has fractions.

use crate::Binary;

/// The values of a loop's counter: `start`, `start op step`, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Progression<T> {
    /// The first term.
    pub start: T,
    /// `Add`, `Multiply` or `Divide`.
    pub op: Binary,
    /// The right operand of `op`.
    pub step: T,
}

/// A comparison of a counter with a bound, whose outcome changes once, when the two cross.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExitTest<T> {
    /// `Less` or `LessOrEqual`.
    pub op: Binary,
    /// What the counter is compared with.
    pub bound: T,
    /// Whether the counter is the left operand.
    pub counter_first: bool,
    /// The outcome until they cross.
    pub at_first: bool,
    /// The count at which to give up, as the loop limit has then failed the cell.
    pub max_count: u32,
}

impl<T> Progression<T> {
    pub(crate) fn map<U>(self, f: impl Fn(T) -> U) -> Progression<U> {
        Progression { start: f(self.start), op: self.op, step: f(self.step) }
    }
}

impl<T> ExitTest<T> {
    pub(crate) fn map<U>(self, f: impl Fn(T) -> U) -> ExitTest<U> {
        let Self { op, bound, counter_first, at_first, max_count } = self;
        ExitTest { op, bound: f(bound), counter_first, at_first, max_count }
    }
}

impl Progression<f64> {
    fn after(self, term: f64) -> f64 {
        self.op.apply(term, self.step)
    }

    /// 1 if it rises and -1 if it falls. It is 0 if it does neither, or if its terms are integers,
    /// which a kernel counts exactly by itself.
    pub fn direction(self) -> f64 {
        let is_whole =
            self.op != Binary::Divide && self.start % 1.0 == 0.0 && self.step % 1.0 == 0.0;
        let change = self.after(self.start) - self.start;
        let is_steady = change.is_finite() && (self.op == Binary::Add || self.step > 0.0);
        if is_steady && !is_whole && change != 0.0 { change.signum() } else { 0.0 }
    }

    /// How many of its first terms give a test its first outcome.
    pub fn count(self, test: ExitTest<f64>) -> f64 {
        let goes_on = |term| {
            let (a, b) = if test.counter_first { (term, test.bound) } else { (test.bound, term) };
            (test.op.apply(a, b) != 0.0) == test.at_first
        };
        let (mut term, mut count, max_count) = (self.start, 0.0, f64::from(test.max_count));
        while goes_on(term) && count < max_count {
            let next = self.after(term);
            if next == term {
                return max_count;
            }
            let (steps, stride) = self.leap(next, test.bound);
            (term, count) = (next + steps * stride, count + 1.0 + steps);
        }
        count.min(max_count)
    }

    /// How many steps from `term` can be taken at once without reaching `bound`, and their size.
    ///
    /// Between two powers of two every sum is rounded alike, once the first has settled a tie.
    fn leap(self, term: f64, bound: f64) -> (f64, f64) {
        if self.op != Binary::Add {
            return (0.0, 0.0);
        }
        let (second, binade) = (self.after(term), |it: f64| it.to_bits() >> 52);
        let (third, stride) = (self.after(second), second - term);
        if binade(third) != binade(term) || third - second != stride || stride == 0.0 {
            return (0.0, 0.0);
        }
        let outward = u64::from((stride > 0.0) == (term > 0.0));
        let edge = f64::from_bits((binade(term) + outward) << 52);
        let steps = ((edge - term) / stride).min((bound - term) / stride);
        ((steps.floor() - 2.0).max(0.0), stride)
    }
}

#[test]
fn leaps_count_what_single_steps_do() {
    let starts = [0.0, -1.0, 0.3, -1234.5678, 1e9 + 0.5];
    let steps = [0.1, 0.01, 1.0 / 3.0, 0.25, 0.001953125 + 2f64.powi(-50), 0.007];
    for (start, step) in starts.into_iter().flat_map(|start| steps.map(|step| (start, step))) {
        for (span, sign) in
            [0.0, 1.0, 3.0, 777.7, 2500.0].into_iter().flat_map(|it| [(it, 1.0), (it, -1.0)])
        {
            let (step, bound) = (sign * step, start + sign * span);
            let terms = std::iter::successors(Some(start), |it| Some(it + step));
            let expected = terms.take_while(|it| sign * it <= sign * bound).count();
            let (op, counter_first) = (Binary::LessOrEqual, sign > 0.0);
            let test = ExitTest { op, bound, counter_first, at_first: true, max_count: 1 << 24 };
            let count = Progression { start, op: Binary::Add, step }.count(test);
            assert_eq!(count, expected as f64, "from {start} by {step} to {bound}");
        }
    }
}
