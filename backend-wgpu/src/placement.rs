//! Decides which bindings hold a run's arrays.
//!
//! A shader has few bindings, and each shows it at most one *page* of a buffer. An array that is
//! longer takes several. When there are too few, the smallest arrays share one.

use std::cmp::Reverse;
use std::ops::Range;

use percell_core::data::Element;
use percell_core::ir::unasked;
use percell_core::{Error, ErrorKind, Result};

/// What a device allows one shader.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The bindings that are left for arrays.
    pub pages: usize,
    /// A power of two.
    pub page_words: u32,
    pub buffer_bytes: u64,
    /// The members of a uniform block.
    pub uniform_words: usize,
    /// The work groups of one dispatch, along each axis.
    pub groups: u32,
}

impl Limits {
    /// What WebGPU promises; for shaders that are written without a device.
    pub fn typical() -> Self {
        Self::of(&wgpu::Limits::default())
    }

    pub fn of(limits: &wgpu::Limits) -> Self {
        let all = limits.max_buffers_and_acceleration_structures_per_shader_stage;
        // One buffer is the uniform block, and one storage buffer the status record.
        let storage = limits.max_storage_buffers_per_shader_stage.min(all.saturating_sub(1));
        let page_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        Self {
            pages: storage.min(limits.max_bindings_per_bind_group - 1).saturating_sub(1) as usize,
            page_words: 1 << (page_bytes / 4).clamp(1, 1 << 29).ilog2(),
            buffer_bytes: limits.max_buffer_size & !15,
            uniform_words: limits.max_uniform_buffer_binding_size.min(1 << 16) as usize / 4,
            groups: limits.max_compute_workgroups_per_dimension,
        }
    }

    /// Refuses an array that no buffer can hold.
    pub fn admit(&self, words: u64) -> Result<()> {
        let (bytes, max) = (4 * words, self.buffer_bytes);
        if bytes <= max {
            return Ok(());
        }
        Err(too_large(format!("an array takes {bytes} bytes, and this GPU allows {max}")))
    }
}

fn too_large(message: String) -> Error {
    Error::new(ErrorKind::Limit, message).with_help("split the work, or use a CPU backend")
}

/// How many bits an element takes on the device. An `f64` is rounded to an `f32` on its way there.
pub fn stored_bits(element: Element) -> u32 {
    match element {
        Element::I8 | Element::U8 => 8,
        Element::I16 | Element::U16 => 16,
        Element::I32 | Element::U32 | Element::F32 | Element::F64 => 32,
        _ => unasked(),
    }
}

pub fn stored_words(element: Element, count: usize) -> u64 {
    (count as u64).div_ceil((32 / stored_bits(element)).into())
}

/// An array that a shader reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct ArrayUse {
    pub words: u64,
    pub is_written: bool,
}

/// Where a shader finds an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PageRange {
    /// Its first page, and how many it has.
    pub page: usize,
    pub pages: usize,
    pub is_shared: bool,
}

/// The arrays that are in one buffer for a run.
#[derive(Debug)]
pub struct Block {
    pub arrays: Vec<usize>,
    /// At least one, since an index outside an empty array reads word 0 and drops it.
    pub words: u64,
    pub is_written: bool,
}

impl Block {
    pub fn pages(&self, page_words: u32) -> usize {
        self.words.div_ceil(page_words.into()) as usize
    }
}

#[derive(Debug)]
pub struct Placement {
    /// In the order of their pages.
    pub blocks: Vec<Block>,
    /// For each array that is used, its place, and its words in its block.
    pub places: Vec<Option<PageRange>>,
    pub spans: Vec<Range<u64>>,
    pub page_words: u32,
}

impl Placement {
    pub fn new(uses: &[Option<ArrayUse>], limits: &Limits) -> Result<Self> {
        let words = |array: usize| uses[array].map_or(0, |it| it.words.max(1));
        let mut blocks = Vec::new();
        for (array, usage) in uses.iter().enumerate() {
            let Some(ArrayUse { is_written, .. }) = *usage else { continue };
            limits.admit(words(array))?;
            blocks.push(Block { arrays: vec![array], words: words(array), is_written });
        }
        let wanted: usize = blocks.iter().map(|it| it.pages(limits.page_words)).sum();
        for _ in limits.pages..wanted {
            if !merge_smallest(&mut blocks, limits) {
                let (bytes, max) = (4 * u64::from(limits.page_words), limits.pages);
                return Err(too_large(format!(
                    "the kernel's arrays don't fit this GPU's {max} bindings of {bytes} bytes"
                )));
            }
        }
        blocks.sort_by_key(|it| it.arrays[0]);

        let (mut places, mut spans, mut page) = (vec![None; uses.len()], vec![0..0; uses.len()], 0);
        for block in &blocks {
            let (pages, is_shared, mut start) =
                (block.pages(limits.page_words), block.arrays.len() > 1, 0);
            for &array in &block.arrays {
                places[array] = Some(PageRange { page, pages, is_shared });
                spans[array] = start..start + uses[array].map_or(0, |it| it.words);
                start += words(array);
            }
            page += pages;
        }
        Ok(Self { blocks, places, spans, page_words: limits.page_words })
    }
}

/// Makes one block of the two that are smallest together, if they fit a page and are both read or
/// both written.
fn merge_smallest(blocks: &mut Vec<Block>, limits: &Limits) -> bool {
    blocks.sort_by_key(|it| Reverse(it.words));
    let pair = |is_written| {
        let mut kin = (0..blocks.len()).rev().filter(|&at| blocks[at].is_written == is_written);
        let (last, before) = (kin.next()?, kin.next()?);
        Some((blocks[last].words + blocks[before].words, last, before))
    };
    match [false, true].into_iter().filter_map(pair).min() {
        Some((words, last, before)) if words <= limits.page_words.into() => {
            let arrays = blocks.remove(last).arrays;
            blocks[before].arrays.extend(arrays);
            blocks[before].words = words;
            true
        }
        _ => false,
    }
}
