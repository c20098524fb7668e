//! Lowers statements. Uniform control flow becomes jumps, and the rest changes the mask.

use percell_core::ir::{
    Block, Carried, Comparison, For, If, Instruction, Loop, Statement, Type, Value,
};

use super::lowering::{Lowering, ValueStorage};
use crate::lanes::Branch;
use crate::portable::bytecode::*;
use crate::portable::execute::{LaneOp, ScalarOp};

/// A count that no index reaches.
const ENDLESS: u64 = u64::MAX;

/// A loop whose carried values have their initial contents.
#[derive(Clone, Copy)]
struct OpenLoop<'a> {
    carried: &'a [Carried],
    /// Counts its iterations.
    index: Slot,
    end: Label,
}

impl Lowering<'_> {
    pub fn block(&mut self, block: &Block) {
        self.statements(block, &[]);
    }

    /// Lowers a block in which the `likely` conditions hold in nearly every lane.
    fn statements(&mut self, block: &Block, likely: &[Value]) {
        let searched = self.searched.len();
        for instruction in &block.instructions {
            match &instruction.statement {
                Statement::Compute(value) => self.compute(*value),
                Statement::If(it) => match self.lanes.branch(it, likely) {
                    Branch::Jump => self.uniform_if(it),
                    Branch::Blend { guarded } => self.divergent_if(it, guarded),
                },
                Statement::Loop(it) => self.repeat(it),
                Statement::For(it) => self.count(it),
                _ => self.effect(instruction),
            }
        }
        self.forget_searches(searched);
    }

    fn effect(&mut self, Instruction { statement, span }: &Instruction) {
        match *statement {
            Statement::Store { local, index, value } => {
                let parts = self.locals[local.index()].clone();
                for (local, value) in parts.into_iter().zip(self.words(value)) {
                    self.emit(BlockInstruction::Store { local, index: self.word(index), value });
                }
            }
            Statement::Fill { local, value } => {
                let parts = self.locals[local.index()].clone();
                for (local, value) in parts.into_iter().zip(self.words(value)) {
                    self.emit(BlockInstruction::Fill { local, value });
                }
            }
            Statement::Fail { condition, fault } => {
                self.bytecode.can_fail = true;
                self.emit(BlockInstruction::Fail {
                    condition: self.word(condition),
                    fault,
                    span: *span,
                });
            }
            _ => unreachable!("{statement:?} has no effect of its own"),
        }
    }

    fn uniform_if(&mut self, it: &If) {
        let [otherwise, end] = [self.label(), self.label()];
        let merged = self.merged_results(it);
        let arm = |this: &mut Self, arm: &Block| {
            this.block(arm);
            this.assign(merged.iter().map(|&i| (it.results[i], arm.yields[i])));
        };
        self.emit(BlockInstruction::Branch {
            condition: self.first(it.condition),
            when: false,
            to: otherwise,
        });
        arm(self, &it.then);
        self.emit(BlockInstruction::Jump(end));
        self.emit(BlockInstruction::Label(otherwise));
        arm(self, &it.otherwise);
        self.emit(BlockInstruction::Label(end));
        self.settle(merged.iter().map(|&i| it.results[i]));
        self.share_results(it);
    }

    fn divergent_if(&mut self, it: &If, guarded: [bool; 2]) {
        let condition = self.vector(it.condition);
        let then = self.masked_arm(&it.then, condition, true, guarded[0]);
        let otherwise = self.masked_arm(&it.otherwise, condition, false, guarded[1]);
        self.share_results(it);
        let merged = self.merged_results(it);
        if merged.is_empty() {
            return;
        }

        // Where an arm was skipped, the other's values are the results as they stand.
        let mut shortcuts = Vec::new();
        for (taken, other) in [(then, &it.otherwise), (otherwise, &it.then)] {
            let Some(condition) = taken else { continue };
            let to = self.label();
            self.emit(BlockInstruction::Branch { condition, when: false, to });
            shortcuts.push((to, other));
        }
        for &i in &merged {
            let ValueStorage::Varying(results) = self.storage(it.results[i]).clone() else {
                unreachable!("what a varying condition chooses varies");
            };
            let pairs =
                self.words(it.then.yields[i]).into_iter().zip(self.words(it.otherwise.yields[i]));
            for (to, (a, b)) in results.into_iter().zip(pairs) {
                let operands = [Operand::Vector(condition), a, b];
                self.emit(BlockInstruction::Lanes(LaneCall::new(LaneOp::Select, &[to], &operands)));
            }
        }
        let end = self.label();
        for &(label, arm) in &shortcuts {
            self.emit(BlockInstruction::Jump(end));
            self.emit(BlockInstruction::Label(label));
            self.assign(merged.iter().map(|&i| (it.results[i], arm.yields[i])));
        }
        if !shortcuts.is_empty() {
            self.emit(BlockInstruction::Label(end));
        }
    }

    /// Lowers an arm. If it may be skipped, returns the slot that says whether it ran.
    fn masked_arm(
        &mut self,
        arm: &Block,
        condition: Register,
        when: bool,
        is_guarded: bool,
    ) -> Option<Slot> {
        if !is_guarded {
            self.block(arm);
            return None;
        }
        let (taken, skip) = (self.slot(), self.label());
        self.emit(BlockInstruction::Narrow { condition, when, taken, skip });
        self.block(arm);
        self.emit(BlockInstruction::Widen);
        self.emit(BlockInstruction::Label(skip));
        Some(taken)
    }

    /// Declares the results that both arms define, and returns their positions.
    fn merged_results(&mut self, it: &If) -> Vec<usize> {
        let both = |&i: &usize| self.lanes.sole_source(it, i).is_none();
        let positions: Vec<_> = (0..it.results.len()).filter(both).collect();
        self.declare(positions.iter().map(|&i| it.results[i]));
        positions
    }

    /// A result that only one arm defines is that arm's value, with no copy.
    fn share_results(&mut self, it: &If) {
        for (i, &result) in it.results.iter().enumerate() {
            if let Some(source) = self.lanes.sole_source(it, i) {
                self.set(result, self.storage(source).clone());
            }
        }
    }

    fn repeat(&mut self, it: &Loop) {
        let results = || it.results.iter().copied().zip(it.body.yields.iter().copied());
        let (likely, stay) = (self.lanes.likely(it), self.lanes.stay(it));
        self.declare(it.results.iter().copied());
        let open = self.open_loop(&it.carried);
        if let Some(varying) = stay.varying {
            return self.divergent_loop(open, &it.results, |this| {
                this.statements(&it.body, &likely);
                let always = this.constant(u32::MAX.into());
                let all_stay = stay.uniform.map_or(always, |it| this.first(it));
                this.retire(this.vector(varying), all_stay, results(), open.end);
            });
        }
        let (again, endless) = (self.label(), self.constant(ENDLESS));
        self.iterate(open, endless, None, |this| {
            this.statements(&it.body, &likely);
            this.emit(BlockInstruction::Branch {
                condition: this.first(it.repeat),
                when: true,
                to: again,
            });
            this.assign(results());
            this.emit(BlockInstruction::Jump(open.end));
            this.emit(BlockInstruction::Label(again));
        });
        self.settle(it.results.iter().copied());
    }

    fn count(&mut self, it: &For) {
        let results = || it.results.iter().copied().zip(it.carried.iter().map(|it| it.current));
        let open = self.open_loop(&it.carried);
        self.set(it.index, ValueStorage::Uniform(open.index));
        let Operand::Scalar(count) = self.word(it.count) else {
            self.declare(it.results.iter().copied());
            return self.divergent_loop(open, &it.results, |this| {
                let stay =
                    this.call(LaneOp::LessI32, &[Operand::Scalar(open.index), this.word(it.count)]);
                let always = this.constant(u32::MAX.into());
                this.retire(stay[0], always, results(), open.end);
                this.block(&it.body);
            });
        };
        let enters = self.scalar(ScalarOp::compare(Comparison::Less, Type::I32), open.index, count);
        self.emit(BlockInstruction::Branch { condition: enters, when: false, to: open.end });
        self.iterate(open, count, None, |this| this.block(&it.body));
        results().for_each(|(result, last)| self.set(result, self.storage(last).clone()));
        self.settle(it.results.iter().copied());
    }

    fn open_loop<'a>(&mut self, carried: &'a [Carried]) -> OpenLoop<'a> {
        self.declare(carried.iter().map(|it| it.current));
        self.assign(carried.iter().map(|it| (it.current, it.initial)));
        OpenLoop { carried, index: self.zeroed_slot(), end: self.label() }
    }

    fn zeroed_slot(&mut self) -> Slot {
        let (to, from) = (self.slot(), self.constant(0));
        self.emit(BlockInstruction::Move { to, from });
        to
    }

    /// Lowers a body that runs `count` times, unless it jumps to the end first.
    fn iterate(
        &mut self,
        open: OpenLoop<'_>,
        count: Slot,
        moved: Option<Box<Moved>>,
        body: impl FnOnce(&mut Self),
    ) {
        let (OpenLoop { carried, index, end }, top) = (open, self.label());
        self.emit(BlockInstruction::Label(top));
        self.settle(carried.iter().map(|it| it.current));
        self.loop_depth += 1;
        body(self);
        self.loop_depth -= 1;
        self.assign(carried.iter().map(|it| (it.current, it.next)));
        self.bytecode
            .instructions
            .extend(moved.map(|moved| BlockInstruction::Compact { index, moved }));
        self.emit(BlockInstruction::Repeat { index, count, to: top });
        self.emit(BlockInstruction::Label(end));
    }

    fn divergent_loop(
        &mut self,
        open: OpenLoop<'_>,
        results: &[Value],
        body: impl FnOnce(&mut Self),
    ) {
        for &result in results {
            if let ValueStorage::Varying(words) = self.storage(result).clone() {
                words.into_iter().for_each(|it| self.emit(BlockInstruction::Reserve(it)));
            }
        }
        let moved = Box::new(Moved { registers: Vec::new(), trades: self.zeroed_slot() });
        let endless = self.constant(ENDLESS);
        self.emit(BlockInstruction::Enter);
        self.iterate(open, endless, Some(moved.clone()), body);
        self.emit(BlockInstruction::Expand(moved));
        self.emit(BlockInstruction::Widen);
    }

    /// Saves the results of the lanes that leave a loop, and goes to `end` if none stays.
    fn retire(
        &mut self,
        stay: Register,
        all_stay: Slot,
        results: impl Iterator<Item = (Value, Value)>,
        end: Label,
    ) {
        let skip = self.label();
        self.emit(BlockInstruction::Retire { stay, all_stay, skip });
        let module = self.module;
        for (result, last) in results.filter(|&(_, last)| !module.is_undefined(last)) {
            let ValueStorage::Varying(words) = self.storage(result).clone() else {
                unreachable!("the results of a divergent loop vary");
            };
            for (to, from) in words.into_iter().zip(self.words(last)) {
                // `fuse` moves the instruction that computes it here, if only these lanes need it.
                self.emit(BlockInstruction::Nothing);
                self.emit(BlockInstruction::Blend { to, from });
            }
        }
        self.emit(BlockInstruction::Widen);
        self.emit(BlockInstruction::JumpIfIdle(end));
        self.emit(BlockInstruction::Label(skip));
    }
}
