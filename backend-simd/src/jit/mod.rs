//! The tier that generates machine code.
//!
//! A program has one *general* routine, which computes one vector of any launch at a time and checks
//! every load. A kind of launch that has taken long enough also gets a routine for its
//! [`Interior`], with sizes built in, few checks, and several vectors and rows a step. The general
//! one then does only the edges. Lanes run along x; a grid with short rows is laid out as one line.
//!
//! | Module | Step |
//! | --- | --- |
//! | `step` | Chooses the vectors and rows of a step |
//! | `lower` | Turns the IR into `lir`, through a `builder` that shares, hoists and prunes |
//! | `allocate` | Assigns registers, and drives an `assembler` |
//! | `avx2` | The one assembler so far; nothing else knows an instruction set |
//! | `routine`, `frame`, `outputs` | Executable memory, calls into it, and their results |
//! | `history`, `tiles`, `run` | Which routines a launch gets, and how threads share it |

#![allow(unsafe_code)]

mod allocate;
mod assembler;
mod avx2;
mod builder;
mod frame;
mod history;
mod lir;
mod lower;
mod outputs;
mod routine;
mod run;
mod step;
mod tiles;

use std::sync::{Arc, OnceLock};

use percell_core::Result;
use percell_core::backend::{Capabilities, Launch, Program, Storage, Target};
use percell_core::ir::Module;
use percell_core::passes::{self, Interior};

use smallvec::SmallVec;

use crate::Eagerness;
use crate::portable::Portable;
use assembler::Assembler;
use frame::Call;
use history::{History, Key, Record};
use outputs::{Room, Rooms};
use routine::Routine;
use run::Run;
use step::Step;

/// The assembler for the processor that this is compiled for.
type Native = avx2::Avx2;

const LANES: usize = Native::LANES;

// Rough times in nanoseconds. They choose between ways to get the same result.
/// One unit of a routine's effort.
const EFFORT_TIME: f32 = 0.25;
/// Compiling an interior, and what each of its operations adds.
const COMPILE_TIME: [f32; 2] = [60_000.0, 2_000.0];
/// A run that takes longer than this gains from other threads.
const SOLO_TIME: f32 = 40_000.0;

/// With more than this in local arrays, the portable tier runs fewer cells at a time than a vector has.
const MAX_LOCAL_ELEMENTS: u64 = 1 << 16;
/// Passes recurse as deep as a module nests, and the caller's stack may be small.
const STACK_BYTES: usize = 4 << 20;

/// The instructions that it generates, or why this machine can't run them.
pub fn instruction_set() -> std::result::Result<&'static str, String> {
    if !Native::is_supported() {
        return Err(format!("this processor lacks {}", Native::NAME));
    }
    let refusal = |error| format!("the system refuses executable memory: {error}");
    routine::executable(&[0]).map(|_| Native::NAME).map_err(refusal)
}

pub fn program(portable: Portable, eagerness: Eagerness) -> Box<dyn Program> {
    let module = portable.module();
    if module.locals().iter().map(|it| u64::from(it.length) + 2).sum::<u64>() > MAX_LOCAL_ELEMENTS {
        return Box::new(portable);
    }
    Box::new(Jit {
        structural: passes::structural_uniforms(module),
        compile_time: COMPILE_TIME[0] + COMPILE_TIME[1] * module.body().size() as f32,
        portable,
        eagerness,
        line: OnceLock::new(),
        general: Default::default(),
        history: History::default(),
    })
}

struct Jit {
    /// It has the module, and runs it if the system comes to refuse executable memory.
    portable: Portable,
    eagerness: Eagerness,
    structural: Vec<usize>,
    compile_time: f32,
    line: OnceLock<Module>,
    /// For the module, and for its line.
    general: [OnceLock<Option<Routine>>; 2],
    history: History,
}

/// A launch, and the grid of the module that it uses.
#[derive(Clone, Copy)]
struct Job<'a> {
    launch: &'a Launch<'a>,
    module: &'a Module,
    is_line: bool,
    grid: [u32; 3],
}

impl Jit {
    fn general(&self, job: Job<'_>) -> Option<&Routine> {
        let compile = || with_deep_stack(|| Routine::general(job.module).ok());
        self.general[usize::from(job.is_line)].get_or_init(compile).as_ref()
    }

    fn job<'a>(&'a self, launch: &'a Launch<'a>) -> Job<'a> {
        let module = self.portable.module();
        if launch.size[0] as usize >= LANES {
            return Job { launch, module, is_line: false, grid: launch.size };
        }
        let module = self.line.get_or_init(|| with_deep_stack(|| passes::linearize(module)));
        Job { launch, module, is_line: true, grid: [launch.cells().max(LANES) as u32, 1, 1] }
    }

    /// Computes every cell, and at least a vector; or returns false if it can't have executable memory.
    fn fill(&self, launch: &Launch<'_>, outputs: &[Room<'_>]) -> Result<bool> {
        let job @ Job { grid, .. } = self.job(launch);
        let call = Call::new(job.module, launch, job.is_line, grid, outputs)?;
        let key = Key::of(launch, &self.structural);
        let mut record = self.history.get(&key);
        let likely = |it: &Routine| launch.cells().div_ceil(LANES) as f32 * it.effort * EFFORT_TIME;
        let Some(general) = self.general(job) else { return Ok(false) };
        loop {
            let mut time = record.last.unwrap_or_else(|| likely(general));
            let pays = match self.eagerness {
                Eagerness::WhenItPays => record.spent + time > self.compile_time,
                eagerness => eagerness == Eagerness::Always,
            };
            if pays && record.interior.is_none() {
                let interior = with_deep_stack(|| interior(job));
                time =
                    interior.as_ref().map_or(time, |it| likely(it).max(record.last.unwrap_or(0.0)));
                record.interior = Some(interior.map(Arc::new));
            }
            let interior = record.interior.as_ref().and_then(Option::as_deref);
            let run = Run { call: &call, grid, general, interior };
            let taken = if time > SOLO_TIME {
                Some(run.shared(time)?)
            } else {
                run.alone(2.0 * SOLO_TIME)?
            };
            // A run that was given up may be of any length.
            let time = taken.unwrap_or(self.compile_time);
            record = Record { spent: record.spent + time, last: Some(time), ..record };
            if taken.is_some() {
                self.history.set(key, record);
                return Ok(true);
            }
        }
    }

    /// [`Self::fill`] for fewer cells than the whole vector that generated code writes.
    fn fill_few(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        let outputs = self.portable.module().outputs();
        let mut spare: SmallVec<[_; 2]> = outputs.iter().map(|_| [0u32; 4 * LANES]).collect();
        let mut padded: SmallVec<[_; 2]> = (spare.iter_mut().zip(outputs))
            .map(|(words, it)| &mut words[..LANES * it.components() * it.element().size() / 4])
            .map(Target::new)
            .collect();
        let is_filled =
            self.fill(launch, &padded.iter_mut().map(Room::of).collect::<Rooms<'_>>())?;
        for (to, from) in targets.iter_mut().map(Target::bytes).zip(&mut padded) {
            to.copy_from_slice(&from.bytes()[..to.len()]);
        }
        Ok(is_filled)
    }
}

impl Program for Jit {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.portable.module().outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let is_filled = match launch.cells() {
            ..LANES => self.fill_few(launch, targets)?,
            _ => self.fill(launch, &targets.iter_mut().map(Room::of).collect::<Rooms<'_>>())?,
        };
        if is_filled { Ok(()) } else { self.portable.run_into(launch, targets) }
    }

    fn code(&self) -> Option<String> {
        let module = self.portable.module();
        Some(with_deep_stack(|| lower::lower(module, None, Step::single(LANES)).0.to_string()))
    }
}

fn interior(job: Job<'_>) -> Option<Routine> {
    let grid = job.grid.map(|it| 0..it);
    let mut interior = Interior::of(job.module, job.launch, &grid, &Capabilities::default());
    let walks = step::walks_along_rows(&interior);
    if !walks.is_empty() {
        interior.module = passes::partial_unroll(&interior.module, &walks);
    }
    Routine::interior(&interior).ok()
}

fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_BYTES / 4, STACK_BYTES, work)
}
