//! Every uniform that a kernel's shader can have: its declaration, and its value in a draw.

use std::ops::Range;

use percell_core::backend::Launch;
use percell_core::ir::{Axis, Module, Part, Quantity, Scalar, Type};
use percell_gpu::opaque_name;

use crate::Tier;
use crate::gl::Setting;
use crate::layout::{Grid, Rect};
use crate::pass::Pass;
use crate::placement::{Access, Placed, Placement};

/// Without integers, a draw that counts its way to each cell spans at most this many texels, so
/// that a float can divide them exactly.
pub const MAX_COUNTED_TEXELS: usize = 1 << 22;

/// Arrays are numbered as in [`Placement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniform {
    /// A constant that the driver must not see.
    Opaque(Scalar),
    /// A scalar argument, a size or a length, or a part of one.
    Quantity(Quantity, Option<Part>),
    /// An array's length in a dimension.
    Length(usize, usize),
    /// The same, as a column and a row of its atlas.
    LengthDigits(usize, usize),
    /// Where an array starts in a shared atlas.
    FirstRow(usize),
    /// An atlas's width: a mask and a shift, or without integers the width and its reciprocal.
    Wrap(usize),
    /// The rows in each of an atlas's full pages.
    PageRows(usize),
    /// The sampler of an atlas's page.
    Page(usize, usize),
    /// The size of a texel of an atlas's page, in texture coordinates.
    TexelSize(usize, usize),
    /// How many tiles there are along an axis.
    Tiles(Axis),
    /// The width of the targets.
    Width,
    /// The first row of their current page.
    PageStart,
    /// The column and row in that page at which the draw starts.
    Origin,
    /// That page's last column and row. A GPU also shades the texels just past them, and a cell
    /// that doesn't exist might never end.
    FarCorner,
    /// The last texel that has a cell, counted from the start of the page; without integers, from
    /// the start of the draw.
    Last,
    /// The component that the draw's first texel holds.
    FirstComponent,
    /// For counting from the draw's first cell: its coordinate's high and low parts, the cells
    /// until that wraps, and the size.
    Count(Axis),
}

impl Uniform {
    pub fn name(self) -> String {
        match self {
            Self::Opaque(it) => opaque_name(it),
            Self::Quantity(quantity, part) => {
                let name = match quantity {
                    Quantity::Cell(axis) => format!("cell{}", axis_name(axis)),
                    Quantity::Size(axis) => format!("size{}", axis_name(axis)),
                    Quantity::Uniform(index) => format!("scalar{index}"),
                    Quantity::Length(input, at) => format!("input{}Length{at}", input.index()),
                };
                match part {
                    None | Some(Part::Whole) => name,
                    Some(Part::High) => name + "High",
                    Some(Part::Low) => name + "Low",
                    Some(Part::Word(at)) => format!("{name}Word{at}"),
                    Some(Part::Quarter(at)) => format!("{name}Quarter{at}"),
                }
            }
            Self::Length(array, dimension) => format!("array{array}Length{dimension}"),
            Self::LengthDigits(array, dimension) => format!("array{array}Digits{dimension}"),
            Self::FirstRow(array) => format!("array{array}FirstRow"),
            Self::Wrap(atlas) => format!("atlas{atlas}Wrap"),
            Self::PageRows(atlas) => format!("atlas{atlas}PageRows"),
            Self::Page(atlas, 0) => format!("atlas{atlas}"),
            Self::Page(atlas, page) => format!("atlas{atlas}Page{page}"),
            Self::TexelSize(atlas, page) => Self::Page(atlas, page).name() + "Texel",
            Self::Tiles(axis) => format!("tiles{}", axis_name(axis)),
            Self::Width => "width".into(),
            Self::PageStart => "pageStart".into(),
            Self::Origin => "origin".into(),
            Self::FarCorner => "farCorner".into(),
            Self::Last => "last".into(),
            Self::FirstComponent => "firstComponent".into(),
            Self::Count(axis) => format!("count{}", axis_name(axis)),
        }
    }

    /// Its type in GLSL. A page's depends on the atlas, and is given as that of a plain one.
    pub fn ty(self, module: &Module, tier: Tier) -> &'static str {
        let (whole, pair) = if tier.has_integers() { ("int", "ivec2") } else { ("float", "vec2") };
        match self {
            Self::Opaque(it) => type_name(it.ty()),
            Self::FirstComponent => "float",
            Self::Quantity(_, Some(part)) => type_name(part.ty()),
            Self::Quantity(Quantity::Uniform(at), None) => {
                type_name(module.uniforms()[at as usize])
            }
            Self::Quantity(_, None) => type_name(Type::I32),
            Self::Length(..) | Self::FirstRow(..) | Self::PageRows(..) => whole,
            Self::Tiles(_) | Self::Width | Self::PageStart | Self::Last => whole,
            Self::Wrap(..) | Self::Origin | Self::FarCorner => pair,
            Self::LengthDigits(..) | Self::TexelSize(..) => "vec2",
            Self::Count(_) => "vec4",
            Self::Page(..) => "sampler2D",
        }
    }
}

/// What GLSL calls a type.
pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Bool => "bool",
        Type::I32 => "int",
        Type::U32 => "uint",
        Type::F32 | Type::F64 => "float",
    }
}

fn axis_name(axis: Axis) -> char {
    ['X', 'Y', 'Z'][axis as usize]
}

/// One draw or dispatch.
pub struct Draw<'a> {
    pub tier: Tier,
    pub launch: &'a Launch<'a>,
    pub placement: &'a Placement,
    pub pass: &'a Pass,
    /// The rows of the targets' current page.
    pub page: &'a Range<usize>,
    /// What it covers of that page.
    pub chunk: Rect,
}

impl Draw<'_> {
    pub fn value(&self, uniform: Uniform) -> Setting {
        let (grid, integers) = (self.pass.grid, self.tier.has_integers());
        let atlas = |atlas: usize| self.placement.atlases[atlas].grid;
        let ty = if integers { Type::I32 } else { Type::F32 };
        let whole = |n: usize| Setting::Scalar(Scalar::of(ty, n as f64));
        let floats = |pair: [usize; 2]| Setting::Vec2(pair.map(|it| it as f32));
        let pair = |pair: [usize; 2]| {
            if integers { Setting::Ivec2(pair.map(|it| it as i32)) } else { floats(pair) }
        };
        match uniform {
            Uniform::Opaque(constant) => Setting::Scalar(constant),
            Uniform::Quantity(quantity, part) => {
                Setting::Scalar(self.launch.supplied(quantity, part))
            }
            Uniform::Length(array, dimension) => whole(self.array(array).shape[dimension]),
            Uniform::LengthDigits(array, dimension) => {
                let Placed { shape, access, .. } = self.array(array);
                let Access::Atlas { atlas: at, .. } = access else {
                    unreachable!("a block has ints")
                };
                floats([shape[dimension] % atlas(at).width, shape[dimension] / atlas(at).width])
            }
            Uniform::FirstRow(array) => whole(self.array(array).first_row),
            Uniform::Wrap(at) => match atlas(at).width {
                width if integers => Setting::Ivec2([width as i32 - 1, width.ilog2() as i32]),
                width => Setting::Vec2([width as f32, 1.0 / width as f32]),
            },
            Uniform::PageRows(at) => whole(atlas(at).page_rows),
            Uniform::Page(at, page) => {
                let unit = (0..at).fold(page, |unit, it| unit + atlas(it).pages().len());
                Setting::Scalar(Scalar::I32(unit as i32))
            }
            Uniform::TexelSize(at, page) => {
                let rows = atlas(at).pages().nth(page).map_or(1, |rows| rows.len());
                Setting::Vec2([atlas(at).width, rows].map(|it| 1.0 / it as f32))
            }
            Uniform::Tiles(axis) => {
                whole(self.pass.writes.tile.covering(self.launch.size)[axis as usize] as usize)
            }
            Uniform::Width => whole(grid.width),
            Uniform::PageStart => whole(self.page.start),
            Uniform::Origin => pair([self.chunk.x, self.chunk.y]),
            Uniform::FarCorner => pair([grid.width - 1, self.page.len() - 1]),
            Uniform::Last if integers => whole(grid.span(self.page).len() - 1),
            Uniform::Last => whole((grid.texels - 1 - self.first_texel()).min(MAX_COUNTED_TEXELS)),
            Uniform::FirstComponent => whole(self.first_texel() % self.pass.writes.spread),
            Uniform::Count(axis) => {
                let cell = self.launch.cell(self.first_texel() / self.pass.writes.spread);
                let (at, size) = (cell[axis as usize], self.launch.size[axis as usize]);
                // No draw counts this far, so anything further is as good.
                let far = 2 * MAX_COUNTED_TEXELS as u32;
                let parts = [at >> 16, at & 0xffff, (size - at).min(far), size.min(far)];
                Setting::Vec4(parts.map(|it| it as f32))
            }
        }
    }

    fn array(&self, array: usize) -> Placed {
        self.placement.arrays[array].expect("every array that a shader reads has a place")
    }

    /// The draw's first texel; the last that has a cell stands in for any after it.
    fn first_texel(&self) -> usize {
        let Grid { width, texels, .. } = self.pass.grid;
        ((self.page.start + self.chunk.y) * width + self.chunk.x).min(texels - 1)
    }
}
