//! An array on a device.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use percell_core::Result;
use percell_core::backend::{Backend, Data, Storage};
use percell_core::data::{ElementVec, Shape};
use percell_core::future::block_on;
use percell_core::ir::Output;
use percell_signature::{ArrayKind, ArrayType, Values, View};

use crate::binding::Grid;
use crate::fallback::Recovery;
use crate::sources::Lineage;
use crate::survey::Provenance;
use crate::{Argument, Device, Precision, ResultType};

/// How kernels see every picture in a buffer.
pub(crate) const PICTURE: ArrayType = ArrayType::image(false);

/// A kernel's result or an [upload](Device::upload). It stays on its device, and can be any
/// kernel's argument; a kernel of another device copies it through the host for each call.
///
/// Its contents never change, so a clone costs nothing. A fault on a GPU may surface only when it
/// is read or waited for. `auto` then computes it again on the CPU.
#[derive(Clone)]
pub struct Buffer(pub(crate) Arc<Contents>);

/// The allocator reuses smaller blocks well. Larger ones go back to the system, and each of their pages
/// then costs a fault.
const MIN_POOLED_BYTES: usize = 64 << 10;

/// It has `storage`, an `original` or both, unless it is an expansion or a `structure`, has only its `recovery`, or
/// [is pending](Buffer::is_pending).
pub(crate) struct Contents {
    pub device: Device,
    pub ty: ArrayType,
    pub shape: Shape,
    pub precision: Precision,
    /// How many of its dimensions are a grid's.
    pub axes: usize,
    pub storage: OnceLock<Storage>,
    /// The output and the number of cells that the storage was made for, if it is a result.
    pub made_for: Option<(Output, usize)>,
    /// What was uploaded, if the device has no copy or can't give it back exactly.
    pub original: Option<Arc<ElementVec>>,
    /// Its [expansion](percell_core::expansion). Doubles get one when a kernel first needs it.
    pub terms: OnceLock<Vec<Buffer>>,
    /// What the kernel that made it knew of its elements.
    pub bound: Option<Values>,
    /// What its elements add up to at most, if they are counts.
    pub total: OnceLock<usize>,
    /// Where it may have whole numbers among fractions, if it is a result.
    pub provenance: Provenance,
    /// What a quick and a thorough look at them found.
    pub measured: [OnceLock<Values>; 2],
    /// What the columns that kernels have asked about hold.
    pub columns: Mutex<BTreeMap<usize, Values>>,
    /// Its elements, if it is a short constant that a kernel reads as scalars.
    pub scalars: OnceLock<Vec<f64>>,
    pub lineage: Lineage,
    /// A copy of its storage on the host, for as long as a task holds that.
    pub host_copy: Mutex<Weak<ElementVec>>,
    pub recovery: Recovery,
    /// What it is as an argument, if it holds objects or strings. Each leaf is a buffer.
    pub structure: Option<Argument<'static>>,
}

impl Contents {
    /// With no elements yet.
    pub fn new(device: &Device, ty: ArrayType, shape: Shape, axes: usize) -> Self {
        Self {
            device: device.clone(),
            ty,
            shape,
            precision: Precision::Single,
            axes,
            storage: OnceLock::new(),
            made_for: None,
            original: None,
            terms: OnceLock::new(),
            bound: None,
            total: OnceLock::new(),
            provenance: Provenance::default(),
            measured: Default::default(),
            columns: Mutex::default(),
            scalars: OnceLock::new(),
            lineage: Lineage::default(),
            host_copy: Mutex::default(),
            recovery: Recovery::default(),
            structure: None,
        }
    }

    /// With no elements yet, and otherwise like this.
    pub fn like(&self) -> Self {
        let mut like = Self::new(&self.device, self.ty, self.shape, self.axes);
        (like.precision, like.made_for, like.bound) = (self.precision, self.made_for, self.bound);
        like.provenance = self.provenance;
        like
    }

    /// With no elements yet, for an output on a grid, whose numbers were converted for an array of this `kind`.
    pub fn result(device: &Device, grid: Grid, output: Output, kind: ArrayKind) -> Result<Self> {
        let ty = match output.components() {
            _ if output == Output::Pixel => PICTURE,
            1 => ArrayType::new(output.element(), View::Numbers(kind)),
            _ => ArrayType::new(output.element(), View::Vectors(kind)),
        };
        let mut contents = Self::new(device, ty, grid.shape(output)?, grid.axes);
        contents.made_for = Some((output, grid.cells()));
        Ok(contents)
    }
}

impl Drop for Contents {
    fn drop(&mut self) {
        if self.device.is_inherited() {
            // Freeing it would wait for the parent's threads.
            return std::mem::forget(self.storage.take());
        }
        if let (Some(key), Some(Storage::Host(values))) = (self.made_for, self.storage.take())
            && let bytes @ MIN_POOLED_BYTES.. = values.elements().bytes().len()
            && self.device.is_open()
        {
            self.device.0.pool.give(key, bytes, Storage::Host(values));
        }
    }
}

impl Buffer {
    pub(crate) fn new(contents: Contents) -> Self {
        Self(Arc::new(contents))
    }

    /// Its lengths, outermost first: depth, height, width and components, as far as it has them.
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// How many numbers each cell has. If more than one, that is the last length of its shape.
    pub fn components(&self) -> usize {
        self.0.shape[self.0.axes..].iter().product()
    }

    /// [`Precision::Double`] if it holds the numbers of a kernel of that precision.
    pub fn precision(&self) -> Precision {
        self.0.precision
    }

    /// A type that holds each of its numbers: the [one that was chosen](crate::KernelBuilder::result_type),
    /// or else what it was computed or uploaded as. That is `F32` unless it may hold an integer past
    /// 2^24, or doubles.
    pub fn result_type(&self) -> ResultType {
        ResultType::of(self.0.ty.kind(), self.0.ty.element)
    }

    /// Whether it was drawn with `this.color`, or uploaded as an [`Image`](crate::Image).
    pub fn is_picture(&self) -> bool {
        self.0.ty == PICTURE
    }

    /// Waits until it is computed, and reports any fault, without reading it back.
    pub fn wait(&self) -> Result<()> {
        block_on(self.settle())
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        self.0.device.check_open("the buffer")
    }

    /// Whether it is the result of a call that a pipeline has put off.
    pub(crate) fn is_pending(&self) -> bool {
        let first = &self.parts()[0];
        first.0.storage.get().is_none() && first.host_elements().is_none()
    }

    pub(crate) fn is(&self, other: &Buffer) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Its elements, if `backend` can take them as they are.
    pub(crate) fn data(&self, backend: &dyn Backend) -> Option<Data<'_>> {
        if let Some(recomputed) = self.0.recovery.elements() {
            return Some(Data::Host(recomputed));
        }
        let usable = |data: &Data<'_>| !matches!(data, Data::Device(it) if !backend.owns(*it));
        let stored = self.0.storage.get().map(Storage::data).filter(usable);
        stored.or_else(|| Some(Data::Host(self.0.original.as_ref()?.elements())))
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = f.debug_struct("Buffer");
        buffer.field("shape", &self.0.shape).field("picture", &self.is_picture()).finish()
    }
}
