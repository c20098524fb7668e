//! A module's routines: which of them a launch gets, and when they are compiled. Times are in
//! nanoseconds.
//!
//! A module has a *general* routine, which computes any launch and checks every load. A kind of launch
//! also gets a routine for its [`Interior`], with sizes built in, few checks, and several vectors and
//! rows in a step. The general one then does only the edges.
//!
//! That pays once the general code has taken, or is about to take, as long as compiling would. So no
//! series of launches takes more than about twice as long as it would with foresight.
//!
//! Lanes run along x, and a grid whose rows are shorter than a vector is laid out as one line. The
//! general routine uses the narrowest instruction set, since an edge is at least one of its vectors
//! wide. An interior gets the widest whose vectors fit in it.

use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::backend::{Capabilities, Launch, Target};
use percell_core::ir::Module;
use percell_core::passes::{self, Interior};
use smallvec::{SmallVec, smallvec};

use super::Generator;
use super::frame::CheckedLaunch;
use super::history::History;
use super::host::{self, COMPILE_TIME, EFFORT_TIME, SOLO_TIME};
use super::isa::Isa;
use super::lower::lower;
use super::outputs::OutputSlice;
use super::routine::Routine;
use super::run::GridRun;
use super::step::{self, StepShape};
use super::tiles;
use crate::Eagerness;

/// Passes recurse as deep as a module nests, and the caller's stack may be small.
const STACK_BYTES: usize = 1 << 20;

/// What kind of code a module gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Vectors,
    /// One cell in each vector.
    Scalars,
    /// For cells that come from a list, and so have no interior. The general routine is wider instead.
    Listed,
}

impl Style {
    pub fn capabilities(self) -> Capabilities {
        let mut capabilities = crate::capabilities();
        capabilities.divides_by_constants = self == Self::Scalars;
        capabilities
    }
}

pub struct CompiledModule {
    pub generator: Generator,
    pub module: Module,
    style: Style,
    pub compile_time: f32,
    /// The module with all its cells laid out along x.
    line: OnceLock<Module>,
    /// The general routine of the module, and that of its line. `None` if the host refused it.
    general: [OnceLock<Option<Routine>>; 2],
    history: History<LaunchRecord>,
}

/// What is known of one kind of launch. Times are summed over threads.
#[derive(Clone, Default)]
struct LaunchRecord {
    /// The time that all such launches took.
    spent: f32,
    /// The time that the latest took.
    last: Option<f32>,
    /// `None` until its interior is compiled, and `Some(None)` if it has no routine.
    interior: Option<Option<Arc<Routine>>>,
}

/// How a launch's cells are arranged for generated code: as they are, or in one line.
#[derive(Clone, Copy)]
struct Arrangement<'a> {
    module: &'a Module,
    is_line: bool,
    grid: [u32; 3],
}

/// What a launch is likely to take, if each loop whose count isn't known repeats equally often.
#[derive(Clone, Copy)]
pub struct Estimate {
    /// From its start to its end.
    pub time: f32,
    /// How many neighbours along x go through a loop together.
    pub width: usize,
}

impl CompiledModule {
    pub fn new(generator: &Generator, module: Module, style: Style) -> Self {
        Self {
            generator: generator.clone(),
            style,
            compile_time: COMPILE_TIME[0] + COMPILE_TIME[1] * module.body().size() as f32,
            line: OnceLock::new(),
            general: Default::default(),
            history: History::of(&module),
            module,
        }
    }

    /// The general routine's instruction set and step.
    fn general_shape(&self) -> (&'static dyn Isa, StepShape) {
        let isas = &self.generator.isas;
        let (widest, narrowest) = (isas[0], isas[isas.len() - 1]);
        match self.style {
            Style::Vectors => (narrowest, StepShape::single(narrowest.lanes())),
            Style::Scalars => (narrowest, StepShape::scalar(narrowest.lanes())),
            Style::Listed => {
                (widest, StepShape { columns: 2, ..StepShape::single(widest.lanes()) })
            }
        }
    }

    /// The fewest cells that its code computes at a time.
    pub fn min_width(&self) -> usize {
        self.general_shape().1.cells()
    }

    fn arrange(&self, launch: &Launch<'_>) -> Arrangement<'_> {
        let (module, width) = (&self.module, self.min_width());
        if launch.size[0] as usize >= width {
            return Arrangement { module, is_line: false, grid: launch.size };
        }
        let module = self.line.get_or_init(|| with_deep_stack(|| passes::linearize(module)));
        Arrangement { module, is_line: true, grid: [launch.cells().max(width) as u32, 1, 1] }
    }

    fn general(&self, Arrangement { module, is_line, .. }: Arrangement<'_>) -> Option<&Routine> {
        let (isa, step) = self.general_shape();
        let compile = || with_deep_stack(|| Routine::general(isa, module, step));
        self.general[usize::from(is_line)].get_or_init(compile).as_ref()
    }

    /// A launch's interior with its instruction set and step, if it holds one.
    fn interior(
        &self,
        Arrangement { module, grid, .. }: Arrangement<'_>,
        launch: &Launch<'_>,
    ) -> Option<(&'static dyn Isa, Interior, StepShape)> {
        (self.style != Style::Listed).then_some(())?;
        let mut interior = prepare_interior(module, launch, grid, self.style);
        let columns = &mut interior.region[0];
        *columns = tiles::between_edges(&(0..grid[0]), columns, self.min_width());
        if self.style == Style::Scalars {
            let isa = Some(self.general_shape().0).filter(|_| columns.start < columns.end)?;
            let step = StepShape::scalar_for_interior(&interior, isa.lanes());
            return Some((isa, interior, step));
        }
        let isa = *self.generator.isas.iter().find(|it| it.lanes() <= columns.len())?;
        let step = StepShape::for_interior(&interior, isa.lanes(), isa.vector_registers());
        Some((isa, interior, step))
    }

    /// What a launch is likely to take on the general routine, summed over threads. It is quick to tell.
    pub fn general_time(&self, launch: &Launch<'_>) -> f32 {
        self.general(self.arrange(launch)).map_or(0.0, |it| likely_time(it, launch))
    }

    /// What it is likely to take on the best routine. This takes almost as long as compiling that.
    pub fn estimate(&self, launch: &Launch<'_>) -> Estimate {
        let arrangement = self.arrange(launch);
        let (effort, step) = match self.interior(arrangement, launch) {
            Some((_, it, step)) => (lower(&it.module, Some(&it), step).effort, step),
            None => {
                let step = self.general_shape().1;
                (lower(arrangement.module, None, step).effort, step)
            }
        };
        let rounds = launch.cells().div_ceil(step.cells()).div_ceil(host::threads());
        let time = (rounds * step.vectors()) as f32 * effort * EFFORT_TIME;
        Estimate { time, width: step.size()[0] as usize }
    }

    /// Computes every cell. Returns false if the host refuses the code.
    pub async fn fill(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        if launch.cells() < self.min_width() {
            self.fill_few(launch, targets).await
        } else {
            self.fill_whole_steps(launch, &OutputSlice::each_of(targets)).await
        }
    }

    /// [`Self::fill`] for outputs that hold at least a step of the general routine.
    async fn fill_whole_steps(
        &self,
        launch: &Launch<'_>,
        outputs: &[OutputSlice<'_>],
    ) -> Result<bool> {
        let arrangement @ Arrangement { module, is_line, grid } = self.arrange(launch);
        let checked = CheckedLaunch::new(module, launch, is_line, grid, outputs)?;
        let (key, mut record) = self.history.get(launch);
        let Some(general) = self.general(arrangement) else { return Ok(false) };
        loop {
            let mut time = record.last.unwrap_or_else(|| likely_time(general, launch));
            let pays = match self.generator.eagerness {
                Eagerness::WhenItPays => record.spent + time > self.compile_time,
                eagerness => eagerness != Eagerness::Never,
            };
            if pays && record.interior.is_none() {
                let interior = with_deep_stack(|| {
                    let (isa, interior, step) = self.interior(arrangement, launch)?;
                    Routine::interior(isa, &interior, step)
                });
                time = interior
                    .as_ref()
                    .map_or(time, |it| likely_time(it, launch).max(record.last.unwrap_or(0.0)));
                record.interior = Some(interior.map(Arc::new));
            }
            let interior = record.interior.as_ref().and_then(Option::as_deref);
            let run = GridRun { checked: &checked, grid, general, interior };
            let taken = if time > SOLO_TIME {
                Some(run.in_tiles(time).await?)
            } else {
                run.alone(2.0 * SOLO_TIME)?
            };
            // A run that this thread gave up on is long, so it counts as paying for a compilation.
            let time = taken.unwrap_or(self.compile_time);
            record = LaunchRecord { spent: record.spent + time, last: Some(time), ..record };
            if taken.is_some() {
                self.history.set(key, record);
                return Ok(true);
            }
        }
    }

    /// [`Self::fill`] for fewer cells than the whole step that generated code writes.
    async fn fill_few(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let (outputs, cells) = (self.module.outputs(), self.min_width());
        let mut spare: SmallVec<[SmallVec<[u32; 64]>; 2]> = outputs
            .iter()
            .map(|it| smallvec![0; cells * it.components() * it.element().size() / 4])
            .collect();
        let mut padded: SmallVec<[_; 2]> =
            spare.iter_mut().map(|words| Target::new(&mut words[..])).collect();
        let is_filled = self.fill_whole_steps(launch, &OutputSlice::each_of(&mut padded)).await?;
        for (to, from) in targets.iter_mut().map(Target::bytes).zip(&mut padded) {
            to.copy_from_slice(&from.bytes()[..to.len()]);
        }
        Ok(is_filled)
    }

    /// The general routine's low-level IR.
    pub fn code(&self) -> String {
        with_deep_stack(|| lower(&self.module, None, self.general_shape().1).function.to_string())
    }
}

fn likely_time(routine: &Routine, launch: &Launch<'_>) -> f32 {
    launch.cells().max(routine.step.cells()) as f32 * routine.cell_time()
}

/// The instructions of a launch's general routine and of its interior's, whether or not this
/// processor could run them.
pub fn instructions(isa: &dyn Isa, module: &Module, launch: &Launch<'_>) -> [Vec<u8>; 2] {
    let interior = prepare_interior(module, launch, launch.size, Style::Vectors);
    let step = StepShape::for_interior(&interior, isa.lanes(), isa.vector_registers());
    let general = lower(module, None, StepShape::single(isa.lanes()));
    [general, lower(&interior.module, Some(&interior), step)].map(|lowered| {
        let code = isa.compile(&lowered.function).expect("a test's function isn't too long");
        code.bytes[..code.instruction_bytes].to_vec()
    })
}

fn prepare_interior(
    module: &Module,
    launch: &Launch<'_>,
    grid: [u32; 3],
    style: Style,
) -> Interior {
    let mut interior = Interior::of(module, launch, &grid.map(|it| 0..it), &style.capabilities());
    let walks = step::walks_along_rows(&interior);
    if !walks.is_empty() && style != Style::Scalars {
        interior.module = passes::partial_unroll(&interior.module, &walks);
    }
    interior
}

pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    percell_core::host::with_stack(STACK_BYTES, work)
}
