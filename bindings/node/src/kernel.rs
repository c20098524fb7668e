//! A kernel.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::{Buffer, ErrorKind, Outputs, Precision, RandomStream};

use crate::argument::{argument, arguments};
use crate::buffer::{Layout, Resident, resident, residents};
use crate::device::Device;
use crate::error::{OrThrow, refuse};
use crate::job::Job;
use crate::typed::Typed;

#[napi(object)]
pub struct NamedSource {
    /// Without a name, the source declares its own names for the other functions to share.
    pub name: Option<String>,
    pub source: String,
}

#[napi(object)]
pub struct Definition<'call> {
    pub source: String,
    pub helpers: Vec<NamedSource>,
    pub natives: Vec<NamedSource>,
    pub mapped: Vec<String>,
    pub constant_names: Vec<String>,
    pub constants: Vec<Unknown<'call>>,
    pub is_double: bool,
    pub is_checked: bool,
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
    kernel: Option<percell::Kernel>,
    /// Kept after a release, so that a recompiled kernel can go on with the same random numbers.
    random: RandomStream,
}

fn released<T>(env: &Env) -> Result<T> {
    refuse(env, ErrorKind::Internal, "the kernel was released")
}

fn all(outputs: Outputs) -> Vec<Buffer> {
    [outputs.result()].into_iter().chain(outputs.mapped().map(|(_, it)| it)).cloned().collect()
}

impl Kernel {
    pub fn get(&self, env: &Env) -> Result<&percell::Kernel> {
        self.kernel.as_ref().map_or_else(|| released(env), Ok)
    }

    fn get_mut(&mut self, env: &Env) -> Result<&mut percell::Kernel> {
        self.kernel.as_mut().map_or_else(|| released(env), Ok)
    }
}

#[napi]
impl Kernel {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, device: &Device, definition: Definition<'_>) -> Result<Self> {
        let precision = if definition.is_double { Precision::Double } else { Precision::Single };
        let mut builder = device.device.kernel(definition.source);
        builder = builder.precision(precision).loop_limit(definition.loop_limit as u32);
        builder = builder.returns_number(definition.returns_number).checked(definition.is_checked);
        if let Some(name) = definition.result_type {
            builder = builder.result_type(name.parse().or_throw(env)?);
        }
        for NamedSource { name, source } in definition.helpers {
            builder = match name {
                Some(name) => builder.spare_function(name, source),
                None => builder.function(source),
            };
        }
        builder = definition.mapped.into_iter().fold(builder, |builder, it| builder.map(it));
        for NamedSource { name, source } in definition.natives {
            builder = match name {
                Some(name) => builder.native_function(name, source),
                None => builder.native_source(source),
            };
        }
        for (name, value) in definition.constant_names.into_iter().zip(definition.constants) {
            builder = builder.constant(name, argument(env, value)?);
        }
        let mut kernel = builder.build().or_throw(env)?;
        Ok(Self { random: kernel.random_stream().clone(), kernel: Some(kernel) })
    }

    #[napi(catch_unwind)]
    pub fn parameters(&self, env: &Env) -> Result<Vec<Parameter>> {
        let parameters = self.get(env)?.parameters();
        Ok(parameters.map(|it| Parameter { name: it.name.into(), is_used: it.is_used }).collect())
    }

    /// How deeply it indexes each constant and then each argument, if the source alone tells.
    #[napi(catch_unwind)]
    pub fn depths(&self, env: &Env) -> Result<Option<Vec<Depth>>> {
        let depth = |it: percell::Depth| Depth {
            rank: it.rank as u32,
            reaches_numbers: it.reaches_numbers,
            several: it.several.into(),
        };
        Ok(self.get(env)?.depths().ok().map(|all| all.into_iter().map(depth).collect()))
    }

    #[napi(catch_unwind)]
    pub fn set_constant(&mut self, env: &Env, name: String, value: Unknown<'_>) -> Result<()> {
        self.get_mut(env)?.set_constant(&name, argument(env, value)?).or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn set_output(&mut self, env: &Env, size: Vec<f64>) -> Result<()> {
        if !size.iter().all(|it| it.fract() == 0.0 && *it >= 0.0) {
            return refuse(
                env,
                ErrorKind::Output,
                format!("the output size {size:?} is not whole numbers"),
            );
        }
        let size: Vec<_> = size.into_iter().map(|it| it as usize).collect();
        self.get_mut(env)?.set_output(size).or_throw(env)
    }

    /// A whole number gives the same stream as that seed does in Rust. Any other is taken by its bits.
    #[napi(catch_unwind)]
    pub fn set_seed(&mut self, env: &Env, seed: f64) -> Result<()> {
        let whole = seed as u64;
        let kernel = self.get_mut(env)?;
        kernel.set_seed(if whole as f64 == seed { whole } else { seed.to_bits() });
        self.random = kernel.random_stream().clone();
        Ok(())
    }

    /// Shares another kernel's seed and count of calls.
    #[napi(catch_unwind)]
    pub fn share_random(&mut self, env: &Env, other: &Kernel) -> Result<()> {
        self.random = other.random.clone();
        *self.get_mut(env)?.random_stream() = other.random.clone();
        Ok(())
    }

    /// Compiles it for these arguments, and says what it will give.
    #[napi(catch_unwind)]
    pub fn layout(&self, env: &Env, values: Vec<Unknown<'_>>) -> Result<Layout> {
        let it = self.get(env)?.layout(arguments(env, values)?).or_throw(env)?;
        Ok(Layout::new(it.shape(), it.components(), it.is_picture(), it.result_type()))
    }

    /// Computes straight into a new `Float32Array`, or else gives a result that needs another type.
    #[napi(catch_unwind)]
    pub fn run_into<'env>(
        &self,
        env: &'env Env,
        values: Vec<Unknown<'_>>,
        target: Unknown<'_>,
    ) -> Result<Option<ClassInstance<'env, Resident>>> {
        // SAFETY: the caller has just made the array, so it is none of the arguments.
        let target = unsafe { Typed::new(env, target)?.into_target() };
        let target = target.ok_or_else(|| Error::from_status(Status::InvalidArg))?;
        let kept = self.get(env)?.run_into_or_keep(arguments(env, values)?, target);
        kept.or_throw(env)?.map(|it| resident(env, it)).transpose()
    }

    /// Its result, and then each mapped function's.
    #[napi(catch_unwind)]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        values: Vec<Unknown<'_>>,
    ) -> Result<Vec<ClassInstance<'env, Resident>>> {
        residents(env, all(self.get(env)?.run_map(arguments(env, values)?).or_throw(env)?))
    }

    #[napi(catch_unwind)]
    pub fn start(&self, env: &Env, values: Vec<Unknown<'_>>, fetches: bool) -> Result<Job> {
        Ok(Job::new(self.get(env)?.start_list(arguments(env, values)?, fetches)))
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
    pub fn release(&mut self) {
        self.kernel = None;
    }
}
