//! What a call will give, known before it runs.

use percell_core::Result;
use percell_core::data::Shape;
use percell_core::ir::Output;

use crate::{Arguments, Kernel, Precision};

/// The form of a result, from [`Kernel::layout`]. Its methods are those of a [`Buffer`](crate::Buffer).
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    shape: Shape,
    output: Output,
}

impl Kernel {
    /// The form of its own result for these arguments, so that memory can be made ready for it.
    pub fn layout<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Layout> {
        let binding = self.bind(&arguments.into().0)?;
        let output = self.code.programs.get(&self.code, binding.call())?.outputs[0];
        Ok(Layout { shape: binding.grid().shape(output)?, output })
    }
}

impl Layout {
    /// Its lengths, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// How many numbers each cell has.
    pub fn components(&self) -> usize {
        self.output.components()
    }

    /// Whether it is drawn with `this.color`.
    pub fn is_picture(&self) -> bool {
        self.output == Output::Pixel
    }

    /// Whether it holds doubles.
    pub fn precision(&self) -> Precision {
        if matches!(self.output, Output::Doubles(_)) {
            Precision::Double
        } else {
            Precision::Single
        }
    }
}
