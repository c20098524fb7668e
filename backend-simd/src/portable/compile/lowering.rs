//! The state of lowering a module to steps, and where it keeps each value.
//!
//! Every value gets registers of its own, which `allocate` later shares.

use percell_core::ir::{self, Ambient, Axis, Definition, Module, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::grid::Layout;
use crate::lanes::{Kind, Lanes};
use crate::portable::execute::{LaneOp, ScalarOp, slot_bits};
use crate::portable::plan::*;

/// One for each 32 bits of a value, the low half first.
pub type Words<T> = SmallVec<[T; 2]>;

/// Where a value is.
#[derive(Clone, Debug)]
pub enum Place {
    Uniform(Slot),
    /// The register has the same numbers as the ramp; its step is dropped if nothing reads it.
    Affine(Ramp, Register),
    Varying(Words<Register>),
}

pub struct Lowering<'a> {
    pub module: &'a Module,
    pub plan: Plan,
    pub lanes: Lanes<'a>,
    places: Vec<Option<Place>>,
    constants: FxHashMap<u64, Slot>,
    arguments: FxHashMap<Ambient, Slot>,
    labels: Label,
    /// For each of the module's tables, the arrays that hold it.
    pub tables: Vec<Words<u32>>,
    pub locals: Vec<Words<Local>>,
    /// The registers that a `Survey` has looked at on every path to this point, oldest first.
    pub surveyed: Vec<Register>,
    pub runs: FxHashMap<Register, Run>,
    /// How many loops are open at this point.
    pub loop_depth: usize,
}

pub fn lower(module: &Module, layout: Layout) -> Plan {
    let axis = if let Layout::Along(axis) = layout { Some(axis) } else { None };
    let components = module.outputs().iter().map(|it| it.components()).collect();
    let mut lowering = Lowering {
        module,
        plan: Plan { slots: ORIGIN.len(), components, ..Plan::default() },
        lanes: Lanes::new(module, axis),
        places: vec![None; module.values().len()],
        constants: FxHashMap::default(),
        arguments: FxHashMap::default(),
        labels: 0,
        tables: Vec::new(),
        locals: Vec::new(),
        surveyed: Vec::new(),
        runs: FxHashMap::default(),
        loop_depth: 0,
    };
    lowering.declare_arrays();
    for value in module.values() {
        if let Definition::Ambient(ambient) = module.definition(value) {
            let place = lowering.ambient(value, *ambient);
            lowering.set(value, place);
        }
    }
    lowering.block(module.body());
    let results = module.body().yields.iter().map(|&it| lowering.word(it)).collect();
    Plan { results, ..lowering.plan }
}

pub fn word_count(ty: Type) -> usize {
    if ty == Type::F64 { 2 } else { 1 }
}

impl Lowering<'_> {
    fn ambient(&mut self, value: Value, ambient: Ambient) -> Place {
        match (ambient, self.kind(value)) {
            (Ambient::Constant(scalar), _) => Place::Uniform(self.constant(slot_bits(scalar))),
            (Ambient::Undefined(_), _) => Place::Uniform(self.constant(0)),
            (Ambient::Cell(axis), Kind::Uniform) => Place::Uniform(ORIGIN[axis as usize]),
            (Ambient::Cell(axis), Kind::Affine(_)) => {
                let ramp = Ramp { first: ORIGIN[axis as usize], slope: self.constant(1) };
                Place::Affine(ramp, self.spread(ramp))
            }
            (Ambient::Cell(axis), Kind::Varying) => self.packed_coordinate(axis),
            _ => Place::Uniform(self.argument(ambient)),
        }
    }

    fn packed_coordinate(&mut self, axis: Axis) -> Place {
        let index = Ramp { first: ORIGIN[0], slope: self.constant(1) };
        let mut rest = self.spread(index);
        for &at in &Axis::ALL[..=axis as usize] {
            let size = Operand::Scalar(self.argument(Ambient::Size(at)));
            let op = if at == axis { LaneOp::RemainderU32 } else { LaneOp::DivideU32 };
            rest = self.call(op, &[Operand::Vector(rest), size])[0];
        }
        Place::Varying(smallvec![rest])
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.lanes.kind(value)
    }

    pub fn set(&mut self, value: Value, place: Place) {
        self.places[value.index()] = Some(place);
    }

    pub fn place(&self, value: Value) -> &Place {
        self.places[value.index()].as_ref().expect("the module is valid")
    }

    /// The first lane of a uniform or affine value.
    pub fn first(&self, value: Value) -> Slot {
        match *self.place(value) {
            Place::Uniform(first) | Place::Affine(Ramp { first, .. }, _) => first,
            Place::Varying(_) => unreachable!("what is made from a varying value varies"),
        }
    }

    /// A uniform or affine integer.
    pub fn ramp(&mut self, value: Value) -> Ramp {
        match *self.place(value) {
            Place::Affine(ramp, _) => ramp,
            _ => Ramp { first: self.first(value), slope: self.constant(0) },
        }
    }

    /// A value that isn't an `F64`, as an operand.
    pub fn word(&self, value: Value) -> Operand {
        match self.place(value) {
            Place::Uniform(slot) => Operand::Scalar(*slot),
            _ => Operand::Vector(self.vector(value)),
        }
    }

    /// The first register of a value that isn't uniform.
    pub fn vector(&self, value: Value) -> Register {
        match self.place(value) {
            Place::Uniform(_) => unreachable!("a uniform value has no register"),
            Place::Affine(_, register) => *register,
            Place::Varying(words) => words[0],
        }
    }

    /// Any value, as operands.
    pub fn words(&mut self, value: Value) -> Words<Operand> {
        match *self.place(value) {
            Place::Varying(ref words) => words.iter().copied().map(Operand::Vector).collect(),
            Place::Uniform(low) if self.module.ty(value) == Type::F64 => {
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
        self.plan.slots += 1;
        Slot(self.plan.slots as u32 - 1)
    }

    pub fn register(&mut self) -> Register {
        self.plan.registers += 1;
        Register(self.plan.registers as u32 - 1)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels
    }

    pub fn constant(&mut self, bits: u64) -> Slot {
        self.constants.get(&bits).copied().unwrap_or_else(|| {
            let slot = self.slot();
            self.constants.insert(bits, slot);
            self.plan.constants.push((slot, bits));
            slot
        })
    }

    pub fn argument(&mut self, ambient: Ambient) -> Slot {
        self.arguments.get(&ambient).copied().unwrap_or_else(|| {
            let slot = self.slot();
            self.arguments.insert(ambient, slot);
            self.plan.arguments.push((slot, ambient));
            slot
        })
    }

    pub fn emit(&mut self, step: Step) {
        self.plan.steps.push(step);
    }

    pub fn scalar(&mut self, op: ScalarOp, a: Slot, b: Slot) -> Slot {
        let to = self.slot();
        self.emit(Step::Scalar { op, to, a, b });
        to
    }

    pub fn integer(&mut self, op: ir::Binary, a: Slot, b: Slot) -> Slot {
        self.scalar(ScalarOp::binary(op, Type::I32), a, b)
    }

    pub fn call(&mut self, op: LaneOp, from: &[Operand]) -> Words<Register> {
        let to: Words<_> = (0..op.results()).map(|_| self.register()).collect();
        self.emit(Step::Lanes(Call::new(op, &to, from)));
        to
    }

    /// A new register with a ramp's numbers.
    pub fn spread(&mut self, ramp: Ramp) -> Register {
        let to = self.register();
        self.emit(Step::Ramp { to, ramp });
        to
    }
}
