//! Lowers a call of a math function to a [request](crate::jit::calls).

use percell_core::ir::{self, Intrinsic, Module, Statement, Value};

use super::Lowering;
use crate::jit::calls::{FUNCTION, LANES, OPERANDS};
use crate::jit::function::*;
use crate::jit::lir::Op;
use crate::math;

pub fn has_calls(module: &Module) -> bool {
    module.body().any(&|it| {
        matches!(it, &Statement::Compute(it) if matches!(module.op(it), Some(ir::Op::Call(..))))
    })
}

impl Lowering<'_> {
    pub fn call(
        &mut self,
        value: Value,
        function: Intrinsic,
        operands: &[Value],
        at: usize,
    ) -> Var {
        let is_uniform = self.slope(value) == Some(0);
        let lanes = match self.mask.get(at) {
            _ if is_uniform => self.b.constant(Class::Vector, |lane| u32::from(lane == 0)),
            Some(&mask) => self.mask_to_words(mask),
            None => self.b.words(u32::MAX),
        };
        let operands: Vec<_> = operands.iter().map(|&it| self.words_of(it, at)).collect();
        let mut words = math::chain(&operands, |a, b| self.request(function, lanes, [a, b]));
        for word in words.iter_mut().filter(|_| is_uniform) {
            let first = self.b.op(Op::FirstLane, &[*word]);
            *word = self.b.op(Op::Splat(Class::Vector), &[first]);
        }
        self.b.op(Op::DoublesOfWords, &words)
    }

    /// Operands and the answer are each a vector of low words and one of high words.
    fn request(&mut self, function: Intrinsic, lanes: Var, [a, b]: [Vars; 2]) -> Vars {
        let (start, bytes) =
            (self.b.argument(Class::Scalar, Argument::Locals), self.b.vector_bytes());
        let header = [(FUNCTION, self.b.words(math::number(function))), (LANES, lanes)];
        for (slot, vector) in
            header.into_iter().chain((OPERANDS[0]..).zip(a)).chain((OPERANDS[1]..).zip(b))
        {
            self.b
                .effect(Op::Store { offset: slot as i32 * bytes, components: 1 }, &[start, vector]);
        }
        self.b.effect(Op::Call, &[]);
        let answer = OPERANDS[0] as i32..OPERANDS[1] as i32;
        answer.map(|slot| self.b.read(Op::LoadLocal { offset: slot * bytes }, &[start])).collect()
    }
}
