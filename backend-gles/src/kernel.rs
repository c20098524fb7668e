//! A module, and what can be worked out about it without a driver.

use std::sync::Arc;

use percell_core::Result;
use percell_core::data::{Element, Elements, Shape};
use percell_core::gpu::Form;
use percell_core::ir::*;
use percell_core::passes::Tile;

use crate::glsl::{self, Plan};
use crate::pass::Pass;
use crate::placement::{Demand, Origin, Placement};
use crate::profile::Profile;

/// The length of every dimension in the run that stands for all when there has been none.
const TYPICAL_LENGTH: u32 = 64;

pub struct Kernel {
    /// The module as it was given.
    pub plain: Arc<Form>,
    pub profile: Profile,
    /// Whether each input is loaded from.
    pub loads: Vec<bool>,
    /// The bits of each table that is too long for the shader's text. They follow the inputs.
    tables: Vec<Option<Vec<u32>>>,
    can_fail: bool,
}

impl Kernel {
    pub fn new(module: Module, profile: Profile) -> Self {
        let mut loads = vec![false; module.inputs().len()];
        for value in module.values() {
            if let Some(Op::Load(input, _) | Op::LoadPart(_, input, _)) = module.op(value) {
                loads[input.index()] = true;
            }
        }
        let bits = |table: &Table| {
            let bits = table.elements.iter().map(|it| it.bits() as u32);
            (!glsl::spells_out(table, profile.tier)).then(|| bits.collect())
        };
        let tables = module.tables().iter().map(bits).collect();
        let can_fail = glsl::can_fail(&module);
        Self { plain: Arc::new(Form::plain(module)), profile, loads, tables, can_fail }
    }

    /// The tables that travel as arrays.
    pub fn tables(&self) -> impl Iterator<Item = Option<(Shape, Elements<'_>)>> {
        self.tables.iter().zip(self.plain.module.tables()).map(|(bits, table)| {
            let bits = bits.as_deref()?;
            let elements = match table.ty {
                Type::F32 => Elements::F32(bytemuck::cast_slice(bits)),
                Type::I32 => Elements::I32(bytemuck::cast_slice(bits)),
                _ => Elements::U32(bits),
            };
            Some((Shape::new(&[bits.len()])?, elements))
        })
    }

    /// Decides a run's passes, and the places of its inputs and tables.
    pub fn lay_out(
        &self,
        tiling: ([u32; 3], Tile),
        arrays: &[Option<Demand>],
    ) -> Result<(Vec<Pass>, Placement)> {
        let passes = Pass::plan(self.plain.module.outputs(), tiling, self.can_fail, &self.profile);
        let blocks = passes.iter().map(Pass::blocks).max().unwrap_or(0);
        Ok((passes, Placement::new(arrays, blocks, &self.profile)?))
    }

    /// The shaders of a run on small arrays from the host.
    pub fn typical_code(&self) -> Result<String> {
        let module = &self.plain.module;
        let reads = |axis| {
            module.values().any(|value| match *module.definition(value) {
                Definition::Ambient(Ambient::Cell(it) | Ambient::Part(_, Quantity::Cell(it))) => {
                    it == axis
                }
                _ => false,
            })
        };
        let size = Axis::ALL.map(|it| if it == Axis::X || reads(it) { TYPICAL_LENGTH } else { 1 });
        let input = |(input, &loaded): (&Input, &bool)| {
            let mut lengths = vec![TYPICAL_LENGTH as usize; input.rank.into()];
            if let [_, _, _, last] | [_, _, last] = &mut lengths[..]
                && (input.rank == 4 || input.element == Element::U8)
            {
                *last = 4;
            }
            Shape::new(&lengths).filter(|_| loaded).map(|shape| (shape, input.element))
        };
        let inputs = module.inputs().iter().zip(&self.loads).map(input);
        let tables = self.tables().map(|it| it.map(|(shape, it)| (shape, it.element())));
        let demand =
            |(shape, element)| Demand { element, shape, origin: Origin::Host, wants_quads: false };
        let demands: Vec<_> = inputs.chain(tables).map(|it| it.map(demand)).collect();

        let (passes, placement) = self.lay_out((size, Tile::SINGLE), &demands)?;
        let write = |pass| glsl::write(&self.plain, &Plan::plain(self, &placement, pass));
        let texts = passes.iter().map(|pass| write(pass).map(|it| it.text));
        Ok(texts.collect::<Result<Vec<_>>>()?.join("\n"))
    }
}
