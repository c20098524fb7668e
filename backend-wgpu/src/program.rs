//! A kernel on a device, and its pipelines.
//!
//! A shader depends on a run's schedule and on how its arrays lie, but not on any length. Most
//! kernels need only one or two, so each is compiled when a run first calls for it.

use std::sync::{Arc, Mutex};

use percell_core::backend::{Array, Data, Launch, Program, Storage};
use percell_core::data::Elements;
use percell_core::gpu::{Form, Pace, Scheduler, TILES};
use percell_core::ir::{Output, unasked};
use percell_core::{Error, ErrorKind, Result};

use crate::arrays::{Arrays, Source};
use crate::buffer::Buffer;
use crate::context::{Context, lock};
use crate::grid::groups_for;
use crate::pipeline::Pipeline;
use crate::placement::Placement;
use crate::plan::{Kernel, Plan};
use crate::run::Run;
use crate::shader::{self, Language, Translation, with_deep_stack};
use crate::spill::Spill;

const MAX_PIPELINES: usize = 16;

#[derive(Default)]
struct State {
    /// The one that was used last is last.
    pipelines: Vec<Pipeline>,
    scheduler: Scheduler,
    pace: Pace,
}

pub struct Compiled {
    kernel: Kernel,
    tables: Option<Buffer>,
    state: Mutex<State>,
    context: Arc<Context>,
}

impl Compiled {
    pub fn new(context: Arc<Context>, kernel: Kernel) -> Result<Self> {
        if kernel.profile.is_software {
            Spill::of(&kernel.plain.module).check_for_software(&kernel.plain.module)?;
        }
        let tables = Some(&kernel.tables).filter(|it| !it.is_empty());
        let tables = tables.map(|it| Buffer::upload(&context, Elements::U32(it))).transpose()?;
        let scheduler = Scheduler::new(kernel.profile.is_software);
        let state = Mutex::new(State { scheduler, ..State::default() });
        Ok(Self { kernel, tables, state, context })
    }

    /// Where each input is, and then the tables.
    fn sources<'a>(&'a self, launch: &Launch<'a>) -> Result<Vec<Source<'a>>> {
        let source = |input: &Array<'a>| match input.data {
            Data::Host(elements) => Ok(Source::Host(elements)),
            Data::Device(buffer) => {
                Buffer::of(buffer, &self.context).map(Source::Device).ok_or_else(|| {
                    Error::new(ErrorKind::Argument, "an argument is a buffer of another device")
                })
            }
            _ => unasked(),
        };
        launch
            .inputs
            .iter()
            .map(source)
            .chain(self.tables.iter().map(Source::Device).map(Ok))
            .collect()
    }

    fn pipeline<'a>(
        &self,
        pipelines: &'a mut Vec<Pipeline>,
        form: &Arc<Form>,
        plan: Plan,
    ) -> Result<&'a Pipeline> {
        let pipeline = match pipelines.iter().position(|it| it.plan == plan) {
            Some(at) => pipelines.remove(at),
            None => with_deep_stack(|| Pipeline::new(&self.context.gpu, form.clone(), plan))?,
        };
        if pipelines.len() >= MAX_PIPELINES {
            pipelines.remove(0);
        }
        pipelines.push(pipeline);
        Ok(&pipelines[pipelines.len() - 1])
    }
}

impl Program for Compiled {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        let (kernel, sources) = (&self.kernel, self.sources(launch)?);
        let State { pipelines, scheduler, pace } = &mut *lock(&self.state);
        let schedule =
            scheduler.schedule(&kernel.plain, launch, Some(&TILES), kernel.profile.tiles);

        let spill = Spill::of(&schedule.form.module);
        let spilled_words = spill.words(groups_for(schedule.tile().covering(launch.size)));
        let lengths = launch.inputs.iter().map(|it| it.shape.elements());
        let demands = kernel.demands(launch.cells(), lengths, spilled_words);
        let placement = Placement::new(&demands, &kernel.profile.limits)?;
        let pipeline =
            self.pipeline(pipelines, &schedule.form, kernel.plan(&placement, &schedule, launch))?;

        let (results, verdict) = self.context.with(|driver| {
            launch.proceed()?;
            let arrays = Arrays::gather(driver, &placement, &demands, &sources)?;
            let (cost, max_groups) = (schedule.cost, spill.max_groups());
            let run = Run { launch, pipeline, placement: &placement, cost, max_groups };
            let tally = run.dispatch(driver, &arrays, pace)?;
            let premises = sources.iter().filter_map(Source::verdict).collect();
            Ok((arrays.into_results(), driver.tallies.defer(premises, tally)))
        })?;
        let result = |(memory, &output): (_, &Output)| {
            let element = output.element();
            let (count, context) = (launch.cells() * output.components(), self.context.clone());
            Storage::Device(Box::new(Buffer {
                memory,
                element,
                count,
                verdict: verdict.clone(),
                context,
            }))
        };
        // Any that is left over is the spill.
        Ok(results.into_iter().zip(kernel.plain.module.outputs()).map(result).collect())
    }

    /// The shader of the last run, or before any that of a typical one, as WGSL.
    fn code(&self) -> Option<String> {
        let state = lock(&self.state);
        let translation = with_deep_stack(|| {
            let shader = match state.pipelines.last() {
                Some(last) => shader::write(&last.form, &last.plan),
                None => shader::write(&self.kernel.plain, &self.kernel.typical_plan()?),
            };
            shader::translate(&shader.module, Language::Wgsl)
        });
        if let Ok(Translation::Text(text)) = translation { Some(text) } else { None }
    }
}
