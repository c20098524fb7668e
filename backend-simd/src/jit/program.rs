//! A program of the generating tier: which routines a launch gets, and when they are compiled.
//!
//! A program has a *general* routine, which computes one vector of any launch at a time and checks
//! every load. A kind of launch that has taken long enough also gets a routine for its
//! [`Interior`], with sizes built in, few checks, and several vectors and rows in a step. The
//! general one then does only the edges. Lanes run along x; a grid with short rows is laid out as
//! one line.

use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::backend::{Capabilities, Launch, Program, Storage, Target};
use percell_core::ir::Module;
use percell_core::passes::{self, Interior};
use smallvec::{SmallVec, smallvec};

use super::frame::CheckedLaunch;
use super::history::{History, LaunchKey, LaunchRecord};
use super::isa::Isa;
use super::lower::lower;
use super::outputs::{OutputSlice, OutputSlices};
use super::routine::Routine;
use super::run::GridRun;
use super::step::{self, StepShape};
use crate::Eagerness;
use crate::portable::Portable;

// Rough times in nanoseconds. They choose between ways to get the same result.
/// The time of one unit of a routine's effort.
const EFFORT_TIME: f32 = 0.25;
/// The time to compile an interior, and what each of its operations adds.
const COMPILE_TIME: [f32; 2] = [60_000.0, 2_000.0];
/// A run that takes longer than this gains from other threads.
const SOLO_TIME: f32 = 40_000.0;

/// Passes recurse as deep as a module nests, and the caller's stack may be small.
const STACK_BYTES: usize = 4 << 20;

pub struct JitProgram {
    isa: &'static dyn Isa,
    /// Owns the module, and runs it if the system comes to refuse executable memory.
    portable: Portable,
    eagerness: Eagerness,
    /// The uniforms that shape indices and loops, which an interior has built in.
    structural: Vec<usize>,
    compile_time: f32,
    /// The module with all its cells laid out along x.
    line: OnceLock<Module>,
    /// The general routine of the module, and that of its line. `None` if the system refused it.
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
    pub fn new(isa: &'static dyn Isa, eagerness: Eagerness, portable: Portable) -> Self {
        let module = portable.module();
        Self {
            isa,
            structural: passes::structural_uniforms(module),
            compile_time: COMPILE_TIME[0] + COMPILE_TIME[1] * module.body().size() as f32,
            portable,
            eagerness,
            line: OnceLock::new(),
            general: Default::default(),
            history: History::new(),
        }
    }

    fn arrange(&self, launch: &Launch<'_>) -> Arrangement<'_> {
        let (module, lanes) = (self.portable.module(), self.isa.lanes());
        if launch.size[0] as usize >= lanes {
            return Arrangement { module, is_line: false, grid: launch.size };
        }
        let module = self.line.get_or_init(|| with_deep_stack(|| passes::linearize(module)));
        Arrangement { module, is_line: true, grid: [launch.cells().max(lanes) as u32, 1, 1] }
    }

    fn general(&self, Arrangement { module, is_line, .. }: Arrangement<'_>) -> Option<&Routine> {
        let compile = || with_deep_stack(|| Routine::general(self.isa, module).ok());
        self.general[usize::from(is_line)].get_or_init(compile).as_ref()
    }

    fn interior(&self, arrangement: Arrangement<'_>, launch: &Launch<'_>) -> Option<Routine> {
        let grid = arrangement.grid.map(|it| 0..it);
        let mut interior =
            Interior::of(arrangement.module, launch, &grid, &Capabilities::default());
        let walks = step::walks_along_rows(&interior);
        if !walks.is_empty() {
            interior.module = passes::partial_unroll(&interior.module, &walks);
        }
        Routine::interior(self.isa, &interior).ok()
    }

    /// Computes every cell into outputs that hold at least a vector. Returns false if the system
    /// refuses executable memory.
    fn fill(&self, launch: &Launch<'_>, outputs: &[OutputSlice<'_>]) -> Result<bool> {
        let arrangement @ Arrangement { module, is_line, grid } = self.arrange(launch);
        let checked = CheckedLaunch::new(module, launch, is_line, grid, outputs)?;
        let key = LaunchKey::of(launch, &self.structural);
        let mut record = self.history.get(&key);
        let likely_time =
            |it: &Routine| launch.cells().div_ceil(it.step.lanes) as f32 * it.effort * EFFORT_TIME;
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
                Some(run.shared(time)?)
            } else {
                run.alone(2.0 * SOLO_TIME)?
            };
            // A run that this thread gave up on is long, so it counts as enough to pay for
            // compiling.
            let time = taken.unwrap_or(self.compile_time);
            record = LaunchRecord { spent: record.spent + time, last: Some(time), ..record };
            if taken.is_some() {
                self.history.set(key, record);
                return Ok(true);
            }
        }
    }

    /// [`Self::fill`] for fewer cells than the whole vector that generated code writes.
    fn fill_few(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let (outputs, lanes) = (self.portable.module().outputs(), self.isa.lanes());
        let mut spare: SmallVec<[SmallVec<[u32; 64]>; 2]> = outputs
            .iter()
            .map(|it| smallvec![0; lanes * it.components() * it.element().size() / 4])
            .collect();
        let mut padded: SmallVec<[_; 2]> =
            spare.iter_mut().map(|words| Target::new(&mut words[..])).collect();
        let is_filled = self
            .fill(launch, &padded.iter_mut().map(OutputSlice::of).collect::<OutputSlices<'_>>())?;
        for (to, from) in targets.iter_mut().map(Target::bytes).zip(&mut padded) {
            to.copy_from_slice(&from.bytes()[..to.len()]);
        }
        Ok(is_filled)
    }
}

impl Program for JitProgram {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.portable.module().outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let is_filled = if launch.cells() < self.isa.lanes() {
            self.fill_few(launch, targets)?
        } else {
            self.fill(
                launch,
                &targets.iter_mut().map(OutputSlice::of).collect::<OutputSlices<'_>>(),
            )?
        };
        if is_filled { Ok(()) } else { self.portable.run_into(launch, targets) }
    }

    fn code(&self) -> Option<String> {
        let (module, step) = (self.portable.module(), StepShape::single(self.isa.lanes()));
        Some(with_deep_stack(|| lower(module, None, step).function.to_string()))
    }
}

fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 4, STACK_BYTES, work)
}
