//! Puts a run's arrays where its [`Placement`] wants them, and makes buffers of the host's arrays.

use std::borrow::Cow;
use std::sync::Arc;

use percell_core::Result;
use percell_core::data::{Element, Elements, Shape, zeros};
use percell_core::gpu::sound;
use percell_core::ir::unasked;

use crate::Tier;
use crate::buffer::{Buffer, Contents};
use crate::context::{Context, Driver};
use crate::gl::{Gl, StorageBuffer, Texels, Texture};
use crate::layout::{Format, Layout};
use crate::placement::{Access, Demand, Origin, Placement};
use crate::profile::Profile;
use crate::transfer::{allocate, write};

/// Where an array's elements are now.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Host(Elements<'a>),
    Device(&'a Buffer),
}

impl Source<'_> {
    pub fn demand(self, shape: Shape, wants_quads: bool) -> Demand {
        let (element, origin) = match self {
            Self::Host(it) => (it.element(), Origin::Host),
            Self::Device(it) => (it.element, it.origin()),
        };
        Demand { element, shape, origin, wants_quads }
    }
}

/// A buffer with an array's elements, in the form that suits most kernels.
pub fn resident(
    context: &Arc<Context>,
    profile: &Profile,
    shape: Shape,
    elements: Elements<'_>,
) -> Result<Buffer> {
    let demand = Source::Host(elements).demand(shape, profile.has_quads());
    let layout = (!demand.suits_a_block(profile)).then(|| demand.layout(profile));
    let bytes = stored(elements, layout.map(|it| it.format), profile.tier)?;
    let contents = context.with(|Driver { gl, .. }| {
        let Some(layout) = layout else { return gl.buffer_of(bytes.get()).map(Contents::Block) };
        let pages = allocate(gl, layout)?;
        write(gl, (layout, &pages), 0, Texels::Host(bytes.get()))?;
        Ok(Contents::Textures { layout, pages })
    })?;
    let mut buffer = Buffer::new(context, contents, (demand.element, shape.elements()), sound());
    if layout.is_some_and(|it| !it.format.is_always_readable()) {
        buffer.original.insert(zeros(bytes.get().len())?).copy_from_slice(bytes.get());
    }
    Ok(buffer)
}

/// What a run reads: its own uploads, and buffers that were there already.
#[derive(Default)]
pub struct Arguments<'a> {
    uploaded_sheets: Vec<(usize, Vec<Texture>)>,
    uploaded_blocks: Vec<(usize, StorageBuffer)>,
    resident: Vec<(Access, &'a Contents)>,
}

impl<'a> Arguments<'a> {
    /// `sources` has an entry for each of the placement's arrays.
    pub fn upload(
        driver: &mut Driver,
        tier: Tier,
        placement: &Placement,
        sources: &[Option<Source<'a>>],
    ) -> Result<Self> {
        let mut this = Self::default();
        for (placed, source) in placement.arrays.iter().zip(sources) {
            let (Some(placed), Some(source)) = (placed, *source) else { continue };
            let (mut words, mut bytes);
            let elements = match (source, placed.access) {
                (Source::Host(elements), _) => elements,
                (Source::Device(buffer), access) if placed.in_place => {
                    this.resident.push((access, &buffer.contents));
                    continue;
                }
                (
                    Source::Device(Buffer { contents: Contents::Block(block), elements, .. }),
                    Access::Sheet { sheet, .. },
                ) => {
                    let (gl, layout) = (&mut driver.gl, placement.sheets[sheet]);
                    let pages = this.sheet(gl, sheet, layout)?;
                    let texels = Texels::of(block).within(0..4 * elements);
                    write(gl, (layout, pages), placed.first_row, texels)?;
                    continue;
                }
                (Source::Device(buffer), _) if buffer.element == Element::U8 => {
                    bytes = zeros(buffer.elements)?;
                    buffer.download(driver, &mut bytes)?;
                    Elements::U8(&bytes)
                }
                (Source::Device(buffer), _) => {
                    words = zeros::<u32>(buffer.elements)?;
                    buffer.download(driver, bytemuck::cast_slice_mut(&mut words))?;
                    Elements::U32(&words)
                }
            };
            let gl = &mut driver.gl;
            match placed.access {
                Access::Block { binding } => {
                    let block = gl.buffer_of(stored(elements, None, tier)?.get())?;
                    this.uploaded_blocks.push((binding, block));
                }
                Access::Sheet { sheet, .. } => {
                    let layout = placement.sheets[sheet];
                    let pages = this.sheet(gl, sheet, layout)?;
                    let bytes = stored(elements, Some(layout.format), tier)?;
                    write(gl, (layout, pages), placed.first_row, Texels::Host(bytes.get()))?;
                }
            }
        }
        driver.gl.check().map(|()| this)
    }

    /// A sheet's pages, which the first array in it allocates.
    fn sheet(&mut self, gl: &mut Gl, sheet: usize, layout: Layout) -> Result<&[Texture]> {
        let at = self.uploaded_sheets.iter().position(|it| it.0 == sheet);
        if at.is_none() {
            self.uploaded_sheets.push((sheet, allocate(gl, layout)?));
        }
        Ok(&self.uploaded_sheets[at.unwrap_or(self.uploaded_sheets.len() - 1)].1)
    }

    /// Binds pages to texture units in order, and buffers to their blocks.
    pub fn bind(&self, gl: &mut Gl) {
        let mut sheets: Vec<_> = self.uploaded_sheets.iter().map(|it| (it.0, &it.1)).collect();
        let mut blocks: Vec<_> = self.uploaded_blocks.iter().map(|it| (it.0, &it.1)).collect();
        for &(access, contents) in &self.resident {
            match (access, contents) {
                (Access::Sheet { sheet, .. }, Contents::Textures { pages, .. }) => {
                    sheets.push((sheet, pages));
                }
                (Access::Block { binding }, Contents::Block(it)) => blocks.push((binding, it)),
                _ => unreachable!("an array that stays in place keeps its kind of storage"),
            }
        }
        sheets.sort_by_key(|it| it.0);
        for (unit, page) in sheets.into_iter().flat_map(|it| it.1).enumerate() {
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
