//! How a function starts, returns, and calls back to ask whether it should stop.
//!
//! Functions follow the System V convention on every system, so on Windows it is Rust that saves
//! the registers that only Windows preserves. They use under a page of stack, so they need no
//! probe.

use iced_x86::Code::*;
use iced_x86::Instruction;
use iced_x86::Register::{self, *};

use super::encode::{CodeBuffer, at, emit};
use super::registers::{self, k, whole};
use crate::jit::assembler::Label;
use crate::jit::isa::{POLL_EFFORT, Poll};
use crate::jit::x86::mnemonic::Mnemonic::{Vmovups, VmovupsStore};

/// A generated function, which takes its frame and what to poll.
pub type Entry = unsafe extern "sysv64" fn(*mut u8, &mut &mut Poll<'_>);

const CALLEE_SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];
const CALLER_SAVED: [Register; 8] = [RCX, RDX, RSI, RDI, R8, R9, R10, R11];
/// Where the poll's context is on the stack. The 64 bytes below it are for AVX2's scatter.
const CONTEXT: i32 = 64;
/// With the return address and the pushes of [`CALLEE_SAVED`], this is a multiple of 16.
const STACK_BYTES: i32 = CONTEXT + 8;

extern "sysv64" fn poll(poll: &mut &mut Poll<'_>) -> bool {
    poll()
}

/// The parts of a function that are emitted after its body.
pub struct Epilogue {
    pub exit: Label,
    /// For each poll, the path that it takes when the effort runs out, and where that returns to.
    polls: Vec<[Label; 2]>,
    /// The subroutine that calls [`poll`], once something needs it.
    callback: Option<Label>,
}

/// Starts a function.
pub fn prologue(code: &mut CodeBuffer) -> Epilogue {
    CALLEE_SAVED.into_iter().for_each(|it| emit!(code, Push_r64, it));
    emit!(code, Sub_rm64_imm32, RSP, STACK_BYTES);
    emit!(code, Mov_rm64_r64, at(RSP, CONTEXT), RSI);
    emit!(code, Mov_r64_rm64, RBP, RDI);
    emit!(code, Mov_r32_imm32, R15D, POLL_EFFORT as i32);
    Epilogue { exit: code.label(), polls: Vec::new(), callback: Option::None }
}

impl Epilogue {
    /// Counts some effort, and leaves the rare call of [`poll`] for [`Self::emit`].
    pub fn count_effort(&mut self, code: &mut CodeBuffer, effort: u32) {
        let labels @ [rare, back] = [code.label(), code.label()];
        emit!(code, Sub_rm32_imm32, R15D, effort.clamp(1, POLL_EFFORT) as i32);
        code.branch(Js_rel32_64, rare);
        code.bind(back);
        self.polls.push(labels);
    }

    /// Calls [`poll`] at once.
    pub fn call(&mut self, code: &mut CodeBuffer) {
        let callback = *self.callback.get_or_insert_with(|| code.label());
        code.branch(Call_rel32_64, callback);
    }

    /// Ends a function.
    pub fn emit(mut self, code: &mut CodeBuffer) {
        code.bind(self.exit);
        emit!(code, Add_rm64_imm32, RSP, STACK_BYTES);
        CALLEE_SAVED.into_iter().rev().for_each(|it| emit!(code, Pop_r64, it));
        emit!(code, VEX_Vzeroupper);
        emit!(code, Retnq);
        for [rare, back] in std::mem::take(&mut self.polls) {
            code.bind(rare);
            self.call(code);
            emit!(code, Mov_r32_imm32, R15D, POLL_EFFORT as i32);
            emit!(code, Test_rm8_r8, AL, AL);
            code.branch(Je_rel32_64, back);
            code.branch(Jmp_rel32_64, self.exit);
        }
        if let Some(callback) = self.callback {
            code.bind(callback);
            call_poll(code);
        }
    }
}

/// A subroutine that calls [`poll`], keeps every allocated register, and leaves the answer in `al`.
fn call_poll(code: &mut CodeBuffer) {
    let [_, vector_count, mask_count] = registers::counts(code.extension);
    let vector_bytes = code.extension.vector_bytes();
    let first_mask = i32::from(vector_count) * vector_bytes;
    let vectors = || (0..vector_count).map(|it| (whole(it), at(RSP, i32::from(it) * vector_bytes)));
    let masks = || (0..mask_count).map(|it| (k(it), at(RSP, first_mask + 2 * i32::from(it))));
    // The masks fit in 16 bytes. With this subroutine's return address, 8 more keep the stack
    // aligned.
    let saved_bytes = first_mask + 16 + 8;

    CALLER_SAVED.into_iter().for_each(|it| emit!(code, Push_r64, it));
    emit!(code, Sub_rm64_imm32, RSP, saved_bytes);
    vectors().for_each(|(it, place)| emit!(code, VmovupsStore, place, it));
    masks().for_each(|(it, place)| emit!(code, VEX_Kmovw_m16_kr, place, it));
    emit!(code, VEX_Vzeroupper);

    let pushed = saved_bytes + 8 * (CALLER_SAVED.len() as i32 + 1);
    emit!(code, Mov_r64_rm64, RDI, at(RSP, pushed + CONTEXT));
    let address = Instruction::with2(Mov_r64_imm64, RAX, poll as *const () as u64);
    code.encode(&address.expect("the operands suit it"));
    emit!(code, Call_rm64, RAX);

    vectors().for_each(|(it, place)| emit!(code, Vmovups, it, place));
    masks().for_each(|(it, place)| emit!(code, VEX_Kmovw_kr_km16, it, place));
    emit!(code, Add_rm64_imm32, RSP, saved_bytes);
    CALLER_SAVED.into_iter().rev().for_each(|it| emit!(code, Pop_r64, it));
    emit!(code, Retnq);
}
