//! Compiling a kernel without running it.

use std::sync::Arc;

use percell_core::Result;
use percell_core::backend::Program;
use percell_core::data::{Element, MAX_RANK, Shape};
use percell_frontend_js::{self as js, ArrayType};

use crate::argument::Passed;
use crate::binding::{Binding, Grid};
use crate::programs::with_deep_stack;
use crate::{Argument, Arguments, Kernel};

/// What an unknown number, length or size is taken to be.
const GUESS: usize = 16;

fn guessed_array(rank: usize) -> Option<js::Argument> {
    let shape = Shape::new(&[GUESS, GUESS, GUESS, 4][..rank])?;
    Some(js::Argument::Array(ArrayType::Plain(Element::F32), shape))
}

impl Kernel {
    /// Compiles the kernel for these arguments, and reports what a call would be refused for.
    pub fn check<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<()> {
        self.program(arguments.into()).map(drop)
    }

    /// The IR that the backend is given for these arguments. Its form is not stable.
    pub fn ir<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<String> {
        let binding = self.bind_guessing(arguments.into())?;
        let (module, _) = self.code.translate(binding.call())?;
        Ok(self.code.programs.prepare(&self.code, module)?.to_string())
    }

    /// The code that the device runs for these arguments, such as a shader, if it has a text form.
    /// That form is not stable.
    pub fn code<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Option<String>> {
        Ok(self.program(arguments.into())?.code())
    }

    /// The constants that no cell can read with these arguments, which may point to a mistake.
    pub fn unused_constants<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Vec<String>> {
        let binding = self.bind_guessing(arguments.into())?;
        with_deep_stack(|| self.code.source.unused_constants(binding.call()))
            .map_err(|it| self.code.sources.locate(it))
    }

    /// The fewest dimensions that each constant and then each argument can have, which is 0 for a
    /// number. It is an error if the source alone doesn't tell. A constant is taken as it is, unless
    /// it is empty or has a single row.
    #[doc(hidden)]
    pub fn least_ranks(&self) -> Result<Vec<usize>> {
        let unknown: Vec<_> = self.parameters().map(|_| Argument::unknown()).collect();
        let is_in_doubt = |constant: &js::Argument| {
            matches!(constant, js::Argument::Array(ArrayType::Plain(_), shape)
                if shape.elements() == 0 || matches!(shape[..], [1, _, ..]))
        };
        let binding = self.bind_guessing_also(unknown.into(), is_in_doubt)?;
        with_deep_stack(|| self.code.source.unused_constants(binding.call()))
            .map_err(|it| self.code.sources.locate(it))?;
        let rank = |value: &js::Argument| match value {
            js::Argument::Array(_, shape) => shape.len(),
            _ => 0,
        };
        Ok(binding.values.iter().map(rank).collect())
    }

    /// The [code](Self::code), if it has a binary form, such as SPIR-V.
    pub fn binary<'a>(&self, arguments: impl Into<Arguments<'a>>) -> Result<Option<Vec<u8>>> {
        Ok(self.program(arguments.into())?.binary())
    }

    fn program(&self, arguments: Arguments<'_>) -> Result<Arc<dyn Program>> {
        let binding = self.bind_guessing(arguments)?;
        let compiled = self.code.programs.get(&self.code, binding.call())?;
        if self.grid.is_some() {
            compiled.outputs.iter().try_for_each(|&it| binding.grid().shape(it).map(drop))?;
        }
        compiled.program.clone()
    }

    /// Binds a call in which each unknown argument has as many dimensions as the kernel indexes.
    fn bind_guessing(&self, arguments: Arguments<'_>) -> Result<Binding<'_>> {
        self.bind_guessing_also(arguments, |_| false)
    }

    /// The constants that `is_unknown` picks are guessed too.
    fn bind_guessing_also(
        &self,
        Arguments(mut arguments): Arguments<'_>,
        is_unknown: fn(&js::Argument) -> bool,
    ) -> Result<Binding<'_>> {
        let mut ranks = vec![None; self.constants.len()];
        for argument in &mut arguments {
            let unknown = matches!(argument.0, Passed::Unknown);
            ranks.push(unknown.then_some(0));
            if unknown {
                *argument = Argument::from(GUESS);
            }
        }
        let mut binding = self.bind(&arguments)?;
        for (rank, value) in ranks.iter_mut().zip(&mut binding.values[..self.constants.len()]) {
            // A constant number is compiled in, so nothing could be traced back to it.
            if is_unknown(value)
                && let Some(array) = guessed_array(1)
            {
                (*rank, *value) = (Some(1), array);
            }
        }
        if ranks.iter().all(Option::is_none) {
            return Ok(binding);
        }
        binding.whole = self.grid.map_or_else(|| Grid::new(&[GUESS; 3]), Ok)?;
        while let Some(position) = with_deep_stack(|| self.code.source.too_shallow(binding.call()))
            && let Some(rank @ ..MAX_RANK) = &mut ranks[position]
            && let Some(array) = guessed_array(*rank + 1)
        {
            *rank += 1;
            binding.values[position] = array;
        }
        Ok(binding)
    }
}
