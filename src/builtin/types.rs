//! The types in which a built-in kernel keeps whole numbers exact. Fractions are `F32`s.

use percell_core::analysis::Interval;
use percell_core::ir::Type;
use percell_signature::{ArrayType, Values};

/// What a sum of `terms` such values may be.
pub fn sum_bound(values: Values, terms: usize) -> Values {
    if values.fractions {
        return values;
    }
    let range = Values::whole(values.min * terms as f64, values.max * terms as f64);
    Values { special: values.special, minus_zero: values.minus_zero, ..range }
}

/// The cheapest type that holds `values`, which are computed from numbers of type `from`.
pub fn widened(from: Type, values: Values) -> Type {
    match values.certain().and_then(Interval::integer_type) {
        Some(integer) if from.is_integer() || values.wide => integer,
        _ if values.wide => Type::F64,
        _ => Type::F32,
    }
}

/// The type in which to load an array that holds `values`.
pub fn loaded(array: ArrayType, values: Values) -> Type {
    if array.is_wide() { widened(Type::F32, values) } else { array.element.loaded() }
}

/// Whether it takes doubles to load such an array and add `terms` of its elements.
pub fn needs_doubles(array: ArrayType, values: Values, terms: usize) -> bool {
    let element = loaded(array, values);
    let sum = if terms == 1 { element } else { widened(element, sum_bound(values, terms)) };
    sum == Type::F64
}
