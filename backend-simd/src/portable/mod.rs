//! The portable tier: an interpreter whose every instruction works on a whole block of cells.
//!
//! A block is up to 1024 cells, so dispatching an instruction costs little beside doing it.
//! `compile` turns a module into [`Bytecode`], and `execute` runs it.
//!
//! **Values.** One that is uniform across the block is a scalar in a *slot*, computed once. An
//! affine integer is two scalars, its first lane and its slope, so a load checks its bounds once
//! and reads contiguous memory in place. Any other has a *register*, with 32 bits for each lane; an
//! `F64` has two. Registers are reused, and blocks are sized so that they fit in the L1 cache.
//!
//! **Branches and loops** are as [`lanes`](crate::lanes) decides. Lanes are grouped in *chunks* of
//! 16, and instructions visit only the chunks that have an active lane. When the lanes that stay in
//! a loop have grown sparse, the loop moves them together.
//!
//! **Threads.** A small run starts on the caller's thread, and calls in others only if it turns out
//! to be long.

mod bytecode;
mod compile;
mod execute;
mod interpreter;

use std::sync::OnceLock;

use fearless_simd::Level;
use percell_core::Result;
use percell_core::backend::{Launch, Program, Storage, Target};
use percell_core::ir::{Axis, Module};

use crate::grid::{CellBlock, Grid, Layout};
use crate::threads::{self, BlockQueue};
use bytecode::{Bytecode, CHUNK};
use execute::{Context, Machine, Progress, Scratch};
pub use interpreter::Interpreter;

/// Lines of at least this many cells are never packed.
const LONG_LINE: usize = 256;
/// A run that needs more effort than this gains from other threads.
const SOLO_EFFORT: usize = 50_000;
/// A thread checks whether it should stop after each *slice* of this much effort.
const SLICE_EFFORT: usize = 1 << 18;
/// A block that has had this many slices may hold an endless loop.
const SUSPECT_SLICES: usize = 1 << 9;

pub struct Portable {
    level: Level,
    packs_short_lines: bool,
    module: Module,
    /// One for each layout, compiled when a run first needs it.
    bytecodes: [OnceLock<Bytecode>; Layout::COUNT],
}

impl Portable {
    fn new(level: Level, packs_short_lines: bool, module: Module) -> Self {
        Self { level, packs_short_lines, module, bytecodes: Default::default() }
    }

    /// Packing short lines makes blocks larger, but turns contiguous loads into gathers.
    fn layout(&self, launch: &Launch<'_>) -> Layout {
        let Layout::Along(axis) = Layout::for_size(launch.size) else { return Layout::Packed };
        let (length, cells) = (launch.size[axis as usize] as usize, launch.cells());
        let effort = |layout, length| self.bytecode(layout).effort_per_cell(length);
        let packs = self.packs_short_lines
            && length < LONG_LINE.min(cells)
            && effort(Layout::Packed, cells) < effort(Layout::Along(axis), length);
        if packs { Layout::Packed } else { Layout::Along(axis) }
    }

    fn bytecode(&self, layout: Layout) -> &Bytecode {
        self.bytecodes[layout.index()].get_or_init(|| compile::compile(&self.module, layout))
    }
}

impl Program for Portable {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.module.outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let layout = self.layout(launch);
        let bytecode = self.bytecode(layout);
        let arrays = execute::arrays(bytecode, launch);
        let context = Context { level: self.level, bytecode, launch, arrays: &arrays };
        let grid = |min_bands| Grid::new(layout, launch.size, bytecode.max_lanes, min_bands);

        let min_effort = (launch.cells() / CHUNK).saturating_mul(bytecode.instructions.len());
        if min_effort < SOLO_EFFORT && try_alone(&context, &grid(1), targets)? {
            return Ok(());
        }
        let grid = grid(threads::count_for(launch));
        threads::share(launch, &grid, self.module.outputs(), targets, |queue| {
            work(&context, &grid, queue)
        })
    }

    fn code(&self) -> Option<String> {
        Some(self.bytecode(Layout::Along(Axis::X)).to_string())
    }
}

/// Computes the whole grid on this thread, or returns false once that has taken too long.
fn try_alone(context: &Context<'_>, grid: &Grid, targets: &mut [Target<'_>]) -> Result<bool> {
    let mut scratch = Scratch::take();
    let mut machine = Machine::new(context, &mut scratch, grid.lanes())?;
    let mut effort = SOLO_EFFORT;
    for block in grid.blocks(0..grid.bands()) {
        machine.start(block);
        if machine.resume(&mut effort)? == Progress::Paused {
            return Ok(false);
        }
        machine.write(targets, 0);
    }
    Ok(true)
}

/// One thread's part of a shared run.
fn work(context: &Context<'_>, grid: &Grid, queue: &BlockQueue<'_>) -> Result<()> {
    let mut scratch = Scratch::take();
    let mut machine = Machine::new(context, &mut scratch, grid.lanes())?;
    let mut may_be_endless = context.bytecode.can_fail;
    while let Some(mut item) = queue.take() {
        let first_cell = grid.first_cell(item.bands.start);
        for block in grid.blocks(item.bands) {
            machine.start(block);
            if may_be_endless
                && block.lanes > CHUNK
                && !finish(&mut machine, queue, SUSPECT_SLICES)?
            {
                may_be_endless = false;
                run_ahead(context, block, queue)?;
            }
            if !finish(&mut machine, queue, usize::MAX)? {
                return Ok(());
            }
            machine.write(&mut item.targets, first_cell);
            context.launch.advance(block.lanes);
        }
    }
    Ok(())
}

/// Runs a block's first chunk by itself. If its loop is endless, one chunk reaches the loop limit
/// far sooner than the whole block would.
fn run_ahead(context: &Context<'_>, block: CellBlock, queue: &BlockQueue<'_>) -> Result<()> {
    let mut scratch = Scratch::take();
    let mut machine = Machine::new(context, &mut scratch, CHUNK)?;
    machine.start(CellBlock { lanes: CHUNK, ..block });
    finish(&mut machine, queue, usize::MAX).map(drop)
}

/// Whether the machine's block ends within so many slices, and before another thread fails.
fn finish(machine: &mut Machine<'_>, queue: &BlockQueue<'_>, slices: usize) -> Result<bool> {
    for _ in (0..slices).take_while(|_| !queue.workers.is_stopped()) {
        if machine.resume(&mut { SLICE_EFFORT })? == Progress::Done {
            return Ok(true);
        }
    }
    Ok(false)
}
