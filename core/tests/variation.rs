//! How values vary from cell to cell: uniformity and affine indices.

use percell_core::analysis::{Affine, Slope, Uniformity};
use percell_core::ir::*;
use percell_core::{Builder, Iteration};

/// The axes along which each value that `build` returns varies, and its slope along x.
fn analyse<const N: usize>(
    build: impl FnOnce(&mut Builder, Value, Value) -> [Value; N],
) -> [(String, Option<Slope>); N] {
    let mut b = Builder::default();
    let [x, y] = [Axis::X, Axis::Y].map(|axis| b.ambient(Ambient::Cell(axis)));
    let values = build(&mut b, x, y);
    let zero = b.constant(0.0f32);
    let module = b.finish(vec![Output::floats(1)], vec![zero]);
    validate(&module).unwrap();
    let uniformity = Uniformity::of(&module);
    let affine = Affine::along(Axis::X, &module, &uniformity);
    values.map(|value| {
        let axes = Axis::ALL.into_iter().filter(|&axis| !uniformity.is_uniform_along(value, axis));
        (axes.map(|axis| format!("{axis:?}")).collect(), affine.slope(value))
    })
}

fn sloped(axes: &str, slope: i32) -> (String, Option<Slope>) {
    (axes.to_owned(), Some(Slope::Constant(slope)))
}

fn irregular(axes: &str) -> (String, Option<Slope>) {
    (axes.to_owned(), None)
}

#[test]
fn arithmetic_keeps_an_index_affine() {
    let found = analyse(|b, x, y| {
        let width = b.uniform(Type::I32);
        let row = b.mul(y, width);
        let flat = b.add(row, x);
        let bytes = b.shl(flat, 2);
        [row, flat, b.sub(7, bytes), b.mul(x, width), b.mul(x, x), b.min(x, 9)]
    });
    let column = ("X".to_owned(), Some(Slope::Uniform));
    let [square, clamped] = [irregular("X"), irregular("X")];
    assert_eq!(found, [sloped("Y", 0), sloped("XY", 1), sloped("XY", -4), column, square, clamped]);
}

#[test]
fn a_branch_mixes_in_its_condition_unless_one_arm_is_undefined() {
    let found = analyse(|b, x, y| {
        let [left, low] = [b.lt(x, 3), b.lt(y, 3)];
        let unset = b.undefined(Type::I32);
        let by_x = b.if_else(left, |b| vec![b.add(y, 1); 2], |_| vec![y, unset]);
        let by_y = b.if_else(low, |b| vec![b.add(x, 1)], |_| vec![x]);
        [by_x[0], by_x[1], by_y[0]]
    });
    assert_eq!(found, [irregular("XY"), sloped("Y", 0), sloped("XY", 1)]);
}

#[test]
fn a_counter_is_uniform_until_cells_leave_at_different_times() {
    let found = analyse(|b, x, _| {
        let zero = b.constant(0);
        let carried = b.open_loop(&[zero, x, zero]);
        let [counter, cursor, late] = [0, 1, 2].map(|i| carried[i].current);
        let next = vec![b.add(counter, 1), b.add(cursor, 8), b.mul(cursor, cursor)];
        let iteration = Iteration { repeat: b.lt(counter, x), next, results: vec![counter] };
        [counter, cursor, late, b.close_loop(carried, iteration, None)[0]]
    });
    assert_eq!(found, [sloped("", 0), sloped("X", 1), irregular("X"), irregular("X")]);
}
