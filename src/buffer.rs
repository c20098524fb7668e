//! A kernel's result.

use std::fmt;
use std::sync::Arc;

use percell_core::backend::{Storage, Target};
use percell_core::data::{Element, Shape, zeros};
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result, SourceFile};
use percell_frontend_js::ArrayType;

use crate::binding::Grid;

/// A kernel's result. It stays on its device until it is read, and can be another kernel's argument.
///
/// It never changes, so clones share it. A fault on a GPU may surface only when it is read.
#[derive(Clone)]
pub struct Buffer {
    pub(crate) storage: Arc<Storage>,
    pub(crate) grid: Grid,
    pub(crate) output: Output,
    shape: Shape,
    /// The kernels whose faults may still surface here.
    pub(crate) sources: Vec<Arc<SourceFile>>,
}

impl Buffer {
    pub(crate) fn new(
        storage: Storage,
        grid: Grid,
        output: Output,
        sources: Vec<Arc<SourceFile>>,
    ) -> Result<Self> {
        Ok(Self { storage: Arc::new(storage), grid, output, shape: grid.shape(output)?, sources })
    }

    /// Its lengths, outermost first: depth, height, width and components, as far as it has them.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether the kernel drew it with `this.color`.
    pub fn is_picture(&self) -> bool {
        self.output == Output::Pixel
    }

    /// Its numbers, with the last length of its [shape](Self::shape) varying fastest.
    pub fn to_vec(&self) -> Result<Vec<f32>> {
        let mut values = zeros(self.shape.elements())?;
        self.read_into(&mut values).map(|()| values)
    }

    /// Like [`Self::to_vec`], but with no copy of a CPU's result that has no clones.
    pub fn into_vec(mut self) -> Result<Vec<f32>> {
        match Arc::get_mut(&mut self.storage) {
            Some(Storage::Floats(values)) => Ok(std::mem::take(values)),
            _ => self.to_vec(),
        }
    }

    /// Copies its numbers to a slice of the same length.
    pub fn read_into(&self, values: &mut [f32]) -> Result<()> {
        check_floats(self.output, self.shape, values.len())?;
        self.read(Target::Floats(values))
    }

    /// A picture's RGBA bytes, top row first.
    pub fn to_pixels(&self) -> Result<Vec<u8>> {
        if !self.is_picture() {
            return Err(Error::new(ErrorKind::Output, "the kernel gives numbers, not a picture")
                .with_help("draw with `this.color(r, g, b)`"));
        }
        let mut bytes = zeros(self.shape.elements())?;
        self.read(Target::Bytes(&mut bytes))?;
        let mut rows = bytes.chunks_exact_mut(self.shape[1] * 4);
        while let (Some(bottom), Some(top)) = (rows.next(), rows.next_back()) {
            bottom.swap_with_slice(top);
        }
        Ok(bytes)
    }

    fn read(&self, target: Target<'_>) -> Result<()> {
        self.storage.read(target).map_err(|error| locate(error, &self.sources))
    }

    /// A copy in host memory, for a backend that can't use this one.
    pub(crate) fn on_host(&self) -> Result<Storage> {
        let mut copy = Storage::host(self.output, self.grid.cells())?;
        copy.target().map(|it| self.read(it)).transpose()?;
        Ok(copy)
    }

    /// How a kernel sees it.
    pub(crate) fn as_array(&self) -> (ArrayType, Shape) {
        let picture = ArrayType::Image { top_first: false };
        (if self.is_picture() { picture } else { ArrayType::Plain(Element::F32) }, self.shape)
    }
}

/// Finds the place of an error in whichever of these kernels it comes from.
pub(crate) fn locate(error: Error, sources: &[Arc<SourceFile>]) -> Error {
    sources.iter().fold(error, |error, source| error.located(source))
}

/// Checks that a result can go to `length` floats.
pub(crate) fn check_floats(output: Output, shape: Shape, length: usize) -> Result<()> {
    if output == Output::Pixel {
        return Err(Error::new(
            ErrorKind::Output,
            "the kernel draws a picture, and gives no numbers",
        )
        .with_help("read its pixels, or return the values in place of calling `this.color`"));
    }
    if length != shape.elements() {
        let message = format!("a result of shape {shape:?} doesn't fit a slice of length {length}");
        return Err(Error::new(ErrorKind::Output, message));
    }
    Ok(())
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = f.debug_struct("Buffer");
        buffer.field("shape", &self.shape).field("picture", &self.is_picture()).finish()
    }
}
