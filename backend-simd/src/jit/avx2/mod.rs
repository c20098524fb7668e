//! The assembler for x86-64 with AVX2 and BMI2.
//!
//! | Register | Use |
//! | --- | --- |
//! | `rax`, `ymm15` | Scratch, within one operation |
//! | `rbp` | The frame, which is on the heap |
//! | `r15` | The effort that is left until the next poll |
//! | `rsp` | The stack: saved registers, and one vector for a scatter's positions and one for its words |
//! | `rcx`, `rdx`, `rbx`, `rsi`, `rdi`, `r8` to `r14` | Allocated scalars |
//! | `ymm0` to `ymm14` | Allocated vectors |
//!
//! Functions follow the System V convention on every system, so on Windows it is Rust that saves
//! what only Windows keeps. They use under a page of stack, so they need no probe.

mod encode;
mod memory;
mod operations;

use iced_x86::Code::*;
use iced_x86::Register::{self, *};
use iced_x86::{Encoder, Instruction};
use percell_core::ir::Comparison;

use super::assembler::{Assembler, Label, Needs, Poll};
use super::lir::{Class, Function, Location, Op, Test};
use encode::{Operand, Target, at, emit};

const SLOT_BYTES: i32 = 32;
const SCALARS: [Register; 12] = [RCX, RDX, RBX, RSI, RDI, R8, R9, R10, R11, R12, R13, R14];
const CALLEE_SAVED: [Register; 6] = [RBX, RBP, R12, R13, R14, R15];
const CALLER_SAVED: [Register; 8] = [RCX, RDX, RSI, RDI, R8, R9, R10, R11];
/// Two vectors and the poll's context. With the pushes before it, it keeps the stack aligned.
const STACK_BYTES: i32 = 2 * SLOT_BYTES + 8;
/// The effort between two polls: some tens of microseconds.
const POLL_EFFORT: i32 = 1 << 17;

pub struct Avx2 {
    encoder: Encoder,
    length: usize,
    labels: Vec<usize>,
    /// The position of each 32-bit displacement to fill in, where its instruction ends, and its target.
    patches: Vec<(usize, usize, Target)>,
    /// Vectors that operations need, after the function's own constants.
    patterns: Vec<[u8; 32]>,
    /// For each poll, its rare path and where that returns to.
    polls: Vec<[Label; 2]>,
    exit: Label,
}

extern "sysv64" fn poll(poll: &mut &mut Poll<'_>) -> bool {
    poll()
}

impl Assembler for Avx2 {
    const NAME: &str = "AVX2";
    const LANES: usize = 8;
    const REGISTERS: [u8; 2] = [SCALARS.len() as u8, 15];

    fn is_supported() -> bool {
        is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")
    }

    fn needs(op: Op) -> Needs {
        let plain = |anywhere| Needs { anywhere, ..Needs::default() };
        let early = |anywhere, temporaries| Needs { anywhere, temporaries, writes_early: true };
        match op {
            Op::Scalar(_) | Op::Choose(_) | Op::Offset(_) | Op::Splat => plain(0b1111),
            Op::Abs | Op::Round(..) | Op::Sqrt | Op::Convert(_) => plain(0b1),
            Op::FirstLane | Op::Shift(..) | Op::Widen(..) | Op::Narrow(_) | Op::Zip(_) => plain(0),
            Op::Load { .. } | Op::LoadWhere | Op::Scatter { .. } => plain(0),
            Op::LoadTile { .. } => early(0, 0),
            Op::Gather { .. } => early(0b100, 0),
            Op::Store { components: 3.., .. } => early(0, 4),
            Op::Store { components, .. } => early(0, components * 2 - 2),
            _ => plain(0b10),
        }
    }

    fn new() -> Self {
        let mut this = Self {
            encoder: Encoder::new(64),
            length: 0,
            labels: vec![0],
            patches: Vec::new(),
            patterns: Vec::new(),
            polls: Vec::new(),
            exit: Label(0),
        };
        CALLEE_SAVED.into_iter().for_each(|it| emit!(this, Push_r64, it));
        emit!(this, Sub_rm64_imm32, RSP, STACK_BYTES);
        emit!(this, Mov_rm64_r64, at(RSP, STACK_BYTES - 8), RSI);
        emit!(this, Mov_r64_rm64, RBP, RDI);
        emit!(this, Mov_r32_imm32, R15D, POLL_EFFORT);
        this
    }

    fn copy(&mut self, class: Class, to: Location, from: Location) {
        match (class, to, from) {
            (Class::Scalar, Location::Register(to), Location::Immediate(number)) => {
                emit!(self, Mov_r32_imm32, narrow(to), number);
            }
            (Class::Scalar, _, Location::Immediate(number)) => {
                emit!(self, Mov_rm64_imm32, pointer(to), number);
            }
            (Class::Scalar, Location::Register(_), _) => {
                emit!(self, Mov_r64_rm64, pointer(to), pointer(from))
            }
            (Class::Scalar, _, Location::Register(_)) => {
                emit!(self, Mov_rm64_r64, pointer(to), pointer(from))
            }
            (Class::Scalar, ..) => {
                emit!(self, Mov_r64_rm64, RAX, pointer(from));
                emit!(self, Mov_rm64_r64, pointer(to), RAX);
            }
            (Class::Vector, Location::Register(_), _) => {
                emit!(self, VEX_Vmovaps_ymm_ymmm256, vector(to), vector(from));
            }
            (Class::Vector, _, Location::Register(_)) => {
                emit!(self, VEX_Vmovaps_ymmm256_ymm, vector(to), vector(from));
            }
            (Class::Vector, ..) => {
                emit!(self, VEX_Vmovaps_ymm_ymmm256, YMM15, vector(from));
                emit!(self, VEX_Vmovaps_ymmm256_ymm, vector(to), YMM15);
            }
        }
    }

    fn operation(&mut self, op: Op, outputs: &[u8], inputs: &[Location], temporaries: &[u8]) {
        match op {
            Op::Poll(effort) => {
                let labels @ [rare, back] = [self.label(), self.label()];
                emit!(self, Sub_rm32_imm32, R15D, effort.clamp(1, POLL_EFFORT as u32) as i32);
                self.jump_by(Js_rel32_64, rare);
                self.place(back, false);
                self.polls.push(labels);
            }
            Op::Return => self.jump(self.exit),
            Op::Scalar(_) | Op::Choose(_) | Op::Offset(_) | Op::FirstLane => {
                self.scalar_operation(op, outputs[0], inputs);
            }
            Op::Load { .. } | Op::LoadTile { .. } | Op::LoadWhere | Op::Gather { .. } => {
                self.load(op, outputs, inputs);
            }
            Op::Store { offset, .. } => self.store(offset, inputs, temporaries),
            Op::Scatter { offset } => self.scatter(offset, inputs),
            _ => self.vector_operation(op, outputs[0], inputs),
        }
    }

    fn label(&mut self) -> Label {
        self.labels.push(0);
        Label(self.labels.len() - 1)
    }

    fn place(&mut self, label: Label, starts_loop: bool) {
        if starts_loop {
            self.align(16);
        }
        self.labels[label.0] = self.length;
    }

    fn jump(&mut self, to: Label) {
        self.jump_by(Jmp_rel32_64, to);
    }

    fn branch(&mut self, test: Test, [a, b]: [Location; 2], when: bool, to: Label) {
        let [holds, fails] = match test {
            Test::Any => {
                emit!(self, VEX_Vtestps_ymm_ymmm256, vector(a), vector(b));
                [Jne_rel32_64, Je_rel32_64]
            }
            Test::Compare { op, signed } => {
                self.compare(a, b);
                match (op, signed) {
                    (Comparison::Equal, _) => [Je_rel32_64, Jne_rel32_64],
                    (Comparison::NotEqual, _) => [Jne_rel32_64, Je_rel32_64],
                    (Comparison::Less, true) => [Jl_rel32_64, Jge_rel32_64],
                    (Comparison::Less, false) => [Jb_rel32_64, Jae_rel32_64],
                    (Comparison::LessOrEqual, true) => [Jle_rel32_64, Jg_rel32_64],
                    (Comparison::LessOrEqual, false) => [Jbe_rel32_64, Ja_rel32_64],
                }
            }
        };
        self.jump_by(if when { holds } else { fails }, to);
    }

    fn finish(mut self, function: &Function) -> Vec<u8> {
        self.place(self.exit, false);
        emit!(self, Add_rm64_imm32, RSP, STACK_BYTES);
        CALLEE_SAVED.into_iter().rev().for_each(|it| emit!(self, Pop_r64, it));
        self.encode(&Instruction::with(VEX_Vzeroupper));
        self.encode(&Instruction::with(Retnq));
        if !self.polls.is_empty() {
            self.rare_paths_of_polls();
        }
        self.link(function)
    }

    unsafe fn call(code: *const u8, frame: *mut u8, mut poll: &mut Poll<'_>) {
        type Entry = unsafe extern "sysv64" fn(*mut u8, &mut &mut Poll<'_>);
        // SAFETY: `new` and `finish` give the code this signature, and the caller vouches for the rest.
        unsafe { std::mem::transmute::<*const u8, Entry>(code)(frame, &mut poll) }
    }
}

impl Avx2 {
    /// Each calls one routine, which saves every register around a call of [`poll`].
    fn rare_paths_of_polls(&mut self) {
        const VECTOR_BYTES: i32 = 15 * SLOT_BYTES + 8;
        let routine = self.label();
        for [rare, back] in std::mem::take(&mut self.polls) {
            self.place(rare, false);
            self.jump_by(Call_rel32_64, routine);
            emit!(self, Test_rm8_r8, AL, AL);
            self.jump_by(Je_rel32_64, back);
            self.jump(self.exit);
        }
        self.place(routine, false);
        CALLER_SAVED.into_iter().for_each(|it| emit!(self, Push_r64, it));
        emit!(self, Sub_rm64_imm32, RSP, VECTOR_BYTES);
        let vectors = || (0..15).map(|it| (ymm(it), at(RSP, i32::from(it) * SLOT_BYTES)));
        vectors().for_each(|(it, place)| emit!(self, VEX_Vmovups_ymmm256_ymm, place, it));
        self.encode(&Instruction::with(VEX_Vzeroupper));
        let pushed = VECTOR_BYTES + 8 * (CALLER_SAVED.len() as i32 + 1);
        emit!(self, Mov_r64_rm64, RDI, at(RSP, pushed + STACK_BYTES - 8));
        let address = Instruction::with2(Mov_r64_imm64, RAX, poll as *const () as u64);
        self.encode(&address.expect("the operands suit it"));
        emit!(self, Call_rm64, RAX);
        vectors().for_each(|(it, place)| emit!(self, VEX_Vmovups_ymm_ymmm256, it, place));
        emit!(self, Add_rm64_imm32, RSP, VECTOR_BYTES);
        CALLER_SAVED.into_iter().rev().for_each(|it| emit!(self, Pop_r64, it));
        emit!(self, Mov_r32_imm32, R15D, POLL_EFFORT);
        self.encode(&Instruction::with(Retnq));
    }
}

fn ymm(register: u8) -> Register {
    YMM0 + u32::from(register)
}

fn xmm(register: u8) -> Register {
    XMM0 + u32::from(register)
}

fn wide(register: u8) -> Register {
    SCALARS[usize::from(register)]
}

fn narrow(register: u8) -> Register {
    EAX + (wide(register) as u32 - RAX as u32)
}

fn operand(location: Location, name: fn(u8) -> Register) -> Operand {
    match location {
        Location::Register(register) => name(register).into(),
        Location::Slot(slot) => at(RBP, slot as i32 * SLOT_BYTES),
        Location::Constant(position) => Operand::Pooled(Target::Constant(position)),
        Location::Immediate(number) => number.into(),
    }
}

fn vector(location: Location) -> Operand {
    operand(location, ymm)
}

/// All 64 bits of a scalar.
fn pointer(location: Location) -> Operand {
    operand(location, wide)
}

/// The low 32.
fn scalar(location: Location) -> Operand {
    operand(location, narrow)
}

fn register(location: Location) -> u8 {
    match location {
        Location::Register(register) => register,
        _ => unreachable!("the operation asked for a register"),
    }
}
