//! Runs bytecode.
//!
//! Vector code has to be inlined into a closure that is passed to `Simd::vectorize`, which is
//! compiled for that instruction set. Each kind of instruction has its own, to keep stack frames
//! small.

mod affine;
mod arrays;
mod compaction;
mod elements;
mod lanes;
mod locals;
mod machine;
mod mask;
mod output;
mod registers;
mod scalar;
mod transpose;
mod vectors;

use std::cell::Cell;

use fearless_simd::Level;
use percell_core::backend::{Data, Launch};
use percell_core::data::Elements;
use percell_core::ir::unasked;
use smallvec::SmallVec;

use super::bytecode::Bytecode;
use arrays::Array;
pub use lanes::LaneOp;
pub use machine::{Machine, Progress};
pub use scalar::{ScalarOp, slot_bits};

/// A thread keeps no more scratch memory than this between runs.
const KEPT_BYTES: usize = 1 << 20;

/// What the threads of a run share.
pub struct Context<'a> {
    pub level: Level,
    pub bytecode: &'a Bytecode,
    pub launch: &'a Launch<'a>,
    pub arrays: &'a [Array<'a>],
}

/// A run's inputs, then its tables, and then the high words of its doubles.
pub fn arrays<'a>(bytecode: &'a Bytecode, launch: &Launch<'a>) -> SmallVec<[Array<'a>; 6]> {
    let inputs = launch.inputs.iter().map(|input| match input.data {
        Data::Host(elements) => Array::new(elements, &input.shape),
        _ => unasked(),
    });
    let tables = bytecode.tables.iter().map(|it| Array::new(Elements::U32(it), &[it.len()]));
    let mut arrays: SmallVec<[Array<'a>; 6]> = inputs.chain(tables).collect();
    for &input in &bytecode.double_inputs {
        let [low, high] = [0, 1].map(|word| arrays[input].word_of_doubles(word));
        arrays[input] = low;
        arrays.push(high);
    }
    arrays
}

/// A machine's memory. Dropping it leaves it for the thread's next run.
pub struct Scratch(Option<Box<Buffers>>);

#[derive(Default)]
struct Buffers {
    registers: registers::Memory,
    locals: Vec<u32>,
    transpose_caches: Vec<transpose::TransposeCache>,
    trades: compaction::Trades,
}

thread_local! {
    static SPARE: Cell<Option<Box<Buffers>>> = const { Cell::new(None) };
}

impl Scratch {
    pub fn take() -> Self {
        Self(SPARE.try_with(Cell::take).unwrap_or_default())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let bytes = |it: &Buffers| it.registers.bytes() + size_of_val(&it.locals[..]);
        let kept = self.0.take().filter(|it| bytes(it) <= KEPT_BYTES);
        // This fails only while the thread ends, when there is no next run.
        _ = SPARE.try_with(|spare| spare.set(kept));
    }
}
