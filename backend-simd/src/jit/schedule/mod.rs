//! Chooses each kind of launch a *schedule*: the grid and the code that compute it. Times are in
//! nanoseconds.
//!
//! | Schedule | For | How |
//! | --- | --- | --- |
//! | Direct | Most kernels | The launch's own cells are in the lanes of vectors |
//! | Scalar | Few cells, or short uneven loops of gathers | A cell at a time, with real branches |
//! | Reshaped | `i % width` and `i / width` on a flat output | A grid that has those rows |
//! | Compacted | Loops that neighbours leave at very different times | Stragglers are listed, and start again together |
//! | Split | Few cells, each with a long reduction | Lanes and threads share each cell's loop |
//! | Packed | Matrix products and their like | What all rows read is first copied into a better layout |
//! | Interpreted | Doubles with much `Math` | The portable tier, whose calls come a thousand at a time and so overlap |
//!
//! All give the same results. Estimates nominate a few, and the clock chooses among those.

mod compacted;
mod nominate;
mod packed;
mod race;
mod split;

use std::sync::Arc;

use percell_core::backend::{Launch, Program, Target};
use percell_core::ir::Module;
use percell_core::passes::{self, reschedule};
use percell_core::{ErrorKind, Result};
use web_time::Instant;

use super::compiled::{CompiledModule, Style};
use super::history::History;
use super::lower::has_calls;
use crate::Eagerness;
use crate::portable::Portable;
use compacted::Compacted;
use packed::Packed;
use race::Race;
use split::Split;

/// Nominating schedules and compiling them takes about as long as this many interiors.
const NOMINATION_COMPILES: f32 = 8.0;

enum Schedule {
    Direct,
    Scalar(CompiledModule),
    Reshaped(CompiledModule, [u32; 3]),
    Compacted(Box<Compacted>),
    Split(Box<Split>),
    Packed(Box<Packed>),
    Interpreted(Box<Portable>),
}

pub struct Scheduler {
    history: History<LaunchRecord>,
}

/// What is known of one kind of launch.
#[derive(Clone, Default)]
struct LaunchRecord {
    /// The time that all such launches took, until there was a race.
    spent: f32,
    race: Option<Arc<Race>>,
}

impl Scheduler {
    pub fn new(module: &Module, eagerness: Eagerness) -> Option<Self> {
        let (has_calls, module) = (has_calls(module), module.before_lowering());
        let is_wanted = matches!(eagerness, Eagerness::WhenItPays | Eagerness::Forcing(_));
        (is_wanted && (has_calls || reschedule::may_apply(module)))
            .then(|| Self { history: History::of(module) })
    }

    /// Computes every cell, or returns false if the host refuses the code.
    pub async fn fill(
        &self,
        direct: &CompiledModule,
        launch: &Launch<'_>,
        targets: &mut [Target<'_>],
    ) -> Result<bool> {
        let (key, mut record) = self.history.get(launch);
        let overhead = NOMINATION_COMPILES * direct.compile_time;
        // The estimate counts for little: it takes every loop to run to its bound.
        let pays = || {
            direct.generator.eagerness != Eagerness::WhenItPays
                || record.spent + direct.general_time(launch) / 8.0 > overhead
        };
        if record.race.is_none() && pays() && suits(&direct.module, launch) {
            record.race =
                Some(Arc::new(Race::new(nominate::schedules(direct, launch).await?, overhead)));
        }
        let (race, start) = (record.race.clone(), Instant::now());
        let (number, schedule) = race.as_deref().map_or((0, &Schedule::Direct), Race::next);
        let is_filled = match schedule.fill(direct, launch, targets).await {
            Ok(true) => true,
            Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
            outcome if matches!(schedule, Schedule::Direct) => outcome?,
            // Only the launch's own grid can name the cell that fails.
            _ => direct.fill(launch, targets).await?,
        };
        let time = start.elapsed().as_nanos() as f32;
        race.iter().for_each(|it| it.record(number, time));
        self.history.set(key, LaunchRecord { spent: record.spent + time, ..record });
        Ok(is_filled)
    }
}

/// Whether a launch has the arguments that specialising a module reads. If not, the direct schedule
/// reports it.
fn suits(module: &Module, launch: &Launch<'_>) -> bool {
    let ranks = module.inputs().iter().map(|it| usize::from(it.rank));
    launch.inputs.iter().map(|it| it.shape.len()).eq(ranks)
        && launch.uniforms.iter().map(|it| it.ty()).eq(module.uniforms().iter().copied())
}

impl Schedule {
    async fn fill(
        &self,
        direct: &CompiledModule,
        launch: &Launch<'_>,
        targets: &mut [Target<'_>],
    ) -> Result<bool> {
        let (compiled, size) = match self {
            Self::Direct => (direct, launch.size),
            Self::Scalar(compiled) => (compiled, launch.size),
            Self::Reshaped(compiled, size) => (compiled, *size),
            Self::Compacted(it) => return Box::pin(it.fill(launch, targets)).await,
            Self::Packed(it) => return Box::pin(it.fill(launch, targets)).await,
            Self::Interpreted(it) => return it.run_into(launch, targets).map(|()| true),
            Self::Split(it) => return Box::pin(it.fill(launch, targets)).await,
        };
        compiled.fill(&resized(launch, size), targets).await
    }
}

fn resized<'a>(launch: &Launch<'a>, size: [u32; 3]) -> Launch<'a> {
    let mut resized = *launch;
    resized.size = size;
    resized
}

/// A launch whose cells are only a means to those of another.
fn auxiliary<'a>(launch: &Launch<'a>, size: [u32; 3]) -> Launch<'a> {
    let mut auxiliary = resized(launch, size);
    auxiliary.is_auxiliary = true;
    auxiliary
}

/// Lowers a module that a pass of [`reschedule`] made, unless that makes it too large.
fn compile(direct: &CompiledModule, module: Module, style: Style) -> Option<CompiledModule> {
    let module = passes::lower(module, &style.capabilities()).ok()?;
    Some(CompiledModule::new(&direct.generator, module, style))
}
