//! A kernel on a device, and its shaders.
//!
//! A shader depends on how a run's arrays lie and on which bounds checks it needs, but not on any
//! length. Most kernels need only one or two, so each is compiled when a run first calls for it.

use std::sync::{Arc, Mutex, PoisonError};

use percell_core::backend::{Data, Launch, Program, Storage};
use percell_core::data::Element;
use percell_core::{Error, ErrorKind, Result};

use crate::buffer::Buffer;
use crate::context::{Context, Driver};
use crate::gl::{Gl, Location, Shader};
use crate::glsl::{self, Plan};
use crate::kernel::Kernel;
use crate::pace::{Cost, Pace};
use crate::run::Run;
use crate::uniform::Uniform;
use crate::upload::{Arguments, Source};
use crate::verdict::Site;

const MOST_VARIANTS: usize = 16;

/// A shorter run keeps all its bounds checks, which take less time than proving them needless.
const STEPS_WORTH_ANALYSING: f64 = 1e6;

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
        Self { kernel, state: Mutex::default(), context }
    }

    fn source<'a>(&self, data: Data<'a>) -> Result<Source<'a>> {
        match data {
            Data::Host(elements) => Ok(Source::Host(elements)),
            Data::Device(buffer) => {
                Buffer::of(buffer, &self.context).map(Source::Device).ok_or_else(|| {
                    Error::new(ErrorKind::Argument, "an argument is a buffer of another device")
                })
            }
        }
    }

    fn launch(&self, driver: &mut Driver, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        let (kernel, tier) = (&self.kernel, self.kernel.profile.tier);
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
        let demands: Vec<_> =
            arrays.iter().map(|it| it.map(|(shape, it)| it.demand(shape))).collect();
        let sources: Vec<_> = arrays.iter().map(|it| it.map(|(_, source)| source)).collect();

        let (passes, placement) = kernel.lay_out(launch.size, &demands)?;
        let arguments = &Arguments::upload(driver, tier, &placement, &sources)?;
        let State { variants, last_texts, pace } =
            &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let (placement, cost) = (&placement, Cost::of(&kernel.module, launch));
        let is_long = cost.in_all(launch.cells()) >= STEPS_WORTH_ANALYSING;
        let inside = if is_long { kernel.loads_inside(launch) } else { Vec::new() };
        let mut run = Run { tier, launch, placement, arguments, cost, pace, evidence: Vec::new() };
        let mut results = Vec::new();
        last_texts.clear();
        for pass in &passes {
            let variant = self.variant(
                &mut driver.gl,
                variants,
                Plan::new(&kernel.profile, placement, pass, &inside),
            )?;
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
            Storage::Device(Box::new(Buffer::new(
                &self.context,
                contents,
                elements,
                verdict.clone(),
            )))
        });
        Ok(results.collect())
    }

    fn variant<'a>(
        &self,
        gl: &mut Gl,
        variants: &'a mut Vec<Variant>,
        plan: Plan,
    ) -> Result<&'a Variant> {
        let variant = match variants.iter().position(|it| it.plan == plan) {
            Some(at) => variants.remove(at),
            None => {
                let glsl::Source { text, uniforms, sites } =
                    glsl::write(&self.kernel.module, &plan)?;
                let (module, tier) = (&self.kernel.module, self.kernel.profile.tier);
                let shader = gl.shader(tier, &text).map_err(|error| {
                    glsl::blame(module, tier, |probe| gl.shader(tier, probe).map(drop))
                        .unwrap_or(error)
                })?;
                let locate = |it: Uniform| Some((it, gl.locate(&shader, &it.name())?));
                let uniforms = uniforms.into_iter().filter_map(locate).collect();
                Variant { plan, text: text.into(), shader, uniforms, sites: sites.into() }
            }
        };
        if variants.len() >= MOST_VARIANTS + self.kernel.module.outputs().len() {
            variants.remove(0);
        }
        variants.push(variant);
        Ok(&variants[variants.len() - 1])
    }
}

impl Program for Compiled {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        self.context.with(|driver| self.launch(driver, launch))
    }

    /// The shaders of the last run, or before any those of a typical one.
    fn code(&self) -> Option<String> {
        let last = self.state.lock().unwrap_or_else(PoisonError::into_inner).last_texts.join("\n");
        if last.is_empty() { self.kernel.typical_code().ok() } else { Some(last) }
    }
}
