//! An array on a device, and reading it back.

use std::fmt;
use std::sync::Arc;

use percell_core::backend::{Backend, Data, Storage, Target};
use percell_core::data::{Element, Shape, zeros};
use percell_core::ir::{Output, unasked};
use percell_core::{Error, ErrorKind, Result};
use percell_frontend_js::ArrayType;

use crate::binding::Grid;
use crate::canvas::check_picture;
use crate::nested::Owned;
use crate::sources::Lineage;
use crate::{Device, Precision};

/// How kernels see every picture in a buffer.
pub(crate) const PICTURE: ArrayType = ArrayType::Image { top_first: false };

/// A kernel's result or an [upload](Device::upload). It stays on its device, and can be any
/// kernel's argument; a kernel of another device copies it through the host for each call.
///
/// Its contents never change, so a clone costs nothing. A fault on a GPU may surface only when it
/// is read or waited for.
#[derive(Clone)]
pub struct Buffer(pub(crate) Arc<Contents>);

/// It has `storage`, an `original` or both.
pub(crate) struct Contents {
    pub device: Device,
    pub ty: ArrayType,
    pub shape: Shape,
    pub precision: Precision,
    /// How many of its dimensions are a grid's.
    pub axes: usize,
    pub storage: Option<Storage>,
    /// The output and the number of cells that the storage was made for, if it is a result.
    pub made_for: Option<(Output, usize)>,
    /// What was uploaded, if the device has no copy or can't give it back exactly.
    pub original: Option<Arc<dyn Owned>>,
    pub lineage: Lineage,
}

impl Drop for Contents {
    fn drop(&mut self) {
        if let (Some((output, cells)), Some(storage)) = (self.made_for, self.storage.take())
            && self.device.is_open()
        {
            self.device.0.pool.give(output, cells, storage);
        }
    }
}

impl Buffer {
    pub(crate) fn result(
        device: &Device,
        storage: Storage,
        grid: Grid,
        output: Output,
        lineage: Lineage,
    ) -> Result<Self> {
        let (ty, precision) = match output {
            Output::Pixel => (PICTURE, Precision::Single),
            Output::Floats(_) => (ArrayType::Plain(Element::F32), Precision::Single),
            Output::Doubles(_) => (ArrayType::Plain(Element::F64), Precision::Double),
            _ => unasked(),
        };
        Ok(Self(Arc::new(Contents {
            device: device.clone(),
            ty,
            precision,
            shape: grid.shape(output)?,
            axes: grid.axes,
            storage: Some(storage),
            made_for: Some((output, grid.cells())),
            original: None,
            lineage,
        })))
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

    /// Whether it was drawn with `this.color`, or uploaded as an [`Image`](crate::Image).
    pub fn is_picture(&self) -> bool {
        self.0.ty == PICTURE
    }

    /// Waits until it is computed, and reports any fault, without reading it back.
    pub fn wait(&self) -> Result<()> {
        self.check_open()?;
        match &self.0.storage {
            Some(Storage::Device(buffer)) => buffer.wait().map_err(|it| self.0.lineage.locate(it)),
            _ => Ok(()),
        }
    }

    /// Its numbers, with the last length of its [shape](Self::shape) varying fastest. Doubles are
    /// rounded.
    pub fn to_vec(&self) -> Result<Vec<f32>> {
        let mut values = zeros(self.0.shape.elements())?;
        self.read_into(&mut values).map(|()| values)
    }

    /// Like [`Self::to_vec`], but with nothing rounded.
    pub fn to_vec_f64(&self) -> Result<Vec<f64>> {
        let mut values = zeros(self.0.shape.elements())?;
        self.read_f64_into(&mut values).map(|()| values)
    }

    /// Like [`Self::read_into`], but with nothing rounded.
    pub fn read_f64_into(&self, values: &mut [f64]) -> Result<()> {
        check_floats(self.is_picture(), self.0.shape, values.len())?;
        match self.0.ty.element() {
            Element::F32 => self.to_vec().map(|it| it.read(Target::Doubles(values))),
            _ => self.read(Target::Doubles(values)),
        }
    }

    /// Like [`Self::to_vec`], but with no copy of a CPU's result that has no clones.
    pub fn into_vec(mut self) -> Result<Vec<f32>> {
        self.check_open()?;
        match Arc::get_mut(&mut self.0).and_then(|it| it.storage.as_mut()) {
            Some(Storage::Floats(values)) => Ok(std::mem::take(values)),
            _ => self.to_vec(),
        }
    }

    /// Copies its numbers to a slice of the same length.
    pub fn read_into(&self, values: &mut [f32]) -> Result<()> {
        check_floats(self.is_picture(), self.0.shape, values.len())?;
        self.read(Target::Floats(values))
    }

    /// A picture's RGBA bytes, top row first.
    pub fn to_pixels(&self) -> Result<Vec<u8>> {
        let mut bytes = zeros(self.0.shape.elements())?;
        self.read_pixels_into(&mut bytes).map(|()| bytes)
    }

    /// Copies a picture's RGBA bytes, top row first, to a slice of the same length.
    pub(crate) fn read_pixels_into(&self, bytes: &mut [u8]) -> Result<()> {
        check_picture(self.is_picture())?;
        check_length(self.0.shape, bytes.len())?;
        self.read(Target::Bytes(bytes))?;
        flip_rows(bytes, self.0.shape[1]);
        Ok(())
    }

    fn read(&self, target: Target<'_>) -> Result<()> {
        self.check_open()?;
        match (&self.0.original, &self.0.storage) {
            (Some(original), _) => original.read(target),
            (None, Some(Storage::Doubles(doubles))) => doubles.read(target),
            (None, Some(storage)) => {
                storage.read(target).map_err(|it| self.0.lineage.locate(it))?
            }
            (None, None) => unreachable!("a buffer has storage or an original"),
        }
        Ok(())
    }

    pub(crate) fn check_open(&self) -> Result<()> {
        self.0.device.check_open("the buffer")
    }

    /// The lengths of its grid, outermost first.
    pub(crate) fn axes(&self) -> &[usize] {
        &self.0.shape[..self.0.axes]
    }

    /// Its elements, if `backend` can take them as they are.
    pub(crate) fn data(&self, backend: &dyn Backend) -> Option<Data<'_>> {
        let usable = |data: &Data<'_>| !matches!(data, Data::Device(it) if !backend.owns(*it));
        let stored = self.0.storage.as_ref().map(Storage::data).filter(usable);
        stored.or_else(|| Some(Data::Host(self.0.original.as_ref()?.elements())))
    }

    /// A copy in host memory of one that has no [data](Self::data) for a backend.
    pub(crate) fn on_host(&self) -> Result<Storage> {
        let count = self.0.shape.elements();
        let mut copy = match self.is_picture() {
            true => Storage::Bytes(zeros(count)?),
            false => Storage::Floats(zeros(count)?),
        };
        copy.target().map(|it| self.read(it)).transpose()?;
        Ok(copy)
    }
}

/// Turns an RGBA picture upside down.
pub(crate) fn flip_rows(bytes: &mut [u8], width: usize) {
    let mut rows = bytes.chunks_exact_mut(width.max(1) * 4);
    while let (Some(first), Some(last)) = (rows.next(), rows.next_back()) {
        first.swap_with_slice(last);
    }
}

/// Checks that a result can go to `length` floats.
pub(crate) fn check_floats(is_picture: bool, shape: Shape, length: usize) -> Result<()> {
    if is_picture {
        return Err(Error::new(
            ErrorKind::Output,
            "the kernel draws a picture, and gives no numbers",
        )
        .with_help("read its pixels, or return the values in place of calling `this.color`"));
    }
    check_length(shape, length)
}

fn check_length(shape: Shape, length: usize) -> Result<()> {
    if length != shape.elements() {
        let message = format!("a result of shape {shape:?} doesn't fit a slice of length {length}");
        return Err(Error::new(ErrorKind::Output, message));
    }
    Ok(())
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = f.debug_struct("Buffer");
        buffer.field("shape", &self.0.shape).field("picture", &self.is_picture()).finish()
    }
}
