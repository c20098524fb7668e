//! Computes the parts of each cell's reduction, and then the cells.

use percell_core::Result;
use percell_core::backend::{Array, Launch, Storage, Target};
use percell_core::data::Shape;
use percell_core::passes::reschedule::SplitReduction;

use super::{auxiliary, compile};
use crate::jit::compiled::{CompiledModule, Style};

pub struct Split {
    pub parts: CompiledModule,
    /// The grid of the parts.
    pub size: [u32; 3],
    whole: CompiledModule,
}

impl Split {
    pub fn new(
        direct: &CompiledModule,
        SplitReduction { parts, size, whole }: SplitReduction,
    ) -> Option<Self> {
        let parts = compile(direct, parts, Style::Vectors)?;
        let style =
            if size[2] as usize >= direct.min_width() { Style::Vectors } else { Style::Scalars };
        Some(Self { parts, size, whole: compile(direct, whole, style)? })
    }

    pub async fn fill(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let first = auxiliary(launch, self.size);
        let parts = self.parts.module.outputs().iter().map(|&it| Storage::host(it, first.cells()));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        let mut part_targets: Vec<_> = parts.iter_mut().filter_map(Storage::target).collect();
        if !self.parts.fill(&first, &mut part_targets).await? {
            return Ok(false);
        }
        let shape = Shape::new(&[launch.cells(), first.cells() / launch.cells()])
            .expect("the parts fit an array");
        let mut inputs = launch.inputs.to_vec();
        inputs.extend(parts.iter().map(|it| Array::new(shape, it.data())));
        let mut second = *launch;
        second.inputs = &inputs;
        self.whole.fill(&second, targets).await
    }
}
