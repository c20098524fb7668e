//! A kernel without the tests that a launch decides: those for the grid's edge, and those for numbers
//! that are too large to occur.

use std::sync::Arc;

use percell_core::analysis::ranges::{LaunchBounds, Region};
use percell_core::backend::{Capabilities, Launch};
use percell_core::ir::{Module, Scalar};
use percell_core::passes::{Tile, bounded_interior};

use crate::cost::Cost;
use crate::{Settings, Workarounds};

/// A kernel whose launches keep deciding other things would keep compiling.
const MAX_MODULES: usize = 4;

/// A shader with an edge has each loop twice, and drivers are slow to compile many.
const MAX_LOOPS: usize = 4;
/// It also has six more uniforms, for which this leaves room.
const MAX_UNIFORMS: usize = 64;
/// Where both arms run, neighbours on the two sides of the edge share the iterations that the driver
/// allows. A cell of this many steps uses few of them.
const MAX_SHARED_STEPS: f64 = (1 << 18) as f64;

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
        launch: &Launch<'_>,
        bounds: &LaunchBounds,
        settings: Settings,
    ) -> Option<Interior> {
        let (module, region) = bounded_interior(kernel, bounds, &Capabilities::shader());
        let region = Some(region).filter(|it| *it != launch.size.map(|it| 0..it));
        if module.body().size() == kernel.body().size()
            || (region.is_some() && !may_have_edge(kernel, &module, launch, settings))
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

fn may_have_edge(
    kernel: &Module,
    interior: &Module,
    launch: &Launch<'_>,
    settings: Settings,
) -> bool {
    let mut loops = 0;
    kernel.body().walk(&mut |it| loops += usize::from(it.statement.is_loop()));
    let is_short = || {
        let cost = Cost::of(interior, launch, &[], None);
        !cost.is_guess && cost.steps <= MAX_SHARED_STEPS
    };
    loops <= MAX_LOOPS
        && kernel.uniforms().len() <= MAX_UNIFORMS
        && (!settings.workarounds.contains(Workarounds::COUNT_BOTH_ARMS) || is_short())
}
