//! An integer as a sum of multiples of others.

use smallvec::SmallVec;

use crate::ir::*;

/// How many operations to look through, so that a long chain costs no more than a short one.
const MAX_VISITED: u32 = 24;

/// A sum that has the same 32 bits as some integer. Its arithmetic wraps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Linear {
    /// Integers of either type, in rising order, each with a factor that isn't 0.
    pub terms: SmallVec<[(Value, i32); 4]>,
    /// What is added to them.
    pub constant: i32,
}

impl Linear {
    /// Takes an integer apart, through sums, differences and products with constants.
    pub fn of(module: &Module, value: Value) -> Self {
        Self::default().plus(module, value, 1)
    }

    /// This sum, and `factor` times an integer.
    #[must_use]
    pub fn plus(mut self, module: &Module, value: Value, factor: i32) -> Self {
        self.add(module, value, factor, &mut { MAX_VISITED });
        self.terms.retain(|(_, factor)| *factor != 0);
        self
    }

    /// The factor of a term, or 0 if it isn't one.
    pub fn factor(&self, term: Value) -> i32 {
        self.terms.iter().find(|(it, _)| *it == term).map_or(0, |&(_, factor)| factor)
    }

    fn add(&mut self, module: &Module, value: Value, factor: i32, effort: &mut u32) {
        let known = |value| module.constant(value).map(|it| it.bits() as i32);
        if let Some(number) = known(value) {
            self.constant = self.constant.wrapping_add(number.wrapping_mul(factor));
            return;
        }
        *effort = effort.saturating_sub(1);
        let parts: &[(Value, i32)] = match module.op(value).filter(|_| *effort > 0) {
            Some(&Op::Binary(Binary::Add, a, b)) => &[(a, 1), (b, 1)],
            Some(&Op::Binary(Binary::Subtract, a, b)) => &[(a, 1), (b, -1)],
            Some(&Op::Binary(Binary::Multiply, a, b)) if let Some(by) = known(b) => &[(a, by)],
            Some(&Op::Binary(Binary::ShiftLeft, a, b)) if let Some(by) = known(b) => {
                &[(a, 1 << (by & 31))]
            }
            Some(&Op::Unary(Unary::Negate, a)) => &[(a, -1)],
            Some(&Op::Bitcast(_, a)) if module.ty(a).is_integer() => &[(a, 1)],
            _ => {
                match self.terms.binary_search_by_key(&value, |&(term, _)| term) {
                    Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(factor),
                    Err(at) => self.terms.insert(at, (value, factor)),
                }
                return;
            }
        };
        for &(part, by) in parts {
            self.add(module, part, factor.wrapping_mul(by), effort);
        }
    }
}
