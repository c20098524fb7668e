//! A kernel without the tests that a launch decides: those for the grid's edge, and those for numbers
//! that are too large to occur.

use std::sync::Arc;

use percell_core::analysis::ranges::{LaunchBounds, Ranges, Region};
use percell_core::backend::Capabilities;
use percell_core::ir::{Block, Module, Scalar, Statement};
use percell_core::passes::{Tile, bounded_interior};

use crate::{Settings, Workarounds};

/// A kernel whose launches keep deciding other things would keep compiling.
const MAX_MODULES: usize = 4;

/// A shader with an edge has each loop twice, and drivers are slow to compile many.
const MAX_LOOPS: usize = 4;
/// It also has six more uniforms, for which this leaves room.
const MAX_UNIFORMS: usize = 64;
/// Where both arms run, neighbours on the two sides of the edge share the 65,535 iterations that llvmpipe
/// allows.
const MAX_SHARED_ITERATIONS: f64 = 32_000.0;

/// A module for some of a grid's cells.
#[derive(Clone)]
pub(crate) struct Interior {
    /// The same in all that have the same module.
    pub number: usize,
    pub module: Arc<Module>,
    /// The cells, unless they are all.
    pub region: Option<Region>,
}

impl Interior {
    /// The first and last of its whole tiles along each axis, or nothing if it has no edge. These are the
    /// uniforms that [`version`](percell_core::passes::version) adds. It may have no whole tile.
    pub fn limits(&self, Tile { cells: [x, y], .. }: Tile) -> Option<Vec<Scalar>> {
        let mut limits = Vec::new();
        for (cells, step) in self.region.iter().flatten().zip([x, y, 1]) {
            let whole = cells.start.div_ceil(step)..cells.end / step;
            (!whole.is_empty()).then_some(())?;
            limits.extend([whole.start, whole.end - 1].map(|it| Scalar::I32(it as i32)));
        }
        Some(limits)
    }
}

/// The modules of a kernel's interiors so far.
#[derive(Default)]
pub(crate) struct Interiors(Vec<Arc<Module>>);

impl Interiors {
    /// The interior for launches with these bounds, if there is one that the driver can take.
    pub fn find(
        &mut self,
        kernel: &Module,
        bounds: &LaunchBounds,
        settings: Settings,
    ) -> Option<Interior> {
        let (module, region) = bounded_interior(kernel, bounds, &Capabilities::shader());
        let region = Some(region).filter(|it| *it != bounds.size.map(|it| 0..it));
        if module.body().size() == kernel.body().size()
            || (region.is_some() && !may_have_edge(kernel, bounds, settings))
        {
            return None;
        }
        let number = self.0.iter().position(|it| **it == module).unwrap_or(self.0.len());
        if number == self.0.len() {
            (number < MAX_MODULES).then(|| self.0.push(Arc::new(module)))?;
        }
        Some(Interior { number, module: self.0[number].clone(), region })
    }
}

fn may_have_edge(kernel: &Module, bounds: &LaunchBounds, settings: Settings) -> bool {
    let mut loops = 0;
    kernel.body().walk(&mut |it| loops += usize::from(it.statement.is_loop()));
    let is_short = || {
        let ranges = Ranges::bounded(kernel, &bounds.size.map(|it| 0..it), bounds);
        max_iterations(kernel.body(), &ranges) <= MAX_SHARED_ITERATIONS
    };
    loops <= MAX_LOOPS
        && kernel.uniforms().len() <= MAX_UNIFORMS
        && (!settings.workarounds.contains(Workarounds::COUNT_BOTH_ARMS) || is_short())
}

/// How many iterations a block's loops may run in all. Such a driver runs even an empty loop once.
fn max_iterations(block: &Block, ranges: &Ranges) -> f64 {
    let promised = |it: Option<u32>| it.map_or(f64::INFINITY, f64::from);
    let of = |statement: &Statement| {
        let inside: f64 = statement.blocks().map(|it| max_iterations(it, ranges)).sum();
        let repeats = match statement {
            Statement::For(it) => promised(it.max_repeats).min(ranges.get(it.count).max.max(0.0)),
            Statement::Loop(it) => promised(it.max_repeats) + 1.0,
            _ => return inside,
        };
        (repeats + 1.0) * (inside + 1.0)
    };
    block.instructions.iter().map(|it| of(&it.statement)).sum()
}
