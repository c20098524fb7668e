//! An operation's arrays, and the form of its result.

use std::sync::Arc;

use percell_core::Result;
use percell_core::data::{Element, ElementVec, Shape};
use percell_signature::{ArrayKind, ArrayType, Grain, Values, View};

use super::kernels::{Cells, Components, Source};
use crate::argument::{Held, Passed};
use crate::survey::scan;
use crate::{Argument, Buffer, Device, Precision};

/// How an array's dimensions make *lines*, each of which an operation treats by itself.
///
/// The first `outer` dimensions choose a row, and the next `along` run along it. A row is one line,
/// or one for each component. Lines are numbered by row and then by component.
#[derive(Clone, Copy, Debug)]
pub struct Lines {
    pub outer: u8,
    pub along: u8,
    /// Whether there is one more dimension, of components.
    pub has_components: bool,
}

#[derive(Clone)]
pub struct Operand<'a> {
    pub argument: Argument<'a>,
    pub ty: ArrayType,
    pub shape: Shape,
    pub lines: Lines,
}

impl<'a> Operand<'a> {
    /// An array as one line.
    pub fn flat(argument: Argument<'a>, ty: ArrayType, shape: Shape) -> Self {
        let lines = Lines { outer: 0, along: shape.len() as u8, has_components: false };
        Self { argument, ty, shape, lines }
    }

    /// A buffer with so many outer dimensions.
    fn of(buffer: Buffer, outer: usize) -> Self {
        let (ty, shape) = (buffer.0.ty, buffer.0.shape);
        let (outer, along) = (outer as u8, (shape.len() - outer) as u8);
        Self {
            argument: buffer.into(),
            ty,
            shape,
            lines: Lines { outer, along, has_components: false },
        }
    }

    /// A buffer as one line.
    pub fn line_of(buffer: Buffer) -> Self {
        Self::of(buffer, 0)
    }

    /// A buffer whose last dimension is its lines.
    pub fn rows_of(buffer: Buffer) -> Self {
        let outer = buffer.shape().len() - 1;
        Self::of(buffer, outer)
    }

    /// A buffer in which each element is a line.
    pub fn elements_of(buffer: Buffer) -> Self {
        let outer = buffer.shape().len();
        Self::of(buffer, outer)
    }

    /// The lengths of the dimensions that choose a row.
    pub fn outer(&self) -> &[usize] {
        &self.shape[..self.lines.outer.into()]
    }

    /// Those of the dimensions that run along it.
    pub fn along(&self) -> &[usize] {
        &self.shape[self.lines.outer.into()..][..self.lines.along.into()]
    }

    pub fn rows(&self) -> usize {
        self.outer().iter().product()
    }

    /// That of a line.
    pub fn length(&self) -> usize {
        self.along().iter().product()
    }

    pub fn components(&self) -> usize {
        if self.lines.has_components { self.shape[self.shape.len() - 1] } else { 1 }
    }

    /// Whether its last dimension is the components of vectors.
    pub fn has_vectors(&self) -> bool {
        let is_marked = matches!(self.ty.view, View::Vectors(_)) || self.shape.len() > 3;
        is_marked && matches!(self.shape[..], [_, .., 2..=4])
    }

    /// The kind of array that holds copies of its elements.
    pub fn kind(&self) -> ArrayKind {
        Some(self.ty.kind()).filter(|&it| it != ArrayKind::Other).unwrap_or(ArrayKind::Plain)
    }

    pub fn precision(&self) -> Precision {
        self.argument.buffer().map_or(Precision::Single, Buffer::precision)
    }

    pub fn is_on_host(&self) -> bool {
        self.argument.buffer().is_none_or(|it| it.host_elements().is_some())
    }

    /// Its elements, which are read if they aren't on the host.
    pub fn elements(&self) -> Result<Held<'_>> {
        match (&self.argument.0, self.argument.buffer()) {
            (Passed::Host(.., held), _) => Ok(Held::Borrowed(held.elements())),
            (_, Some(buffer)) => Ok(match buffer.host_elements() {
                Some(elements) => Held::Borrowed(elements),
                None => Held::Owned(Arc::new(buffer.on_host()?)),
            }),
            _ => unreachable!("an array is on the host or in a buffer"),
        }
    }

    /// What its elements are, if that is known without a read from a GPU.
    pub fn bound(&self) -> Option<Values> {
        let look = || self.elements().ok().map(|it| scan(it.elements(), false));
        let known =
            self.argument.buffer().and_then(|it| it.0.bound.or(it.0.measured[0].get().copied()));
        known.or_else(|| self.is_on_host().then(look)?).or(self.ty.bound())
    }

    /// Whether it may hold a whole number that an `f32` can't.
    pub fn is_wide(&self) -> bool {
        self.ty.element != Element::F32 && self.bound().is_none_or(|it| it.wide)
    }

    /// It as a built-in kernel's argument.
    pub fn source(&self) -> Source {
        Source { lines: self.lines, bound: self.bound().and_then(class) }
    }

    /// A plain result of this shape, which ends in the same components.
    pub fn form(&self, shape: Shape) -> Form {
        let components = match self.lines.has_components {
            false => Components::None,
            true if self.has_vectors() && shape.len() > 1 => {
                Components::Vector(self.components() as u8)
            }
            true => Components::Axis,
        };
        Form { shape, components, kind: ArrayKind::Plain }
    }

    /// A result with a number for each line.
    pub fn reduced_form(&self) -> Form {
        let components = self.lines.has_components.then(|| self.components());
        let lengths: Vec<_> = self.outer().iter().copied().chain(components).collect();
        self.form(Shape::new(&lengths).or(Shape::new(&[1])).expect("one element is a shape"))
    }
}

/// The bound that a built-in kernel is compiled for. Fractions among wide integers have none.
pub fn class(values: Values) -> Option<Values> {
    match values.fractions {
        true => Some(Values::FLOATS).filter(|_| !values.wide),
        false => Some(values.class(Grain::FINEST)),
    }
}

/// What a result is like.
#[derive(Clone, Copy)]
pub struct Form {
    pub shape: Shape,
    pub components: Components,
    pub kind: ArrayKind,
}

impl Form {
    /// The same with another first length, which is no greater than the array's that it comes from.
    pub fn with_length(self, length: usize) -> Self {
        let lengths = [&[length], &self.shape[1..]].concat();
        Self { shape: Shape::new(&lengths).expect("an operand has as many elements"), ..self }
    }

    /// The size of the grid that computes it, width first.
    pub fn grid(self) -> Vec<usize> {
        self.shape[..self.cells().axes.into()].iter().rev().copied().collect()
    }

    pub fn cells(self) -> Cells {
        let is_vector = matches!(self.components, Components::Vector(_));
        Cells { axes: self.shape.len() as u8 - u8::from(is_vector), components: self.components }
    }

    /// Makes a buffer of elements that the host has computed.
    pub fn keep(
        self,
        device: &Device,
        elements: ElementVec,
        precision: Precision,
    ) -> Result<Buffer> {
        let view = match self.components {
            Components::Vector(_) => View::Vectors(self.kind),
            _ => View::Numbers(self.kind),
        };
        device.keep(elements, view, self.shape, precision)
    }

    pub fn zeros(self, device: &Device) -> Result<Buffer> {
        self.keep(
            device,
            ElementVec::zeros(Element::F32, self.shape.elements())?,
            Precision::Single,
        )
    }
}
