//! A kernel on a device, and its shaders.
//!
//! A shader depends on a run's schedule and on how its arrays lie, but not on any
//! length. Most kernels need only one or two, so each is compiled when a run first calls for it.

use std::sync::{Arc, Mutex, PoisonError};

use percell_core::backend::{Data, Launch, Program, Storage};
use percell_core::data::Element;
use percell_core::gpu::{Form, Meter, Pace, Scheduler, Site, quads};
use percell_core::ir::unasked;
use percell_core::{Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::context::{Context, Driver};
use crate::gl::{Gl, Location, Shader};
use crate::glsl::{self, Plan};
use crate::kernel::Kernel;
use crate::pass::Pass;
use crate::run::Run;
use crate::uniform::Uniform;
use crate::upload::{Arguments, Source};

const MAX_VARIANTS: usize = 16;

/// A shader that was compiled for a plan.
pub struct Variant {
    plan: Plan,
    text: Arc<str>,
    pub shader: Shader,
    pub uniforms: Vec<(Uniform, Location)>,
    pub sites: Arc<[Site]>,
}

#[derive(Default)]
struct State {
    /// The one that was used last is last.
    variants: Vec<Variant>,
    last_texts: Vec<Arc<str>>,
    scheduler: Scheduler,
    pace: Pace,
}

pub struct Compiled {
    kernel: Kernel,
    state: Mutex<State>,
    /// Last, so that the shaders are in the bin by the time it is dropped.
    context: Arc<Context>,
}

impl Compiled {
    pub fn new(context: Arc<Context>, kernel: Kernel) -> Self {
        let scheduler = Scheduler::new(kernel.profile.is_software);
        Self { kernel, state: Mutex::new(State { scheduler, ..State::default() }), context }
    }

    fn source<'a>(&self, data: Data<'a>) -> Result<Source<'a>> {
        match data {
            Data::Host(elements) => Ok(Source::Host(elements)),
            Data::Device(buffer) => {
                Buffer::of(buffer, &self.context).map(Source::Device).ok_or_else(|| {
                    Error::new(ErrorKind::Argument, "an argument is a buffer of another device")
                })
            }
            _ => unasked(),
        }
    }

    pub fn launch(&self, driver: &mut Driver, launch: &Launch<'_>) -> Result<Vec<Buffer>> {
        launch.proceed()?;
        let (kernel, tier) = (&self.kernel, self.kernel.profile.tier);
        let State { variants, last_texts, scheduler, pace } =
            &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let (plain, profile) = (&kernel.plain, &kernel.profile);
        let tiles =
            profile.has_quads().then(|| Pass::tiles(plain.module.outputs(), launch.size, profile));
        let schedule = &*scheduler.schedule(plain, launch, tiles, profile.tiles);
        let mut arrays = Vec::new();
        let mut premises = Vec::new();
        for (input, &loaded) in launch.inputs.iter().zip(&kernel.loads) {
            let source = self.source(input.data)?;
            if let Source::Device(buffer) = source {
                premises.push(buffer.verdict.clone());
            }
            arrays.push(loaded.then_some((input.shape, source)));
        }
        arrays.extend(kernel.tables().map(|it| it.map(|(shape, it)| (shape, Source::Host(it)))));
        let wants_quads = |array| {
            schedule
                .coalesced_loads
                .iter()
                .any(|it| it.input.index() == array && quads::saving(it) > 0)
        };
        let demand = |(at, it): (usize, &Option<(_, Source<'_>)>)| {
            it.map(|(shape, source)| source.demand(shape, wants_quads(at)))
        };
        let demands: Vec<_> = arrays.iter().enumerate().map(demand).collect();
        let sources: Vec<_> = arrays.iter().map(|it| it.map(|(_, source)| source)).collect();

        let (passes, placement) = kernel.lay_out((launch.size, schedule.tile()), &demands)?;
        let arguments = &Arguments::upload(driver, tier, &placement, &sources)?;
        let (placement, cost) = (&placement, schedule.cost);
        let (meter, evidence) =
            (Meter::new(passes.iter().map(|it| it.grid.width * it.grid.rows()).sum()), Vec::new());
        let mut run = Run { tier, launch, placement, arguments, cost, pace, meter, evidence };
        let mut results = Vec::new();
        last_texts.clear();
        for pass in &passes {
            let plan = Plan::new(kernel, placement, pass, schedule);
            let variant = self.variant(&mut driver.gl, variants, &schedule.form, plan)?;
            last_texts.push(variant.text.clone());
            let written = run.pass(driver, pass, variant)?.into_iter().zip(&pass.writes.targets);
            results.extend(written.filter(|(_, target)| !target.is_witness));
        }
        driver.gl.check()?;
        driver.gl.flush();

        let verdict = driver.ledger.open(&mut driver.gl, premises, run.evidence);
        let results = results.into_iter().map(|(contents, target)| {
            let element = if target.is_pixels() { Element::U8 } else { Element::F32 };
            let elements = (element, launch.cells() * target.components());
            Buffer::new(&self.context, contents, elements, verdict.clone())
        });
        Ok(results.collect())
    }

    fn variant<'a>(
        &self,
        gl: &mut Gl,
        variants: &'a mut Vec<Variant>,
        form: &Form,
        plan: Plan,
    ) -> Result<&'a Variant> {
        let variant = match variants.iter().position(|it| it.plan == plan) {
            Some(at) => variants.remove(at),
            None => {
                let glsl::Source { text, uniforms, sites } = glsl::write(form, &plan)?;
                let (module, tier) = (&form.module, self.kernel.profile.tier);
                let shader = gl.shader(tier, &text).map_err(|error| {
                    glsl::blame(module, tier, |probe| gl.shader(tier, probe).map(drop))
                        .unwrap_or(error)
                })?;
                let locate = |it: Uniform| Some((it, gl.locate(&shader, &it.name())?));
                let uniforms = uniforms.into_iter().filter_map(locate).collect();
                Variant { plan, text: text.into(), shader, uniforms, sites: sites.into() }
            }
        };
        if variants.len() >= MAX_VARIANTS + self.kernel.plain.module.outputs().len() {
            variants.remove(0);
        }
        variants.push(variant);
        Ok(&variants[variants.len() - 1])
    }
}

impl Program for Compiled {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        let results = self.context.with(|driver| self.launch(driver, launch))?;
        Ok(results.into_iter().map(|it| Storage::Device(Box::new(it))).collect())
    }

    /// The shaders of the last run, or before any those of a typical one.
    fn code(&self) -> Option<String> {
        let last = self.state.lock().unwrap_or_else(PoisonError::into_inner).last_texts.join("\n");
        if last.is_empty() { self.kernel.typical_code().ok() } else { Some(last) }
    }
}
