//! A kernel.

use napi::bindgen_prelude::*;
use napi_derive::napi;

use crate::argument::{argument, arguments};
use crate::buffer::{Layout, Resident, resident, residents};
use crate::device::Device;
use crate::error::OrThrow;
use crate::job::Job;
use crate::typed::Typed;

#[napi(object)]
pub struct NamedSource {
    pub name: Option<String>,
    pub source: String,
}

pub fn named_sources(all: Vec<NamedSource>) -> Vec<percell_js::NamedSource> {
    all.into_iter().map(|it| (it.name, it.source)).collect()
}

#[napi(object)]
pub struct Definition<'call> {
    pub source: String,
    pub helpers: Vec<NamedSource>,
    pub natives: Vec<NamedSource>,
    pub outer: Vec<String>,
    pub has_scope: bool,
    pub mapped: Vec<String>,
    pub constant_names: Vec<String>,
    pub constants: Vec<Unknown<'call>>,
    pub is_double: bool,
    pub is_checked: bool,
    pub fast_math: bool,
    pub result_type: Option<String>,
    pub returns_number: bool,
    pub loop_limit: f64,
}

#[napi(object)]
pub struct Parameter {
    pub name: String,
    pub is_used: bool,
}

#[napi(object)]
pub struct Depth {
    pub rank: u32,
    pub reaches_numbers: bool,
    pub several: Vec<bool>,
}

#[napi]
pub struct Kernel {
    pub(crate) kernel: percell_js::Kernel,
}

impl Kernel {
    fn get(&self, env: &Env) -> Result<&percell::Kernel> {
        self.kernel.get().or_throw(env)
    }
}

#[napi]
impl Kernel {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, device: &Device, it: Definition<'_>) -> Result<Self> {
        let definition = percell_js::Definition {
            source: it.source,
            helpers: named_sources(it.helpers),
            natives: named_sources(it.natives),
            outer: it.outer,
            has_scope: it.has_scope,
            mapped: it.mapped,
            constants: it.constant_names.into_iter().zip(arguments(env, it.constants)?).collect(),
            is_double: it.is_double,
            is_checked: it.is_checked,
            fast_math: it.fast_math,
            result_type: it.result_type,
            returns_number: it.returns_number,
            loop_limit: it.loop_limit,
        };
        Ok(Self { kernel: percell_js::Kernel::new(&device.device, definition).or_throw(env)? })
    }

    #[napi(catch_unwind)]
    pub fn parameters(&self, env: &Env) -> Result<Vec<Parameter>> {
        let parameters = self.get(env)?.parameters();
        Ok(parameters.map(|it| Parameter { name: it.name.into(), is_used: it.is_used }).collect())
    }

    /// How deeply it indexes each constant and then each argument, if the source alone tells.
    #[napi(catch_unwind)]
    pub fn depths(&self, env: &Env, values: Vec<Unknown<'_>>) -> Result<Option<Vec<Depth>>> {
        let depth = |it: percell::Depth| Depth {
            rank: it.rank as u32,
            reaches_numbers: it.reaches_numbers,
            several: it.several.into(),
        };
        Ok(self
            .get(env)?
            .depths(arguments(env, values)?)
            .ok()
            .map(|all| all.into_iter().map(depth).collect()))
    }

    #[napi(catch_unwind)]
    pub fn set_constant(&mut self, env: &Env, name: String, value: Unknown<'_>) -> Result<()> {
        let value = argument(env, value)?;
        self.kernel.get_mut().and_then(|it| it.set_constant(&name, value)).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn set_output(&mut self, env: &Env, size: Vec<f64>) -> Result<()> {
        self.kernel.set_output(&size).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn set_seed(&mut self, env: &Env, seed: f64) -> Result<()> {
        self.kernel.set_seed(seed).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn share_random(&mut self, env: &Env, other: &Kernel) -> Result<()> {
        self.kernel.share_random(&other.kernel).or_throw(env)
    }

    /// Compiles it for these arguments, and says what it will give.
    #[napi(catch_unwind)]
    pub fn layout(&self, env: &Env, values: Vec<Unknown<'_>>) -> Result<Layout> {
        let it = self.get(env)?.layout(arguments(env, values)?).or_throw(env)?;
        Ok(Layout::new(it.shape(), it.components(), it.is_picture(), it.result_type()))
    }

    /// Computes straight into a `Float32Array`, or else gives a result that needs another type.
    #[napi(catch_unwind)]
    pub fn run_into<'env>(
        &self,
        env: &'env Env,
        values: Vec<Unknown<'_>>,
        target: Unknown<'_>,
    ) -> Result<Option<ClassInstance<'env, Resident>>> {
        // SAFETY: the caller has made sure that the array overlaps no argument.
        let target = unsafe { Typed::new(env, target)?.into_target() };
        let target = target.ok_or_else(|| Error::from_status(Status::InvalidArg))?;
        let kept = self.get(env)?.run_into_or_keep(arguments(env, values)?, target);
        kept.or_throw(env)?.map(|it| resident(env, it)).transpose()
    }

    #[napi(catch_unwind)]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        values: Vec<Unknown<'_>>,
    ) -> Result<Vec<ClassInstance<'env, Resident>>> {
        residents(env, self.kernel.run(arguments(env, values)?).or_throw(env)?)
    }

    #[napi(catch_unwind)]
    pub fn start(&self, env: &Env, values: Vec<Unknown<'_>>, fetches: bool) -> Result<Job> {
        Ok(Job::new(self.get(env)?.start_list(arguments(env, values)?, fetches)))
    }

    #[napi(catch_unwind)]
    pub fn code(&self, env: &Env, values: Vec<Unknown<'_>>) -> Result<Option<String>> {
        self.get(env)?.code(arguments(env, values)?).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn backend(&self, env: &Env) -> Result<String> {
        Ok(self.get(env)?.backend().to_owned())
    }

    #[napi(catch_unwind)]
    pub fn fallback_reason(&self, env: &Env) -> Result<Option<String>> {
        Ok(self.get(env)?.fallback_reason().map(|it| it.message().to_owned()))
    }

    #[napi(catch_unwind)]
    pub fn take_lines(&self) -> Vec<String> {
        self.kernel.take_lines()
    }

    #[napi(catch_unwind)]
    pub fn release(&mut self) {
        self.kernel.release();
    }
}
