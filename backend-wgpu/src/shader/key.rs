//! All that a shader's code depends on, besides its variant. No length is among it.

use percell_core::analysis::CoalescedLoad;
use percell_core::ir::Value;
use percell_gpu::Job;
use percell_gpu::quads::{self, QUAD};

use crate::placement::{PageRange, Placement, stored_bits};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShaderKey {
    /// The invocations of a work group, along each axis.
    pub group: [u32; 3],
    /// The loads that need no bounds check, in order.
    pub inside: Vec<Value>,
    /// The loads that are served by whole quads.
    pub coalesced_loads: Vec<CoalescedLoad>,
    /// For each input, then for each output, then for the spill.
    arrays: Vec<Option<PageRange>>,
    inputs: usize,
    pub pages: Vec<Page>,
    pub page_words: u32,
}

/// A binding that holds arrays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Page {
    pub is_written: bool,
    /// Whether the shader sees it as vectors of four words.
    pub is_in_quads: bool,
}

impl ShaderKey {
    pub fn new<A>(job: &Job<'_, A>, placement: &Placement, group: [u32; 3]) -> Self {
        let pages = placement.blocks.iter().flat_map(|it| {
            vec![
                Page { is_written: it.is_written, is_in_quads: false };
                it.pages(placement.page_words)
            ]
        });
        let mut key = Self {
            group,
            inside: job.schedule.inside.clone(),
            coalesced_loads: Vec::new(),
            arrays: placement.places.clone(),
            inputs: job.operands.len(),
            pages: pages.collect(),
            page_words: placement.page_words,
        };
        let aligned = job.schedule.coalesced_loads.iter().filter(|it| it.is_aligned);
        for load in aligned.filter(|it| quads::saving(it) > 0) {
            let operand = job.operands[load.input.index()].as_ref().expect("it is loaded from");
            if !operand.shape[operand.shape.len() - 1].is_multiple_of(QUAD) {
                continue;
            }
            match (stored_bits(operand.element), key.pages_of(load.input.index())) {
                (8, _) => {}
                (32, PageRange { page, pages: 1, is_shared: false }) => {
                    key.pages[page].is_in_quads = true
                }
                _ => continue,
            }
            key.coalesced_loads.push(load.clone());
        }
        key
    }

    pub fn pages_of(&self, array: usize) -> PageRange {
        self.arrays[array].expect("every array that a module uses has a place")
    }

    /// An output's number among the arrays.
    pub fn output(&self, index: usize) -> usize {
        self.inputs + index
    }

    /// The number among the arrays of the buffer for spilled local arrays.
    pub fn spill(&self) -> usize {
        self.arrays.len() - 1
    }
}
