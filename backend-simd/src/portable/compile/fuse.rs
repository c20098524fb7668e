//! Joins an operation with the only one that reads its result, which saves a trip through memory.
//!
//! Each operation still rounds as it would alone.

use smallvec::SmallVec;

use crate::portable::bytecode::*;
use crate::portable::execute::LaneOp;

/// The operation that is `outer` with `inner` as its operand at `position`. The operands of `inner`
/// take that one's place.
fn fused(outer: LaneOp, position: usize, inner: LaneOp) -> Option<LaneOp> {
    use LaneOp::*;
    Some(match (outer, position, inner) {
        (Add, 0, Add) => AddAdd,
        (Add, 0, Sub) => SubAdd,
        (Add, 0, Mul) => MulAdd,
        (Sub, 0, Add) => AddSub,
        (Sub, 0, Sub) => SubSub,
        (Sub, 0, Mul) => MulSub,
        (Sub, 1, Mul) => SubProduct,
        (Mul, 0, Add) => AddMul,
        (Mul, 0, Sub) => SubMul,
        (Mul, 0, Mul) => MulMul,
        (Mul, 0, I32ToF32) => ConvertMul,
        (Divide, 0, I32ToF32) => ConvertDivide,
        (Divide, 1, Add) => DivideBySum,
        (Divide, 1, Mul) => DivideByProduct,
        (Add, 0, MulMul) | (MulAdd, 0, Mul) => MulMulAdd,
        (Add, 0, AddAdd) => AddAddAdd,
        (Add, 0, MulAdd) => MulAddAdd,
        (Add, 0, ConvertMul) => ConvertMulAdd,
        (FloorF32, 0, MulAdd) => FloorMulAdd,
        (SubProduct, 0, SubProduct) => SubTwoProducts,
        (LowerTo, 0, RaiseTo) => RaiseLower,
        (RaiseTo, 0, LowerTo) => LowerRaise,
        (ShiftAllLeft, 0, AddInt) => AddShiftLeft,
        (MulAdd, 0, MulAdd) => Horner,
        (MulAdd, 2, Mul) => AddProducts,
        (MulAdd, 2, MulAdd) => AccumulateProducts,
        (MulSub, 2, Mul) => SubProducts,
        (AddAdd, 0, Add) => AddAddAdd,
        (AtMostF32, 0, Add) => SumAtMost,
        (LessF32, 0, Add) => SumLess,
        (F32ToI32, 0, FloorF32) => FloorToI32,

        (AddInt, 0, MulInt) => MulAddInt,
        (AddInt, 0, AddInt) => AddAddInt,
        (MinI32, 0, MaxI32) => MaxMinI32,
        (MaxI32, 0, MinI32) => MinMaxI32,
        (Xor, 0, ShiftAllLeft) => ShiftLeftXor,
        (Xor, 0, ShiftAllRightU32) => ShiftRightXor,
        (And, 0, ShiftAllRightU32) => ShiftRightAnd,
        (And, 0, And) => AndAnd,
        (Or, 0, Or) => OrOr,
        (And, 0, Not) => NotAnd,
        (Not, 0, Or) => Neither,

        (And, 0, LessI32) => LessI32And,
        (And, 0, AtMostI32) => AtMostI32And,
        (And, 0, UnequalInt) => UnequalIntAnd,
        (And, 0, LessF32) => LessF32And,
        (And, 0, AtMostF32) => AtMostF32And,
        (Or, 0, EqualInt) => EqualIntOr,
        (Or, 0, LessF32) => LessF32Or,
        (Select, 1, Add) => SelectSum,
        (Select, 1, AddInt) => SelectSumInt,
        (F32ToI32, 0, Add) => SumToI32,

        (Select, 0, LessF32) => SelectLessF32,
        (Select, 0, AtMostF32) => SelectAtMostF32,
        (Select, 0, EqualF32) => SelectEqualF32,
        (Select, 0, LessI32) => SelectLessI32,
        (Select, 0, EqualInt) => SelectEqualInt,
        _ => return None,
    })
}

/// Whether the first two operands may trade places.
fn commutes(op: LaneOp) -> bool {
    use LaneOp::*;
    matches!(op, Add | Mul | MulAdd | AddAdd | AddInt | MinI32 | MaxI32 | And | Or | Xor)
}

/// `reads` says how often each register is read.
pub fn run(bytecode: &mut Bytecode, reads: &[u32]) {
    let mut writers = vec![None; bytecode.registers];
    // From this position on, instructions run in order, under one mask, and overwrite nothing.
    let mut straight = 0;
    let mut before_retire = 0;
    for position in 0..bytecode.instructions.len() {
        let mut call = match bytecode.instructions[position] {
            BlockInstruction::Lanes(call) => call,
            BlockInstruction::Scalar { .. }
            | BlockInstruction::Choose { .. }
            | BlockInstruction::LoadScalar { .. } => continue,
            BlockInstruction::Ramp { .. }
            | BlockInstruction::LoadRow { .. }
            | BlockInstruction::LoadStrided(_) => continue,
            BlockInstruction::FindAffineLanes { .. } | BlockInstruction::Gather(_) => continue,
            BlockInstruction::LoadLocal { .. }
            | BlockInstruction::Store { .. }
            | BlockInstruction::Nothing => continue,
            BlockInstruction::Retire { .. } => {
                (before_retire, straight) = (straight, position);
                continue;
            }
            // What only a loop's result needs is computed only for the lanes that leave.
            BlockInstruction::Blend { from: Operand::Vector(from), .. }
                if reads[from.0 as usize] == 1 =>
            {
                if let Some(at) = writers[from.0 as usize].filter(|&at| at >= before_retire)
                    && matches!(&bytecode.instructions[at], BlockInstruction::Lanes(call) if call.results() == [from])
                {
                    bytecode.instructions.swap(at, position - 1);
                }
                continue;
            }
            _ => {
                straight = position;
                continue;
            }
        };
        let writer = |operand: Operand| match operand {
            Operand::Vector(it) if reads[it.0 as usize] == 1 => {
                writers[it.0 as usize].filter(|&at| at >= straight)
            }
            _ => None,
        };
        while let Some((at, both)) = absorb(&call, &bytecode.instructions, writer) {
            bytecode.instructions[at] = BlockInstruction::Nothing;
            call = both;
        }
        bytecode.instructions[position] = BlockInstruction::Lanes(call);
        writers[call.to[0].0 as usize] = Some(position);
    }
}

/// The position of an instruction that `outer` can take in, and the call that does both.
fn absorb(
    outer: &LaneCall,
    instructions: &[BlockInstruction],
    writer: impl Fn(Operand) -> Option<usize>,
) -> Option<(usize, LaneCall)> {
    let choices = outer.operands().iter().enumerate().filter_map(|(mut position, &operand)| {
        let at = writer(operand)?;
        let BlockInstruction::Lanes(inner) = &instructions[at] else { return None };
        let mut operands = SmallVec::<[Operand; 8]>::from_slice(outer.operands());
        if position == 1 && commutes(outer.op) {
            operands.swap(0, 1);
            position = 0;
        }
        let op = fused(outer.op, position, inner.op)?;
        operands.remove(position);
        operands.insert_from_slice(position, inner.operands());
        Some((at, LaneCall::new(op, outer.results(), &operands)))
    });
    // The fusion with the fewest operands leaves the most room for another.
    choices.min_by_key(|(_, call)| call.operands().len())
}
