//! Finds the schedules that may be the fastest for a kind of launch.

use std::ops::RangeInclusive;

use percell_core::Result;
use percell_core::backend::Launch;
use percell_core::ir::{Module, Statement};
use percell_core::passes::{self, reschedule};

use super::compacted::{Compacted, Sample};
use super::packed::Packed;
use super::split::Split;
use super::{Schedule, compile, resized};
use crate::jit::compiled::{CompiledModule, Estimate, Style, with_deep_stack};
use crate::jit::lower::has_calls;
use crate::portable::Interpreter;
use crate::{Eagerness, ScheduleKind};

/// A schedule is worth a trial if its estimate is at most this many times the direct one's.
const MAX_COST: f32 = 1.25;
/// It isn't, if its estimate is more than this many times the best one.
const MAX_SPREAD: f32 = 3.0;
/// With more cells than this, there are enough to fill vectors and threads without splitting any.
const MAX_SPLIT_CELLS: usize = 256;

/// With fewer rows of cells, each element of an operand is read too seldom to pay for packing it.
const MIN_PACKED_ROWS: usize = 32;
/// Operands with fewer elements stay in the L1 cache anyway. Those with more take too much memory.
const PACKED_ELEMENTS: RangeInclusive<usize> = 1 << 11..=1 << 26;
/// Estimates know nothing of the cache or of calls, so this is a guess that leaves the choice to the clock.
const GUESSED_COST: f32 = 0.75;

/// A schedule, and its likely time over that of the direct one.
type Nominee = (Schedule, f32);

/// The schedules, the likeliest first.
pub async fn schedules(direct: &CompiledModule, launch: &Launch<'_>) -> Result<Vec<Schedule>> {
    let forced = match direct.generator.eagerness {
        Eagerness::Forcing(kind) => Some(kind),
        _ => None,
    };
    let wants = |kind| forced.is_none_or(|it| it == kind);
    let source = direct.module.before_lowering();
    let nomination = with_deep_stack(|| Nomination {
        direct,
        launch,
        module: passes::specialize(source, launch, &crate::capabilities()),
        estimate: direct.estimate(launch),
        is_forced: forced.is_some(),
    });
    let compacted = wants(ScheduleKind::Compacted)
        .then(|| with_deep_stack(|| nomination.compacted()))
        .flatten();
    let sample = match &compacted {
        Some(it) if forced.is_none() => it.sample(launch).await?,
        _ => None,
    };

    let mut nominees = Vec::new();
    with_deep_stack(|| {
        nominees.extend(compacted.and_then(|it| nomination.with_budgets(it, sample.as_ref())));
        nominees.extend(
            wants(ScheduleKind::Scalar).then(|| nomination.scalar(sample.as_ref())).flatten(),
        );
        nominees.extend(wants(ScheduleKind::Reshaped).then(|| nomination.reshaped()).flatten());
        nominees.extend(wants(ScheduleKind::Packed).then(|| nomination.packed()).flatten());
        nominees.extend(wants(ScheduleKind::Split).then(|| nomination.split()).flatten());
        nominees.extend(forced.is_none().then(|| nomination.interpreted()).flatten());
    });
    if forced.is_none() || nominees.is_empty() {
        nominees.retain(|it| it.1 <= MAX_COST);
        nominees.insert(0, (Schedule::Direct, 1.0));
    }
    nominees.sort_by(|a, b| a.1.total_cmp(&b.1));
    let limit = MAX_SPREAD * nominees[0].1;
    let close = nominees.iter().skip(1).take_while(|it| it.1 <= limit).count();
    Ok(nominees.into_iter().take(1 + close).map(|it| it.0).collect())
}

struct Nomination<'a> {
    direct: &'a CompiledModule,
    launch: &'a Launch<'a>,
    /// The module before it was lowered, specialised to the launch.
    module: Module,
    /// That of the direct schedule.
    estimate: Estimate,
    /// Whether a test wants a schedule even where it can't pay.
    is_forced: bool,
}

impl Nomination<'_> {
    fn cost(&self, compiled: &CompiledModule, size: [u32; 3]) -> f32 {
        compiled.estimate(&resized(self.launch, size)).time / self.estimate.time
    }

    fn scalar(&self, sample: Option<&Sample>) -> Option<Nominee> {
        (self.is_forced || self.module.body().any(&Statement::is_loop)).then_some(())?;
        let compiled = compile(self.direct, self.module.clone(), Style::Scalars)?;
        let busy = sample.map_or(1.0, |it| it.busy_share(self.estimate.width));
        let cost = self.cost(&compiled, self.launch.size) * busy;
        Some((Schedule::Scalar(compiled), cost))
    }

    fn reshaped(&self) -> Option<Nominee> {
        let [cells, 1, 1] = self.launch.size else { return None };
        let min_width = if self.is_forced { 2 } else { 4 * self.direct.min_width() as u32 };
        let (module, size) = reschedule::delinearize(&self.module, cells, min_width)?;
        let compiled = compile(self.direct, module, Style::Vectors)?;
        let cost = self.cost(&compiled, size);
        (self.is_forced || cost < 1.0).then_some((Schedule::Reshaped(compiled, size), cost))
    }

    fn split(&self) -> Option<Nominee> {
        (self.launch.cells() <= MAX_SPLIT_CELLS).then_some(())?;
        let split =
            Split::new(self.direct, reschedule::split_reduction(&self.module, self.launch.size)?)?;
        let cost = self.cost(&split.parts, split.size);
        Some((Schedule::Split(Box::new(split)), cost))
    }

    fn packed(&self) -> Option<Nominee> {
        let width = self.launch.size[0];
        (self.is_forced || self.launch.cells() / width as usize >= MIN_PACKED_ROWS).then_some(())?;
        let packed = Packed::new(self.direct, reschedule::pack_operands(&self.module, width)?)?;
        let may_pay = self.is_forced || PACKED_ELEMENTS.contains(&packed.elements());
        may_pay.then(|| (Schedule::Packed(Box::new(packed)), GUESSED_COST))
    }

    /// A WebAssembly build has no portable tier.
    fn interpreted(&self) -> Option<Nominee> {
        let module = &self.direct.module;
        let program = || Box::new(Interpreter::new().program(module.clone()));
        (cfg!(not(target_arch = "wasm32")) && has_calls(module))
            .then(|| (Schedule::Interpreted(program()), GUESSED_COST))
    }

    /// The schedule for uneven loops, which has no budgets yet.
    fn compacted(&self) -> Option<Compacted> {
        let applies = self.is_forced || Compacted::may_pay(&self.module, self.launch);
        applies.then(|| Compacted::new(self.direct, &self.module, self.launch.size))?
    }

    fn with_budgets(&self, mut compacted: Compacted, sample: Option<&Sample>) -> Option<Nominee> {
        let cost = match sample {
            Some(sample) => compacted.choose_budgets(sample, self.launch, self.estimate)?,
            None if self.is_forced => compacted.take_tiny_budgets(),
            None => return None,
        };
        Some((Schedule::Compacted(Box::new(compacted)), cost))
    }
}
