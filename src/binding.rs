//! Checks one call's arguments and output size, the same way for every backend.

use percell_core::data::{MAX_ELEMENTS, Shape};
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result, Span};
use percell_signature::{ArrayType, Call, Descriptor, Placed, View};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::survey::Arrays;
use crate::{Argument, Kernel};

/// An output's size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Grid {
    /// Along x, y and z; 1 on an axis that it doesn't have.
    pub size: [u32; 3],
    pub axes: usize,
}

impl Grid {
    pub const CELL: Self = Self { size: [1; 3], axes: 1 };

    /// From lengths that start with the width.
    pub fn new(lengths: &[usize]) -> Result<Self> {
        let fault = if !(1..=3).contains(&lengths.len()) {
            "must have one to three axes".to_owned()
        } else if lengths.contains(&0) {
            "is empty".to_owned()
        } else if Shape::new(lengths).is_none() {
            format!("has more than {MAX_ELEMENTS} cells")
        } else {
            let size = std::array::from_fn(|axis| *lengths.get(axis).unwrap_or(&1) as u32);
            return Ok(Self { size, axes: lengths.len() });
        };
        Err(Error::new(ErrorKind::Output, format!("the output size {lengths:?} {fault}")))
    }

    pub fn cells(self) -> usize {
        self.size.iter().map(|&it| it as usize).product()
    }

    /// The shape of a result on this grid.
    pub fn shape(self, output: Output) -> Result<Shape> {
        let size = &self.size[..self.axes];
        if output == Output::Pixel && self.axes != 2 {
            let message = format!("`this.color` draws a picture, but the output size is {size:?}");
            return Err(
                Error::new(ErrorKind::Output, message).with_help("give a width and a height")
            );
        }
        let components = Some(output.components()).filter(|&it| it > 1);
        let lengths: SmallVec<[usize; 4]> =
            size.iter().rev().map(|&it| it as usize).chain(components).collect();
        Shape::new(&lengths).ok_or_else(|| {
            let message =
                format!("a result of shape {lengths:?} has more than {MAX_ELEMENTS} elements");
            Error::new(ErrorKind::Output, message)
        })
    }
}

/// How many of an array's dimensions are a grid's, and not a vector's or a pixel's.
pub(crate) fn grid_axes(ty: ArrayType, shape: &Shape) -> usize {
    match ty.view {
        View::Image { .. } | View::Vectors(_) => (shape.len().max(2) - 1).min(3),
        _ => shape.len().min(3),
    }
}

/// A box of cells, width first, that has yet to be checked against an output.
#[derive(Clone, Debug)]
pub(crate) struct Region {
    pub origin: Vec<usize>,
    pub size: Vec<usize>,
}

impl Region {
    /// Its first cell and its own grid.
    fn within(&self, whole: Grid) -> Result<([u32; 3], Grid)> {
        let (Self { origin, size }, lengths) = (self, &whole.size[..whole.axes]);
        let fits = |axis: usize| origin[axis].saturating_add(size[axis]) <= lengths[axis] as usize;
        let fault = if origin.len() != whole.axes || size.len() != whole.axes {
            "doesn't have the axes of"
        } else if !(0..whole.axes).all(fits) {
            "reaches outside"
        } else {
            let origin = std::array::from_fn(|axis| *origin.get(axis).unwrap_or(&0) as u32);
            return Ok((origin, Grid::new(size)?));
        };
        let message = format!(
            "the region of size {size:?} at {origin:?} {fault} the output size {lengths:?}"
        );
        Err(Error::new(ErrorKind::Output, message))
    }
}

/// A call whose arguments and output size have been checked.
pub(crate) struct Binding<'k> {
    kernel: &'k Kernel,
    /// The whole output, which is what `this.output` gives even in a region.
    pub whole: Grid,
    /// The first cell and the grid of a region.
    part: Option<([u32; 3], Grid)>,
    /// [`Call::values`].
    pub values: SmallVec<[Descriptor; 8]>,
    pub given: usize,
    structures: Vec<Placed<'k>>,
    pub arrays: Arrays<'k>,
}

impl Binding<'_> {
    pub fn call(&self) -> Call<'_> {
        Call {
            size: self.whole.size,
            origin: self.part.map(|(origin, _)| origin),
            constants: &self.kernel.code.constant_names,
            values: &self.values,
            given: self.given,
            has_scope: self.kernel.code.interface().has_scope,
            structures: &self.structures,
            probe: self.kernel.probe.map(|it| it.0),
            survey: &self.arrays,
        }
    }

    /// The cells to compute.
    pub fn grid(&self) -> Grid {
        self.part.map_or(self.whole, |(_, grid)| grid)
    }
}

/// A value's descriptor, or else what is wrong with the value, as the end of a sentence.
pub(crate) fn describe<'a>(argument: &'a Argument<'_>) -> Result<Descriptor, &'a str> {
    match &argument.0 {
        Passed::Number(number) => Ok(Descriptor::Number(*number)),
        Passed::Boolean(truth) => Ok(Descriptor::Boolean(*truth)),
        Passed::Host(ty, shape, _) => Ok(Descriptor::Array(*ty, *shape)),
        Passed::Buffer(buffer) => Ok(Descriptor::Array(buffer.0.ty, buffer.0.shape)),
        Passed::Squeezed(buffer, shape) => Ok(Descriptor::Array(buffer.0.ty, *shape)),
        Passed::Structure(_, leaves) => {
            leaves.iter().try_for_each(|it| describe(it).map(drop)).map(|()| Descriptor::Structure)
        }
        Passed::Omitted => Ok(Descriptor::Undefined),
        Passed::Unknown => Err("is unknown, so the kernel can't run"),
        Passed::Malformed(why) => Err(why),
    }
}

impl Kernel {
    fn refusal(&self, message: String, span: Span) -> Error {
        self.code.sources.locate(Error::new(ErrorKind::Argument, message).at(span))
    }

    /// Checks that `count` arguments, of which some are `omitted`, fit the parameters.
    pub(crate) fn check_count(&self, count: usize, omitted: impl Fn(usize) -> bool) -> Result<()> {
        let parameters = &self.code.interface().parameters;
        let mut required = parameters.iter().enumerate().filter(|(_, it)| !it.has_default);
        if let Some((_, missing)) = required.find(|&(at, _)| at >= count || omitted(at)) {
            let error =
                self.refusal(format!("no argument is given for `{}`", missing.name), missing.span);
            return Err(error.with_help("pass one, or give the parameter a default"));
        }
        if count > parameters.len() {
            let takes = parameters.len();
            let message =
                format!("too many arguments: the kernel takes {takes}, and is given {count}");
            return Err(self.refusal(message, self.code.interface().parameters_span));
        }
        Ok(())
    }

    pub(crate) fn bind<'a>(&'a self, arguments: &'a [Argument<'_>]) -> Result<Binding<'a>> {
        let mut binding = self.bind_values(arguments)?;
        if self.grid.is_none() {
            binding.whole = self.default_grid(&mut binding)?;
        }
        self.bind_region(binding)
    }

    /// A binding of the whole output, which is one cell unless the kernel has a size.
    pub(crate) fn bind_values<'a>(&'a self, arguments: &'a [Argument<'_>]) -> Result<Binding<'a>> {
        self.check_count(arguments.len(), |at| matches!(arguments[at].0, Passed::Omitted))?;
        let mut values: SmallVec<_> = self.constants.iter().flat_map(describe).collect();
        for (argument, parameter) in arguments.iter().zip(&self.code.interface().parameters) {
            let malformed =
                |why| self.refusal(format!("argument `{}` {why}", parameter.name), parameter.span);
            values.push(describe(argument).map_err(malformed)?);
        }
        let (given, mut structures) = (values.len(), Vec::new());
        for (position, value) in self.constants.iter().chain(arguments).enumerate() {
            if let Passed::Structure(structure, leaves) = &value.0 {
                structures.push(Placed {
                    position,
                    leaves: values.len()..values.len() + leaves.len(),
                    structure,
                });
                values.extend(leaves.iter().flat_map(describe));
            }
        }
        values.extend(self.probe.map(|(_, line)| Descriptor::Number(line as f64)));
        let (whole, arrays) =
            (self.grid.unwrap_or(Grid::CELL), Arrays::new(&self.constants, arguments));
        Ok(Binding { kernel: self, whole, part: None, values, given, structures, arrays })
    }

    pub(crate) fn bind_region<'a>(&self, mut binding: Binding<'a>) -> Result<Binding<'a>> {
        binding.part = self.region.as_ref().map(|it| it.within(binding.whole)).transpose()?;
        Ok(binding)
    }
}
