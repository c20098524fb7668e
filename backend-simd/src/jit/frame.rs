//! Calls generated code. This is where its memory safety is established.

use std::cell::Cell;
use std::slice::from_raw_parts_mut;

use percell_core::analysis::ranges::Region;
use percell_core::backend::{Data, Launch};
use percell_core::data::{Elements, MAX_ELEMENTS, zeros};
use percell_core::ir::Module;
use percell_core::{Error, ErrorKind, Result};
use smallvec::SmallVec;

use super::calls;
use super::function::{Argument, repeated_bits};
use super::isa::Poll;
use super::outputs::OutputSlice;
use super::routine::Routine;

/// A thread keeps no more memory than this between runs.
const KEPT_WORDS: usize = 1 << 18;
/// The words in a cache line, to which a frame is aligned.
const LINE: usize = 16;
/// The slots of [`Argument::Failure`] that come before those of the failing lanes.
const FAILURE_HEADER: usize = 3;

/// A launch that has been checked against a module, and the memory of its outputs.
pub struct CheckedLaunch<'a> {
    pub launch: &'a Launch<'a>,
    /// Whether the module was linearized.
    is_line: bool,
    /// The cells along each axis that the outputs hold.
    size: [u32; 3],
    pub inputs: SmallVec<[Elements<'a>; 6]>,
    pub outputs: &'a [OutputSlice<'a>],
}

impl<'a> CheckedLaunch<'a> {
    /// Checks all that generated code takes for granted. The outputs hold `size` cells.
    pub fn new(
        module: &Module,
        launch: &'a Launch<'a>,
        is_line: bool,
        size: [u32; 3],
        outputs: &'a [OutputSlice<'a>],
    ) -> Result<Self> {
        let cells = size.iter().fold(1usize, |cells, &it| cells.saturating_mul(it as usize));
        let inputs = launch.inputs.iter().zip(module.inputs()).map_while(|(array, input)| {
            let Data::Host(elements) = array.data else { return None };
            let found = (elements.element(), elements.count(), array.shape.len());
            (found == (input.element, array.shape.elements(), input.rank.into()))
                .then_some(elements)
        });
        let checked = Self { launch, is_line, size, inputs: inputs.collect(), outputs };
        let suits = (1..=MAX_ELEMENTS).contains(&cells)
            && checked.inputs.len() == module.inputs().len()
            && checked.inputs.len() == launch.inputs.len()
            && outputs.len() == module.outputs().len()
            && outputs.iter().zip(module.outputs()).all(|(slice, &it)| slice.holds(it, cells))
            && launch.uniforms.iter().map(|it| it.ty()).eq(module.uniforms().iter().copied());
        suits
            .then_some(checked)
            .ok_or_else(|| Error::new(ErrorKind::Internal, "a launch doesn't suit its program"))
    }
}

thread_local! {
    static SPARE: Cell<[Vec<u32>; 2]> = const { Cell::new([Vec::new(), Vec::new()]) };
}

/// One thread's memory for a routine: its slots, local arrays, failure, zeros and tiny arrays.
pub struct Frame<'a, 'c> {
    checked: &'a CheckedLaunch<'c>,
    routine: &'a Routine,
    memory: Vec<u32>,
    /// The first slot, in `memory`.
    start: *mut u32,
}

// SAFETY: `start` points into `memory`, which it owns.
unsafe impl Send for Frame<'_, '_> {}

impl<'a, 'c> Frame<'a, 'c> {
    pub fn new(checked: &'a CheckedLaunch<'c>, routine: &'a Routine) -> Result<Self> {
        let lanes = routine.step.lanes;
        let [failure, zeros_slot, end] = Self::landmarks(checked, routine);
        let words = end * lanes + LINE;
        let mut memory = swap_spare(routine, Vec::new());
        if memory.len() < words {
            memory = zeros(words)?;
        }
        let aligned = memory.as_ptr().addr().wrapping_neg() / 4 % LINE;
        let start = memory[aligned..].as_mut_ptr();
        let mut frame = Self { checked, routine, memory, start };
        frame.set(failure, 0);
        frame.set(zeros_slot, 0);
        if routine.has_calls {
            frame.set(routine.frame_slots + calls::FUNCTION, 0);
        }

        let address = |slot: usize| start.wrapping_add(slot * lanes).expose_provenance() as u64;
        for (slot, argument) in routine.arguments.iter().enumerate() {
            let bits = match *argument {
                Argument::First(_) | Argument::Last(_) => 0,
                Argument::Quantity(quantity) => {
                    repeated_bits(checked.launch.quantity(quantity, [0; 3]))
                }
                Argument::Array(number) => {
                    match checked.inputs.get(number as usize).map(|it| it.bytes()) {
                        // A gather reads whole words, so an array of under four bytes is copied to
                        // a slot.
                        Some(tiny @ ([] | [_] | [_, _] | [_, _, _])) => {
                            let copy = zeros_slot + 1 + number as usize;
                            frame.set(
                                copy,
                                tiny.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)),
                            );
                            address(copy)
                        }
                        Some(bytes) => bytes.as_ptr().expose_provenance() as u64,
                        None => routine.tables[number as usize - checked.inputs.len()]
                            .as_ptr()
                            .expose_provenance() as u64,
                    }
                }
                Argument::LastWord(number) => {
                    let elements = checked.inputs[number as usize];
                    let size = elements.bytes().len().checked_div(elements.count()).unwrap_or(1);
                    elements.count().saturating_sub(4 / size) as u64
                }
                Argument::Output(number) => checked.outputs[number as usize].address() as u64,
                Argument::Locals => address(routine.frame_slots),
                Argument::Zeros => address(zeros_slot),
                Argument::Failure => address(failure),
            };
            frame.set(slot, bits);
        }
        Ok(frame)
    }

    /// The first slot of the failure, the slot of the zeros, and the number of slots.
    pub fn landmarks(checked: &CheckedLaunch<'_>, routine: &Routine) -> [usize; 3] {
        let failure = routine.frame_slots + routine.local_slots;
        let zeros = failure + FAILURE_HEADER + routine.step.vectors();
        [failure, zeros, zeros + 1 + checked.inputs.len()]
    }

    /// All its slots, for a worker that has a copy of them.
    #[cfg(target_arch = "wasm32")]
    pub fn words(&mut self) -> &mut [u32] {
        let words = Self::landmarks(self.checked, self.routine)[2] * self.routine.step.lanes;
        // SAFETY: `memory` has that many words after `start`, and only this frame uses it.
        unsafe { from_raw_parts_mut(self.start, words) }
    }

    fn slot(&mut self, slot: usize) -> &mut [u32] {
        let lanes = self.routine.step.lanes;
        assert!((slot + 1) * lanes + LINE <= self.memory.len());
        // SAFETY: `start` is less than a line into `memory`, which only this frame uses.
        unsafe { from_raw_parts_mut(self.start.add(slot * lanes), lanes) }
    }

    /// Fills a slot with copies of 64 bits.
    fn set(&mut self, slot: usize, bits: u64) {
        self.slot(slot).as_chunks_mut().0.fill([bits as u32, (bits >> 32) as u32]);
    }

    /// Computes a box of cells that holds at least a step, unless `poll` stops it.
    ///
    /// # Safety
    ///
    /// The routine was made from the launch's module, and for a launch of the same kind if it has a
    /// region. No other thread computes any of these cells.
    pub unsafe fn compute(&mut self, cells: &Region, poll: &mut Poll<'_>) -> Result<()> {
        let (routine, [width, height]) = (self.routine, self.routine.step.size());
        let grid = self.checked.size.map(|it| 0..it);
        for limit in routine.region.iter().chain([&grid]) {
            assert!(
                cells
                    .iter()
                    .zip(limit)
                    .all(|(it, limit)| limit.start <= it.start && it.end <= limit.end)
            );
        }
        assert!(cells[0].len() >= width as usize && cells[1].len() >= height as usize);

        let lanes = routine.step.lanes;
        let request = self.start.wrapping_add(routine.frame_slots * lanes);
        // SAFETY: A routine with calls has these slots, and touches nothing while it waits for one.
        let answer = || calls::answer(unsafe { from_raw_parts_mut(request, calls::SLOTS * lanes) });
        let mut stopped = false;
        for z in cells[2].clone() {
            let (first, last) = (
                [cells[0].start, cells[1].start, z],
                [cells[0].end - width, cells[1].end - height, z],
            );
            for (slot, argument) in routine.arguments.iter().enumerate() {
                match *argument {
                    Argument::First(axis) => self.slot(slot)[0] = first[axis as usize],
                    Argument::Last(axis) => self.slot(slot)[0] = last[axis as usize],
                    _ => break,
                }
            }
            let mut poll = || {
                let is_call = routine.has_calls && answer();
                stopped = !is_call && poll();
                stopped
            };
            // SAFETY: A routine exists only for an instruction set that this processor has. The
            // frame has the routine's slots and arguments. Its stores to outputs are for these
            // cells, which the outputs have. It checks each load against lengths that
            // `CheckedLaunch` checked, unless ranges proved that load in bounds for every cell of
            // its region.
            unsafe { routine.isa.call(&routine.code, self.start.cast(), &mut poll) };
            self.failure(z)?;
            if stopped {
                break;
            }
        }
        Ok(())
    }

    /// The error that the routine recorded in plane `z` of the grid, if it did.
    pub fn failure(&mut self, z: u32) -> Result<()> {
        let (routine, record) = (self.routine, Self::landmarks(self.checked, self.routine)[0]);
        let [number, x, y] = [0, 1, 2].map(|it| self.slot(record + it)[0]);
        let Some(&(fault, span)) = routine.faults.get((number as usize).wrapping_sub(1)) else {
            return Ok(());
        };
        let cell = (0..routine.step.vectors()).find_map(|vector| {
            let lane =
                self.slot(record + FAILURE_HEADER + vector).iter().position(|it| it >> 31 == 1)?;
            let (mut cell, launch) =
                ([x + (routine.step.first_lane(vector) + lane) as u32, y, z], self.checked.launch);
            cell[routine.step.row_axis() as usize] += (vector / routine.step.columns) as u32;
            Some(if self.checked.is_line {
                launch.cell((cell[0] as usize).min(launch.cells() - 1))
            } else {
                cell
            })
        });
        Err(fault.error(span, cell.map(|it| self.checked.launch.in_whole(it))))
    }
}

impl Drop for Frame<'_, '_> {
    fn drop(&mut self) {
        if self.memory.len() <= KEPT_WORDS {
            swap_spare(self.routine, std::mem::take(&mut self.memory));
        }
    }
}

/// Swaps `memory` with what this thread keeps: one for general routines, and one for interiors.
fn swap_spare(routine: &Routine, mut memory: Vec<u32>) -> Vec<u32> {
    // This fails only while the thread ends, when there is no next run.
    _ = SPARE.try_with(|spare| {
        let mut both = spare.take();
        std::mem::swap(&mut both[routine.kind()], &mut memory);
        spare.set(both);
    });
    memory
}
