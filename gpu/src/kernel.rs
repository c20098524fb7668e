//! What can be worked out about a module without a driver, including the shaders of a typical run.

use std::sync::{Arc, Mutex};

use percell_core::backend::{Array, Data, Launch, Program, Storage};
use percell_core::data::{Element, ElementVec, Elements, Shape};
use percell_core::ir::*;
use percell_core::{Error, ErrorKind, Result, passes};

use crate::schedule::Scheduler;
use crate::{Job, Operand, Planner, Settings, Source, Variant, Workarounds, lock, workarounds};

/// The length of every dimension in a typical run.
const TYPICAL_LENGTH: usize = 64;

/// A variant, and the keys of its shaders.
pub(crate) type ShaderKeys<P> = (Arc<Variant>, Vec<<P as Planner>::Key>);

/// Passes recurse as deep as a kernel nests, and the caller's stack may be small.
pub(crate) fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    percell_core::host::with_stack(1 << 20, work)
}

/// A module that was prepared for a GPU, and its variants.
pub(crate) struct PreparedKernel {
    pub scheduler: Mutex<Scheduler>,
    pub outputs: Vec<Output>,
    /// Whether each input is loaded from.
    pub loads: Vec<bool>,
    /// The tables that have become its last inputs.
    tables: Vec<ElementVec>,
}

impl PreparedKernel {
    pub fn new(mut module: Module, planner: &impl Planner, settings: Settings) -> Result<Self> {
        with_deep_stack(|| {
            if settings.workarounds.contains(Workarounds::LIMIT_SHADER_SIZE) {
                workarounds::check_shader_size(&module)?;
            }
            if settings.workarounds.contains(Workarounds::SINGLE_TRIP_LOOPS) {
                module = passes::single_trip_loops(module);
            }
            let (module, tables) = passes::tables_to_inputs(module, |it| planner.inlines(it));
            let (outputs, mut loads) =
                (module.outputs().to_vec(), vec![false; module.inputs().len()]);
            for op in module.values().filter_map(|it| module.op(it)) {
                if let Op::Load(input, _) | Op::LoadPart(_, input, _) = op {
                    loads[input.index()] = true;
                }
            }
            Ok(Self { scheduler: Scheduler::new(module, settings).into(), outputs, loads, tables })
        })
    }

    /// A launch's uniforms and inputs, followed by those that variants add.
    pub fn arguments<'a>(&'a self, launch: &Launch<'a>) -> (Vec<Scalar>, Vec<Array<'a>>) {
        let sizes = [0, 1].map(|axis| Scalar::I32(launch.size[axis] as i32));
        let tables = self.tables.iter().map(ElementVec::elements).map(|elements| {
            let shape = Shape::new(&[elements.count()]).expect("a table is short");
            Array::new(shape, Data::Host(elements))
        });
        ([launch.uniforms, &sizes].concat(), launch.inputs.iter().copied().chain(tables).collect())
    }

    /// The shaders of a run on small arrays from the host.
    pub fn typical_run<P: Planner>(&self, planner: &P) -> Result<ShaderKeys<P>> {
        let scheduler = lock(&self.scheduler);
        let (module, mut size) = (&scheduler.kernel, [TYPICAL_LENGTH as u32, 1, 1]);
        for value in module.values() {
            if let Definition::Ambient(ambient) = module.definition(value)
                && let Some((Quantity::Cell(axis), _)) = ambient.quantity()
            {
                size[axis as usize] = TYPICAL_LENGTH as u32;
            }
        }
        // Planning looks at no element.
        let nothing = Elements::F32(&[]);
        let own = module.inputs().iter().take(self.loads.len() - self.tables.len());
        let inputs =
            Vec::from_iter(own.map(|it| Array::new(typical_shape(it), Data::Host(nothing))));
        let uniforms: Vec<_> = module.uniforms().iter().map(|&ty| Scalar::of(ty, 0.0)).collect();
        let (uniforms, inputs) = self.arguments(&Launch::new(size, &uniforms, &inputs));
        let launch = &Launch::new(size, &uniforms, &inputs);
        let operand = |(at, input): (usize, &Input)| {
            let (shape, source) = (inputs[at].shape, Source::Host(nothing));
            self.loads[at].then_some(Operand { shape, element: input.element, source })
        };
        let operands = module.inputs().iter().enumerate().map(operand).collect();
        let job =
            Job { launch, schedule: &scheduler.plain(launch), outputs: &self.outputs, operands };
        let keys = planner.plan(&job)?.1.into_iter().map(|it| it.shader);
        Ok((job.schedule.variant.clone(), keys.collect()))
    }
}

/// The shaders of a module's run on small arrays from the host.
pub fn typical_shaders<P: Planner>(module: Module, planner: &P) -> Result<ShaderKeys<P>> {
    PreparedKernel::new(module, planner, planner.settings())?.typical_run(planner)
}

fn typical_shape(input: &Input) -> Shape {
    let mut lengths = vec![TYPICAL_LENGTH; input.rank.into()];
    let holds_vectors = input.rank >= 4 || (input.rank == 3 && input.element == Element::U8);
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
