//! Decides where each array that a run reads will be, and how the shader finds its elements.
//!
//! An array gets a storage block if it can, and otherwise an *atlas*: a texture, or several pages of
//! one. If that takes more texture units than there are, the smallest arrays share an atlas.

use percell_core::data::{Element, Shape};
use percell_core::ir::MAX_EXACT;
use percell_core::{Error, ErrorKind, Result};

use crate::Tier;
use crate::layout::{Format, Grid, Layout, MAX_DIGIT, QUAD};
use crate::profile::{Encoding, Profile};

/// Where an array is before the run.
#[derive(Clone, Copy, Debug)]
pub enum Residence {
    Host,
    Textures(Layout),
    Block,
}

/// An array that a shader reads.
#[derive(Clone, Copy, Debug)]
pub struct ArrayUse {
    pub element: Element,
    pub shape: Shape,
    pub residence: Residence,
    /// Whether the shader would make fewer fetches from quads.
    pub wants_quads: bool,
}

/// How indices become a texel's column and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Address {
    /// The dimensions before this one give the row, and the others the column.
    Split(usize),
    /// A flat index, wrapped at a power of two.
    Flat,
    /// The same, computed as a column and a row throughout, since no float holds the index.
    Digits,
}

/// How a shader reads an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Block { binding: usize },
    Atlas { atlas: usize, address: Address, lanes: usize, shared: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    /// Its lengths; the last counts quads if it is in quads.
    pub shape: Shape,
    pub access: Access,
    pub in_quads: bool,
    /// Where it starts in a shared atlas.
    pub first_row: usize,
    /// Whether it is on the device in that form already.
    pub in_place: bool,
}

/// Where a run's arrays will be. Those that it doesn't read have no place.
#[derive(Debug)]
pub struct Placement {
    pub arrays: Vec<Option<Placed>>,
    pub atlases: Vec<Layout>,
}

/// An array with an atlas of its own.
struct Candidate {
    array: usize,
    usage: ArrayUse,
    layout: Layout,
    address: Address,
    in_place: bool,
}

impl Placement {
    /// Arguments may use the storage blocks from `first_block` on.
    pub fn new(uses: &[Option<ArrayUse>], first_block: usize, profile: &Profile) -> Result<Self> {
        let mut this = Self { arrays: vec![None; uses.len()], atlases: Vec::new() };
        let mut uses: Vec<_> =
            uses.iter().enumerate().filter_map(|(array, it)| Some((array, (*it)?))).collect();
        if profile.tier.is_compute() {
            let mut bindings = first_block..profile.limits.storage_blocks;
            uses.sort_by_key(|(_, it)| !matches!(it.residence, Residence::Block));
            uses.retain(|&(array, usage)| {
                let binding = usage.suits_a_block(profile).then(|| bindings.next()).flatten();
                let in_quads = usage.wants_quads && usage.has_whole_quads();
                this.arrays[array] = binding.map(|binding| Placed {
                    shape: if in_quads { in_quads_of(usage.shape) } else { usage.shape },
                    in_quads,
                    access: Access::Block { binding },
                    first_row: 0,
                    in_place: matches!(usage.residence, Residence::Block),
                });
                binding.is_none()
            });
        }

        let mut alone: Vec<_> = uses.iter().map(|&(at, it)| it.alone(at, profile)).collect();
        let mut sharing = Vec::new();
        loop {
            let shared = (!sharing.is_empty()).then(|| shared_layout(&sharing, profile));
            let layouts = alone.iter().map(|it| it.layout).chain(shared);
            let units: usize = layouts.map(|it| it.grid.pages().len()).sum();
            if units <= profile.limits.texture_units {
                break;
            }
            // Moving what is on the device already means a trip through the host.
            let cost = |&at: &usize| (alone[at].in_place, alone[at].usage.shape.elements());
            let next =
                (0..alone.len()).min_by_key(cost).ok_or_else(|| too_large(units, profile))?;
            sharing.push(alone.remove(next));
        }

        for Candidate { array, usage, layout, address, in_place } in alone {
            let (atlas, in_quads) = (this.atlases.len(), layout.quad_row.is_some());
            let (shape, lanes) =
                if in_quads { (in_quads_of(usage.shape), 1) } else { (usage.shape, layout.lanes) };
            let access = Access::Atlas { atlas, address, lanes, shared: false };
            this.arrays[array] = Some(Placed { shape, access, in_quads, first_row: 0, in_place });
            this.atlases.push(layout);
        }
        if !sharing.is_empty() {
            this.share(&sharing, profile);
        }
        Ok(this)
    }

    fn share(&mut self, members: &[Candidate], profile: &Profile) {
        let (layout, atlas) = (shared_layout(members, profile), self.atlases.len());
        let mut first_row = 0;
        for Candidate { array, usage: ArrayUse { shape, .. }, .. } in members {
            let address = flat(shape.elements(), profile.tier);
            let access = Access::Atlas { atlas, address, lanes: 1, shared: true };
            self.arrays[*array] =
                Some(Placed { shape: *shape, access, in_quads: false, first_row, in_place: false });
            first_row += shape.elements().div_ceil(layout.grid.width);
        }
        self.atlases.push(layout);
    }
}

/// An atlas with a word for each element, in which each array starts a row.
fn shared_layout(members: &[Candidate], profile: &Profile) -> Layout {
    let sizes = || members.iter().map(|it| it.usage.shape.elements());
    let padded = |grid: Grid| sizes().map(|it| it.next_multiple_of(grid.width)).sum();
    let grid = Grid::wrapped(padded(Grid::wrapped(sizes().sum(), profile)), profile);
    let format = match profile.encoding {
        Encoding::Words | Encoding::Buffers => Format::Words(1),
        _ => Format::Packed,
    };
    Layout { format, lanes: 1, quad_row: None, grid: Grid { texels: padded(grid), ..grid } }
}

fn too_large(units: usize, profile: &Profile) -> Error {
    let (side, max) = (profile.limits.side, profile.limits.texture_units);
    let message = format!(
        "the arguments need {units} textures, and this GPU can read {max} at once, \
         each at most {side} x {side}"
    );
    Error::new(ErrorKind::Limit, message).with_help("pass smaller arrays, or use a CPU backend")
}

impl ArrayUse {
    fn row(&self) -> usize {
        self.shape[self.shape.len() - 1]
    }

    fn has_whole_quads(&self) -> bool {
        self.row().is_multiple_of(QUAD)
    }

    pub fn suits_a_block(&self, profile: &Profile) -> bool {
        let fits = self.shape.elements() <= profile.limits.storage_bytes / 4;
        profile.tier.is_compute()
            && fits
            && self.element != Element::U8
            && !matches!(self.residence, Residence::Textures(_))
    }

    fn alone(self, array: usize, profile: &Profile) -> Candidate {
        let candidate = |layout, in_place| {
            let address = address(layout, self.shape, profile.tier)?;
            Some(Candidate { array, usage: self, layout, address, in_place })
        };
        let present = match self.residence {
            Residence::Textures(layout) => candidate(layout, true),
            Residence::Host | Residence::Block => None,
        };
        present
            .or_else(|| candidate(self.layout(profile), false))
            .expect("a layout that was made for a shape can address it")
    }

    /// The layout that the array is uploaded in.
    pub fn layout(&self, profile: &Profile) -> Layout {
        let vector = match *self.shape {
            [_, .., last @ 2..=4] => last,
            _ => 1,
        };
        let quad = if vector == 4 { 4 } else { 1 };
        // A block is copied on the device, which pads nothing.
        let can_pad = self.has_whole_quads() || !matches!(self.residence, Residence::Block);
        let quad_row = Some(self.row()).filter(|&row| self.wants_quads && row > QUAD && can_pad);
        let (format, lanes) = match (self.element, profile.encoding) {
            (Element::U8, _) if quad_row.is_some() => (Format::Bytes(QUAD as u8), QUAD),
            _ if quad_row.is_some() => (Format::Words(QUAD as u8), QUAD),
            (Element::U8, _) => (Format::Bytes(quad as u8), quad),
            (_, Encoding::Words | Encoding::Buffers) => (Format::Words(vector as u8), vector),
            (Element::I32 | Element::U32, _) | (_, Encoding::Packed) => (Format::Packed, 1),
            (_, Encoding::Floats | Encoding::FloatArguments) => (Format::Floats(quad as u8), quad),
        };
        let lengths = texels(self.shape, lanes, quad_row).expect("the lanes suit the shape");
        let split = |at: usize| {
            let [height, width] = [&lengths[..at], &lengths[at..]].map(|it| it.iter().product());
            // GPUs pad rows, so very short ones waste memory.
            Grid::exact(width, height, profile).filter(|_| width > 4 || height <= 64)
        };
        let grid = (0..lengths.len()).rev().find_map(split);
        let wrapped = || Grid::wrapped(lengths.iter().product(), profile);
        Layout { format, lanes, quad_row, grid: grid.unwrap_or_else(wrapped) }
    }
}

/// A shape whose last dimension counts quads.
fn in_quads_of(shape: Shape) -> Shape {
    let mut lengths = shape.to_vec();
    lengths[shape.len() - 1] = shape[shape.len() - 1].div_ceil(QUAD);
    Shape::new(&lengths).expect("it is no larger")
}

/// An array's lengths in texels, unless its last dimension doesn't suit what they hold.
fn texels(shape: Shape, lanes: usize, quad_row: Option<usize>) -> Option<Vec<usize>> {
    let last = shape[shape.len() - 1];
    match quad_row {
        Some(row) => {
            let is_unpadded = row.is_multiple_of(QUAD) && last.is_multiple_of(QUAD);
            (row == last || is_unpadded).then(|| in_quads_of(shape).to_vec())
        }
        None if lanes > 1 => shape.strip_suffix(&[lanes]).map(<[_]>::to_vec),
        None => Some(shape.to_vec()),
    }
}

/// How to index an array of this shape, unless its layout doesn't allow it.
fn address(layout: Layout, shape: Shape, tier: Tier) -> Option<Address> {
    let Layout { lanes, quad_row, grid, .. } = layout;
    let lengths = texels(shape, lanes, quad_row)?;
    let is_row = |&at: &usize| lengths[at..].iter().product::<usize>() == grid.width;
    if let Some(at) = (0..lengths.len()).rev().chain([lengths.len()]).find(is_row)
        && grid.rows() <= MAX_EXACT as usize
    {
        return Some(Address::Split(at));
    }
    let address = flat(grid.texels, tier);
    let exact = address == Address::Flat || grid.width <= MAX_DIGIT;
    (grid.width.is_power_of_two() && exact).then_some(address)
}

fn flat(texels: usize, tier: Tier) -> Address {
    let is_exact = tier.has_integers() || texels <= MAX_EXACT as usize;
    if is_exact { Address::Flat } else { Address::Digits }
}
