//! Logic on masks, for processors that keep them in vectors and have an "and not".
//!
//! An inversion is remembered, since most uses can take the original at no cost.
//!
//! ```text
//! %2 = Not %1
//! %3 = And a, %2           ──▶      %3 = AndNot a, %1
//! %4 = Blend %2, b, 0               %4 = AndNot b, %1
//! ```

use percell_core::ir::Type;
use rustc_hash::FxHashMap;

use super::function::Var;
use super::select::Selector;

/// One instruction on the bits of vectors.
pub enum Bitwise {
    Not(Var),
    And(Var, Var),
    /// The first, and not the second.
    AndNot(Var, Var),
    Or(Var, Var),
    Blend {
        mask: Var,
        then: Var,
        otherwise: Var,
    },
}

pub trait VectorMasks: Selector {
    fn bitwise(&mut self, op: Bitwise) -> Var;

    /// For each variable that was made by inverting another, that other.
    fn inverses(&mut self) -> &mut FxHashMap<Var, Var>;

    /// The word in every lane of a vector, if it is such a constant.
    fn as_word(&mut self, vector: Var) -> Option<i32> {
        self.builder().as_splat(vector, Type::I32).map(|it| it.bits() as i32)
    }

    fn not(&mut self, a: Var) -> Var {
        self.inverses().get(&a).copied().unwrap_or_else(|| {
            let inverse = self.bitwise(Bitwise::Not(a));
            self.inverses().insert(inverse, a);
            inverse
        })
    }

    fn and(&mut self, a: Var, b: Var) -> Var {
        let op = match [a, b].map(|it| self.inverses().get(&it).copied()) {
            [_, Some(not_b)] => Bitwise::AndNot(a, not_b),
            [Some(not_a), _] => Bitwise::AndNot(b, not_a),
            _ => Bitwise::And(a, b),
        };
        self.bitwise(op)
    }

    /// With all ones or zeros on one side, plain logic will do. That is cheaper: NEON's blend
    /// overwrites an input, and WebAssembly's takes three instructions on x86.
    fn blend(&mut self, mask: Var, then: Var, otherwise: Var) -> Var {
        if let Some(&opposite) = self.inverses().get(&mask) {
            return self.blend(opposite, otherwise, then);
        }
        match [mask, then, otherwise].map(|it| self.as_word(it)) {
            [Some(-1), ..] => then,
            [_, Some(-1), Some(0)] => mask,
            [_, Some(-1), _] => self.bitwise(Bitwise::Or(mask, otherwise)),
            [_, _, Some(0)] => self.bitwise(Bitwise::And(mask, then)),
            [_, Some(0), _] => self.bitwise(Bitwise::AndNot(otherwise, mask)),
            _ => self.bitwise(Bitwise::Blend { mask, then, otherwise }),
        }
    }
}
