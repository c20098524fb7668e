//! The members of a shader's uniform block.

use percell_core::ir::*;
use percell_gpu::{Job, opaque_name};

use crate::placement::Placement;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniform {
    /// What the module asks of its launch, or a part of that.
    Quantity(Quantity, Option<Part>),
    /// A constant that the driver must not see.
    Opaque(Scalar),
    /// The position of a chunk's first invocation.
    Origin(Axis),
    /// The number of cells along an axis. The module's own sizes count tiles.
    Grid(Axis),
    /// The first word of an array in the page that it shares.
    Start(usize),
}

impl Uniform {
    /// Its type. A `Bool` is stored as a `u32`.
    pub fn ty(self, module: &Module) -> Type {
        match self {
            Self::Quantity(_, Some(part)) => part.ty(),
            Self::Quantity(Quantity::Uniform(index), None) => module.uniforms()[index as usize],
            Self::Quantity(..) => Type::I32,
            Self::Opaque(constant) => constant.ty(),
            Self::Origin(_) | Self::Grid(_) | Self::Start(_) => Type::U32,
        }
    }

    pub fn name(self) -> String {
        let letter = |axis: Axis| ["x", "y", "z"][axis as usize];
        match self {
            Self::Quantity(quantity, Some(Part::Word(index))) => {
                let half = if index == 0 { "low" } else { "high" };
                format!("{}_{half}", Self::Quantity(quantity, None).name())
            }
            Self::Quantity(Quantity::Cell(axis) | Quantity::Size(axis), _) => {
                format!("size_{}", letter(axis))
            }
            Self::Quantity(Quantity::Uniform(index), _) => format!("scalar{index}_value"),
            Self::Quantity(Quantity::Length(input, dimension), _) => {
                let ordinal = ["1st", "2nd", "3rd", "4th", "5th"][usize::from(dimension)];
                format!("input{}_{ordinal}_length", input.index())
            }
            Self::Opaque(constant) => opaque_name(constant),
            Self::Origin(axis) => format!("origin_{}", letter(axis)),
            Self::Grid(axis) => format!("grid_{}", letter(axis)),
            Self::Start(array) => format!("array{array}_start"),
        }
    }

    /// Its contents in the chunk that starts at `origin`.
    pub fn bits<A>(self, job: &Job<'_, A>, placement: &Placement, origin: [u32; 3]) -> u32 {
        let mut tiles = *job.launch;
        tiles.size = job.schedule.variant.tile().covering(tiles.size);
        match self {
            Self::Quantity(quantity, part) => tiles.supplied(quantity, part).bits() as u32,
            Self::Opaque(constant) => constant.bits() as u32,
            Self::Origin(axis) => origin[axis as usize],
            Self::Grid(axis) => job.launch.size[axis as usize],
            Self::Start(array) => placement.spans[array].start as u32,
        }
    }
}
