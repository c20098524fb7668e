//! A module, and the plan of its shader for a run. None of this needs a device.

use std::sync::Arc;

use percell_core::Result;
use percell_core::analysis::CoalescedLoad;
use percell_core::backend::Launch;
use percell_core::gpu::quads::{self, QUAD};
use percell_core::gpu::{Form, Recipe, Schedule};
use percell_core::ir::*;

use crate::grid::group_for;
use crate::placement::{Demand, Limits, Place, Placement, stored_bits, stored_words};
use crate::spill::Spill;

/// All that decides a shader's code, besides its module. No length is among it.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub recipe: Recipe,
    /// The invocations of a work group, along each axis.
    pub group: [u32; 3],
    /// The loads that need no bounds check, in order.
    pub inside: Vec<Value>,
    /// The loads that are served by whole quads.
    pub coalesced_loads: Vec<CoalescedLoad>,
    /// For each input, then for the tables, then for each output, then for the spill.
    places: Vec<Option<Place>>,
    /// The tables' number among those arrays.
    pub tables: usize,
    pub pages: Vec<Page>,
    pub page_words: u32,
    /// Whether the shader must hold up under fast math.
    pub is_guarded: bool,
}

/// A binding that holds arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    pub is_written: bool,
    /// Whether the shader sees it as vectors of four words.
    pub is_in_quads: bool,
}

impl Plan {
    pub fn place(&self, array: usize) -> Place {
        self.places[array].expect("every array that a module uses has a place")
    }

    /// An output's number among the arrays.
    pub fn output(&self, index: usize) -> usize {
        self.tables + 1 + index
    }

    /// The number among the arrays of the buffer for spilled local arrays.
    pub fn spill(&self) -> usize {
        self.places.len() - 1
    }

    /// Has quads serve a coalesced load, if its array lies so that they can.
    fn fetch_whole(&mut self, coalesced: &CoalescedLoad, input: Input, row: usize) {
        if !coalesced.is_aligned || quads::saving(coalesced) == 0 || !row.is_multiple_of(QUAD) {
            return;
        }
        match (stored_bits(input.element), self.place(coalesced.input.index())) {
            (8, _) => {}
            (32, Place { page, pages: 1, is_shared: false }) => self.pages[page].is_in_quads = true,
            _ => return,
        }
        self.coalesced_loads.push(coalesced.clone());
    }
}

/// What a run's shaders depend on, of a device.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub limits: Limits,
    pub is_guarded: bool,
    /// Whether the driver runs on the host's processor.
    pub is_software: bool,
    /// Whether to use tiles always or never, if the user chose.
    pub tiles: Option<bool>,
}

pub struct Kernel {
    /// The module as it was given.
    pub plain: Arc<Form>,
    pub profile: Profile,
    /// Whether each input is loaded from.
    loads: Vec<bool>,
    /// The bits of all tables, one after another.
    pub tables: Vec<u32>,
}

impl Kernel {
    pub fn new(module: Module, profile: Profile) -> Self {
        let mut loads = vec![false; module.inputs().len()];
        for value in module.values() {
            if let Some(Op::Load(input, _)) = module.op(value) {
                loads[input.index()] = true;
            }
        }
        let elements = module.tables().iter().flat_map(|it| &it.elements);
        let tables = elements.map(|it| it.bits() as u32).collect();
        Self { plain: Arc::new(Form::plain(module)), profile, loads, tables }
    }

    /// The arrays of a run, in the order of [`Plan::places`].
    pub fn demands(
        &self,
        cells: usize,
        lengths: impl Iterator<Item = usize>,
        spilled_words: u64,
    ) -> Vec<Option<Demand>> {
        let module = &self.plain.module;
        let read = |words| Demand { words, is_written: false };
        let inputs = (module.inputs().iter().zip(lengths).zip(&self.loads)).map(
            |((input, length), loads)| loads.then(|| read(stored_words(input.element, length))),
        );
        let tables = (!self.tables.is_empty()).then(|| read(self.tables.len() as u64));
        let outputs = module.outputs().iter().map(|&output| {
            let words = if output == Output::Pixel { cells } else { cells * output.components() };
            Some(Demand { words: words as u64, is_written: true })
        });
        let spill =
            (spilled_words > 0).then_some(Demand { words: spilled_words, is_written: true });
        inputs.chain([tables]).chain(outputs).chain([spill]).collect()
    }

    /// The plan that computes one cell an invocation, and checks every load.
    fn plain_plan(&self, placement: &Placement, size: [u32; 3]) -> Plan {
        let limits = &self.profile.limits;
        let pages = placement.blocks.iter().flat_map(|block| {
            let page = Page { is_written: block.is_written, is_in_quads: false };
            std::iter::repeat_n(page, block.pages(limits))
        });
        Plan {
            recipe: self.plain.recipe.clone(),
            group: group_for(size),
            inside: Vec::new(),
            coalesced_loads: Vec::new(),
            places: placement.places.clone(),
            tables: self.loads.len(),
            pages: pages.collect(),
            page_words: limits.page_words,
            is_guarded: self.profile.is_guarded,
        }
    }

    pub fn plan(&self, placement: &Placement, schedule: &Schedule, launch: &Launch<'_>) -> Plan {
        let mut plan = Plan {
            recipe: schedule.form.recipe.clone(),
            inside: schedule.inside.clone(),
            ..self.plain_plan(placement, schedule.tile().covering(launch.size))
        };
        for coalesced in &schedule.coalesced_loads {
            let shape = launch.inputs[coalesced.input.index()].shape;
            plan.fetch_whole(coalesced, self.plain.module[coalesced.input], shape[shape.len() - 1]);
        }
        plan
    }

    /// The plan that stands for all when there has been no run: one for small arrays.
    pub fn typical_plan(&self) -> Result<Plan> {
        let module = &self.plain.module;
        let demands = self.demands(1, std::iter::repeat(1), Spill::of(module).words(1));
        let placement = Placement::new(&demands, &self.profile.limits)?;
        let row = Definition::Ambient(Ambient::Cell(Axis::Y));
        let has_rows = module.values().any(|it| *module.definition(it) == row);
        Ok(self.plain_plan(&placement, [64, if has_rows { 64 } else { 1 }, 1]))
    }
}
