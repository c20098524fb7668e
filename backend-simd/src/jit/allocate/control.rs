//! Allocates registers across brackets. The first path to reach a merge point decides where each
//! variable is, and the second moves its variables to match.
//!
//! So the path around a skipped arm has no moves, and a loop settles on entry which of the
//! variables from outside it keeps in registers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Allocator, Holders};
use crate::jit::assembler::{Assembler, Label};
use crate::jit::function::*;

/// A loop leaves this many registers of each class to what it doesn't carry.
const WORKING_REGISTERS: u8 = 3;

/// A `Join`, or the top of a loop, that one path has reached.
pub struct MergePoint {
    label: Label,
    /// The position of its `Skip` or `Loop`.
    start: usize,
    /// The variables from outside that are in registers there.
    residents: Holders,
    /// Where the variables that the bracket passes on go.
    locations: Vec<Location>,
    /// The length of [`Allocator::saved`] when the bracket opened.
    saved: usize,
}

/// A class, where to copy to, and where from.
type Move = (Class, Location, Location);

/// Each variable that is in a register, with that register.
fn each(holders: &Holders) -> impl Iterator<Item = (Var, u8)> {
    let of_class = |holders: &[Option<Var>; 32]| {
        (*holders).into_iter().zip(0..).filter_map(|(var, register)| Some((var?, register)))
    };
    holders.iter().flat_map(of_class)
}

impl<A: Assembler> Allocator<'_, A> {
    pub(super) fn skip(&mut self, it: &Instruction<A::Op>) {
        let (test, inputs) = self.conditions(it).remove(0);
        let end = self.liveness.brackets[&self.position].end;
        let mut residents = self.holders;
        for holder in residents.as_flattened_mut() {
            holder.take_if(|&mut var| !self.liveness.is_live_after(var, end));
        }
        let mut taken = PerClass::<u32>::default();
        let mut locations = Vec::new();
        for &var in it.passed() {
            let class = self.class(var) as usize;
            let own = self.registers[var.index()]
                .filter(|&it| residents[class][usize::from(it)].is_none());
            let free = (0..self.register_counts[class])
                .filter(|&it| self.holders[class][usize::from(it)].is_none());
            let register = own.into_iter().chain(free).find(|it| taken[class] >> it & 1 == 0);
            taken[class] |= register.map_or(0, |it| 1 << it);
            locations
                .push(register.map_or_else(|| Location::Slot(self.new_slot()), Location::Register));
        }
        self.parallel_move(self.moves(it.passed(), &locations).collect());
        let label = self.assembler.label();
        self.assembler.branch(test, &inputs, false, label);
        self.open(label, end, residents, locations);
    }

    pub(super) fn join(&mut self, it: &Instruction<A::Op>) {
        let merge = self.merge_points.pop().expect("brackets match");
        self.parallel_move(self.moves_to(&merge, it.passed()));
        self.assembler.bind(merge.label, false);
        for var in self.saved.drain(merge.saved..) {
            self.free_slots.extend(self.slots[var.index()].take());
        }
        self.adopt(&merge.residents, &it.outputs, &merge.locations);
    }

    pub(super) fn enter_loop(&mut self, it: &Instruction<A::Op>) {
        let bracket = &self.liveness.brackets[&self.position];
        let (end, has_inner) = (bracket.end, bracket.has_inner);
        let wanted = self.worth_keeping(it);

        // A variable that is in a register, and will be in the loop too, keeps the one it has.
        let mut residents = Holders::default();
        let mut taken = PerClass::<u32>::default();
        let vars: Vec<_> = wanted.iter().chain(it.passed()).copied().collect();
        let mut available = self.register_counts.map(|it| it.saturating_sub(WORKING_REGISTERS));
        let mut registers = vec![None; vars.len()];
        let mut needy = Vec::new();
        for (at, &var) in vars.iter().enumerate() {
            let class = self.class(var) as usize;
            if at >= wanted.len() {
                let Some(left) = available[class].checked_sub(1) else { continue };
                available[class] = left;
            }
            registers[at] = self.registers[var.index()].filter(|it| taken[class] >> it & 1 == 0);
            match registers[at] {
                Some(register) => taken[class] |= 1 << register,
                None => needy.push((at, class)),
            }
        }
        for (at, class) in needy {
            registers[at] = (0..self.register_counts[class]).find(|it| taken[class] >> it & 1 == 0);
            taken[class] |= registers[at].map_or(0, |it| 1 << it);
        }
        for (&var, &register) in wanted.iter().zip(&registers) {
            if let Some(register) = register {
                residents[self.class(var) as usize][usize::from(register)] = Some(var);
            }
        }
        // A variable that an inner bracket may evict is spilled here, and not in every iteration.
        for (var, register) in each(&{ self.holders }) {
            let stays = residents[self.class(var) as usize][usize::from(register)] == Some(var);
            if self.liveness.is_live_after(var, self.position) && (has_inner || !stays) {
                self.save(var);
            }
        }
        let location = |it: &Option<u8>| {
            it.map_or_else(|| Location::Slot(self.new_slot()), Location::Register)
        };
        let locations: Vec<_> = registers[wanted.len()..].iter().map(location).collect();

        let label = self.assembler.label();
        self.open(label, end, residents, locations.clone());
        let top = self.merge_points.last().expect("it was just opened");
        self.parallel_move(self.moves_to(top, it.passed()));
        self.assembler.bind(label, true);
        self.adopt(&residents, &it.outputs, &locations);
    }

    /// The variables from outside that a loop has registers for: first those that it uses most.
    fn worth_keeping(&self, it: &Instruction<A::Op>) -> Vec<Var> {
        let bracket = &self.liveness.brackets[&self.position];
        let mut spare = Class::ALLOCATED.map(|class| {
            let carried = it.outputs.iter().filter(|&&it| self.class(it) == class).count();
            let pressure = bracket.pressure[class as usize].max(carried);
            usize::from(self.register_counts[class as usize]).saturating_sub(pressure)
        });
        let bystanders = each(&self.holders).map(|it| it.0);
        let mut kept = Vec::new();
        for var in bracket.invariants.iter().copied().chain(bystanders) {
            let spare = &mut spare[self.class(var) as usize];
            let is_free = matches!(self.in_memory(var), Some(Location::Immediate(_)));
            if *spare > 0
                && !is_free
                && self.liveness.is_live_after(var, self.position)
                && !kept.contains(&var)
            {
                *spare -= 1;
                kept.push(var);
            }
        }
        kept
    }

    pub(super) fn repeat(&mut self, it: &Instruction<A::Op>) {
        let merge = self.merge_points.pop().expect("brackets match");
        let conditions = self.conditions(it);
        let moves = self.moves_to(&merge, it.passed());
        let exit = self.assembler.label();
        for (at, (test, inputs)) in conditions.iter().enumerate() {
            let goes_back = moves.is_empty() && at + 1 == conditions.len();
            let target = if goes_back { merge.label } else { exit };
            self.assembler.branch(*test, inputs, goes_back, target);
        }
        if !moves.is_empty() {
            self.parallel_move(moves);
            self.assembler.jump(merge.label);
        }
        self.assembler.bind(exit, false);
        let bracket = self.liveness.brackets.remove(&merge.start).expect("it was found");
        self.release_dead(&bracket.invariants);
    }

    /// Each of an instruction's tests, and where its inputs are once its mask is in a register.
    fn conditions(&mut self, it: &Instruction<A::Op>) -> Vec<(Test, SmallVec<[Location; 2]>)> {
        it.conditions().flat_map(|(_, inputs)| inputs).for_each(|&it| self.pin(it));
        for (test, inputs) in it.conditions() {
            if test == Test::Any {
                self.fetch(inputs[0]);
            }
        }
        let locate = |inputs: &[Var]| inputs.iter().map(|&it| self.location(it)).collect();
        it.conditions().map(|(test, inputs)| (test, locate(inputs))).collect()
    }

    fn open(&mut self, label: Label, end: usize, residents: Holders, locations: Vec<Location>) {
        for (var, location) in self.function.instructions[end].passed().iter().zip(&locations) {
            if let Location::Register(register) = location {
                self.hints[var.index()] = Some(*register);
            }
        }
        self.merge_points.push(MergePoint {
            label,
            start: self.position,
            residents,
            locations,
            saved: self.saved.len(),
        });
    }

    /// Takes on the state of a merge point.
    fn adopt(&mut self, residents: &Holders, outputs: &[Var], locations: &[Location]) {
        each(&{ self.holders }).for_each(|(var, _)| self.vacate(var));
        each(residents).for_each(|(var, register)| self.hold(var, register));
        for (&var, &location) in outputs.iter().zip(locations) {
            match location {
                Location::Register(register) => self.hold(var, register),
                Location::Slot(slot) => self.slots[var.index()] = Some(slot),
                _ => unreachable!("nothing is passed to a constant"),
            }
        }
    }

    fn moves<'a>(
        &'a self,
        vars: &'a [Var],
        locations: &'a [Location],
    ) -> impl Iterator<Item = Move> {
        let moves =
            vars.iter().zip(locations).map(|(&var, &to)| (self.class(var), to, self.location(var)));
        moves.filter(|(_, to, from)| to != from)
    }

    /// The moves that take the present state to that of a merge point.
    fn moves_to(&self, merge: &MergePoint, passed: &[Var]) -> Vec<Move> {
        let (vars, locations): (Vec<_>, Vec<_>) = each(&merge.residents)
            .map(|(var, register)| (var, Location::Register(register)))
            .unzip();
        self.moves(&vars, &locations).chain(self.moves(passed, &merge.locations)).collect()
    }

    /// Makes moves as if all at once.
    fn parallel_move(&mut self, moves: Vec<Move>) {
        // Registers are numbered within their class, and slots are common to all classes.
        let key = |class, location| {
            (matches!(location, Location::Register(_)).then_some(class), location)
        };
        let mut readers = FxHashMap::<_, u32>::default();
        moves
            .iter()
            .for_each(|&(class, _, from)| *readers.entry(key(class, from)).or_default() += 1);
        let mut pending: FxHashMap<_, _> = moves.iter().map(|&it| (key(it.0, it.1), it)).collect();

        for &(class, to, _) in &moves {
            let mut next = key(class, to);
            while readers.get(&next).is_none_or(|&it| it == 0)
                && let Some((class, to, from)) = pending.remove(&next)
            {
                self.assembler.copy(class, to, from);
                next = key(class, from);
                readers.entry(next).and_modify(|it| *it -= 1);
            }
        }
        // The moves that are left form cycles. A new slot breaks them, since a free one may still
        // be where a loop expects a variable.
        let spare = Location::Slot(self.slot_count);
        self.slot_count += u32::from(!pending.is_empty());
        for &(class, first, from) in &moves {
            if pending.remove(&key(class, first)).is_some() {
                self.assembler.copy(class, spare, from);
                let mut next = key(class, from);
                while let Some((class, to, from)) = pending.remove(&next) {
                    self.assembler.copy(class, to, from);
                    next = key(class, from);
                }
                self.assembler.copy(class, first, spare);
            }
        }
    }
}
