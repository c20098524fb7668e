//! Lays a run out in the memory that workers share. `js/browser/worker.ts` reads this layout.
//!
//! It starts with a header of words: the next box to take, the flag that stops the run, the number of
//! boxes, their address, and the distance from one worker's frames to the next's. A worker that fails
//! sets the flag to its frame's address.

use percell_core::Result;

use super::slices::Backlog;
use super::workers::Lease;
use crate::jit::frame::Frame;
use crate::jit::function::Argument;
use crate::jit::routine::Routine;
use crate::jit::run::GridRun;
use crate::jit::wasm::{LANES, MIN_ADDRESS, VECTOR_BYTES};

/// Every part starts a cache line, so that no two workers' frames share one.
const ALIGNMENT: u32 = 64;
const STOP_FLAG: u32 = 4;
/// The slot of `Argument::First(Axis::Z)`.
const PLANE_SLOT: usize = 2;

/// The routine's kind, the first worker's frame and failure, the first step's x and y, the last step's,
/// and the range of z.
type BoxRecord = [u32; 9];

/// Where each part of a run is.
pub struct Image<'a, 'c> {
    run: &'a GridRun<'a, 'c>,
    workers: u32,
    inputs: Vec<u32>,
    outputs: Vec<u32>,
    /// By their kind.
    routines: Vec<Placed<'a>>,
    frame_distance: u32,
    boxes: Vec<BoxRecord>,
    first_box: u32,
    end: u32,
}

struct Placed<'a> {
    routine: &'a Routine,
    tables: Vec<u32>,
    /// The first worker's.
    frame: u32,
}

/// Takes room at `end`, unless that would pass 2^32.
fn place(end: &mut u32, bytes: usize) -> Option<u32> {
    let next = end.checked_add(bytes as u32)?.checked_next_multiple_of(ALIGNMENT)?;
    Some(std::mem::replace(end, next))
}

impl<'a, 'c> Image<'a, 'c> {
    /// `None` if no memory could hold it.
    pub fn new(
        run: &'a GridRun<'a, 'c>,
        mut backlog: Backlog,
        tile_cells: usize,
        workers: usize,
    ) -> Option<Self> {
        let (checked, end) = (run.checked, &mut { MIN_ADDRESS });
        let (mut inputs, mut outputs, mut routines) = (Vec::new(), Vec::new(), Vec::new());
        for input in &checked.inputs {
            inputs.push(place(end, input.bytes().len())?);
        }
        for output in checked.outputs {
            outputs.push(place(end, output.bytes)?);
        }
        for routine in [run.general].into_iter().chain(run.interior) {
            let mut tables = Vec::new();
            for table in &routine.tables {
                tables.push(place(end, size_of_val(&table[..]))?);
            }
            routines.push(Placed { routine, tables, frame: 0 });
        }
        for it in &mut routines {
            let [.., slots] = Frame::landmarks(checked, it.routine);
            it.frame = place(end, slots * VECTOR_BYTES as usize)?;
        }
        let frame_distance = *end - routines[0].frame;
        place(end, (frame_distance as usize).checked_mul(workers - 1)?)?;

        let mut boxes = Vec::new();
        while !backlog.is_empty() {
            for (routine, [x, y, z]) in run.boxes(&backlog.take(tile_cells)) {
                let (kind, [across, down]) = (routine.kind(), routine.step.size());
                let frame = routines[kind].frame;
                let failure = frame + Frame::landmarks(checked, routine)[0] as u32 * VECTOR_BYTES;
                let (last_x, last_y) = (x.end - across, y.end - down);
                boxes.push([
                    kind as u32,
                    frame,
                    failure,
                    x.start,
                    y.start,
                    last_x,
                    last_y,
                    z.start,
                    z.end,
                ]);
            }
        }
        let first_box = place(end, size_of_val(&boxes[..]))?;
        let (workers, end) = (workers as u32, *end);
        Some(Self {
            run,
            workers,
            inputs,
            outputs,
            routines,
            frame_distance,
            boxes,
            first_box,
            end,
        })
    }

    pub fn bytes(&self) -> u32 {
        self.end
    }

    /// Copies the run to the shared memory, with its outputs if it `has_begun` to fill them.
    pub fn write(&self, memory: &Lease, has_begun: bool) -> Result<()> {
        let checked = self.run.checked;
        let write_words =
            |address, words: &[u32]| memory.write(address, bytemuck::cast_slice(words));
        write_words(0, &[0, 0, self.boxes.len() as u32, self.first_box, self.frame_distance]);
        write_words(self.first_box, self.boxes.as_flattened());
        for (input, &address) in checked.inputs.iter().zip(&self.inputs) {
            memory.write(address, input.bytes());
        }
        for (output, &address) in checked.outputs.iter().zip(&self.outputs).filter(|_| has_begun) {
            // SAFETY: No routine of this run is running on this thread, and no other has the memory.
            memory
                .write(address, unsafe { std::slice::from_raw_parts(output.start, output.bytes) });
        }
        for placed in &self.routines {
            for (table, &address) in placed.routine.tables.iter().zip(&placed.tables) {
                write_words(address, table);
            }
            for worker in 0..self.workers {
                let address = placed.frame + worker * self.frame_distance;
                let mut frame = Frame::new(checked, placed.routine)?;
                self.relocate(placed, frame.words(), address);
                write_words(address, frame.words());
            }
        }
        Ok(())
    }

    /// Makes a frame's pointers right for a copy of it at `address`.
    fn relocate(&self, placed: &Placed<'_>, frame: &mut [u32], address: u32) {
        let (start, bytes) = (frame.as_ptr().addr() as u32, size_of_val(frame) as u32);
        for (argument, slot) in placed.routine.arguments.iter().zip(frame.chunks_mut(LANES)) {
            let within = slot[0].wrapping_sub(start);
            slot[0] = match *argument {
                Argument::First(_)
                | Argument::Last(_)
                | Argument::Quantity(_)
                | Argument::LastWord(_) => continue,
                // A tiny array is in the frame itself.
                Argument::Array(number) if within >= bytes => {
                    let mut arrays = self.inputs.iter().chain(&placed.tables);
                    *arrays.nth(number as usize).expect("the routine suits the launch")
                }
                Argument::Output(number) => self.outputs[number as usize],
                Argument::Array(_) | Argument::Locals | Argument::Zeros | Argument::Failure => {
                    address + within
                }
            };
        }
    }

    /// Copies the outputs back once the workers have ended, or gives the error of one that failed.
    pub fn read(&self, memory: &Lease) -> Result<()> {
        let (checked, mut flag) = (self.run.checked, [0; 4]);
        memory.read(STOP_FLAG, &mut flag);
        if let failed @ 1.. = u32::from_le_bytes(flag) {
            let is_general = (failed - self.routines[0].frame).is_multiple_of(self.frame_distance);
            let mut frame = Frame::new(checked, self.routines[usize::from(!is_general)].routine)?;
            memory.read(failed, bytemuck::cast_slice_mut(frame.words()));
            let plane = frame.words()[PLANE_SLOT * LANES];
            frame.failure(plane)?;
        }
        for (output, &address) in checked.outputs.iter().zip(&self.outputs) {
            // SAFETY: As in `write`.
            memory.read(address, unsafe {
                std::slice::from_raw_parts_mut(output.start, output.bytes)
            });
        }
        Ok(())
    }
}
