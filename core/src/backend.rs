//! What a backend implements.

use std::any::Any;
use std::fmt::Debug;
use std::thread::ThreadId;

use crate::Result;
pub use crate::capabilities::Capabilities;
pub use crate::data::Target;
use crate::data::{ElementVec, Elements, Shape};
use crate::future::BoxFuture;
use crate::ir::{Module, Output, Part, Quantity, Scalar};
pub use crate::monitor::Monitor;

/// An open device that runs IR.
pub trait Backend: Debug + Send + Sync {
    /// What the device is, and what was decided when it opened.
    fn report(&self) -> &Report;

    /// What the device does itself. Core rewrites the rest.
    fn capabilities(&self) -> Capabilities {
        Capabilities::default()
    }

    /// Compiles a valid module that was prepared for [`Self::capabilities`].
    fn compile(&self, module: Module) -> Result<Box<dyn Program>>;

    /// Whether this backend's programs take `buffer` as it is. Any other is read back first.
    fn owns(&self, _buffer: &dyn DeviceBuffer) -> bool {
        false
    }

    /// Copies a host array to a buffer that it [owns](Self::owns), or gives `None` if its programs
    /// should go on taking the array from the host.
    ///
    /// Only two kinds are ever [read](DeviceBuffer::read) back: `F32`s as floats, and `U8`s of
    /// shape `[height][width][4]` as bytes.
    fn upload(&self, _array: Array<'_>) -> Result<Option<Box<dyn DeviceBuffer>>> {
        Ok(None)
    }

    /// About how many nanoseconds one addition adds to a cell, if it is a CPU that is fast enough to
    /// wait for memory.
    #[doc(hidden)]
    fn addition_time(&self) -> Option<f32> {
        None
    }

    /// The one thread that may use it, unless any may.
    #[doc(hidden)]
    fn thread(&self) -> Option<ThreadId> {
        None
    }
}

/// A description of an open device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The backend's name, such as `gles3`.
    pub backend: String,
    /// The processor or driver, in its own words.
    pub device: String,
    /// What kind of thing does the work.
    pub kind: DeviceKind,
    /// Named findings and choices, for people to read.
    pub details: Vec<(String, String)>,
}

impl Report {
    /// A report with no details.
    pub fn new(backend: impl Into<String>, device: impl Into<String>, kind: DeviceKind) -> Self {
        Self { backend: backend.into(), device: device.into(), kind, details: Vec::new() }
    }

    /// Adds a detail.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.details.push((name.into(), value.to_string()));
        self
    }
}

/// What kind of thing does a device's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// The host's processor.
    Cpu,
    /// A real GPU.
    Gpu,
    /// A GPU driver that runs on the host's processor.
    SoftwareGpu,
}

/// A compiled module.
pub trait Program: Send + Sync {
    /// Computes every cell, and returns one result for each of the module's outputs.
    ///
    /// A cell that [fails](crate::ir::Statement::Fail) fails the run, here or when a result is read.
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>>;

    /// [`Self::run`] as a [future](crate::future), for a device that works while the host goes on.
    #[doc(hidden)]
    fn run_async<'a>(&'a self, launch: &'a Launch<'a>) -> BoxFuture<'a, Result<Vec<Storage>>> {
        Box::pin(async { self.run(launch) })
    }

    /// Like [`Self::run`], into host memory of exactly each output's size.
    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let results = self.run(launch)?;
        results.iter().zip(targets).try_for_each(|(result, target)| result.read(target.reborrow()))
    }

    /// [`Self::run_into`] as a future, for a CPU that [takes turns](crate::time_slice) with an event loop.
    #[doc(hidden)]
    fn run_into_async<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        targets: &'a mut [Target<'_>],
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { self.run_into(launch, targets) })
    }

    /// The code that the device runs, if it has a text form.
    fn code(&self) -> Option<String> {
        None
    }

    /// That code, if it has a binary form that other programs read.
    fn binary(&self) -> Option<Vec<u8>> {
        None
    }
}

/// One run's size and arguments. The caller has checked them against the module.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// Cells along x, y and z; none is 0.
    pub size: [u32; 3],
    /// A value for each of [`Module::uniforms`].
    pub uniforms: &'a [Scalar],
    /// An array for each of [`Module::inputs`].
    pub inputs: &'a [Array<'a>],
    /// Where its first cell lies in a larger output. Only messages use it.
    pub origin: [u32; 3],
    /// Set if someone follows the run. A backend that ignores it is only slower to stop.
    pub monitor: Option<&'a Monitor>,
    /// Whether its cells are only a means to another launch's, and so don't count as progress.
    #[doc(hidden)]
    pub is_auxiliary: bool,
    /// Whether the other threads have launches of their own, so that it should keep to this one.
    #[doc(hidden)]
    pub is_solo: bool,
}

impl<'a> Launch<'a> {
    /// A run over the whole grid.
    pub fn new(size: [u32; 3], uniforms: &'a [Scalar], inputs: &'a [Array<'a>]) -> Self {
        let (is_auxiliary, is_solo) = (false, false);
        Self { size, uniforms, inputs, origin: [0; 3], monitor: None, is_auxiliary, is_solo }
    }

    /// An error once the run is cancelled.
    pub fn proceed(&self) -> Result<()> {
        self.monitor.map_or(Ok(()), Monitor::proceed)
    }

    /// Counts more cells as computed.
    pub fn advance(&self, cells: usize) {
        if let Some(monitor) = self.monitor.filter(|_| !self.is_auxiliary) {
            monitor.advance(cells);
        }
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        self.size.iter().map(|&n| n as usize).product()
    }

    /// The x, y and z of the cell at `index` in an output.
    pub fn cell(&self, index: usize) -> [u32; 3] {
        let [width, height, _] = self.size.map(|n| n as usize);
        [index % width, index / width % height, index / (width * height)].map(|n| n as u32)
    }

    /// What a message calls one of its cells.
    pub fn in_whole(&self, cell: [u32; 3]) -> [u32; 3] {
        std::array::from_fn(|axis| self.origin[axis] + cell[axis])
    }

    /// A quantity in the first cell, or a part of it.
    #[doc(hidden)]
    pub fn supplied(&self, quantity: Quantity, part: Option<Part>) -> Scalar {
        let number = self.quantity(quantity, [0; 3]);
        part.map_or(number, |it| it.of(number))
    }

    /// What `quantity` is in `cell`. Only [`Quantity::Cell`] depends on that.
    pub fn quantity(&self, quantity: Quantity, cell: [u32; 3]) -> Scalar {
        match quantity {
            Quantity::Cell(axis) => Scalar::I32(cell[axis as usize] as i32),
            Quantity::Size(axis) => Scalar::I32(self.size[axis as usize] as i32),
            Quantity::Uniform(index) => self.uniforms[index as usize],
            Quantity::Length(input, dimension) => {
                Scalar::I32(self.inputs[input.index()].shape[usize::from(dimension)] as i32)
            }
        }
    }
}

/// An array argument.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Array<'a> {
    /// Its lengths.
    pub shape: Shape,
    /// Its elements.
    pub data: Data<'a>,
}

impl<'a> Array<'a> {
    /// An array with as many elements as its shape has.
    pub fn new(shape: Shape, data: Data<'a>) -> Self {
        Self { shape, data }
    }
}

/// Where an array's elements are.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Data<'a> {
    /// In host memory.
    Host(Elements<'a>),
    /// In a buffer that the backend [owns](Backend::owns).
    Device(&'a dyn DeviceBuffer),
}

/// A result that stays on its device until it is read.
pub trait DeviceBuffer: Any + Debug + Send + Sync {
    /// Waits for the result and copies it to a target of its own kind and size.
    fn read(&self, target: Target<'_>) -> Result<()>;

    /// Waits until the result is whole, and reports any fault that reading it would.
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    /// [`Self::read`] as a [future](crate::future), or without a target [`Self::wait`].
    #[doc(hidden)]
    fn read_async<'a>(&'a self, target: Option<Target<'a>>) -> BoxFuture<'a, Result<()>> {
        Box::pin(async { target.map_or_else(|| self.wait(), |it| self.read(it)) })
    }
}

/// One output of a run: cells in order of z, y, x, each with its components together.
#[derive(Debug)]
#[non_exhaustive]
pub enum Storage {
    /// In host memory, as the output's [element](Output::element).
    Host(ElementVec),
    /// On a device.
    Device(Box<dyn DeviceBuffer>),
}

impl Storage {
    /// An output of `F32`s in host memory.
    #[expect(non_snake_case, reason = "it reads as a variant")]
    pub fn Floats(values: Vec<f32>) -> Self {
        Self::Host(values.into())
    }

    /// [`Output::Pixel`]s in host memory.
    #[expect(non_snake_case, reason = "it reads as a variant")]
    pub fn Bytes(values: Vec<u8>) -> Self {
        Self::Host(values.into())
    }

    /// Zeroed host memory for an output.
    pub fn host(output: Output, cells: usize) -> Result<Self> {
        let mut zeros = ElementVec::zeros(output.element(), cells * output.components())?;
        crate::host::expect_writes(zeros.target().bytes());
        Ok(Self::Host(zeros))
    }

    /// [`Program::run`] for a program that computes in host memory, by its own
    /// [`Program::run_into`].
    pub fn run_on_host(
        program: &dyn Program,
        outputs: &[Output],
        launch: &Launch<'_>,
    ) -> Result<Vec<Self>> {
        let results = outputs.iter().map(|&output| Self::host(output, launch.cells()));
        let mut results = results.collect::<Result<Vec<_>>>()?;
        let mut targets: smallvec::SmallVec<[_; 2]> =
            results.iter_mut().filter_map(Self::target).collect();
        program.run_into(launch, &mut targets)?;
        drop(targets);
        Ok(results)
    }

    /// The result as another run's argument.
    pub fn data(&self) -> Data<'_> {
        match self {
            Self::Host(values) => Data::Host(values.elements()),
            Self::Device(buffer) => Data::Device(buffer.as_ref()),
        }
    }

    /// The memory of a result on the host.
    pub fn target(&mut self) -> Option<Target<'_>> {
        match self {
            Self::Host(values) => Some(values.target()),
            Self::Device(_) => None,
        }
    }

    /// Copies the result to a target of its own kind and size.
    pub fn read(&self, target: Target<'_>) -> Result<()> {
        match self.data() {
            Data::Host(from) => {
                target.bytes_for(from.element(), from.count())?.copy_from_slice(from.bytes());
                Ok(())
            }
            Data::Device(buffer) => buffer.read(target),
        }
    }
}
