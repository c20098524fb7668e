//! Identities that the builder applies.

use percell_core::Builder;
use percell_core::ir::*;

#[test]
fn a_choice_by_an_opposite_comparison_is_logic() {
    let mut b = Builder::default();
    let [x, y, other] = [Type::I32, Type::I32, Type::Bool].map(|ty| b.uniform(ty));
    for (test, opposite) in [(b.ne(x, y), b.eq(x, y)), (b.lt(x, y), b.ge(x, y))] {
        assert_eq!(b.select(test, other, opposite), b.or(opposite, other));
        assert_eq!(b.select(test, opposite, other), b.and(opposite, other));
    }

    // With a NaN, neither of these holds.
    let [x, y] = [Type::F32; 2].map(|ty| b.uniform(ty));
    let (less, at_least) = (b.lt(x, y), b.ge(x, y));
    let chosen = b.select(less, other, at_least);
    assert_eq!(b.module().op(chosen), Some(&Op::Select(less, other, at_least)));
}

#[test]
fn a_choice_of_constants_is_converted_ahead() {
    let mut b = Builder::default();
    let flag = b.uniform(Type::Bool);
    let whole = b.select(flag, 16_777_217, -1);
    assert_eq!(b.convert(Type::F32, whole), b.select(flag, 16_777_216f32, -1f32));
}
