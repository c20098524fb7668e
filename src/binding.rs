//! Checks one call's arguments and output size, the same way for every backend.

use percell_core::data::{MAX_ELEMENTS, Shape};
use percell_core::ir::Output;
use percell_core::{Error, ErrorKind, Result};
use percell_frontend_js::{self as js, ArrayType, Call};
use smallvec::SmallVec;

use crate::argument::Passed;
use crate::{Argument, Kernel};

/// An output's size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    /// Along x, y and z; 1 on an axis that it doesn't have.
    pub size: [u32; 3],
    axes: usize,
}

impl Grid {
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

    /// One cell for each element, vector or pixel of an array.
    fn like(argument: &Argument<'_>) -> Option<Result<Self>> {
        let axes = match &argument.0 {
            Passed::Buffer(buffer) => return Some(Ok(buffer.grid)),
            Passed::Host(ArrayType::Image { .. }, shape, _) => &shape[..2],
            Passed::Host(_, shape, _) => &shape[..shape.len().min(3)],
            _ => return None,
        };
        let lengths: SmallVec<[usize; 3]> = axes.iter().rev().copied().collect();
        Some(
            Self::new(&lengths)
                .map_err(|it| it.with_help("it is the first array's size; set another")),
        )
    }
}

/// A call, as the front end sees it.
pub(crate) struct Binding<'k> {
    kernel: &'k Kernel,
    pub grid: Grid,
    /// The constants, then the arguments.
    pub values: SmallVec<[js::Argument; 8]>,
}

impl Binding<'_> {
    pub fn call(&self) -> Call<'_> {
        Call { size: self.grid.size, constants: &self.kernel.constant_names, values: &self.values }
    }
}

/// What the front end sees of a value, or what is wrong with it.
pub(crate) fn describe<'a>(argument: &'a Argument<'_>) -> Result<js::Argument, &'a str> {
    match &argument.0 {
        Passed::Number(number) => Ok(js::Argument::Number(*number)),
        Passed::Boolean(truth) => Ok(js::Argument::Boolean(*truth)),
        Passed::Host(ty, shape, _) => Ok(js::Argument::Array(*ty, *shape)),
        Passed::Buffer(buffer) => {
            let (ty, shape) = buffer.as_array();
            Ok(js::Argument::Array(ty, shape))
        }
        Passed::Omitted => Ok(js::Argument::Undefined),
        Passed::Unknown => Err("is unknown, so the kernel can't run"),
        Passed::Malformed(why) => Err(why),
    }
}

impl Kernel {
    pub(crate) fn bind(&self, arguments: &[Argument<'_>]) -> Result<Binding<'_>> {
        let parameters = self.source.parameters();
        let error =
            |message, span| Error::new(ErrorKind::Argument, message).at(span).located(&self.file);
        let omitted =
            |at: usize| arguments.get(at).is_none_or(|it| matches!(it.0, Passed::Omitted));
        if let Some((_, missing)) =
            parameters.iter().enumerate().find(|(at, it)| !it.optional && omitted(*at))
        {
            let error = error(format!("no argument is given for `{}`", missing.name), missing.span);
            return Err(error.with_help("pass one, or give the parameter a default"));
        }
        if arguments.len() > parameters.len() {
            let (takes, gets) = (parameters.len(), arguments.len());
            let message =
                format!("too many arguments: the kernel takes {takes}, and is given {gets}");
            return Err(error(message, self.source.parameters_span()));
        }

        let mut values: SmallVec<_> = self.constants.iter().flat_map(describe).collect();
        for (argument, parameter) in arguments.iter().zip(parameters) {
            let malformed =
                |why| error(format!("argument `{}` {why}", parameter.name), parameter.span);
            values.push(describe(argument).map_err(malformed)?);
        }
        let grid = match self.grid {
            Some(grid) => grid,
            None => arguments.iter().find_map(Grid::like).unwrap_or_else(|| Grid::new(&[1]))?,
        };
        Ok(Binding { kernel: self, grid, values })
    }
}
