//! How a function starts, returns, and calls back. It follows the AAPCS64.

use super::encode::{CodeBuffer, Condition, Flags};
use super::registers::*;
use super::scalars;
use crate::jit::arm64::mnemonic::Mnemonic::{self, *};
use crate::jit::assembler::Label;
use crate::jit::function::Location;
use crate::jit::isa::{POLL_EFFORT, Poll};

type Callback = extern "C" fn(&mut &mut Poll<'_>) -> u64;
/// A generated function, which takes its frame, what to poll, and [`poll`].
pub type Entry = unsafe extern "C" fn(*mut u8, &mut &mut Poll<'_>, Callback);

/// Its answer fills a register, where a `bool` would define only eight bits.
pub extern "C" fn poll(poll: &mut &mut Poll<'_>) -> u64 {
    poll().into()
}

/// Registers of one size, which go to the stack in pairs.
struct Saved {
    store: Mnemonic,
    load: Mnemonic,
    bytes: i32,
    first: u8,
    count: u8,
}

impl Saved {
    const fn general(first: u8, count: u8) -> Self {
        Self { store: StpX, load: LdpX, bytes: 8, first, count }
    }
}

/// What a function keeps on the stack: its second and third arguments, the frame record, and what its
/// caller expects to be preserved.
const BY_FUNCTION: &[Saved] = &[
    Saved::general(1, 2),
    Saved::general(FRAME_POINTER, 2),
    Saved::general(FRAME, 10),
    Saved { store: StpD, load: LdpD, bytes: 8, first: 8, count: 8 },
];
/// How far into those the frame record is.
const FRAME_RECORD: i32 = 16;
/// What the callback may overwrite. That includes the upper halves of `v8` to `v15`.
const AROUND_CALLBACK: &[Saved] = &[
    Saved::general(0, 16),
    Saved::general(FRAME_POINTER, 2),
    Saved { store: StpQ, load: LdpQ, bytes: 16, first: 0, count: 32 },
];

fn stack_bytes(all: &[Saved]) -> i32 {
    all.iter().map(|it| it.bytes * i32::from(it.count)).sum()
}

fn transfer(code: &mut CodeBuffer<'_>, all: &[Saved], instruction: fn(&Saved) -> Mnemonic) {
    let mut offset = 0;
    for saved in all {
        for register in (saved.first..saved.first + saved.count).step_by(2) {
            code.emit_with(instruction(saved), &[register, STACK, 0, register + 1], offset);
            offset += 2 * saved.bytes;
        }
    }
}

fn push(code: &mut CodeBuffer<'_>, all: &[Saved]) {
    code.emit_with(SubImmediateX, &[STACK, STACK], stack_bytes(all));
    transfer(code, all, |it| it.store);
}

fn pop(code: &mut CodeBuffer<'_>, all: &[Saved]) {
    transfer(code, all, |it| it.load);
    code.emit_with(AddImmediateX, &[STACK, STACK], stack_bytes(all));
}

/// The parts of a function that are emitted after its body. The prologue is one of them, so that it is
/// near enough to the pool to take its address in one instruction.
pub struct Epilogue {
    prologue: Label,
    body: Label,
    pub exit: Label,
    /// A subroutine that calls [`poll`], and leaves the function if that says so.
    pub callback: Label,
    /// For each poll, the path that it takes when the effort runs out, and where that returns to.
    polls: Vec<[Label; 2]>,
}

impl Epilogue {
    /// Starts a function.
    pub fn new(code: &mut CodeBuffer<'_>) -> Self {
        let [prologue, body, exit, callback] = [(); 4].map(|()| code.label());
        code.emit_to(B, &[], prologue);
        code.bind(body);
        Self { prologue, body, exit, callback, polls: Vec::new() }
    }

    /// Counts some effort, and leaves the rare call of [`poll`] for [`Self::emit`].
    pub fn count_effort(&mut self, code: &mut CodeBuffer<'_>, effort: u32) {
        let labels @ [rare, back] = [code.label(), code.label()];
        let effort = Location::Immediate(effort.clamp(1, POLL_EFFORT) as i32);
        scalars::subtract_with_flags(code, FUEL, FUEL, effort);
        code.branch(Condition::Flags(Flags::Negative), true, rare);
        code.bind(back);
        self.polls.push(labels);
    }

    /// Ends a function, whose pool of constants follows at once.
    pub fn emit(self, code: &mut CodeBuffer<'_>, pool: Label) {
        code.bind(self.exit);
        pop(code, BY_FUNCTION);
        code.emit(Ret, &[]);

        for [rare, back] in self.polls {
            code.bind(rare);
            code.emit_to(Bl, &[], self.callback);
            scalars::set(code, FUEL, POLL_EFFORT as i32);
            code.emit_to(B, &[], back);
        }

        code.bind(self.callback);
        push(code, AROUND_CALLBACK);
        code.emit_with(LdpX, &[0, FRAME_POINTER, 0, SCRATCH[0]], -FRAME_RECORD);
        code.emit(Blr, &[0, SCRATCH[0]]);
        code.emit(MovX, &[SCRATCH[0], 0, 0]);
        pop(code, AROUND_CALLBACK);
        code.branch(Condition::NonZero(SCRATCH[0]), true, self.exit);
        code.emit(Ret, &[]);

        code.bind(self.prologue);
        push(code, BY_FUNCTION);
        code.emit_with(AddImmediateX, &[FRAME_POINTER, STACK], FRAME_RECORD);
        code.emit(MovX, &[FRAME, 0, 0]);
        scalars::set(code, FUEL, POLL_EFFORT as i32);
        code.emit_to(Adr, &[POOL], pool);
        code.emit_to(B, &[], self.body);
    }
}
