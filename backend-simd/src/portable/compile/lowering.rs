//! The state of lowering a module to instructions, and where it keeps each value.
//!
//! Every value gets registers of its own, which `allocate` later shares.

use percell_core::ir::{self, Ambient, Axis, Definition, Module, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::grid::Layout;
use crate::lanes::{Kind, Lanes};
use crate::portable::bytecode::*;
use crate::portable::execute::{LaneOp, ScalarOp, slot_bits};

/// One for each 32 bits of a value, the low half first.
pub type Words<T> = SmallVec<[T; 2]>;

/// Where the bytecode keeps a value.
#[derive(Clone, Debug)]
pub enum ValueStorage {
    Uniform(Slot),
    /// The register has the same numbers as the ramp; it is computed only if something reads it.
    Affine(Ramp, Register),
    Varying(Words<Register>),
}

pub struct Lowering<'a> {
    pub module: &'a Module,
    pub bytecode: Bytecode,
    pub lanes: Lanes<'a>,
    storage: Vec<Option<ValueStorage>>,
    constants: FxHashMap<u64, Slot>,
    arguments: FxHashMap<Ambient, Slot>,
    labels: Label,
    /// For each of the module's inputs and tables, the arrays that hold it.
    pub inputs: Vec<Words<u32>>,
    pub tables: Vec<Words<u32>>,
    pub locals: Vec<Words<Local>>,
    /// The registers that a `FindAffineLanes` has looked at on every path to this point, oldest
    /// first.
    pub searched: Vec<Register>,
    pub affine_lanes: FxHashMap<Register, AffineLanes>,
    /// How many loops are open at this point.
    pub loop_depth: usize,
}

pub fn lower(module: &Module, layout: Layout) -> Bytecode {
    let axis = if let Layout::Along(axis) = layout { Some(axis) } else { None };
    let words = module.outputs().iter().map(|it| it.components() * word_count(it.ty())).collect();
    let mut lowering = Lowering {
        module,
        bytecode: Bytecode { slots: ORIGIN.len(), words, ..Bytecode::default() },
        lanes: Lanes::new(module, axis),
        storage: vec![None; module.values().len()],
        constants: FxHashMap::default(),
        arguments: FxHashMap::default(),
        labels: 0,
        inputs: Vec::new(),
        tables: Vec::new(),
        locals: Vec::new(),
        searched: Vec::new(),
        affine_lanes: FxHashMap::default(),
        loop_depth: 0,
    };
    lowering.declare_arrays();
    for value in module.values() {
        if let Definition::Ambient(ambient) = module.definition(value) {
            let storage = lowering.ambient(value, *ambient);
            lowering.set(value, storage);
        }
    }
    lowering.block(module.body());
    let results = module.body().yields.iter().flat_map(|&it| lowering.words(it)).collect();
    Bytecode { results, ..lowering.bytecode }
}

pub fn word_count(ty: Type) -> usize {
    if ty == Type::F64 { 2 } else { 1 }
}

impl Lowering<'_> {
    fn ambient(&mut self, value: Value, ambient: Ambient) -> ValueStorage {
        match (ambient, self.kind(value)) {
            (Ambient::Constant(scalar), _) => {
                ValueStorage::Uniform(self.constant(slot_bits(scalar)))
            }
            (Ambient::Undefined(_), _) => ValueStorage::Uniform(self.constant(0)),
            (Ambient::Cell(axis), Kind::Uniform) => ValueStorage::Uniform(ORIGIN[axis as usize]),
            (Ambient::Cell(axis), Kind::Affine(_)) => {
                let ramp = Ramp { first: ORIGIN[axis as usize], slope: self.constant(1) };
                ValueStorage::Affine(ramp, self.spread(ramp))
            }
            (Ambient::Cell(axis), Kind::Varying) => self.packed_coordinate(axis),
            _ => ValueStorage::Uniform(self.argument(ambient)),
        }
    }

    fn packed_coordinate(&mut self, axis: Axis) -> ValueStorage {
        let index = Ramp { first: ORIGIN[0], slope: self.constant(1) };
        let mut rest = self.spread(index);
        for &at in &Axis::ALL[..=axis as usize] {
            let size = Operand::Scalar(self.argument(Ambient::Size(at)));
            let op = if at == axis { LaneOp::RemainderU32 } else { LaneOp::DivideU32 };
            rest = self.call(op, &[Operand::Vector(rest), size])[0];
        }
        ValueStorage::Varying(smallvec![rest])
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.lanes.kind(value)
    }

    pub fn set(&mut self, value: Value, storage: ValueStorage) {
        self.storage[value.index()] = Some(storage);
    }

    pub fn storage(&self, value: Value) -> &ValueStorage {
        self.storage[value.index()].as_ref().expect("the module is valid")
    }

    /// The first lane of a uniform or affine value.
    pub fn first(&self, value: Value) -> Slot {
        match *self.storage(value) {
            ValueStorage::Uniform(first) | ValueStorage::Affine(Ramp { first, .. }, _) => first,
            ValueStorage::Varying(_) => unreachable!("what is made from a varying value varies"),
        }
    }

    /// A uniform or affine integer.
    pub fn ramp(&mut self, value: Value) -> Ramp {
        match *self.storage(value) {
            ValueStorage::Affine(ramp, _) => ramp,
            _ => Ramp { first: self.first(value), slope: self.constant(0) },
        }
    }

    /// A value that isn't an `F64`, as an operand.
    pub fn word(&self, value: Value) -> Operand {
        match self.storage(value) {
            ValueStorage::Uniform(slot) => Operand::Scalar(*slot),
            _ => Operand::Vector(self.vector(value)),
        }
    }

    /// The first register of a value that isn't uniform.
    pub fn vector(&self, value: Value) -> Register {
        match self.storage(value) {
            ValueStorage::Uniform(_) => unreachable!("a uniform value has no register"),
            ValueStorage::Affine(_, register) => *register,
            ValueStorage::Varying(words) => words[0],
        }
    }

    /// Any value, as operands.
    pub fn words(&mut self, value: Value) -> Words<Operand> {
        match *self.storage(value) {
            ValueStorage::Varying(ref words) => {
                words.iter().copied().map(Operand::Vector).collect()
            }
            ValueStorage::Uniform(low) if self.module.ty(value) == Type::F64 => {
                let high = match self.module.constant(value) {
                    Some(scalar) => self.constant(scalar.bits() >> 32),
                    None => self.scalar(ScalarOp::HIGH_HALF, low, low),
                };
                smallvec![Operand::Scalar(low), Operand::Scalar(high)]
            }
            _ => smallvec![self.word(value)],
        }
    }

    pub fn slot(&mut self) -> Slot {
        self.bytecode.slots += 1;
        Slot(self.bytecode.slots as u32 - 1)
    }

    pub fn register(&mut self) -> Register {
        self.bytecode.registers += 1;
        Register(self.bytecode.registers as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels
    }

    pub fn constant(&mut self, bits: u64) -> Slot {
        self.constants.get(&bits).copied().unwrap_or_else(|| {
            let slot = self.slot();
            self.constants.insert(bits, slot);
            self.bytecode.constants.push((slot, bits));
            slot
        })
    }

    pub fn argument(&mut self, ambient: Ambient) -> Slot {
        self.arguments.get(&ambient).copied().unwrap_or_else(|| {
            let slot = self.slot();
            self.arguments.insert(ambient, slot);
            self.bytecode.arguments.push((slot, ambient));
            slot
        })
    }

    pub fn emit(&mut self, instruction: BlockInstruction) {
        self.bytecode.instructions.push(instruction);
    }

    pub fn scalar(&mut self, op: ScalarOp, a: Slot, b: Slot) -> Slot {
        let to = self.slot();
        self.emit(BlockInstruction::Scalar { op, to, a, b });
        to
    }

    pub fn integer(&mut self, op: ir::Binary, a: Slot, b: Slot) -> Slot {
        self.scalar(ScalarOp::binary(op, Type::I32), a, b)
    }

    pub fn call(&mut self, op: LaneOp, from: &[Operand]) -> Words<Register> {
        let to: Words<_> = (0..op.results()).map(|_| self.register()).collect();
        self.emit(BlockInstruction::Lanes(LaneCall::new(op, &to, from)));
        to
    }

    /// A new register with a ramp's numbers.
    pub fn spread(&mut self, ramp: Ramp) -> Register {
        let to = self.register();
        self.emit(BlockInstruction::Ramp { to, ramp });
        to
    }
}
