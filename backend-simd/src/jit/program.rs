//! A program of the generating tier: which routines a launch gets, and when they are compiled.
//!
//! A program has a *general* routine, which computes one vector of any launch at a time and checks
//! every load. A kind of launch that has taken long enough also gets a routine for its
//! [`Interior`], with sizes built in, few checks, and several vectors and rows in a step. The
//! general one then does only the edges.
//!
//! Lanes run along x, and a grid whose rows are shorter than a vector is laid out as one line.
//!
//! The general routine uses the narrowest instruction set, since an edge is at least one of its
//! vectors wide. An interior gets the widest whose vectors fit in it.

use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::backend::{Capabilities, Launch, Program, Storage, Target};
use percell_core::future::block_on;
use percell_core::ir::Module;
use percell_core::passes::{self, Interior};
use smallvec::{SmallVec, smallvec};

use super::frame::CheckedLaunch;
use super::history::{History, LaunchKey, LaunchRecord};
use super::host::{COMPILE_TIME, SOLO_TIME};
use super::isa::Isa;
use super::lower::lower;
use super::outputs::OutputSlice;
use super::routine::Routine;
use super::run::GridRun;
use super::step::{self, StepShape};
use super::tiles;
use crate::Eagerness;
use crate::portable::Portable;

/// Passes recurse as deep as a module nests, and the caller's stack may be small.
const STACK_BYTES: usize = 1 << 20;

pub struct JitProgram {
    /// The instruction sets that it may use, widest first.
    isas: Vec<&'static dyn Isa>,
    /// Owns the module, and runs it if the host refuses its code.
    portable: Portable,
    eagerness: Eagerness,
    /// The uniforms that shape indices and loops, which an interior has built in.
    structural: Vec<usize>,
    compile_time: f32,
    /// The module with all its cells laid out along x.
    line: OnceLock<Module>,
    /// The general routine of the module, and that of its line. `None` if the host refused it.
    general: [OnceLock<Option<Routine>>; 2],
    history: History,
}

/// How a launch's cells are arranged for generated code: as they are, or in one line.
#[derive(Clone, Copy)]
struct Arrangement<'a> {
    module: &'a Module,
    is_line: bool,
    grid: [u32; 3],
}

impl JitProgram {
    pub fn new(isas: &[&'static dyn Isa], eagerness: Eagerness, portable: Portable) -> Self {
        let module = portable.module();
        Self {
            isas: isas.to_vec(),
            structural: passes::structural_uniforms(module),
            compile_time: COMPILE_TIME[0] + COMPILE_TIME[1] * module.body().size() as f32,
            portable,
            eagerness,
            line: OnceLock::new(),
            general: Default::default(),
            history: History::new(),
        }
    }

    fn narrowest(&self) -> &'static dyn Isa {
        *self.isas.last().expect("it has an instruction set")
    }

    fn arrange(&self, launch: &Launch<'_>) -> Arrangement<'_> {
        let (module, lanes) = (self.portable.module(), self.narrowest().lanes());
        if launch.size[0] as usize >= lanes {
            return Arrangement { module, is_line: false, grid: launch.size };
        }
        let module = self.line.get_or_init(|| with_deep_stack(|| passes::linearize(module)));
        Arrangement { module, is_line: true, grid: [launch.cells().max(lanes) as u32, 1, 1] }
    }

    fn general(&self, Arrangement { module, is_line, .. }: Arrangement<'_>) -> Option<&Routine> {
        let compile = || with_deep_stack(|| Routine::general(self.narrowest(), module));
        self.general[usize::from(is_line)].get_or_init(compile).as_ref()
    }

    /// The routine for a launch's interior, if that holds a vector and the host takes its code.
    fn interior(
        &self,
        Arrangement { module, grid, .. }: Arrangement<'_>,
        launch: &Launch<'_>,
    ) -> Option<Routine> {
        let mut interior = prepare_interior(module, launch, grid);
        let columns = &mut interior.region[0];
        *columns = tiles::between_edges(&(0..grid[0]), columns, self.narrowest().lanes());
        let isa = self.isas.iter().find(|it| it.lanes() <= columns.len())?;
        Routine::interior(*isa, &interior)
    }

    /// Computes every cell into outputs that hold at least a vector. Returns false if the host
    /// refuses the code.
    async fn fill(&self, launch: &Launch<'_>, outputs: &[OutputSlice<'_>]) -> Result<bool> {
        let arrangement @ Arrangement { module, is_line, grid } = self.arrange(launch);
        let checked = CheckedLaunch::new(module, launch, is_line, grid, outputs)?;
        let key = LaunchKey::of(launch, &self.structural);
        let mut record = self.history.get(&key);
        let likely_time =
            |it: &Routine| launch.cells().next_multiple_of(it.step.lanes) as f32 * it.cell_time();
        let Some(general) = self.general(arrangement) else { return Ok(false) };
        loop {
            let mut time = record.last.unwrap_or_else(|| likely_time(general));
            let pays = match self.eagerness {
                Eagerness::WhenItPays => record.spent + time > self.compile_time,
                eagerness => eagerness == Eagerness::Always,
            };
            if pays && record.interior.is_none() {
                let interior = with_deep_stack(|| self.interior(arrangement, launch));
                time = interior
                    .as_ref()
                    .map_or(time, |it| likely_time(it).max(record.last.unwrap_or(0.0)));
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

    /// [`Self::fill`] for fewer cells than the whole vector that generated code writes.
    async fn fill_few(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let (outputs, lanes) = (self.portable.module().outputs(), self.narrowest().lanes());
        let mut spare: SmallVec<[SmallVec<[u32; 64]>; 2]> = outputs
            .iter()
            .map(|it| smallvec![0; lanes * it.components() * it.element().size() / 4])
            .collect();
        let mut padded: SmallVec<[_; 2]> =
            spare.iter_mut().map(|words| Target::new(&mut words[..])).collect();
        let is_filled = self.fill(launch, &OutputSlice::each_of(&mut padded)).await?;
        for (to, from) in targets.iter_mut().map(Target::bytes).zip(&mut padded) {
            to.copy_from_slice(&from.bytes()[..to.len()]);
        }
        Ok(is_filled)
    }

    /// [`Self::fill`] for any number of cells.
    async fn fill_any(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        if launch.cells() < self.narrowest().lanes() {
            self.fill_few(launch, targets).await
        } else {
            self.fill(launch, &OutputSlice::each_of(targets)).await
        }
    }
}

impl Program for JitProgram {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.portable.module().outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let is_filled = block_on(self.fill_any(launch, targets))?;
        if is_filled { Ok(()) } else { self.portable.run_into(launch, targets) }
    }

    #[cfg(target_arch = "wasm32")]
    fn run_into_async<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        targets: &'a mut [Target<'_>],
    ) -> percell_core::future::BoxFuture<'a, Result<()>> {
        Box::pin(async {
            percell_core::time_slice::pause().await;
            let is_filled = self.fill_any(launch, targets).await?;
            if is_filled { Ok(()) } else { self.portable.run_into_async(launch, targets).await }
        })
    }

    fn code(&self) -> Option<String> {
        let (module, step) = (self.portable.module(), StepShape::single(self.narrowest().lanes()));
        Some(with_deep_stack(|| lower(module, None, step).function.to_string()))
    }
}

/// The instructions of a launch's general routine and of its interior's, whether or not this
/// processor could run them.
pub fn instructions(isa: &dyn Isa, module: &Module, launch: &Launch<'_>) -> [Vec<u8>; 2] {
    let interior = prepare_interior(module, launch, launch.size);
    let step = StepShape::for_interior(&interior, isa.lanes(), isa.vector_registers());
    let general = lower(module, None, StepShape::single(isa.lanes()));
    [general, lower(&interior.module, Some(&interior), step)].map(|lowered| {
        let code = isa.compile(&lowered.function);
        code.bytes[..code.instruction_bytes].to_vec()
    })
}

fn prepare_interior(module: &Module, launch: &Launch<'_>, grid: [u32; 3]) -> Interior {
    let mut interior =
        Interior::of(module, launch, &grid.map(|it| 0..it), &Capabilities::default());
    let walks = step::walks_along_rows(&interior);
    if !walks.is_empty() {
        interior.module = passes::partial_unroll(&interior.module, &walks);
    }
    interior
}

fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    percell_core::host::with_stack(STACK_BYTES, work)
}
