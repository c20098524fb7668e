//! Puts a run's arrays where its [`Placement`] wants them, and copies the host's arrays to the device.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use percell_core::Result;
use percell_core::data::{Element, Elements, Shape, zeros};
use percell_core::ir::unasked;
use percell_gpu::{Job, Operand, Source};

use crate::Tier;
use crate::array::{Contents, GlArray};
use crate::context::{Context, Driver};
use crate::gl::{Gl, StorageBuffer, Texels, Texture};
use crate::layout::{Format, Layout};
use crate::placement::{Access, ArrayUse, Origin, Placed, Placement};
use crate::profile::Profile;
use crate::transfer::{allocate, write};

/// A copy of a host array, in the form that suits most kernels.
pub fn array(
    context: &Arc<Context>,
    profile: &Profile,
    shape: Shape,
    elements: Elements<'_>,
) -> Result<GlArray> {
    let (element, wants_quads) = (elements.element(), profile.has_quads());
    let usage = ArrayUse { element, shape, origin: Origin::Host, wants_quads };
    let layout = (!usage.suits_a_block(profile)).then(|| usage.layout(profile));
    let bytes = stored(elements, layout.map(|it| it.format), profile.tier)?;
    let contents = context.with(|Driver { gl, .. }| {
        let Some(layout) = layout else { return gl.buffer_of(&bytes).map(Contents::Block) };
        let pages = allocate(gl, layout)?;
        write(gl, layout, &pages, 0, Texels::Host(&bytes))?;
        Ok(Contents::Textures { layout, pages })
    })?;
    let mut array = GlArray::new(context, contents, shape.elements());
    if layout.is_some_and(|it| !it.format.is_always_readable()) {
        array.original.insert(zeros(bytes.len())?).copy_from_slice(&bytes);
    }
    Ok(array)
}

fn placed_operands<'a>(
    job: &'a Job<'_, Arc<GlArray>>,
    placement: &'a Placement,
) -> impl Iterator<Item = (&'a Placed, &'a Operand<'a, Arc<GlArray>>)> {
    placement.arrays.iter().flatten().zip(job.operands.iter().flatten())
}

/// Whether a texture has to go through the host to get to its place.
pub fn reads_back(job: &Job<'_, Arc<GlArray>>, placement: &Placement) -> bool {
    placed_operands(job, placement).any(|(placed, operand)| {
        let Source::Device(array) = operand.source else { return false };
        !placed.in_place && matches!(array.contents, Contents::Textures { .. })
    })
}

/// What a run reads: its own uploads, and arrays that were there already.
#[derive(Default)]
pub struct Arguments {
    /// The pages of each atlas, by its number.
    atlases: BTreeMap<usize, Arc<[Texture]>>,
    /// The buffer of each storage block, by its binding.
    blocks: BTreeMap<usize, Arc<StorageBuffer>>,
}

impl Arguments {
    pub fn upload(
        driver: &mut Driver,
        tier: Tier,
        placement: &Placement,
        job: &Job<'_, Arc<GlArray>>,
    ) -> Result<Self> {
        let mut this = Self::default();
        for (placed, operand) in placed_operands(job, placement) {
            let (mut words, mut bytes);
            let count = operand.shape.elements();
            let elements = match operand.source {
                Source::Host(elements) => elements,
                Source::Device(array) if placed.in_place => {
                    this.add(placed.access, array.contents.clone());
                    continue;
                }
                Source::Device(array)
                    if let (Contents::Block(block), Access::Atlas { atlas, .. }) =
                        (&array.contents, placed.access) =>
                {
                    let texels = Texels::of(block).within(0..4 * count);
                    let (gl, layout) = (&mut driver.gl, placement.atlases[atlas]);
                    let pages = this.atlas(gl, atlas, layout)?;
                    write(gl, layout, pages, placed.first_row, texels)?;
                    continue;
                }
                Source::Device(array) if operand.element == Element::U8 => {
                    bytes = zeros(count)?;
                    array.read(driver, &mut bytes)?;
                    Elements::U8(&bytes)
                }
                Source::Device(array) => {
                    words = zeros::<u32>(count)?;
                    array.read(driver, bytemuck::cast_slice_mut(&mut words))?;
                    Elements::U32(&words)
                }
            };
            let gl = &mut driver.gl;
            match placed.access {
                Access::Block { binding } => {
                    this.blocks.insert(binding, gl.buffer_of(&stored(elements, None, tier)?)?);
                }
                Access::Atlas { atlas, .. } => {
                    let layout = placement.atlases[atlas];
                    let pages = this.atlas(gl, atlas, layout)?;
                    let bytes = stored(elements, Some(layout.format), tier)?;
                    write(gl, layout, pages, placed.first_row, Texels::Host(&bytes))?;
                }
            }
        }
        driver.gl.check().map(|()| this)
    }

    /// An atlas's pages, which the first array in it allocates.
    fn atlas(&mut self, gl: &mut Gl, atlas: usize, layout: Layout) -> Result<&[Texture]> {
        if !self.atlases.contains_key(&atlas) {
            self.atlases.insert(atlas, allocate(gl, layout)?);
        }
        Ok(&self.atlases[&atlas])
    }

    fn add(&mut self, access: Access, contents: Contents) {
        match (access, contents) {
            (Access::Atlas { atlas, .. }, Contents::Textures { pages, .. }) => {
                drop(self.atlases.insert(atlas, pages))
            }
            (Access::Block { binding }, Contents::Block(it)) => {
                drop(self.blocks.insert(binding, it))
            }
            _ => unreachable!("an array that stays in place keeps its kind of storage"),
        }
    }

    /// Binds pages to texture units in order, and buffers to their blocks.
    pub fn bind(&self, gl: &mut Gl) {
        for (unit, page) in self.atlases.values().flat_map(|it| it.iter()).enumerate() {
            gl.bind_texture(unit, page);
        }
        for (&binding, buffer) in &self.blocks {
            gl.bind_block(binding, buffer, 0..buffer.bytes);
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
