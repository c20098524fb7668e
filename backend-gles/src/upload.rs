//! Puts a run's arrays where its [`Placement`] wants them, and copies the host's arrays to the device.

use std::borrow::Cow;
use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::Arc;

use percell_core::Result;
use percell_core::data::{Element, Elements, Shape, zeros};
use percell_core::ir::unasked;
use percell_gpu::Source;

use crate::Tier;
use crate::array::{Backing, GlArray, Job};
use crate::context::{Context, Driver};
use crate::gl::{Gl, StorageBuffer, Texels};
use crate::layout::Format;
use crate::placement::{Access, ArrayUse, Placement, Residence};
use crate::profile::Profile;
use crate::transfer::Pages;

/// A copy of a host array, in the form that suits most kernels.
pub fn array(
    context: &Arc<Context>,
    profile: &Profile,
    shape: Shape,
    elements: Elements<'_>,
) -> Result<GlArray> {
    let (element, wants_quads) = (elements.element(), profile.has_quads());
    let usage = ArrayUse { element, shape, residence: Residence::Host, wants_quads };
    let layout = (!usage.suits_a_block(profile)).then(|| usage.layout(profile));
    let bytes = stored(elements, layout.map(|it| it.format), profile.tier)?;
    let backing = context.with(|Driver { gl, .. }| {
        let Some(layout) = layout else { return gl.buffer_of(&bytes).map(Backing::Block) };
        let pages = Pages::new(gl, layout)?;
        pages.write(gl, 0, Texels::Host(&bytes)).map(|()| Backing::Textures(pages))
    })?;
    let mut array = GlArray::new(context, backing, shape.elements());
    if layout.is_some_and(|it| !it.format.is_always_readable()) {
        array.original.insert(zeros(bytes.len())?).copy_from_slice(&bytes);
    }
    Ok(array)
}

/// Whether a texture has to go through the host to get to its place.
pub fn reads_back(job: &Job<'_>, placement: &Placement) -> bool {
    placement.arrays.iter().flatten().zip(job.operands.iter().flatten()).any(|(placed, operand)| {
        let Source::Device(array) = operand.source else { return false };
        !placed.in_place && matches!(array.backing, Backing::Textures(_))
    })
}

/// What a run reads: its own uploads, and arrays that were there already.
#[derive(Default)]
pub struct Arguments {
    /// The pages of each atlas, by its number.
    atlases: BTreeMap<usize, Pages>,
    /// The buffer of each storage block, with its binding.
    blocks: Vec<(usize, Arc<StorageBuffer>)>,
}

impl Arguments {
    pub fn upload(driver: &mut Driver, tier: Tier, job: &Job<'_>, to: &Placement) -> Result<Self> {
        let mut this = Self::default();
        for (placed, operand) in to.arrays.iter().flatten().zip(job.operands.iter().flatten()) {
            let (mut words, mut bytes);
            let count = operand.shape.elements();
            let elements = match operand.source {
                Source::Host(elements) => elements,
                Source::Device(array) => match (&array.backing, placed.access) {
                    (Backing::Block(block), Access::Block { binding }) => {
                        this.blocks.push((binding, block.clone()));
                        continue;
                    }
                    (Backing::Block(block), Access::Atlas { atlas, .. }) => {
                        let texels = Texels::of(block).within(0..4 * count);
                        let pages = this.atlas(&mut driver.gl, to, atlas)?;
                        pages.write(&driver.gl, placed.first_row, texels)?;
                        continue;
                    }
                    (Backing::Textures(pages), Access::Atlas { atlas, .. }) if placed.in_place => {
                        this.atlases.insert(atlas, pages.clone());
                        continue;
                    }
                    _ if operand.element == Element::U8 => {
                        bytes = zeros(count)?;
                        array.read(driver, &mut bytes)?;
                        Elements::U8(&bytes)
                    }
                    _ => {
                        words = zeros::<u32>(count)?;
                        array.read(driver, bytemuck::cast_slice_mut(&mut words))?;
                        Elements::U32(&words)
                    }
                },
            };
            let gl = &mut driver.gl;
            match placed.access {
                Access::Block { binding } => {
                    this.blocks.push((binding, gl.buffer_of(&stored(elements, None, tier)?)?));
                }
                Access::Atlas { atlas, .. } => {
                    let pages = this.atlas(gl, to, atlas)?;
                    let bytes = stored(elements, Some(pages.layout.format), tier)?;
                    pages.write(gl, placed.first_row, Texels::Host(&bytes))?;
                }
            }
        }
        driver.gl.check().map(|()| this)
    }

    /// An atlas's pages, which the first array in it allocates.
    fn atlas(&mut self, gl: &mut Gl, placement: &Placement, atlas: usize) -> Result<&Pages> {
        Ok(match self.atlases.entry(atlas) {
            Entry::Occupied(it) => it.into_mut(),
            Entry::Vacant(it) => it.insert(Pages::new(gl, placement.atlases[atlas])?),
        })
    }

    /// Binds pages to texture units in order, and buffers to their blocks.
    pub fn bind(&self, gl: &mut Gl) {
        for (unit, page) in self.atlases.values().flat_map(|it| &*it.textures).enumerate() {
            gl.bind_texture(unit, page);
        }
        for (binding, buffer) in &self.blocks {
            gl.bind_block(*binding, buffer, 0..buffer.bytes);
        }
    }
}

/// Elements for a texture of this format, or for a storage buffer: 32 bits each, unless the format
/// holds bytes. Short integers become floats where a shader has nothing else.
fn stored(elements: Elements<'_>, format: Option<Format>, tier: Tier) -> Result<Cow<'_, [u8]>> {
    fn convert<T: Copy>(values: &[T], word: impl Fn(T) -> u32) -> Result<Cow<'static, [u8]>> {
        let mut words = zeros::<[u8; 4]>(values.len())?;
        words.iter_mut().zip(values).for_each(|(to, &from)| *to = word(from).to_ne_bytes());
        Ok(words.into_flattened().into())
    }
    let integers = tier.has_integers();
    let short = |it: i32| if integers { it.cast_unsigned() } else { (it as f32).to_bits() };
    match elements {
        _ if let Some(Format::Bytes(_)) = format => Ok(elements.bytes().into()),
        Elements::I32(_) | Elements::U32(_) | Elements::F32(_) => Ok(elements.bytes().into()),
        Elements::I8(values) => convert(values, |it| short(it.into())),
        Elements::U8(values) => convert(values, |it| short(it.into())),
        Elements::I16(values) => convert(values, |it| short(it.into())),
        Elements::U16(values) => convert(values, |it| short(it.into())),
        Elements::F64(values) => convert(values, |it| (it as f32).to_bits()),
        _ => unasked(),
    }
}
