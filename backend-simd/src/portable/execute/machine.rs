//! The loop that runs bytecode on one block.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use percell_core::Result;
use percell_core::backend::Target;
use percell_core::ir::Ambient;

use super::compaction::{self, Trades};
use super::locals::Locals;
use super::mask::bits;
use super::output::{self, Cells};
use super::registers::{ANY, Registers, at_least};
use super::transpose::TransposeCache;
use super::vectors::iota;
use super::{Context, Scratch, affine, lanes, slot_bits};
use crate::grid::CellBlock;
use crate::math;
use crate::portable::bytecode::*;

/// Moving lanes costs about as much as a few iterations, so a loop tries it once in this many.
const COMPACTION_PERIOD: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Done,
    Paused,
}

/// One thread's state.
pub struct Machine<'a> {
    context: &'a Context<'a>,
    registers: Registers<'a>,
    locals: Locals<'a>,
    transpose_caches: &'a mut [TransposeCache],
    trades: &'a mut Trades,
    block: CellBlock,
    /// The position of the instruction that runs next.
    next: usize,
}

impl<'a> Machine<'a> {
    /// A machine for blocks of up to `lanes` cells.
    pub fn new(context: &'a Context<'a>, scratch: &'a mut Scratch, lanes: usize) -> Result<Self> {
        let Context { bytecode, launch, .. } = context;
        let buffers = &mut **scratch.0.get_or_insert_default();
        let mut registers = Registers::new(&mut buffers.registers, bytecode, lanes);
        bytecode.constants.iter().for_each(|&(slot, bits)| registers.set(slot, bits));
        for &(slot, argument) in &bytecode.arguments {
            let bits = match argument {
                Ambient::Uniform(index) => slot_bits(launch.uniforms[index as usize]),
                Ambient::Size(axis) => launch.size[axis as usize].into(),
                Ambient::Length(input, dimension) => {
                    launch.inputs[input.index()].shape[usize::from(dimension)] as u64
                }
                _ => unreachable!("{argument:?} is not part of a launch"),
            };
            registers.set(slot, bits);
        }
        let locals = Locals::new(&mut buffers.locals, bytecode.local_words, lanes)?;
        let transpose_caches = at_least(&mut buffers.transpose_caches, bytecode.transpose_caches);
        transpose_caches.iter_mut().for_each(TransposeCache::clear);
        let block = CellBlock { origin: [0; 3], lanes: 0, first: 0, spacing: 1 };
        let trades = &mut buffers.trades;
        trades.clear();
        Ok(Self {
            context,
            registers,
            locals,
            transpose_caches,
            trades,
            block,
            next: bytecode.instructions.len(),
        })
    }

    pub fn start(&mut self, block: CellBlock) {
        (self.block, self.next) = (block, 0);
        self.registers.start(block.lanes);
        for (slot, coordinate) in ORIGIN.into_iter().zip(block.origin) {
            self.registers.set(slot, coordinate.into());
        }
    }

    /// Runs until the block is done, or its loops have used up `effort`.
    pub fn resume(&mut self, effort: &mut usize) -> Result<Progress> {
        dispatch!(self.context.level, simd => self.run(simd, effort))
    }

    /// Writes a finished block's results to targets that start at cell `first_cell`.
    pub fn write(&self, targets: &mut [Target<'_>], first_cell: usize) {
        let Context { bytecode, level, .. } = self.context;
        let cells = Cells { first: self.block.first - first_cell, spacing: self.block.spacing };
        let mut rest = &bytecode.results[..];
        for (target, &count) in targets.iter_mut().zip(&bytecode.words) {
            let components;
            (components, rest) = rest.split_at(count);
            dispatch!(*level, simd => output::write(simd, &self.registers, components, target, cells));
        }
    }

    #[inline(never)]
    fn run<S: Simd>(&mut self, simd: S, effort: &mut usize) -> Result<Progress> {
        let Self { context, registers, locals, transpose_caches, trades, block, .. } = self;
        let (instructions, arrays) = (&context.bytecode.instructions[..], context.arrays);
        let mut next = self.next;
        while let Some(instruction) = instructions.get(next) {
            next += 1;
            match *instruction {
                BlockInstruction::Scalar { op, to, a, b } => {
                    registers.set(to, (op.function)(registers.get(a), registers.get(b)));
                }
                BlockInstruction::Call { function, to, a, b } => {
                    registers.set(to, math::function(function)(registers.get(a), registers.get(b)));
                }
                BlockInstruction::Move { to, from } => registers.set(to, registers.get(from)),
                BlockInstruction::Choose { to, condition, then, otherwise } => {
                    let chosen = if registers.word(condition) != 0 { then } else { otherwise };
                    registers.set(to, registers.get(chosen));
                }
                BlockInstruction::LoadScalar { to, array, ref indices } => {
                    registers
                        .set(to, arrays[array as usize].load_scalar(registers, indices).into());
                }

                BlockInstruction::Lanes(ref call) => lanes::apply(simd, registers, call),
                BlockInstruction::Ramp { to, ramp } => spread(simd, registers, to, ramp),
                BlockInstruction::Copy { to, from } => copy(simd, registers, to, from),
                BlockInstruction::Swap(a, b) => registers.swap(a, b),
                BlockInstruction::LoadRow { to, array, ref indices } => {
                    arrays[array as usize].load_row(simd, registers, to, indices);
                }
                BlockInstruction::LoadStrided(ref load) => {
                    arrays[load.array as usize].load_strided(
                        simd,
                        registers,
                        load,
                        transpose_caches,
                    );
                }
                BlockInstruction::FindAffineLanes { index, affine } => {
                    affine::find_affine_lanes(simd, registers, index, affine)
                }
                BlockInstruction::Gather(ref load) => {
                    arrays[load.array as usize].gather(simd, registers, load)
                }
                BlockInstruction::LoadLocal { to, local, index } => {
                    locals.array(local).load(simd, registers, to, index);
                }

                BlockInstruction::Blend { to, from } => copy_active(simd, registers, to, from),
                BlockInstruction::Store { local, index, value } => {
                    locals.array(local).store(simd, registers, index, value);
                }
                BlockInstruction::Fill { local, value } => {
                    locals.array(local).fill(simd, registers, value)
                }
                BlockInstruction::Fail { condition, fault, span } => {
                    if let Some(lane) = first_lane_where(simd, registers, condition) {
                        let lane = compaction::home(lane, trades);
                        let cell = context.launch.cell(block.first + lane * block.spacing);
                        return Err(fault.error(span, Some(context.launch.in_whole(cell))));
                    }
                }

                BlockInstruction::Jump(to) => next = to as usize,

                BlockInstruction::Branch { condition, when, to } => {
                    if (registers.word(condition) != 0) == when {
                        next = to as usize;
                    }
                }
                BlockInstruction::Repeat { index, count, to } => {
                    let passed = registers.word(index).wrapping_add(1);
                    registers.set(index, passed.into());
                    if u64::from(passed) < registers.get(count) {
                        let spent = (next - to as usize)
                            * (registers.mask().chunk_count() + DISPATCH_EFFORT);
                        next = to as usize;
                        let Some(left) = effort.checked_sub(spent) else { break };
                        *effort = left;
                    }
                }
                BlockInstruction::Narrow { condition, when, taken, skip } => {
                    let any = simd.vectorize(
                        #[inline(always)]
                        || registers.narrow(simd, condition, when),
                    );
                    registers.set(taken, slot_bits(any.into()));
                    if !any {
                        next = skip as usize;
                    }
                }
                BlockInstruction::Enter => registers.enter(),
                BlockInstruction::Retire { stay, all_stay, skip } => {
                    let all_stay = registers.word(all_stay) != 0;
                    let any = simd.vectorize(
                        #[inline(always)]
                        || registers.retire(simd, stay, all_stay),
                    );
                    if !any {
                        next = skip as usize;
                    }
                }
                BlockInstruction::Widen => registers.widen(),
                BlockInstruction::Compact { index, ref moved } => {
                    if registers.word(index) % COMPACTION_PERIOD == COMPACTION_PERIOD - 1 {
                        compaction::compact(registers, moved, trades);
                    }
                }
                BlockInstruction::Expand(ref moved) => compaction::expand(registers, moved, trades),
                BlockInstruction::JumpIfIdle(to) => {
                    if registers.mask().is_empty() {
                        next = to as usize;
                    }
                }

                BlockInstruction::Label(_)
                | BlockInstruction::Reserve(_)
                | BlockInstruction::Nothing => {}
            }
        }
        self.next = next;
        Ok(if next < instructions.len() { Progress::Paused } else { Progress::Done })
    }
}

fn spread<S: Simd>(simd: S, registers: &mut Registers<'_>, to: Register, ramp: Ramp) {
    let (first, slope) = (registers.word(ramp.first), registers.word(ramp.slope));
    simd.vectorize(
        #[inline(always)]
        move || {
            let start = iota(simd) * slope + first;
            registers.map::<S, 0, 1, ANY>(
                simd,
                [to],
                [],
                #[inline(always)]
                |chunk, []| [start + slope.wrapping_mul(chunk.first as u32)],
            );
        },
    );
}

fn copy<S: Simd>(simd: S, registers: &mut Registers<'_>, to: Register, from: Operand) {
    simd.vectorize(
        #[inline(always)]
        move || {
            registers.map::<S, 1, 1, ANY>(
                simd,
                [to],
                [from],
                #[inline(always)]
                |_, words| words,
            );
        },
    );
}

fn copy_active<S: Simd>(simd: S, registers: &mut Registers<'_>, to: Register, from: Operand) {
    simd.vectorize(
        #[inline(always)]
        move || {
            let operands = [from, Operand::Vector(to)];
            registers.map::<S, 2, 1, ANY>(
                simd,
                [to],
                operands,
                #[inline(always)]
                |chunk, [new, old]| [chunk.blend(new, old)],
            );
        },
    );
}

/// The first active lane in which a condition holds.
fn first_lane_where<S: Simd>(
    simd: S,
    registers: &Registers<'_>,
    condition: Operand,
) -> Option<usize> {
    if matches!(condition, Operand::Scalar(slot) if registers.word(slot) == 0) {
        return None;
    }
    simd.vectorize(
        #[inline(always)]
        move || {
            let mut found = None;
            registers.read(
                simd,
                [condition],
                #[inline(always)]
                |chunk, [condition]| {
                    let lanes = chunk.active & bits(condition);
                    if lanes != 0 && found.is_none() {
                        found = Some(chunk.first + lanes.trailing_zeros() as usize);
                    }
                },
            );
            found
        },
    )
}
