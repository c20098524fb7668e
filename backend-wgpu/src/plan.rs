//! Plans a run: the places of its arrays, and its one dispatch.

use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Program;
use percell_core::ir::{Output, Table};
use percell_core::passes::{FillLoops, GROUP_SIDE};
use percell_gpu::{Dispatch, Job, Planner, Settings, TILES, Variant, Workarounds};

use crate::context::Memory;
use crate::grid::{group_for, groups_for};
use crate::placement::{ArrayUse, Limits, Placement, stored_words};
use crate::shader::{self, Language, ShaderKey};
use crate::spill::{MAX_KEPT_LENGTH, Spill};

/// All that planning a run needs to know of a device.
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub limits: Limits,
    pub workarounds: Workarounds,
    /// What [`Options::tiles`](crate::Options::tiles) asked for.
    pub tiles: Option<bool>,
    /// What [`Options::work_group_memory`](crate::Options::work_group_memory) asked for.
    pub shares: Option<bool>,
}

impl Planner for Profile {
    type Array = Arc<Memory>;
    type Layout = Placement;
    type Key = ShaderKey;

    fn settings(&self) -> Settings {
        let fills = FillLoops { max_unrolled: MAX_KEPT_LENGTH, stores: 16 };
        Settings {
            integers: true,
            workarounds: self.workarounds,
            fills,
            tiles: self.tiles,
            shares: self.shares,
        }
    }

    fn inlines(&self, _: &Table) -> bool {
        false
    }

    fn tiles(&self, _: &[Output], _: [u32; 3]) -> Option<&'static [[u32; 2]]> {
        Some(&TILES)
    }

    fn has_square_groups(&self, [x, y, _]: [u32; 3]) -> bool {
        x.min(y) >= GROUP_SIDE / 2
    }

    fn plan(&self, job: &Job<'_, Arc<Memory>>) -> Result<(Placement, Vec<Dispatch<ShaderKey>>)> {
        let (variant, cells) = (&job.schedule.variant, job.launch.cells());
        let (size, spill) = (variant.tile().covering(job.launch.size), Spill::of_variant(variant));
        let inputs = job.operands.iter().map(|operand| {
            let words = operand.as_ref().map(|it| stored_words(it.element, it.shape.elements()));
            words.map(|words| ArrayUse { words, is_written: false })
        });
        let outputs =
            job.outputs.iter().map(|it| stored_words(it.element(), cells * it.components()));
        let written = outputs.chain([spill.words(groups_for(size))]);
        let written =
            written.map(|words| (words > 0).then_some(ArrayUse { words, is_written: true }));
        // Arrays are numbered so: the inputs, then the outputs, then the spill.
        let uses: Vec<_> = inputs.chain(written).collect();

        let group =
            if variant.sharing.is_some() { [GROUP_SIDE, GROUP_SIDE, 1] } else { group_for(size) };
        let placement = Placement::new(&uses, &self.limits)?;
        let shader = ShaderKey::new(job, &placement, group);
        let (max_groups, max_span) = (spill.max_groups(), self.limits.groups);
        Ok((placement, vec![Dispatch { shader, size, group, max_groups, max_span }]))
    }

    fn shader_text(&self, variant: &Variant, key: &ShaderKey) -> Result<String> {
        Ok(shader::translate(variant, key, Language::Wgsl)?.code().unwrap_or_default())
    }
}
