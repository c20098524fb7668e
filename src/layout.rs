//! What a call will give, known before it runs.

use percell_core::Result;
use percell_core::data::Shape;
use percell_core::host::DefaultFloats;
use percell_core::ir::Output;
use percell_signature::ArrayKind;

use crate::{Arguments, Kernel, Precision, ResultType};

/// The form of a result, from [`Kernel::layout`]. Its methods are those of a [`Buffer`](crate::Buffer).
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    shape: Shape,
    output: Output,
    precision: Precision,
    kind: ArrayKind,
}

impl Kernel {
    /// The form of its own result for these arguments, so that memory can be made ready for it.
    pub fn layout<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Layout> {
        let _floats = DefaultFloats::enter();
        let arguments = arguments.into().0;
        let (binding, interface) = (self.bind(&arguments)?, self.code.interface());
        let (compiled, _) = self.code.programs.get(&self.code, binding.call())?;
        let output = compiled.results().next().expect("a kernel has a result");
        let kind =
            interface.result_kind.filter(|_| output != Output::Pixel).unwrap_or(ArrayKind::Plain);
        Ok(Layout {
            shape: binding.grid().shape(output)?,
            output,
            precision: Precision::of(interface, output),
            kind,
        })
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

    /// Whether it is computed in double precision.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// A type that holds each of its numbers. Unless one was chosen, it may depend on the arguments.
    pub fn result_type(&self) -> ResultType {
        ResultType::of(self.kind, self.output.element())
    }
}
