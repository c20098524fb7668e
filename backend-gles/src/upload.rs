//! Puts a run's arrays where its [`Placement`] wants them.

use std::borrow::Cow;

use percell_core::Result;
use percell_core::data::{Element, Elements, Shape, zeros};

use crate::Tier;
use crate::buffer::{Buffer, Contents};
use crate::context::Driver;
use crate::gl::{Gl, StorageBuffer, Texture};
use crate::layout::{Format, Layout};
use crate::placement::{Access, Demand, Origin, Placement};

/// Where an array's elements are now.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Host(Elements<'a>),
    Device(&'a Buffer),
}

impl Source<'_> {
    pub fn demand(self, shape: Shape) -> Demand {
        match self {
            Self::Host(it) => Demand { element: it.element(), shape, origin: Origin::Host },
            Self::Device(it) => Demand { element: it.element, shape, origin: it.origin() },
        }
    }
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
            let (mut floats, mut bytes);
            let elements = match source {
                Source::Host(elements) => elements,
                Source::Device(buffer) if placed.in_place => {
                    this.resident.push((placed.access, &buffer.contents));
                    continue;
                }
                Source::Device(buffer) if buffer.element == Element::U8 => {
                    bytes = zeros(buffer.elements)?;
                    buffer.download(driver, &mut bytes)?;
                    Elements::U8(&bytes)
                }
                Source::Device(buffer) => {
                    floats = zeros::<f32>(buffer.elements)?;
                    buffer.download(driver, bytemuck::cast_slice_mut(&mut floats))?;
                    Elements::F32(&floats)
                }
            };
            let gl = &mut driver.gl;
            match placed.access {
                Access::Block { binding } => {
                    let words = words(elements, tier)?;
                    this.uploaded_blocks
                        .push((binding, gl.buffer_of(bytemuck::cast_slice(&words))?));
                }
                Access::Sheet { sheet, .. } => {
                    let layout = placement.sheets[sheet];
                    let pages = this.sheet(gl, sheet, layout)?;
                    if let Format::Bytes(_) = layout.format {
                        write(gl, layout, pages, placed.first_row, elements.bytes());
                    } else {
                        let words = words(elements, tier)?;
                        write(gl, layout, pages, placed.first_row, bytemuck::cast_slice(&words));
                    }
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

/// The pages of a layout, with undefined contents.
pub fn allocate(gl: &mut Gl, Layout { format, grid, .. }: Layout) -> Result<Vec<Texture>> {
    grid.pages().map(|rows| gl.texture(format, grid.width, rows.len())).collect()
}

fn write(gl: &Gl, layout: Layout, pages: &[Texture], first_row: usize, mut bytes: &[u8]) {
    let row_bytes = layout.grid.width * layout.format.texel_bytes();
    for (rows, page) in layout.grid.pages().zip(pages).filter(|(rows, _)| rows.end > first_row) {
        let (start, part) = (first_row.max(rows.start), bytes);
        bytes = bytes.get((rows.end - start) * row_bytes..).unwrap_or_default();
        gl.write_texels(page, start - rows.start, &part[..part.len() - bytes.len()]);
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
    }
}
