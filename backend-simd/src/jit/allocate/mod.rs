//! Gives variables registers, and hands each instruction to the assembler, in one pass.
//!
//! When registers run out, the variable whose next use is furthest away is spilled to a slot of the
//! frame. `control` makes the paths that meet at a bracket agree on where each variable is.

mod control;
mod liveness;

use smallvec::SmallVec;

use super::assembler::Assembler;
use super::function::*;
use control::MergePoint;
use liveness::Liveness;

/// The variable in each register of each class.
type Holders = PerClass<[Option<Var>; 32]>;

struct Allocator<'a, A: Assembler> {
    function: &'a Function<A::Op>,
    assembler: &'a mut A,
    /// How many registers each class has.
    register_counts: PerClass<u8>,
    liveness: Liveness,
    /// The position of the instruction that is being allocated.
    position: usize,
    holders: Holders,
    /// The register that each variable is in.
    registers: Vec<Option<u8>>,
    /// The slot that has a copy of each variable, on every path to this point.
    slots: Vec<Option<u32>>,
    /// The variables that were given slots, oldest first.
    saved: Vec<Var>,
    free_slots: Vec<u32>,
    slot_count: u32,
    /// The registers of each class that the current instruction needs, as bits.
    pinned: PerClass<u32>,
    /// The register that the end of a bracket wants each variable in.
    hints: Vec<Option<u8>>,
    /// One for each open bracket, outermost first.
    merge_points: Vec<MergePoint>,
}

/// Drives an assembler through a function, and returns how many slots its frame needs.
pub fn assemble<A: Assembler>(function: &Function<A::Op>, assembler: &mut A) -> usize {
    let extra_registers = |op| {
        let constraints = assembler.constraints(op);
        let mut extra = constraints.temporaries.map(usize::from);
        extra[Class::Vector as usize] += usize::from(constraints.early_clobber);
        extra
    };
    let count = function.variables.len();
    let mut allocator = Allocator {
        function,
        liveness: Liveness::of(function, extra_registers),
        register_counts: assembler.registers(),
        assembler,
        position: 0,
        holders: Holders::default(),
        registers: vec![None; count],
        slots: vec![None; count],
        saved: Vec::new(),
        free_slots: Vec::new(),
        slot_count: function.arguments.len() as u32,
        pinned: PerClass::default(),
        hints: vec![None; count],
        merge_points: Vec::new(),
    };
    for (position, it) in function.instructions.iter().enumerate() {
        (allocator.position, allocator.pinned) = (position, PerClass::default());
        match it.opcode {
            Opcode::Op(op) => allocator.operation(op, it),
            Opcode::Skip(_) => allocator.skip(it),
            Opcode::Join => allocator.join(it),
            Opcode::Loop => allocator.enter_loop(it),
            Opcode::Repeat(..) => allocator.repeat(it),
        }
        allocator.release_dead(&it.inputs);
        allocator.release_dead(&it.outputs);
    }
    allocator.slot_count as usize
}

impl<A: Assembler> Allocator<'_, A> {
    fn operation(&mut self, op: A::Op, it: &Instruction<A::Op>) {
        let (constraints, mut inputs) = (self.assembler.constraints(op), it.inputs.clone());
        // It is the second input that may stay in memory.
        if constraints.commutes && self.registers[inputs[0].index()].is_none() {
            inputs.swap(0, 1);
        }
        inputs.iter().for_each(|&it| self.pin(it));
        for (at, &input) in inputs.iter().enumerate() {
            if constraints.anywhere >> at & 1 == 0 {
                self.fetch(input);
            }
        }
        let locations: SmallVec<[_; 6]> = inputs.iter().map(|&it| self.location(it)).collect();
        let mut temporaries = SmallVec::<[_; 4]>::new();
        for (class, count) in Class::ALLOCATED.into_iter().zip(constraints.temporaries) {
            temporaries.extend((0..count).map(|_| self.claim(class, None)));
        }

        // An output may take the register of an input that dies here.
        let overwritten = constraints.overwrites.and_then(|at| self.registers[inputs[at].index()]);
        let mut freed = None;
        for &input in inputs.iter().rev().filter(|_| !constraints.early_clobber) {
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
            let preferred = [overwritten, self.hints[output.index()], freed];
            let register = self.claim(class, preferred.into_iter().flatten());
            self.hold(output, register);
            outputs.push(register);
        }
        self.assembler.operation(op, &outputs, &locations, &temporaries);
    }

    fn class(&self, var: Var) -> Class {
        self.function.class(var)
    }

    fn in_memory(&self, var: Var) -> Option<Location> {
        self.function.variables[var.index()].home.or(self.slots[var.index()].map(Location::Slot))
    }

    /// Where a live variable is: in its register if it has one.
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

    /// Spills a variable, unless memory has a copy already. It keeps its register.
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

    /// Takes a register and pins it: a free preferred one, another free one, or one that it spills.
    fn claim(&mut self, class: Class, preferred: impl IntoIterator<Item = u8>) -> u8 {
        let (holders, pinned) = (&self.holders[class as usize], self.pinned[class as usize]);
        let count = self.register_counts[class as usize];
        let unpinned = || (0..count).filter(|it| pinned >> it & 1 == 0);
        let is_free = |it: &u8| holders[usize::from(*it)].is_none() && pinned >> it & 1 == 0;
        // The search starts at the top, because loops carry their variables in the low registers.
        let free = preferred.into_iter().chain(unpinned().rev()).find(is_free);
        let register = free.unwrap_or_else(|| {
            let mut distance = |register: &u8| {
                let var = holders[usize::from(*register)].expect("none is free");
                let next = self.liveness.next_use(var, self.position).unwrap_or(usize::MAX / 2);
                let is_saved = self.function.variables[var.index()].home.is_some()
                    || self.slots[var.index()].is_some();
                // One that memory already has is cheaper to evict, as that takes no store.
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
