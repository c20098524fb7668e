//! Compiling a kernel without running it.

use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Program;
use percell_core::data::{Element, MAX_RANK, Shape};
use percell_core::host::DefaultFloats;
use percell_signature::{ArrayType, Cell, Descriptor, ElementUse};

use crate::argument::Passed;
use crate::binding::{Binding, Grid};
use crate::{Argument, Arguments, Kernel};

/// What an unknown number, length or size is taken to be.
const GUESS: usize = 16;

fn guessed_array(rank: usize) -> Option<Descriptor> {
    let shape = Shape::new(&[GUESS, GUESS, GUESS, 4, 4][..rank])?;
    Some(Descriptor::Array(ArrayType::typed(Element::F32), shape))
}

/// How deeply a kernel indexes one of its constants or arguments.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Depth {
    /// The fewest dimensions that it can have, which is 0 for a number.
    pub rank: usize,
    /// Whether the kernel takes what it finds there for numbers. If not, they may as well be rows.
    pub reaches_numbers: bool,
    /// For each of its indices, whether it asks for more than a length of 1 has.
    pub several: [bool; MAX_RANK],
}

impl Kernel {
    /// Compiles the kernel for these arguments, and reports what a call would be refused for.
    pub fn check<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<()> {
        self.program(arguments.into()).map(drop)
    }

    /// The IR that the backend is given for these arguments. Its form is not stable.
    pub fn ir<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<String> {
        self.guessing(
            arguments.into(),
            |_| false,
            |binding| {
                let module = self.code.translate(binding.call())?.module;
                Ok(self.code.programs.prepare(&self.code, module)?.to_string())
            },
        )
    }

    /// The code that the device runs for these arguments, such as a shader, if it has a text form.
    /// That form is not stable.
    pub fn code<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Option<String>> {
        Ok(self.program(arguments.into())?.code())
    }

    /// The constants that no cell can read with these arguments, which may point to a mistake.
    pub fn unused_constants<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Vec<String>> {
        self.guessing(
            arguments.into(),
            |_| false,
            |binding| self.code.unused_constants(binding.call()),
        )
    }

    /// How deeply it indexes each constant and then each argument. It is an error if the source alone
    /// doesn't tell. A constant is taken as it is, unless it is empty or has a single row. Of the
    /// `arguments`, only structures are taken as they are.
    #[doc(hidden)]
    pub fn depths(&self, arguments: Vec<Argument<'_>>) -> Result<Vec<Depth>> {
        let mut arguments = arguments.into_iter();
        let mut next = |_| {
            arguments
                .next()
                .filter(|it| matches!(it.0, Passed::Structure(..)))
                .unwrap_or_else(Argument::unknown)
        };
        let unknown = Vec::from_iter(self.code.interface().parameters.iter().map(&mut next));
        let is_in_doubt = |constant: &Descriptor| {
            matches!(constant, Descriptor::Array(ty, shape)
                if !ty.is_image() && (shape.elements() == 0 || matches!(shape[..], [1, _, ..])))
        };
        self.guessing(unknown.into(), is_in_doubt, |binding| {
            let depth = |((value, &elements), &several): ((&Descriptor, _), _)| Depth {
                several,
                rank: value.rank(),
                // Cells that each return a row of their own need more rows than one.
                reaches_numbers: elements == ElementUse::Numbers
                    || (elements == ElementUse::Returned && binding.whole.size[0] > 1),
            };
            let usage = self.code.usage(binding.call())?;
            Ok(binding.values.iter().zip(&usage.elements).zip(&usage.several).map(depth).collect())
        })
    }

    /// The shape of each result that a call with these arguments would give, unless it holds objects or
    /// strings.
    #[doc(hidden)]
    pub fn result_shapes<'a>(
        &self,
        arguments: impl Into<Arguments<'a>>,
    ) -> Result<Vec<Option<Shape>>> {
        let _floats = DefaultFloats::enter();
        let arguments = arguments.into().0;
        let binding = self.bind(&arguments)?;
        let (compiled, _) = self.code.programs.get(&self.code, binding.call())?;
        let shape = |(at, output)| match compiled.returns.cells.get(at) {
            Some(Cell::Object(_) | Cell::String(_)) => Ok(None),
            _ => binding.grid().shape(output).map(Some),
        };
        compiled.results().enumerate().map(shape).collect()
    }

    /// The [code](Self::code), if it has a binary form, such as SPIR-V.
    pub fn binary<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Option<Vec<u8>>> {
        Ok(self.program(arguments.into())?.binary())
    }

    fn program(&self, arguments: Arguments<'_>) -> Result<Arc<dyn Program>> {
        self.guessing(
            arguments,
            |_| false,
            |binding| {
                let (compiled, _) = self.code.programs.get(&self.code, binding.call())?;
                if self.grid.is_some() {
                    compiled
                        .layouts
                        .iter()
                        .try_for_each(|it| binding.grid().shape(it.output).map(drop))?;
                }
                compiled.program.clone()
            },
        )
    }

    /// Looks at a call in which each unknown argument has as many dimensions as the kernel indexes,
    /// as do the constants that `is_unknown` picks. An output size that it lacks is guessed too.
    fn guessing<T>(
        &self,
        Arguments(mut arguments): Arguments<'_>,
        is_unknown: fn(&Descriptor) -> bool,
        look: impl FnOnce(&Binding<'_>) -> Result<T>,
    ) -> Result<T> {
        self.device.check_process("the kernel")?;
        let _floats = DefaultFloats::enter();
        let mut ranks = vec![None; self.constants.len()];
        for argument in &mut arguments {
            let unknown = matches!(argument.0, Passed::Unknown);
            ranks.push(unknown.then_some(0));
            if unknown {
                *argument = Argument::from(GUESS);
            }
        }
        let mut binding = self.bind_values(&arguments)?;
        for (rank, value) in ranks.iter_mut().zip(&mut binding.values[..self.constants.len()]) {
            // A constant number is compiled in, so nothing could be traced back to it.
            if is_unknown(value)
                && let Some(array) = guessed_array(1)
            {
                (*rank, *value) = (Some(1), array);
            }
        }
        let is_array = |at| {
            matches!(binding.values[at], Descriptor::Array(..)) && !binding.call().is_constant(at)
        };
        let has_array = (0..binding.values.len()).any(is_array);
        if has_array && ranks.iter().all(Option::is_none) {
            return look(&self.bind(&arguments)?);
        }
        binding.whole = self.grid.map_or_else(|| Grid::new(&[GUESS; 3]), Ok)?;
        while ranks.iter().any(Option::is_some)
            && let Some(position) = self.code.too_shallow(binding.call())
            && let Some(rank @ ..MAX_RANK) = ranks.get_mut(position).and_then(Option::as_mut)
            && let Some(array) = guessed_array(*rank + 1)
        {
            *rank += 1;
            binding.values[position] = array;
        }
        look(&self.bind_region(binding)?)
    }
}
