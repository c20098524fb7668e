//! Numbers as sums of `f32`s.

use percell_core::expansion::{of, plus, terms_for};

#[test]
fn terms_add_up_to_the_number() {
    let numbers = [-0.0, 16_777_217.0, -9_007_199_254_740_991.0, 0.1, 1e30, f64::INFINITY];
    for number in numbers {
        let [first, rest @ ..] = of(number);
        assert_eq!(rest.into_iter().fold(first.into(), plus).to_bits(), number.to_bits());
    }
    assert_eq!(of(2f64.powi(48) - 12_345_677.0)[2], 0.0);
    assert_eq!([1.0, 16_777_217.0, 2f64.powi(48), 1e15].map(terms_for), [1, 2, 2, 3]);
}
