//! Lowers statements. The vectors of a step take every branch and loop together.

use percell_core::Span;
use percell_core::ir::{
    Binary, Block, Comparison, Fault, For, If, Loop, Scalar, Statement, Type, Unary, Value, unasked,
};
use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::{LESS, Lowering, compare};
use crate::jit::builder::Condition;
use crate::jit::function::*;
use crate::jit::lir::{Integer, Op};
use crate::lanes::Branch;

/// How often a loop is taken to repeat when that isn't known.
const LIKELY_REPEATS: f32 = 32.0;
/// A counted loop whose iterations take no more effort than this in all doesn't poll.
const BRIEF_EFFORT: f32 = 65_536.0;

impl Lowering<'_> {
    /// Lowers a block in which the `likely` conditions hold in nearly every lane.
    pub fn block(&mut self, block: &Block, likely: &[Value]) {
        self.find_neighbours(block);
        let mut values = Vec::new();
        for it in &block.instructions {
            if !matches!(it.statement, Statement::Compute(_)) {
                self.compute(&std::mem::take(&mut values));
            }
            match &it.statement {
                Statement::Compute(value) => values.push(*value),
                Statement::Store { local, index, value } => {
                    self.store_local(*local, *index, *value)
                }
                Statement::Fill { local, value } => self.fill_local(*local, *value),
                Statement::Fail { condition, fault } => self.fail(*condition, *fault, it.span),
                Statement::If(it) => self.lower_if(it, likely),
                Statement::Loop(it) => self.lower_loop(it),
                Statement::For(it) => self.lower_for(it),
                _ => unasked(),
            }
        }
        self.compute(&values);
    }

    /// How many rows, and vectors in each, a result or a carried value needs variables for.
    fn extent(&self, value: Value) -> [usize; 2] {
        match self.slope(value) {
            Some(_) if self.is_level(value) => [1, 1],
            Some(_) => [self.step.rows, 1],
            None => [self.step.rows, self.step.columns],
        }
    }

    fn is_scalar(&self, value: Value) -> bool {
        self.slope(value).is_some() && !self.module.ty(value).is_float()
    }

    /// The variables to pass through a bracket, so that the first value of each pair gets the
    /// contents of the second. They are as few as the first one's [extent](Self::extent) allows.
    fn parts(&mut self, pairs: impl IntoIterator<Item = (Value, Value)>) -> Vec<Var> {
        let mut parts = Vec::new();
        for (to, from) in pairs {
            let [rows, columns] = self.extent(to);
            for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |it| (row, it))) {
                parts.push(if self.is_scalar(to) {
                    self.scalar(from, row)
                } else {
                    self.vector(from, row * self.step.columns + column)
                });
            }
        }
        parts
    }

    /// Zeros in the place of the [parts](Self::parts) of values that have no contents yet.
    fn blank_parts(&mut self, values: &[Value]) -> Vec<Var> {
        let mut parts = Vec::new();
        for &value in values {
            let ty = self.module.ty(value);
            let zero = if self.is_scalar(value) {
                self.b.immediate(0)
            } else {
                self.b.splat(Class::of(ty), Scalar::from_bits(ty, 0))
            };
            parts.extend(std::iter::repeat_n(zero, self.extent(value).iter().product()));
        }
        parts
    }

    /// Sets values from the first of some [parts](Self::parts), and returns the parts that are
    /// left.
    fn bind<'p>(&mut self, values: &[Value], mut parts: &'p [Var]) -> &'p [Var] {
        for &value in values {
            let ([rows, columns], step) = (self.extent(value), self.step);
            let own = parts.split_off(..rows * columns).expect("each value has its parts");
            if self.is_scalar(value) {
                self.set_scalars(value, (0..step.rows).map(|row| own[row % rows]).collect());
            } else {
                self.set_vectors(value, |_, at| {
                    own[at / step.columns % rows * columns + at % columns]
                });
            }
        }
        parts
    }

    /// Sets a varying value to `then` in the lanes of `mask`, and to `otherwise` in the rest.
    fn set_blend(&mut self, value: Value, mask: &[Var], then: Value, otherwise: Value) {
        let ty = self.module.ty(value);
        self.set_vectors(value, |this, at| {
            this.b
                .op(Op::Select(ty), &[mask[at], this.vector(then, at), this.vector(otherwise, at)])
        });
    }

    fn vectors(&self, value: Value) -> Vec<Var> {
        self.vars[value.index()].vectors.to_vec()
    }

    /// Narrows a mask for each vector to the lanes that are active.
    fn active(&mut self, mut lanes: Vec<Var>) -> Vec<Var> {
        for (lanes, mask) in lanes.iter_mut().zip(self.mask.clone()) {
            *lanes = self.both(mask, *lanes);
        }
        lanes
    }

    /// The condition that any lane of any of these masks is true.
    fn any(&mut self, masks: &[Var]) -> Condition {
        let either = Op::Binary(Binary::Or, Type::Bool);
        let union = masks.iter().copied().reduce(|a, b| self.b.op(either, &[a, b]));
        (Test::Any, smallvec![union.expect("a step has a vector")])
    }

    /// Fills in [`Argument::Failure`] and returns, if a condition holds in any active lane.
    fn fail(&mut self, condition: Value, fault: Fault, span: Span) {
        let failing = self.active(self.vectors(condition));
        let enters = self.any(&failing);
        self.faults.push((fault, span));
        let number = self.b.immediate(self.faults.len() as i32);
        self.b.open_skip();
        let header = [number, self.origin[0], self.origin[1]]
            .map(|it| self.b.op(Op::Splat(Class::Vector), &[it]));
        let failing: Vars = failing.into_iter().map(|it| self.mask_to_words(it)).collect();
        let record = self.b.argument(Class::Scalar, Argument::Failure);
        for (slot, vector) in (0..).zip(header.into_iter().chain(failing)) {
            let offset = slot * self.b.vector_bytes();
            self.b.effect(Op::Store { offset, components: 1 }, &[record, vector]);
        }
        self.b.effect(Op::Return, &[]);
        self.b.close_skip(enters, &[], &[]);
    }

    /// Runs one arm, and then the other. The second arm's `Skip` also holds the merging of their
    /// results, so when it is skipped the first arm's values are the results, with no blend.
    fn lower_if(&mut self, it: &If, likely: &[Value]) {
        let (how, arms) = (self.lanes.branch(it, likely), [&it.then, &it.otherwise]);
        let guarded = match how {
            Branch::Jump => [true, !it.otherwise.instructions.is_empty()],
            Branch::Blend { guarded } => guarded,
        };
        let order = if guarded[0] { [1, 0] } else { [0, 1] };
        let outer = self.mask.clone();
        for (turn, arm) in order.into_iter().enumerate() {
            let mut lanes = Vec::new();
            if how != Branch::Jump {
                lanes = self.vectors(it.condition);
                if arm == 1 {
                    lanes
                        .iter_mut()
                        .for_each(|it| *it = self.b.op(Op::Unary(Unary::Not, Type::Bool), &[*it]));
                }
            }
            let bracket = guarded[arm].then(|| {
                let skipped = match turn {
                    0 => self.blank_parts(&it.results),
                    _ => self.parts(it.results.iter().map(|&it| (it, it))),
                };
                let enters = if how == Branch::Jump {
                    self.condition(it.condition, arm == 0, 0)
                } else {
                    self.mask = self.active(lanes.clone());
                    self.any(&self.mask.clone())
                };
                self.b.open_skip();
                (enters, skipped)
            });
            self.block(arms[arm], &[]);
            for (position, (&result, &own)) in it.results.iter().zip(&arms[arm].yields).enumerate()
            {
                let sole = self.lanes.sole_source(it, position);
                if turn == 0 || how == Branch::Jump || sole == Some(own) {
                    self.vars[result.index()] = self.vars[own.index()].clone();
                } else if sole.is_none() {
                    self.set_blend(result, &lanes, own, result);
                }
            }
            if let Some((enters, skipped)) = bracket {
                let taken = self.parts(it.results.iter().map(|&it| (it, it)));
                let joined = self.b.close_skip(enters, &taken, &skipped);
                self.bind(&it.results, &joined);
                self.mask.clone_from(&outer);
            }
        }
    }

    fn lower_loop(&mut self, it: &Loop) {
        let (stay, outer, effort) = (self.lanes.stay(it), self.mask.clone(), self.effort);
        let current: Vec<_> = it.carried.iter().map(|it| it.current).collect();
        let mut initial = self.parts(it.carried.iter().map(|it| (it.current, it.initial)));
        // The results that are saved as each lane leaves.
        let saved = if stay.varying.is_some() { &it.results[..] } else { &[] };
        initial.extend(self.blank_parts(saved));
        if stay.varying.is_some() {
            let all = vec![self.every_lane(); self.step.vectors()];
            initial.extend(if outer.is_empty() { &all } else { &outer });
        }

        let carried = self.b.open_loop(&initial);
        let rest = self.bind(&current, &carried);
        let active = self.bind(saved, rest).to_vec();
        if stay.varying.is_some() {
            self.mask.clone_from(&active);
        }
        let is_carried: FxHashSet<_> = current.iter().collect();
        // A result that is a carried value is saved before the body, which frees its register
        // sooner.
        let save = |this: &mut Self, early: bool| {
            for (&result, &last) in saved.iter().zip(&it.body.yields) {
                if is_carried.contains(&last) == early {
                    this.set_blend(result, &active, last, result);
                }
            }
        };
        self.effort = 1.0;
        save(self, true);
        self.block(&it.body, &self.lanes.likely(it));
        save(self, false);

        let mut next = self.parts(it.carried.iter().map(|it| (it.current, it.next)));
        next.extend(self.parts(saved.iter().map(|&it| (it, it))));
        let mut conditions: Vec<_> =
            stay.uniform.map(|it| self.condition(it, true, 0)).into_iter().collect();
        if let Some(varying) = stay.varying {
            let staying = self.active(self.vectors(varying));
            conditions.push(self.any(&staying));
            next.extend(staying);
        }
        self.poll();
        self.b.close_loop(&conditions, &next);
        for (result, last) in
            it.results.iter().zip(&it.body.yields).filter(|_| stay.varying.is_none())
        {
            self.vars[result.index()] = self.vars[last.index()].clone();
        }
        let repeats =
            it.max_repeats.map_or(LIKELY_REPEATS, |it| LIKELY_REPEATS.min(it as f32 + 1.0));
        (self.mask, self.effort) = (outer, effort + self.effort * repeats);
    }

    fn lower_for(&mut self, it: &For) {
        let (is_shared, outer, effort) =
            (self.slope(it.count) == Some(0), self.mask.clone(), self.effort);
        let known = self.module.constant(it.count).map(|it| it.to_f64() as f32);
        let current: Vec<_> = it.carried.iter().map(|it| it.current).collect();
        // When counts differ, a value that is uniform or affine in the loop isn't so after it. Such
        // a result is carried apart from that value, and saved as each lane leaves.
        let apart = |at: &usize| !is_shared && self.slope(current[*at]).is_some();
        let apart: Vec<_> = (0..current.len()).filter(apart).collect();
        let saved: Vec<_> = apart.iter().map(|&at| it.results[at]).collect();

        let zero = self.b.immediate(0);
        let mut initial = vec![zero];
        initial.extend(self.parts(it.carried.iter().map(|it| (it.current, it.initial))));
        initial
            .extend(self.parts(apart.iter().map(|&at| (it.results[at], it.carried[at].initial))));
        let skipped =
            self.parts(it.results.iter().zip(&it.carried).map(|(&to, it)| (to, it.initial)));
        let (enters, active) = self.below_count(it.count, zero);
        initial.extend(active);
        let may_skip = known.is_none_or(|it| it < 1.0);
        if may_skip {
            self.b.open_skip();
        }

        let carried = self.b.open_loop(&initial);
        self.set_scalars(it.index, vec![carried[0]; self.step.rows].into());
        let rest = self.bind(&current, &carried[1..]);
        let active = self.bind(&saved, rest).to_vec();
        if !is_shared {
            self.mask.clone_from(&active);
        }
        self.effort = 1.0;
        self.block(&it.body, &[]);

        for (at, (&result, carried)) in it.results.iter().zip(&it.carried).enumerate() {
            if is_shared {
                self.vars[result.index()] = self.vars[carried.next.index()].clone();
            } else {
                let before =
                    if apart.binary_search(&at).is_ok() { result } else { carried.current };
                self.set_blend(result, &active, carried.next, before);
            }
        }
        let one = self.b.immediate(1);
        let index = self.b.op(Op::Scalar(Integer::Add), &[carried[0], one]);
        let sources = it.carried.iter().zip(&it.results).enumerate();
        let sources = sources.map(|(at, (it, &result))| {
            (it.current, if apart.binary_search(&at).is_ok() { it.next } else { result })
        });
        let mut next = vec![index];
        next.extend(self.parts(sources.chain(saved.iter().map(|&it| (it, it)))));
        let (repeats, staying) = self.below_count(it.count, index);
        next.extend(staying);
        if known.is_none_or(|it| it * self.effort > BRIEF_EFFORT) {
            self.poll();
        }
        self.b.close_loop(&[repeats], &next);

        if may_skip {
            let taken = self.parts(it.results.iter().map(|&it| (it, it)));
            let joined = self.b.close_skip(enters, &taken, &skipped);
            self.bind(&it.results, &joined);
        }
        (self.mask, self.effort) =
            (outer, effort + self.effort * known.unwrap_or(LIKELY_REPEATS).max(0.0));
    }

    /// The condition that `index` is below the count of any active lane, and the masks of those
    /// lanes. There are no masks if the count is uniform.
    fn below_count(&mut self, count: Value, index: Var) -> (Condition, Vec<Var>) {
        if self.slope(count) == Some(0) {
            return (compare(LESS, index, self.scalar(count, 0)), Vec::new());
        }
        let index = self.b.op(Op::Splat(Class::Vector), &[index]);
        let below = self
            .vectors(count)
            .into_iter()
            .map(|it| self.b.op(Op::Compare(Comparison::Less, Type::I32), &[index, it]))
            .collect();
        let active = self.active(below);
        (self.any(&active), active)
    }

    fn poll(&mut self) {
        self.b.effect(Op::Poll((self.effort * self.step.vectors() as f32) as u32), &[]);
    }
}
