//! Turns a `Loop` that only steps a counter toward a bound into a `For`.
//!
//! ```text
//! %0 = loop (%i = 0, %s = 0.0) {    =>    %1 = max %n, 0
//!   %go = less %i, %n                     %0 = for %i < %1 (%s = 0.0) {
//!   %t = add %s, %x                         %t = add %s, %x
//!   %j = add %i, 1                          repeat (%t)
//!   repeat (%j, %t) if %go                }
//!   yield %s
//! }
//! ```
//!
//! The `For` runs the iterations that repeat, with `repeat` known to be true. The last one follows
//! with it false, which leaves little more than the test.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::rewrite::{Rewriter, Rule, rewrite};
use crate::Builder;
use crate::analysis::ranges::Ranges;
use crate::ir::*;

pub(super) fn run(module: &Module) -> Module {
    rewrite(module, CountLoops { decided: Vec::new(), ranges: OnceCell::new() })
}

struct CountLoops {
    /// The `repeat` of each loop being copied, and what it is in this copy.
    decided: Vec<(Value, bool)>,
    ranges: OnceCell<Ranges>,
}

/// A carried integer that moves by `step` while it is on one side of `bound`.
struct Counter {
    position: usize,
    step: i32,
    bound: Value,
    inclusive: bool,
}

impl Rule for CountLoops {
    fn compute(rewriter: &mut Rewriter<'_, Self>, value: Value, _: &Op) -> Option<Value> {
        let &(_, truth) = rewriter.rule.decided.iter().find(|it| it.0 == value)?;
        Some(rewriter.builder.constant(truth))
    }

    fn statement(rewriter: &mut Rewriter<'_, Self>, statement: &Statement) -> Option<Vec<Value>> {
        let Statement::Loop(it) = statement else { return None };
        Counter::of(rewriter.source, it).map(|counter| count(rewriter, it, &counter))
    }
}

fn count(rewriter: &mut Rewriter<'_, CountLoops>, it: &Loop, counter: &Counter) -> Vec<Value> {
    let mut others = it.carried.clone();
    let stepped = others.remove(counter.position);
    let (start, bound) = (rewriter.get(stepped.initial), rewriter.get(counter.bound));
    let source = rewriter.source;
    let is_window = [stepped.initial, counter.bound].into_iter().all(|end| {
        let ranges = || rewriter.rule.ranges.get_or_init(|| Ranges::of(source));
        source.constant(end).is_none() && ranges().get(end).magnitude() < f64::from(1 << 30)
    });
    let count = counter.repeats(&mut rewriter.builder, start, bound, is_window);

    let initial = rewriter.initial(&others);
    let (index, carried) = rewriter.builder.open_for(&initial);
    rewriter.carry(&others, &carried);
    let copy = |rewriter: &mut Rewriter<'_, CountLoops>, index, repeat| {
        let current = counter.at(&mut rewriter.builder, start, index);
        rewriter.set(stepped.current, current);
        rewriter.rule.decided.push((it.repeat, repeat));
        let yields = rewriter.inline(&it.body);
        rewriter.rule.decided.pop();
        yields
    };
    copy(rewriter, index, true);
    let next = rewriter.get_all(others.iter().map(|it| it.next));
    let last = rewriter.builder.close_for(count, (index, carried), next, it.max_repeats);

    rewriter.set_all(others.iter().map(|it| it.current), &last);
    copy(rewriter, count, false)
}

impl Counter {
    fn of(module: &Module, it: &Loop) -> Option<Self> {
        let &Op::Compare(test, low, high) = module.op(it.repeat)? else { return None };
        let inclusive = match test {
            Comparison::Less => false,
            Comparison::LessOrEqual => true,
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let position = it.carried.iter().position(|it| it.current == low || it.current == high)?;
        let Carried { current, next, .. } = it.carried[position];
        let (bound, direction) = if current == low { (high, 1) } else { (low, -1) };

        let statements = || it.body.instructions.iter().map(|it| &it.statement);
        let varying: FxHashSet<Value> = (it.carried.iter().map(|it| it.current))
            .chain(statements().flat_map(|it| it.results().iter().copied()))
            .collect();
        if varying.contains(&bound) || !module.ty(current).is_integer() {
            return None;
        }

        let guarded = |statement: &Statement| matches!(statement, Statement::If(arms) if arms.condition == it.repeat);
        // The last iteration becomes a second copy of the body. If it held a loop, the code would
        // double at each level of nesting.
        let last_is_short = statements().all(|statement| {
            let mut last = statement.blocks().skip(usize::from(guarded(statement)));
            !statement.is_loop() && !last.any(|block| block.any(&Statement::is_loop))
        });

        let mut next = next;
        for statement in statements().rev().filter(|it| guarded(it)) {
            if let Some(i) = statement.results().iter().position(|&result| result == next) {
                next = statement.blocks().next()?.yields[i];
            }
        }
        let &Op::Binary(Binary::Add, from, step) = module.op(next)? else { return None };
        let step = module.constant(step)?.bits() as i32;
        // A counter must not jump over its bound and wrap. A step of one can't, and nor can a loop
        // with a known `max_repeats`.
        let ends = it.max_repeats.is_some() || (step == direction && !inclusive);
        let is_counted = from == current && step.signum() == direction && ends && last_is_short;
        is_counted.then_some(Self { position, step, bound, inclusive })
    }

    /// How often the loop repeats, held at `i32::MAX`, which is past any loop limit.
    ///
    /// A *window* is a loop such as `x - 2` to `x + 2`, whose ends both vary and are too small for
    /// their distance to wrap. Its count depends on that distance alone, which is often constant.
    fn repeats(&self, b: &mut Builder, start: Value, bound: Value, is_window: bool) -> Value {
        if self.step == 1 && !self.inclusive && b.module().constant(start) == Some(0.into()) {
            return b.max(bound, 0);
        }
        let (mut low, mut high) = if self.step > 0 { (start, bound) } else { (bound, start) };
        if is_window {
            let distance = b.sub(high, low);
            (low, high) = (b.constant(0), b.bitcast(Type::I32, distance));
        }
        let enters = if self.inclusive { b.le(low, high) } else { b.lt(low, high) };
        let distance = b.sub(high, low);
        let distance = b.bitcast(Type::U32, distance);
        let distance = b.sub(distance, u32::from(!self.inclusive));
        let steps = b.div(distance, self.step.unsigned_abs());
        let steps = b.min(steps, i32::MAX as u32 - 1);
        let steps = b.bitcast(Type::I32, steps);
        let count = b.add(steps, 1);
        b.select(enters, count, 0)
    }

    /// The counter after `index` repeats.
    fn at(&self, b: &mut Builder, start: Value, index: Value) -> Value {
        let moved = b.mul(index, self.step);
        let moved = b.bitcast(b.ty(start), moved);
        b.add(start, moved)
    }
}
