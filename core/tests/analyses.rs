//! The interval rules and the cost model, each against the thing that it predicts.

use percell_core::analysis::ranges::Ranges;
use percell_core::analysis::{CostModel, Interval, Locality};
use percell_core::backend::{Capabilities, Launch};
use percell_core::ir::{Ambient, Axis, Output, Type, parse};
use percell_core::passes::{Options, prepare};
use percell_core::{Builder, SourceFile};

#[test]
fn each_interval_rule_holds_every_result() {
    type Rule = (fn(Interval, Interval) -> Interval, fn(i64, i64) -> i64);
    let rules: [Rule; 11] = [
        (Interval::plus, |a, b| a + b),
        (Interval::times, |a, b| a * b),
        (Interval::and, |a, b| a & b),
        (Interval::bitwise, |a, b| a | b),
        (Interval::bitwise, |a, b| a ^ b),
        (Interval::shifted_left, |a, b| a << (b & 31)),
        (Interval::shifted_right, |a, b| a >> (b & 31)),
        (|a, b| a.remainder(b.magnitude()), |a, b| a.checked_rem(b).unwrap_or(0)),
        (|a, _| a.inverted(), |a, _| !a),
        (|a, _| a.negated(), |a, _| -a),
        (|a, _| a.abs(), |a, _| a.abs()),
    ];
    let ends = [-9, -8, -1, 0, 1, 7, 8, 33];
    let pairs = ends.iter().flat_map(|&min| ends.map(|max| (min, max)));
    let spans: Vec<_> = pairs.filter(|(min, max)| min <= max).collect();
    let interval = |(min, max): (i64, i64)| Interval::new(min as f64, max as f64);
    for (index, (rule, exact)) in rules.into_iter().enumerate() {
        for (a, b) in spans.iter().flat_map(|&a| spans.iter().map(move |&b| (a, b))) {
            let bound = rule(interval(a), interval(b));
            let mut results = (a.0..=a.1).flat_map(|x| (b.0..=b.1).map(move |y| exact(x, y)));
            assert!(results.all(|it| bound.contains(it as f64)), "rule {index}: {a:?}, {b:?}");
        }
    }
}

#[test]
fn a_clamped_window_is_no_longer_than_an_unclamped_one() {
    let mut b = Builder::default();
    let (x, [radius, last]) =
        (b.ambient(Ambient::Cell(Axis::X)), [(); 2].map(|()| b.uniform(Type::I32)));
    let (left, right) = (b.sub(x, radius), b.add(x, radius));
    let (start, end) = (b.max(left, 0), b.min(right, last));
    let length = b.sub(end, start);
    let result = b.convert(Type::F32, length);
    let module = b.finish(vec![Output::floats(1)], vec![result]);
    for (r, n) in
        [(3, 99), (0, 99), (3, 20), (-5, 99), (200, 99), (i32::MAX - 50, 99), (7, i32::MIN)]
    {
        let range =
            Ranges::proven_in(&module, &Launch::new([100, 1, 1], &[r.into(), n.into()], &[]))
                .get(length);
        let exact = |x: i32| x.wrapping_add(r).min(n).wrapping_sub(x.wrapping_sub(r).max(0));
        assert!((0..100).all(|x| range.contains(exact(x).into())), "{r}, {n}: {range:?}");
        assert!(r != 3 || range.max == 6.0, "{range:?}");
    }
}

/// A chain of eight operations is prepared, so that reading and writing its ends count for little.
#[test]
fn the_cost_model_foresees_emulation_within_a_factor_of_two() {
    let integers = [
        "add %a, %b",
        "multiply %a, %b",
        "divide %a, %b",
        "xor %a, %b",
        "xor %a, 1540483477u",
        "shift_left %a, %b",
    ];
    let doubles = ["add %a, %b", "multiply %a, %b", "divide %a, %b"];
    let mut misses = Vec::new();
    for (target, ty, operations) in [
        (Capabilities::floats_only(), "u32", &integers[..]),
        (Capabilities::shader(), "f64", &doubles),
        (Capabilities::floats_only(), "f64", &doubles),
    ] {
        for operation in operations {
            let mut text: String = (0..9).map(|at| format!("uniform{at}: {ty}\n")).collect();
            text += "cell -> f32x1 {\n";
            for at in 1..9 {
                let previous = if at == 1 { "uniform0".into() } else { format!("%{}", at - 1) };
                let step =
                    operation.replace("%a", &previous).replace("%b", &format!("uniform{at}"));
                // The sum keeps two steps with constants from folding into one.
                text += &format!("%s{at}: {ty} = {step}\n%{at}: {ty} = add %s{at}, uniform{at}\n");
            }
            text += "%9: f32 = convert %8\nyield %9\n}";
            let module = parse(&SourceFile::new("chain.ir", text)).unwrap();
            let estimate =
                CostModel::new(&module, &target).block_size(module.body(), Locality::Adjacent);
            let size = prepare(module, &target, Options::default()).unwrap().body().size();
            if estimate.max(size) > 2 * estimate.min(size) {
                misses.push(format!("{ty} {operation}: {estimate} for {size}"));
            }
        }
    }
    assert!(misses.is_empty(), "{misses:#?}");
}
