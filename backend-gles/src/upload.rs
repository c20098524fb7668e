//! Puts a run's arrays where its [`Placement`] wants them, and copies the host's arrays to the device.

use std::borrow::Cow;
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
    let usage = ArrayUse {
        element: elements.element(),
        shape,
        origin: Origin::Host,
        wants_quads: profile.has_quads(),
    };
    let layout = (!usage.suits_a_block(profile)).then(|| usage.layout(profile));
    let bytes = stored(elements, layout.map(|it| it.format), profile.tier)?;
    let contents = context.with(|Driver { gl, .. }| {
        let Some(layout) = layout else { return gl.buffer_of(bytes.get()).map(Contents::Block) };
        let pages = allocate(gl, layout)?;
        write(gl, (layout, &pages), 0, Texels::Host(bytes.get()))?;
        Ok(Contents::Textures { layout, pages })
    })?;
    let mut array = GlArray::new(context, contents, shape.elements());
    if layout.is_some_and(|it| !it.format.is_always_readable()) {
        array.original.insert(zeros(bytes.get().len())?).copy_from_slice(bytes.get());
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
        !placed.in_place && matches!(operand.source, Source::Device(it) if matches!(it.contents, Contents::Textures { .. }))
    })
}

/// What a run reads: its own uploads, and arrays that were there already.
#[derive(Default)]
pub struct Arguments {
    uploaded_atlases: Vec<(usize, Vec<Texture>)>,
    uploaded_blocks: Vec<(usize, StorageBuffer)>,
    resident: Vec<(Access, Arc<GlArray>)>,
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
            let elements = match (&operand.source, placed.access) {
                (&Source::Host(elements), _) => elements,
                (&Source::Device(array), access) if placed.in_place => {
                    this.resident.push((access, array.clone()));
                    continue;
                }
                (Source::Device(array), Access::Atlas { atlas, .. })
                    if let Contents::Block(block) = &array.contents =>
                {
                    let (gl, layout) = (&mut driver.gl, placement.atlases[atlas]);
                    let pages = this.atlas(gl, atlas, layout)?;
                    write(
                        gl,
                        (layout, pages),
                        placed.first_row,
                        Texels::of(block).within(0..4 * count),
                    )?;
                    continue;
                }
                (Source::Device(array), _) if operand.element == Element::U8 => {
                    bytes = zeros(count)?;
                    array.read(driver, &mut bytes)?;
                    Elements::U8(&bytes)
                }
                (Source::Device(array), _) => {
                    words = zeros::<u32>(count)?;
                    array.read(driver, bytemuck::cast_slice_mut(&mut words))?;
                    Elements::U32(&words)
                }
            };
            let gl = &mut driver.gl;
            match placed.access {
                Access::Block { binding } => {
                    let block = gl.buffer_of(stored(elements, None, tier)?.get())?;
                    this.uploaded_blocks.push((binding, block));
                }
                Access::Atlas { atlas, .. } => {
                    let layout = placement.atlases[atlas];
                    let pages = this.atlas(gl, atlas, layout)?;
                    let bytes = stored(elements, Some(layout.format), tier)?;
                    write(gl, (layout, pages), placed.first_row, Texels::Host(bytes.get()))?;
                }
            }
        }
        driver.gl.check().map(|()| this)
    }

    /// An atlas's pages, which the first array in it allocates.
    fn atlas(&mut self, gl: &mut Gl, atlas: usize, layout: Layout) -> Result<&[Texture]> {
        let at = self.uploaded_atlases.iter().position(|it| it.0 == atlas);
        if at.is_none() {
            self.uploaded_atlases.push((atlas, allocate(gl, layout)?));
        }
        Ok(&self.uploaded_atlases[at.unwrap_or(self.uploaded_atlases.len() - 1)].1)
    }

    /// Binds pages to texture units in order, and buffers to their blocks.
    pub fn bind(&self, gl: &mut Gl) {
        let mut atlases: Vec<_> = self.uploaded_atlases.iter().map(|it| (it.0, &it.1)).collect();
        let mut blocks: Vec<_> = self.uploaded_blocks.iter().map(|it| (it.0, &it.1)).collect();
        for (access, array) in &self.resident {
            match (*access, &array.contents) {
                (Access::Atlas { atlas, .. }, Contents::Textures { pages, .. }) => {
                    atlases.push((atlas, pages));
                }
                (Access::Block { binding }, Contents::Block(it)) => blocks.push((binding, it)),
                _ => unreachable!("an array that stays in place keeps its kind of storage"),
            }
        }
        atlases.sort_by_key(|it| it.0);
        for (unit, page) in atlases.into_iter().flat_map(|it| it.1).enumerate() {
            gl.bind_texture(unit, page);
        }
        for (binding, buffer) in blocks {
            gl.bind_block(binding, buffer, 0..buffer.bytes);
        }
    }
}

/// Elements as the device keeps them.
enum Stored<'a> {
    Bytes(&'a [u8]),
    Words(Cow<'a, [u32]>),
}

impl Stored<'_> {
    fn get(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            Self::Words(words) => bytemuck::cast_slice(words),
        }
    }
}

/// Elements for a texture of this format, or for a storage buffer.
fn stored(elements: Elements<'_>, format: Option<Format>, tier: Tier) -> Result<Stored<'_>> {
    match format {
        Some(Format::Bytes(_)) => Ok(Stored::Bytes(elements.bytes())),
        _ => words(elements, tier).map(Stored::Words),
    }
}

/// Elements as 32 bits each. Short integers become floats where a shader has nothing else.
fn words(elements: Elements<'_>, tier: Tier) -> Result<Cow<'_, [u32]>> {
    fn convert<T: Copy>(values: &[T], word: impl Fn(T) -> u32) -> Result<Cow<'static, [u32]>> {
        let mut words = zeros(values.len())?;
        words.iter_mut().zip(values).for_each(|(to, &from)| *to = word(from));
        Ok(words.into())
    }
    let integers = tier.has_integers();
    let short = |it: i32| if integers { it.cast_unsigned() } else { (it as f32).to_bits() };
    match elements {
        Elements::I8(values) => convert(values, |it| short(it.into())),
        Elements::U8(values) => convert(values, |it| short(it.into())),
        Elements::I16(values) => convert(values, |it| short(it.into())),
        Elements::U16(values) => convert(values, |it| short(it.into())),
        Elements::I32(values) => Ok(bytemuck::cast_slice(values).into()),
        Elements::U32(values) => Ok(values.into()),
        Elements::F32(values) => Ok(bytemuck::cast_slice(values).into()),
        Elements::F64(values) => convert(values, |it| (it as f32).to_bits()),
        _ => unasked(),
    }
}
