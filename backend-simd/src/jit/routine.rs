//! Code for a module that is ready to run, and what calling it takes.

use percell_core::Span;
use percell_core::analysis::ranges::Region;
use percell_core::ir::{Fault, Module, Table, Type};
use percell_core::passes::Interior;

use super::function::Argument;
use super::host::{EFFORT_TIME, Executable};
use super::isa::{Isa, MachineCode};
use super::lower::{Lowered, lower};
use super::step::StepShape;

pub struct Routine {
    /// An instruction set that this processor has.
    pub isa: &'static dyn Isa,
    pub code: Executable,
    pub step: StepShape,
    /// The only cells that it may be given. `None` means any at all, even outside the grid.
    pub region: Option<Region>,
    pub arguments: Vec<Argument>,
    pub frame_slots: usize,
    pub local_slots: usize,
    /// Whether the first of those hold [requests](super::calls).
    pub has_calls: bool,
    pub faults: Vec<(Fault, Span)>,
    pub tables: Vec<Vec<u32>>,
    /// The likely effort of one vector, in additions.
    pub effort: f32,
}

impl Routine {
    /// Computes any cell of any launch, and checks every load.
    pub fn general(isa: &'static dyn Isa, module: &Module, step: StepShape) -> Option<Self> {
        Self::new(isa, module, None, step)
    }

    /// Computes only an interior's cells, and is faster at it.
    pub fn interior(isa: &'static dyn Isa, interior: &Interior, step: StepShape) -> Option<Self> {
        Self::new(isa, &interior.module, Some(interior), step)
    }

    /// 0 if it is general, and 1 if it is an interior's.
    pub fn kind(&self) -> usize {
        self.region.is_some().into()
    }

    /// The likely time of one cell, in nanoseconds.
    pub fn cell_time(&self) -> f32 {
        self.effort * EFFORT_TIME * self.step.vectors() as f32 / self.step.cells() as f32
    }

    /// `None` if its code is too long, or the host refuses it.
    fn new(
        isa: &'static dyn Isa,
        module: &Module,
        interior: Option<&Interior>,
        step: StepShape,
    ) -> Option<Self> {
        assert!(isa.is_supported(), "this processor lacks {}", isa.instruction_set());
        let Lowered { function, local_slots, has_calls, faults, effort } =
            lower(module, interior, step);
        let MachineCode { bytes, arguments, frame_slots, .. } = isa.compile(&function)?;
        Some(Self {
            isa,
            code: Executable::new(bytes)?,
            step,
            region: interior.map(|it| it.region.clone()),
            arguments,
            frame_slots,
            local_slots,
            has_calls,
            faults,
            tables: module.tables().iter().map(words).collect(),
            effort,
        })
    }
}

fn words(table: &Table) -> Vec<u32> {
    let halves = 0..if table.ty == Type::F64 { 2 } else { 1 };
    table
        .elements
        .iter()
        .flat_map(|it| halves.clone().map(|half| (it.bits() >> (32 * half)) as u32))
        .collect()
}
