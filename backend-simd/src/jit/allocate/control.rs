//! Brackets. The first path to a meeting point decides where variables are, and the second conforms.
//!
//! So a skipped arm costs the path around it nothing, and a loop settles on entry which of the
//! variables from outside it keeps in registers.

use rustc_hash::FxHashMap;

use super::{Allocator, Holders};
use crate::jit::assembler::{Assembler, Label};
use crate::jit::lir::*;

/// A loop leaves this many registers of each class to what it doesn't carry.
const WORKING_REGISTERS: u8 = 3;

/// A meeting point that one path has reached.
pub struct Open {
    label: Label,
    /// The position of its `Skip` or `Loop`.
    start: usize,
    /// The variables from outside that are in registers there.
    residents: Holders,
    /// Where what is passed goes.
    places: Vec<Location>,
    /// How many variables had been saved.
    saved: usize,
}

/// A class, where to copy to, and where from.
type Move = (Class, Location, Location);

fn each(holders: &Holders) -> impl Iterator<Item = (Var, u8)> {
    let of_class = |holders: &[Option<Var>; 32]| {
        (*holders).into_iter().zip(0..).filter_map(|(var, register)| Some((var?, register)))
    };
    holders.iter().flat_map(of_class)
}

impl<A: Assembler> Allocator<'_, A> {
    pub(super) fn skip(&mut self, test: Test, it: &Instruction) {
        let tested = self.tested(it);
        let end = self.liveness.brackets[&self.position].end;
        let mut residents = self.holders;
        for holder in residents.as_flattened_mut() {
            holder.take_if(|&mut var| !self.liveness.is_live_after(var, end));
        }
        let mut taken = [0u32; 2];
        let mut places = Vec::new();
        for &var in it.passed() {
            let class = self.class(var) as usize;
            let own = self.registers[var.index()]
                .filter(|&it| residents[class][usize::from(it)].is_none());
            let free = (0..A::REGISTERS[class])
                .filter(|&it| self.holders[class][usize::from(it)].is_none());
            let register = own.into_iter().chain(free).find(|it| taken[class] >> it & 1 == 0);
            taken[class] |= register.map_or(0, |it| 1 << it);
            places
                .push(register.map_or_else(|| Location::Slot(self.new_slot()), Location::Register));
        }
        self.shuffle(self.moves(it.passed(), &places).collect());
        let label = self.assembler.label();
        self.assembler.branch(test, tested[0], false, label);
        self.open(label, end, residents, places);
    }

    pub(super) fn join(&mut self, it: &Instruction) {
        let open = self.open.pop().expect("brackets match");
        self.shuffle(self.conforming(&open, it.passed()));
        self.assembler.place(open.label, false);
        for var in self.saved.drain(open.saved..) {
            self.free_slots.extend(self.slots[var.index()].take());
        }
        self.adopt(&open.residents, &it.outputs, &open.places);
    }

    pub(super) fn enter(&mut self, it: &Instruction) {
        let bracket = &self.liveness.brackets[&self.position];
        let (end, has_inner) = (bracket.end, bracket.has_inner);
        let wanted = self.worth_keeping(it);

        // Whatever is in a register and stays in one keeps its own.
        let mut residents: Holders = [[None; 32]; 2];
        let mut taken = [0u32; 2];
        let vars: Vec<_> = wanted.iter().chain(it.passed()).copied().collect();
        let mut room = A::REGISTERS.map(|it| it - WORKING_REGISTERS);
        let mut registers = vec![None; vars.len()];
        let mut needy = Vec::new();
        for (at, &var) in vars.iter().enumerate() {
            let class = self.class(var) as usize;
            if at >= wanted.len() {
                let Some(left) = room[class].checked_sub(1) else { continue };
                room[class] = left;
            }
            registers[at] = self.registers[var.index()].filter(|it| taken[class] >> it & 1 == 0);
            match registers[at] {
                Some(register) => taken[class] |= 1 << register,
                None => needy.push((at, class)),
            }
        }
        for (at, class) in needy {
            registers[at] = (0..A::REGISTERS[class]).find(|it| taken[class] >> it & 1 == 0);
            taken[class] |= registers[at].map_or(0, |it| 1 << it);
        }
        for (&var, &register) in wanted.iter().zip(&registers) {
            if let Some(register) = register {
                residents[self.class(var) as usize][usize::from(register)] = Some(var);
            }
        }
        // What an inner bracket may push out is better saved once, here.
        for (var, register) in each(&{ self.holders }) {
            let stays = residents[self.class(var) as usize][usize::from(register)] == Some(var);
            if self.liveness.is_live_after(var, self.position) && (has_inner || !stays) {
                self.save(var);
            }
        }
        let place = |it: &Option<u8>| {
            it.map_or_else(|| Location::Slot(self.new_slot()), Location::Register)
        };
        let places: Vec<_> = registers[wanted.len()..].iter().map(place).collect();

        let label = self.assembler.label();
        self.open(label, end, residents, places.clone());
        self.shuffle(self.conforming(&self.open[self.open.len() - 1], it.passed()));
        self.assembler.place(label, true);
        self.adopt(&residents, &it.outputs, &places);
    }

    /// The variables from outside that a loop has registers for: first those that it uses most.
    fn worth_keeping(&self, it: &Instruction) -> Vec<Var> {
        let bracket = &self.liveness.brackets[&self.position];
        let mut spare = [Class::Scalar, Class::Vector].map(|class| {
            let carried = it.outputs.iter().filter(|&&it| self.class(it) == class).count();
            let pressure = bracket.pressure[class as usize].max(carried);
            usize::from(A::REGISTERS[class as usize]).saturating_sub(pressure)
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

    pub(super) fn repeat(&mut self, it: &Instruction) {
        let open = self.open.pop().expect("brackets match");
        let tested = self.tested(it);
        let moves = self.conforming(&open, it.passed());
        let exit = self.assembler.label();
        for (at, (test, &inputs)) in it.op.tests().zip(&tested).enumerate() {
            let returns = moves.is_empty() && at + 1 == tested.len();
            self.assembler.branch(test, inputs, returns, if returns { open.label } else { exit });
        }
        if !moves.is_empty() {
            self.shuffle(moves);
            self.assembler.jump(open.label);
        }
        self.assembler.place(exit, false);
        let bracket = self.liveness.brackets.remove(&open.start).expect("it was found");
        self.release_dead(&bracket.invariants);
    }

    /// Where the inputs of each test are, once they are where tests need them.
    fn tested(&mut self, it: &Instruction) -> Vec<[Location; 2]> {
        let inputs = &it.inputs[..it.inputs.len() - it.passed().len()];
        inputs.iter().for_each(|&it| self.pin(it));
        for &input in inputs {
            if self.class(input) == Class::Vector {
                self.fetch(input);
            }
        }
        inputs
            .as_chunks()
            .0
            .iter()
            .map(|pair: &[Var; 2]| pair.map(|it| self.location(it)))
            .collect()
    }

    fn open(&mut self, label: Label, end: usize, residents: Holders, places: Vec<Location>) {
        for (var, place) in self.function.instructions[end].passed().iter().zip(&places) {
            if let Location::Register(register) = place {
                self.hints[var.index()] = Some(*register);
            }
        }
        self.open.push(Open {
            label,
            start: self.position,
            residents,
            places,
            saved: self.saved.len(),
        });
    }

    /// Takes on the state of a meeting point.
    fn adopt(&mut self, residents: &Holders, outputs: &[Var], places: &[Location]) {
        each(&{ self.holders }).for_each(|(var, _)| self.vacate(var));
        each(residents).for_each(|(var, register)| self.hold(var, register));
        for (&var, &place) in outputs.iter().zip(places) {
            match place {
                Location::Register(register) => self.hold(var, register),
                Location::Slot(slot) => self.slots[var.index()] = Some(slot),
                _ => unreachable!("nothing is passed to a constant"),
            }
        }
    }

    fn moves<'a>(&'a self, vars: &'a [Var], places: &'a [Location]) -> impl Iterator<Item = Move> {
        let moves =
            vars.iter().zip(places).map(|(&var, &to)| (self.class(var), to, self.location(var)));
        moves.filter(|(_, to, from)| to != from)
    }

    /// What takes the present state to that of a meeting point.
    fn conforming(&self, open: &Open, passed: &[Var]) -> Vec<Move> {
        let (vars, places): (Vec<_>, Vec<_>) = each(&open.residents)
            .map(|(var, register)| (var, Location::Register(register)))
            .unzip();
        self.moves(&vars, &places).chain(self.moves(passed, &open.places)).collect()
    }

    /// Makes moves as if all at once.
    fn shuffle(&mut self, moves: Vec<Move>) {
        // Slots are common to both classes.
        let key = |class, place| (matches!(place, Location::Register(_)).then_some(class), place);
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
        // What is left are cycles. The slot that breaks one can't be a place that a loop has let go.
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
