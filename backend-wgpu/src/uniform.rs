//! The members of a shader's uniform block.

use percell_core::backend::Launch;
use percell_core::ir::*;
use percell_gpu::opaque_name;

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

/// All that a chunk's uniforms come from.
pub struct UniformSource<'a> {
    /// The launch of the module that computes tiles.
    pub tiles: &'a Launch<'a>,
    pub grid: [u32; 3],
    pub placement: &'a Placement,
    pub origin: [u32; 3],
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
                format!(
                    "input{}_{}_length",
                    input.index(),
                    ["1st", "2nd", "3rd", "4th"][usize::from(dimension)]
                )
            }
            Self::Opaque(constant) => opaque_name(constant),
            Self::Origin(axis) => format!("origin_{}", letter(axis)),
            Self::Grid(axis) => format!("grid_{}", letter(axis)),
            Self::Start(array) => format!("array{array}_start"),
        }
    }

    pub fn bits(self, source: &UniformSource<'_>) -> u32 {
        match self {
            Self::Quantity(quantity, part) => {
                let whole = source.tiles.quantity(quantity, [0; 3]);
                part.map_or(whole, |it| it.of(whole)).bits() as u32
            }
            Self::Opaque(constant) => constant.bits() as u32,
            Self::Origin(axis) => source.origin[axis as usize],
            Self::Grid(axis) => source.grid[axis as usize],
            Self::Start(array) => source.placement.starts[array] as u32,
        }
    }
}
