//! Shaders without a run.

use std::sync::Arc;

use percell_core::backend::{Array, Data, Launch, Program, Storage};
use percell_core::data::{Element, Elements, Shape};
use percell_core::ir::{Input, Module, Scalar};
use percell_core::{Error, ErrorKind, Result};

use crate::program::Kernel;
use crate::{Job, Operand, Planner, Source, Variant, lock};

/// The length of every dimension in a typical run.
const TYPICAL_LENGTH: usize = 64;

/// A variant, and the keys of its shaders.
type Shaders<P> = (Arc<Variant>, Vec<<P as Planner>::Key>);

/// The shaders of a module's run on small arrays from the host.
pub fn typical_shaders<P: Planner>(module: Module, planner: &P) -> Result<Shaders<P>> {
    typical_run(&Kernel::new(module, planner, planner.settings())?, planner)
}

pub(crate) fn typical_run<P: Planner>(kernel: &Kernel, planner: &P) -> Result<Shaders<P>> {
    let size =
        [true, kernel.axes[1], kernel.axes[2]].map(|it| if it { TYPICAL_LENGTH as u32 } else { 1 });
    // Planning looks at no element.
    let nothing = Elements::F32(&[]);
    let array = |(input, _): &(Input, _)| Array::new(typical_shape(input), Data::Host(nothing));
    let inputs: Vec<_> = kernel.inputs.iter().map(array).collect();
    let uniforms: Vec<_> = kernel.uniforms.iter().map(|&ty| Scalar::of(ty, 0.0)).collect();
    let (uniforms, inputs) = kernel.arguments(&Launch::new(size, &uniforms, &inputs));
    let launch = &Launch::new(size, &uniforms, &inputs);
    let schedule = &lock(&kernel.scheduler).plain(launch);
    let operand = |(at, input): (usize, &Input)| {
        let (shape, source) = (inputs[at].shape, Source::Host(nothing));
        kernel.loads(at).then_some(Operand { shape, element: input.element, source })
    };
    let operands = schedule.variant.module.inputs().iter().enumerate().map(operand).collect();
    let (_, dispatches) =
        planner.plan(&Job { launch, schedule, outputs: &kernel.outputs, operands })?;
    Ok((schedule.variant.clone(), dispatches.into_iter().map(|it| it.shader).collect()))
}

fn typical_shape(input: &Input) -> Shape {
    let mut lengths = vec![TYPICAL_LENGTH; input.rank.into()];
    let holds_vectors = input.rank == 4 || (input.rank == 3 && input.element == Element::U8);
    if holds_vectors {
        lengths[usize::from(input.rank) - 1] = 4;
    }
    Shape::new(&lengths).expect("the shape is small")
}

/// A program that has its shaders, and can't run.
#[derive(Debug)]
pub enum Listing {
    /// In a language with text.
    Text(String),
    /// In a binary language.
    Binary(Vec<u8>),
}

impl Program for Listing {
    fn run(&self, _: &Launch<'_>) -> Result<Vec<Storage>> {
        let message = "this backend only writes shaders, and has no driver";
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    fn code(&self) -> Option<String> {
        if let Self::Text(text) = self { Some(text.clone()) } else { None }
    }

    fn binary(&self) -> Option<Vec<u8>> {
        if let Self::Binary(bytes) = self { Some(bytes.clone()) } else { None }
    }
}
