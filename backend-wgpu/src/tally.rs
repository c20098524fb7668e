//! Finds out whether a run did all of its work, without making it wait.
//!
//! Each run has a tally on the device. It counts the work groups that finished, starting from a
//! fresh word, and holds the first fault. All open tallies are read together: when a result is
//! needed, or when there is no room for another, which also bounds how far the host runs ahead.

use std::ops::Range;
use std::sync::Arc;

use percell_core::gpu::{Cases, Site, Verdict, dropped_work};
use percell_core::passes::Tile;
use percell_core::{Error, Result};
use wgpu::BufferUsages;

use crate::context::{Driver, Gpu};

/// A tally's words. Those before the code are atomic.
pub const MEMBERS: [&str; 6] = ["groups", "failures", "code", "x", "y", "z"];
pub const GROUPS: u32 = 0;
pub const FAILURES: u32 = 1;
pub const CODE: u32 = 2;
type Words = [u32; MEMBERS.len()];

const SLOTS: usize = 64;
/// No device asks more alignment of a binding.
const SLOT_BYTES: usize = 256;

/// What it takes to read a run's tally.
pub struct Tally {
    slot: usize,
    /// What the count is once the groups so far have finished.
    groups: u32,
    blame: Blame,
}

/// What turns a fault's code and position into an error.
pub struct Blame {
    pub sites: Arc<[Site]>,
    pub tile: Tile,
    /// Where the run's first cell lies in a larger output.
    pub origin: [u32; 3],
}

impl Blame {
    /// For work that has no cells.
    pub fn none() -> Self {
        Self { sites: Arc::default(), tile: Tile::SINGLE, origin: [0; 3] }
    }

    fn error(&self, code: u32, position: [u32; 3]) -> Error {
        let locate = |cell| {
            let cell = self.tile.locate(position, cell);
            std::array::from_fn(|axis| self.origin[axis] + cell[axis])
        };
        self.sites
            .get((code as usize).wrapping_sub(1))
            .map_or_else(dropped_work, |it| it.error(locate))
    }
}

impl Tally {
    pub fn expect(&mut self, groups: usize) {
        self.groups = self.groups.wrapping_add(groups as u32);
    }

    fn weigh(&self, slots: &[u8]) -> Result<()> {
        let bytes = &slots[self.slot * SLOT_BYTES..][..size_of::<Words>()];
        let [groups, failures, code, position @ ..]: Words = bytemuck::pod_read_unaligned(bytes);
        if groups != self.groups {
            return Err(dropped_work());
        }
        if failures == 0 { Ok(()) } else { Err(self.blame.error(code, position)) }
    }
}

pub struct Tallies {
    slots: wgpu::Buffer,
    /// The case of the run that has each slot.
    cases: Cases<Tally>,
}

impl Tallies {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Ok(Self { slots: gpu.buffer((SLOTS * SLOT_BYTES) as u64, usage)?, cases: Cases::default() })
    }

    pub fn binding(&self, tally: &Tally) -> (&wgpu::Buffer, Range<u64>) {
        let start = (tally.slot * SLOT_BYTES) as u64;
        (&self.slots, start..start + size_of::<Words>() as u64)
    }

    /// Leaves the latest tally to be read later. `premises` are the verdicts on the run's arguments.
    pub fn defer(&mut self, premises: Vec<Verdict>, tally: Tally) -> Verdict {
        self.cases.open(premises, tally)
    }
}

impl Driver<'_> {
    /// Starts a tally, which also vouches for the writes that are waiting to be submitted. Its slot
    /// is the next one's too, unless it is [deferred](Tallies::defer).
    pub fn tally(&mut self, blame: Blame) -> Result<Tally> {
        if self.tallies.cases.count() == SLOTS {
            self.settle(&[], |_| Ok(()))?;
        }
        let (slot, groups) = (self.tallies.cases.count(), self.port.fresh_word());
        let mut words = Words::default();
        words[GROUPS as usize] = groups;
        let start = (slot * SLOT_BYTES) as u64;
        self.gpu.queue.write_buffer(&self.tallies.slots, start, bytemuck::bytes_of(&words));
        Ok(Tally { slot, groups, blame })
    }

    /// Looks for a fault in a run that is not over yet.
    pub fn weigh_so_far(&mut self, tally: &Tally) -> Result<()> {
        let slots = self.tallies.slots.clone();
        self.fetch(&[(&slots, 0..slots.size())], |bytes| tally.weigh(bytes))
    }

    /// Reaches every open verdict, and then goes on as [`Self::fetch`] does, with no second wait.
    pub fn settle(
        &mut self,
        parts: &[(&wgpu::Buffer, Range<u64>)],
        inspect: impl FnOnce(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (slots, mut cases) =
            (self.tallies.slots.clone(), std::mem::take(&mut self.tallies.cases));
        let used = cases.count().max(1) * SLOT_BYTES;
        let result = self.fetch(&[&[(&slots, 0..used as u64)], parts].concat(), |bytes| {
            (0..cases.count()).for_each(|_| cases.close_oldest(|tally| tally.weigh(bytes)));
            inspect(&bytes[used..])
        });
        // If the fetch failed they are still open, and the next may succeed.
        self.tallies.cases = cases;
        result
    }
}
