//! One module that stands for several which differ only in their constants.

use super::{Ambient, Block, Definition, Module, Scalar, Statement, Type, Value};

/// More uniforms than this might not fit a small GPU.
const MAX_HOLES: usize = 16;

/// A module in which some constants are holes, to be filled for each run.
///
/// A front end folds the same way whether or not a template is used, so results are the same too.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    example: Module,
    holes: Vec<Value>,
}

impl Template {
    /// A template for just this module.
    pub fn of(example: Module) -> Self {
        Self { example, holes: Vec::new() }
    }

    /// A template for all that this one covers and for `other`; equal to this one if it covers that.
    pub fn widened(&self, other: &Module) -> Option<Self> {
        let (mut wider, mut other) = (self.clone(), other.clone());
        for value in self.example.values() {
            let ours = &mut wider.example.values[value.index()];
            let theirs = other.values.get_mut(value.index())?;
            match (&ours.definition, &theirs.definition) {
                (
                    Definition::Ambient(Ambient::Constant(a)),
                    Definition::Ambient(Ambient::Constant(b)),
                ) if a != b && ours.ty != Type::Bool => {
                    if !wider.holes.contains(&value) {
                        wider.holes.push(value);
                    }
                    theirs.definition = ours.definition.clone();
                }
                (Definition::Bound, Definition::Bound) => {
                    let holds = |it: &super::Bounds| {
                        theirs.promised.is_some_and(|new| it.min <= new.min && new.max <= it.max)
                    };
                    ours.promised = ours.promised.filter(holds);
                    theirs.promised = ours.promised;
                }
                _ => {}
            }
        }
        let limits = repeat_limits(&mut wider.example.body);
        for (ours, theirs) in limits.into_iter().zip(repeat_limits(&mut other.body)) {
            *ours = ours.filter(|&max| theirs.is_some_and(|it| it <= max));
            *theirs = *ours;
        }
        (wider.example == other && wider.holes.len() <= MAX_HOLES).then_some(wider)
    }

    /// The module whose further uniforms, after the example's own, are the holes.
    pub fn module(&self) -> Module {
        let mut module = self.example.clone();
        for hole in &self.holes {
            let data = &mut module.values[hole.index()];
            data.definition = Definition::Ambient(Ambient::Uniform(module.uniforms.len() as u32));
            module.uniforms.push(data.ty);
        }
        module
    }

    /// Those further uniforms, for a module that it covers.
    pub fn lifted_constants(&self, covered: &Module) -> Vec<Scalar> {
        self.holes.iter().filter_map(|&it| covered.constant(it)).collect()
    }
}

/// Every loop's `max_repeats`, in order.
fn repeat_limits(block: &mut Block) -> Vec<&mut Option<u32>> {
    let mut limits = Vec::new();
    for instruction in &mut block.instructions {
        let (limit, blocks) = match &mut instruction.statement {
            Statement::If(it) => (None, vec![&mut it.then, &mut it.otherwise]),
            Statement::Loop(it) => (Some(&mut it.max_repeats), vec![&mut it.body]),
            Statement::For(it) => (Some(&mut it.max_repeats), vec![&mut it.body]),
            _ => continue,
        };
        limits.extend(limit.into_iter().chain(blocks.into_iter().flat_map(repeat_limits)));
    }
    limits
}
