//! Gives variables registers, and hands each instruction to the assembler, in one pass.
//!
//! When registers run out, the variable whose next use is furthest away moves to a slot of the frame.
//! `control` sees to it that paths agree where they meet.

mod control;
mod liveness;

use smallvec::SmallVec;

use super::assembler::Assembler;
use super::lir::*;
use control::Open;
use liveness::Liveness;

/// The variable in each register of each class.
type Holders = [[Option<Var>; 32]; 2];

struct Allocator<'a, A> {
    function: &'a Function,
    assembler: A,
    liveness: Liveness,
    position: usize,
    holders: Holders,
    registers: Vec<Option<u8>>,
    /// The slot that has a copy of each variable, on every path to this point.
    slots: Vec<Option<u32>>,
    /// The variables that were given slots, oldest first.
    saved: Vec<Var>,
    free_slots: Vec<u32>,
    slot_count: u32,
    /// The registers of each class that the current instruction needs, as bits.
    pinned: [u32; 2],
    /// The register that the end of a bracket wants each variable in.
    hints: Vec<Option<u8>>,
    open: Vec<Open>,
}

/// The machine code of a function, and how many slots its frame needs.
pub fn assemble<A: Assembler>(function: &Function) -> (Vec<u8>, usize) {
    let extra_registers = |op: Op| match A::needs(op) {
        _ if op.is_control() => 0,
        needs => usize::from(needs.temporaries) + usize::from(needs.writes_early),
    };
    let count = function.variables.len();
    let mut allocator = Allocator {
        function,
        assembler: A::new(),
        liveness: Liveness::of(function, extra_registers),
        position: 0,
        holders: [[None; 32]; 2],
        registers: vec![None; count],
        slots: vec![None; count],
        saved: Vec::new(),
        free_slots: Vec::new(),
        slot_count: function.arguments.len() as u32,
        pinned: [0; 2],
        hints: vec![None; count],
        open: Vec::new(),
    };
    for (position, it) in function.instructions.iter().enumerate() {
        (allocator.position, allocator.pinned) = (position, [0; 2]);
        match it.op {
            Op::Skip(test) => allocator.skip(test, it),
            Op::Join => allocator.join(it),
            Op::Loop => allocator.enter(it),
            Op::Repeat(..) => allocator.repeat(it),
            _ => allocator.operation(it),
        }
        allocator.release_dead(&it.inputs);
        allocator.release_dead(&it.outputs);
    }
    (allocator.assembler.finish(function), allocator.slot_count as usize)
}

impl<A: Assembler> Allocator<'_, A> {
    fn operation(&mut self, it: &Instruction) {
        let (needs, mut inputs) = (A::needs(it.op), it.inputs.clone());
        if it.op.commutes() && self.registers[inputs[0].index()].is_none() {
            inputs.swap(0, 1);
        }
        inputs.iter().for_each(|&it| self.pin(it));
        for (_, &input) in inputs.iter().enumerate().filter(|(at, _)| needs.anywhere >> at & 1 == 0)
        {
            self.fetch(input);
        }
        let places: SmallVec<[_; 6]> = inputs.iter().map(|&it| self.location(it)).collect();
        let temporaries: SmallVec<[_; 4]> =
            (0..needs.temporaries).map(|_| self.claim(Class::Vector, None)).collect();

        let mut freed = None;
        for &input in inputs.iter().rev().filter(|_| !needs.writes_early) {
            if let Some(register) = self.registers[input.index()]
                && !self.liveness.is_live_after(input, self.position)
            {
                self.vacate(input);
                self.pinned[self.class(input) as usize] &= !(1 << register);
                freed = Some((self.class(input), register));
            }
        }
        let mut outputs = SmallVec::<[_; 4]>::new();
        for &output in &it.outputs {
            let class = self.class(output);
            let freed = freed.filter(|it| it.0 == class).map(|it| it.1);
            let register =
                self.claim(class, [self.hints[output.index()], freed].into_iter().flatten());
            self.hold(output, register);
            outputs.push(register);
        }
        self.assembler.operation(it.op, &outputs, &places, &temporaries);
    }

    fn class(&self, var: Var) -> Class {
        self.function.variables[var.index()].class
    }

    fn in_memory(&self, var: Var) -> Option<Location> {
        self.function.variables[var.index()].home.or(self.slots[var.index()].map(Location::Slot))
    }

    /// The best place that has a live variable.
    fn location(&self, var: Var) -> Location {
        let register = self.registers[var.index()].map(Location::Register);
        register.or(self.in_memory(var)).expect("a live variable is somewhere")
    }

    fn hold(&mut self, var: Var, register: u8) {
        self.holders[self.class(var) as usize][usize::from(register)] = Some(var);
        self.registers[var.index()] = Some(register);
    }

    fn vacate(&mut self, var: Var) {
        if let Some(register) = self.registers[var.index()].take() {
            self.holders[self.class(var) as usize][usize::from(register)] = None;
        }
    }

    fn pin(&mut self, var: Var) {
        if let Some(register) = self.registers[var.index()] {
            self.pinned[self.class(var) as usize] |= 1 << register;
        }
    }

    fn release_dead(&mut self, vars: &[Var]) {
        for &var in vars {
            if !self.liveness.is_live_after(var, self.position) {
                self.vacate(var);
                self.free_slots.extend(self.slots[var.index()].take());
            }
        }
    }

    fn new_slot(&mut self) -> u32 {
        self.free_slots.pop().unwrap_or_else(|| {
            self.slot_count += 1;
            self.slot_count - 1
        })
    }

    /// Sees to it that memory has a copy of a variable.
    fn save(&mut self, var: Var) {
        if self.in_memory(var).is_none() {
            let slot = self.new_slot();
            self.assembler.copy(self.class(var), Location::Slot(slot), self.location(var));
            self.slots[var.index()] = Some(slot);
            self.saved.push(var);
        }
    }

    /// Brings a variable into a register, and pins it.
    fn fetch(&mut self, var: Var) {
        if self.registers[var.index()].is_none() {
            let register = self.claim(self.class(var), None);
            self.assembler.copy(self.class(var), Location::Register(register), self.location(var));
            self.hold(var, register);
        }
    }

    /// Empties a register and pins it: a preferred one if that is free.
    fn claim(&mut self, class: Class, preferred: impl IntoIterator<Item = u8>) -> u8 {
        let (holders, pinned) = (&self.holders[class as usize], self.pinned[class as usize]);
        let unpinned = || (0..A::REGISTERS[class as usize]).filter(|it| pinned >> it & 1 == 0);
        let is_free = |it: &u8| holders[usize::from(*it)].is_none() && pinned >> it & 1 == 0;
        // Loops carry their variables in the low registers.
        let free = preferred.into_iter().chain(unpinned().rev()).find(is_free);
        let register = free.unwrap_or_else(|| {
            let mut distance = |register: &u8| {
                let var = holders[usize::from(*register)].expect("none is free");
                let next = self.liveness.next_use(var, self.position).unwrap_or(usize::MAX / 2);
                let is_saved = self.function.variables[var.index()].home.is_some()
                    || self.slots[var.index()].is_some();
                (next - self.position) * if is_saved { 2 } else { 1 }
            };
            unpinned().max_by_key(&mut distance).expect("no instruction needs every register")
        });
        if let Some(var) = self.holders[class as usize][usize::from(register)] {
            self.save(var);
            self.vacate(var);
        }
        self.pinned[class as usize] |= 1 << register;
        register
    }
}
