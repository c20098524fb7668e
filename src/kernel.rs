//! A kernel: the ways to call it, and what can change between calls.

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use percell_core::future::block_on;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{Probe, RandomKey};

use crate::binding::{Grid, Region};
use crate::canvas::check_picture;
use crate::code::Code;
use crate::console::Console;
use crate::launch::{CallOptions, Destination, Results};
use crate::{Argument, Arguments, Buffer, Canvas, Device, Outputs, Task, lock};

/// Whether a task waits for results that stay on a GPU. On a browser's WebGPU that would be most of a
/// feedback loop's step, so a fault surfaces when they are read. A picture may never be, and is waited for.
const WAITS_FOR_KEPT_RESULTS: bool = !cfg!(all(target_arch = "wasm32", feature = "wgpu"));

/// A JavaScript function that is ready to run over a grid.
///
/// Each call may bring other lengths, element types and ranks. The kernel compiles a program for
/// each kind of call and keeps the recent ones; no call changes another's result. A clone shares
/// the programs and the count of calls, and has settings of its own.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) device: Device,
    pub(crate) code: Arc<Code>,
    pub(crate) constants: Vec<Argument<'static>>,
    pub(crate) grid: Option<Grid>,
    pub(crate) region: Option<Region>,
    pub(crate) console: Option<Console>,
    /// What it is asked in place of its results, and about which line.
    pub(crate) probe: Option<(Probe, usize)>,
    /// The grid and the length of the vectors that its cells are the components of.
    pub(crate) vectors: Option<(Grid, u8)>,
    pub(crate) random: RandomStream,
}

/// One of a kernel's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter<'a> {
    /// What the source calls it.
    pub name: &'a str,
    /// Whether a call may leave it out.
    pub has_default: bool,
    /// Whether the source ever mentions it.
    pub is_used: bool,
}

/// What decides a kernel's random numbers. Clones share the count of calls.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct RandomStream {
    seed: u64,
    runs: Arc<AtomicU32>,
}

impl Kernel {
    pub(crate) fn new(device: Device, code: Arc<Code>, constants: Vec<Argument<'static>>) -> Self {
        let random = RandomStream { seed: RandomState::new().hash_one(()), runs: Arc::default() };
        let (grid, region, console, probe, vectors) = Default::default();
        Self { device, code, constants, grid, region, console, probe, vectors, random }
    }

    /// Its parameters, in order.
    pub fn parameters(&self) -> impl ExactSizeIterator<Item = Parameter<'_>> {
        let interface = self.code.interface();
        let parameters = interface.parameters
            [..interface.parameters.len() - usize::from(interface.has_scope)]
            .iter();
        parameters.map(|it| Parameter {
            name: &it.name,
            has_default: it.has_default,
            is_used: it.is_used,
        })
    }

    /// Computes every cell.
    pub fn run<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Buffer> {
        Ok(block_on(self.launch(&arguments.into().0, self.next_call(), Destination::Buffers))?
            .swap_remove(0))
    }

    /// Computes every cell straight into a slice, laid out and rounded as by [`Buffer::to_vec`]. After
    /// an error its contents are unspecified.
    pub fn run_into<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        result: &mut [f32],
    ) -> Result<()> {
        self.run_into_or_keep(arguments, result)?.map_or(Ok(()), |it| it.read_into(result))
    }

    /// Like [`Self::run_into`], but a result that `f32`s might round, or that has another length, is given instead.
    #[doc(hidden)]
    pub fn run_into_or_keep<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        result: &mut [f32],
    ) -> Result<Option<Buffer>> {
        let call = CallOptions { waits: true, ..self.next_call() };
        let results =
            block_on(self.launch(&arguments.into().0, call, Destination::Floats(result)))?;
        Ok(results.into_iter().next())
    }

    /// Draws every pixel on a canvas of the output's size: straight on it, unless its rows have
    /// gaps. After an error its pixels are unspecified.
    pub fn draw_into<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        canvas: Canvas<'_>,
    ) -> Result<()> {
        if !self.code.interface().mapped.is_empty() || canvas.has_gaps() {
            return self.run(arguments)?.read_picture_into(canvas);
        }
        let results = block_on(self.launch(
            &arguments.into().0,
            self.next_call(),
            Destination::Canvas(canvas),
        ))?;
        // Only what is no picture is left over.
        check_picture(results.is_empty())
    }

    /// Like [`Self::run`], with the results of the [mapped](crate::KernelBuilder::map) functions.
    pub fn run_map<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Outputs> {
        let results =
            block_on(self.launch(&arguments.into().0, self.next_call(), Destination::Buffers))?;
        Ok(self.outputs(results))
    }

    /// Starts [`Self::run`] and returns at once. Borrowed arrays are copied first.
    pub fn start<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Task<Buffer> {
        self.spawn(arguments.into(), false, |_, mut results| results.swap_remove(0))
    }

    /// Starts [`Self::run_map`], likewise.
    pub fn start_map<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Task<Outputs> {
        self.spawn(arguments.into(), false, Self::outputs)
    }

    /// Like [`Self::start_map`], with the results in a list, and [fetched](Buffer::fetch) if asked.
    #[doc(hidden)]
    pub fn start_list<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
        fetches: bool,
    ) -> Task<Vec<Buffer>> {
        self.spawn(arguments.into(), fetches, |_, results| results.into_vec())
    }

    fn spawn<T: Send + 'static>(
        &self,
        arguments: Arguments<'_>,
        fetches: bool,
        pick: fn(&Self, Results) -> T,
    ) -> Task<T> {
        let (kernel, arguments, call) = (self.clone(), arguments.into_owned(), self.next_call());
        Task::spawn(&self.device, |progress| async move {
            // A fetch waits too, and for the status and the elements at once. But `auto` must hear
            // of a fault while it can still run the call elsewhere.
            let waits = (WAITS_FOR_KEPT_RESULTS && !fetches) || kernel.code.fallback.is_some();
            let call = CallOptions { progress: Some(&progress), waits, ..call };
            let mut results = kernel.launch(&arguments, call, Destination::Buffers).await?;
            if fetches {
                Buffer::fetch_all(&mut results).await?;
            } else if !waits && results[0].is_picture() {
                Buffer::settle_all(&results).await?;
            }
            Ok(pick(&kernel, results))
        })
    }

    fn outputs(&self, results: Results) -> Outputs {
        Outputs::new(&self.code.interface().mapped, results.into_vec())
    }

    /// Counts a call.
    pub(crate) fn next_call(&self) -> CallOptions<'static> {
        let RandomStream { seed, runs } = &self.random;
        let random = RandomKey { seed: *seed, run: runs.fetch_add(1, Relaxed) };
        CallOptions { random, progress: None, waits: false }
    }

    /// Changes a constant that the kernel was built with, to a value of any type.
    pub fn set_constant<'a>(&mut self, name: &str, value: impl Into<Argument<'a>>) -> Result<()> {
        let Some(at) = self.code.constant_names.iter().position(|it| it == name) else {
            let message = format!("the kernel has no constant `{name}` to change");
            return Err(Error::new(ErrorKind::Argument, message)
                .with_help("give it a first value when the kernel is built"));
        };
        self.constants[at] = self.device.constant(name, value.into())?;
        if self.constants[at].buffer().is_none() {
            self.code.note_constant_change();
        }
        Ok(())
    }

    /// Changes the output's [size](crate::KernelBuilder::output).
    pub fn set_output(&mut self, size: impl AsRef<[usize]>) -> Result<()> {
        self.grid = Some(Grid::new(size.as_ref())?);
        Ok(())
    }

    /// Sets the [seed](crate::KernelBuilder::seed), and starts `Math.random()` from its beginning.
    pub fn set_seed(&mut self, seed: u64) {
        self.random = RandomStream { seed, runs: Arc::default() };
    }

    /// Lets a kernel that takes another's place go on with its random numbers.
    #[doc(hidden)]
    pub fn random_stream(&mut self) -> &mut RandomStream {
        &mut self.random
    }

    /// A clone that computes only a box of the output, from its first cell and its size, both
    /// width first. Each cell gets the value that it has in the whole. It replaces any earlier region.
    ///
    /// Each call draws new random numbers. For those of one whole run, give every region its seed.
    #[must_use]
    pub fn region(&self, origin: impl AsRef<[usize]>, size: impl AsRef<[usize]>) -> Kernel {
        let region = Region { origin: origin.as_ref().to_vec(), size: size.as_ref().to_vec() };

        Self { region: Some(region), ..self.clone() }
    }

    /// The name of the backend that ran its last call, or that will be tried for its first.
    pub fn backend(&self) -> &str {
        let fallback = self.code.fallback.as_ref().filter(|_| self.code.fell_back.load(Relaxed));
        &fallback.unwrap_or(&self.code.programs).backend.report().backend
    }

    /// Why `auto` last moved a call of this kernel from its GPU to the CPU, if it ever did.
    pub fn fallback_reason(&self) -> Option<Error> {
        if self.device.is_inherited() { None } else { lock(&self.code.fallback_reason).clone() }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel")
            .field("name", &self.code.name())
            .field("backend", &self.backend())
            .finish()
    }
}
