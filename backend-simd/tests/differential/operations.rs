//! Each operation and each way to read memory, by itself.

use percell_core::data::Element;

use super::random::{ELEMENTS, Input};
use super::*;

#[test]
fn every_operation_on_every_pair_of_edge_values() {
    // Lanes run along x, so these make both operands vary, one, or neither.
    use Axis::*;
    for (ty, axes) in
        TYPES.into_iter().flat_map(|ty| [[X, X], [X, Y], [Y, X], [Y, Z]].map(|it| (ty, it)))
    {
        let count = edges(ty).len() as u32;
        let mut b = Builder::default();
        let [first, mut second] = axes.map(|axis| b.ambient(Ambient::Cell(axis)));
        let mut size = [count.max(32), count, 1];
        if axes == [X, X] {
            let y = b.ambient(Ambient::Cell(Y));
            let shifted = b.add(second, y);
            second = b.rem(shifted, count as i32);
        } else if axes == [Y, Z] {
            size[2] = count;
        }
        let [left, right] = [first, second].map(|index| edge(&mut b, ty, index));
        let results: Vec<_> = every_op(ty, left, right).into_iter().map(|op| b.op(op)).collect();
        Rivals::new(finish(b, &results)).agree(&Launch::new(size, &[], &[]), (ty, axes));
    }
}

#[test]
fn every_operation_with_every_edge_constant() {
    for (ty, constant) in
        NUMBERS.into_iter().flat_map(|ty| edges(ty).into_iter().map(move |it| (ty, it)))
    {
        let mut b = Builder::default();
        let x = b.ambient(Ambient::Cell(Axis::X));
        let (left, right) = (edge(&mut b, ty, x), b.constant(constant));
        let results: Vec<_> = every_op(ty, left, right).into_iter().map(|op| b.op(op)).collect();
        let size = [edges(ty).len() as u32, 1, 1];
        Rivals::new(finish(b, &results)).agree(&Launch::new(size, &[], &[]), constant);
    }
}

#[test]
fn division_is_exact_on_both_sides_of_every_multiple() {
    for ty in [Type::I32, Type::U32] {
        let mut b = Builder::default();
        let [x, y] = [Axis::X, Axis::Y].map(|axis| b.ambient(Ambient::Cell(axis)));
        let [noise, divisor] = [x, y].map(|it| b.mul(it, 0x9e37_79b9_u32 as i32));
        let divisor = b.shr(divisor, y);
        let [noise, divisor] = [noise, divisor].map(|it| b.bitcast(ty, it));
        let mut divisors = vec![divisor];
        divisors.extend([2.0, 1024.0, 1_073_741_824.0, 10.0].map(|it| b.number(ty, it)));
        let mut results = Vec::new();
        for divisor in divisors {
            let excess = b.rem(noise, divisor);
            let (multiple, one) = (b.sub(noise, excess), b.number(ty, 1.0));
            for dividend in [noise, multiple, b.sub(multiple, one)] {
                results.extend([b.div(dividend, divisor), b.rem(dividend, divisor)]);
            }
        }
        Rivals::new(finish(b, &results)).agree(&Launch::new([128, 256, 1], &[], &[]), ty);
    }
}

#[test]
fn affine_clamped_and_wrapped_loads_at_every_row_tail() {
    let bytes: Vec<u8> = (0..3 * 70 * 4).map(|it| (it * 7 % 251) as u8).collect();
    let floats: Vec<f32> = (0..bytes.len()).map(|it| it as f32 + 1.0).collect();
    let inputs =
        [array(&bytes[..], &[3, 70, 4]), array(&floats[..], &[12, 70]), array(&floats[..], &[840])];

    let mut b = Builder::default();
    let [picture, rows, flat] = [(Element::U8, 3), (Element::F32, 2), (Element::F32, 1)]
        .map(|(element, rank)| b.input(element, rank, 840));
    let [x, y] = [Axis::X, Axis::Y].map(|axis| b.ambient(Ambient::Cell(axis)));
    let [first, slope] = [(); 2].map(|()| b.uniform(Type::I32));
    let scaled = b.mul(x, slope);
    let affine = b.add(scaled, first);
    let above = b.max(affine, 0);
    let mut results = Vec::new();
    for index in [affine, b.min(above, 69), b.rem(affine, 70), b.div(affine, 24)] {
        let loads = [
            (picture, &[y, index, y][..]),
            (rows, &[y, index]),
            (rows, &[index, y]),
            (rows, &[index, affine]),
            (flat, &[index]),
        ];
        results.extend(loads.map(|(input, indices)| b.op(Op::Load(input, indices.into()))));
    }
    let rivals = Rivals::new(finish(b, &results));

    let ramps = [
        (0, 1),
        (-3, 1),
        (800, 1),
        (69, -1),
        (90, -2),
        (5, 0),
        (-9, 4),
        (1, 1 << 31),
        (0, 1 << 28),
    ];
    for (width, (first, slope)) in (1..=72).flat_map(|width| ramps.map(|ramp| (width, ramp))) {
        let uniforms = [Scalar::I32(first), Scalar::I32(slope)];
        for size in [[width, 1, 1], [width + 31, 4, 1]] {
            rivals.agree(&Launch::new(size, &uniforms, &inputs), uniforms);
        }
    }
}

/// The cells of [`strided_loads`].
pub const STRIDED_SIZE: [u32; 3] = [48, 1, 1];

/// For each element type and stride, a load whose first and last lanes read the two ends of its
/// input.
pub fn strided_loads() -> impl Iterator<Item = (Module, Input)> {
    let strides = |element| (-10..=10).chain([-33, 33]).map(move |it: i32| (element, it));
    ELEMENTS.into_iter().flat_map(strides).map(|(element, stride)| {
        let last = (STRIDED_SIZE[0] as i32 - 1) * stride.abs();
        let input = Input::of(&mut fastrand::Rng::with_seed(1), element, vec![last as usize + 1]);
        let mut b = Builder::default();
        let (id, x) = (b.input(element, 1, 1 << 20), b.ambient(Ambient::Cell(Axis::X)));
        let scaled = b.mul(x, stride);
        let index = b.add(scaled, if stride < 0 { last } else { 0 });
        let loaded = b.op(Op::Load(id, [index].into()));
        (finish(b, &[loaded]), input)
    })
}

#[test]
fn a_load_at_any_stride_reads_up_to_both_ends_of_its_input() {
    for (module, input) in strided_loads() {
        let inputs = [input.array()];
        let failure =
            Rivals::new(module).agree(&Launch::new(STRIDED_SIZE, &[], &inputs), input.element);
        assert_eq!(failure, None);
    }
}

/// Outputs of one to four components, in which no two words are equal.
pub fn interleaved_stores() -> Module {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let x = b.convert(Type::F32, x);
    let components = (0..10).map(|it| b.add(x, it as f32 / 16.0)).collect();
    b.finish((1..=4).map(Output::floats).collect(), components)
}

#[test]
fn each_component_is_stored_in_its_place() {
    let rivals = Rivals::new(interleaved_stores());
    for width in [1, 8, 15, 16, 17, 100] {
        assert_eq!(rivals.agree(&Launch::new([width, 2, 1], &[], &[]), ()), None);
    }
}

#[test]
fn each_cell_walks_along_its_own_row() {
    let mut b = Builder::default();
    let weights = b.input(Element::F32, 2, 1 << 20);
    let x = b.ambient(Ambient::Cell(Axis::X));
    let (length, zero) = (b.ambient(Ambient::Length(weights, 1)), b.constant(0.0f32));
    let count = b.add(length, 2);
    let results = b.count(count, &[zero, zero], None, |b, i, state| {
        let weight = b.op(Op::Load(weights, [x, i][..].into()));
        let product = b.mul(weight, state[1]);
        vec![b.add(state[0], product), weight]
    });
    let rivals = Rivals::new(finish(b, &results));
    for (seed, [rows, columns]) in
        [[37, 16], [37, 16], [300, 53], [64, 17], [5, 100]].into_iter().enumerate()
    {
        let values: Vec<f32> = (0..rows * columns).map(|it| ((it + seed) % 97) as f32).collect();
        let inputs = [array(&values[..], &[rows, columns])];
        for width in [rows, rows + 1] {
            rivals.agree(&Launch::new([width as u32, 1, 1], &[], &inputs), columns);
        }
    }
}
