//! Machine code for a module, in memory that is first writable and then executable, never both.

use std::io;

use memmap2::{Mmap, MmapMut};
use percell_core::Span;
use percell_core::analysis::ranges::Region;
use percell_core::ir::{Fault, Module, Table, Type};
use percell_core::passes::Interior;

use super::assembler::Assembler;
use super::lir::{Argument, Function};
use super::step::Step;
use super::{Native, allocate, lower};

pub struct Routine {
    pub code: Mmap,
    pub step: Step,
    /// The only cells that it may be given. `None` means any at all, even outside the grid.
    pub region: Option<Region>,
    pub arguments: Vec<Argument>,
    pub frame_slots: usize,
    pub local_slots: usize,
    pub faults: Vec<(Fault, Span)>,
    pub tables: Vec<Vec<u32>>,
    /// The likely effort of one vector, in additions.
    pub effort: f32,
}

impl Routine {
    /// Computes any cell of any launch, and checks every load.
    pub fn general(module: &Module) -> io::Result<Self> {
        Self::new(module, None, Step::single(Native::LANES))
    }

    pub fn interior(interior: &Interior) -> io::Result<Self> {
        let step = Step::for_interior(interior, Native::LANES, Native::REGISTERS[1].into());
        Self::new(&interior.module, Some(interior), step)
    }

    fn new(module: &Module, interior: Option<&Interior>, step: Step) -> io::Result<Self> {
        let (function, effort) = lower::lower(module, interior, step);
        let (bytes, frame_slots) = allocate::assemble::<Native>(&function);
        let Function { arguments, local_slots, faults, .. } = function;
        Ok(Self {
            code: executable(&bytes)?,
            step,
            region: interior.map(|it| it.region.clone()),
            arguments,
            frame_slots,
            local_slots,
            faults,
            tables: module.tables().iter().map(words).collect(),
            effort,
        })
    }
}

pub fn executable(bytes: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(bytes.len())?;
    pages.copy_from_slice(bytes);
    pages.make_exec()
}

fn words(table: &Table) -> Vec<u32> {
    let halves = 0..if table.ty == Type::F64 { 2 } else { 1 };
    table
        .elements
        .iter()
        .flat_map(|it| halves.clone().map(|half| (it.bits() >> (32 * half)) as u32))
        .collect()
}
