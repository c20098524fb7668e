//! Runs that are long, deep or large.

use percell_core::Iteration;
use percell_core::backend::Capabilities;
use percell_core::passes::{Options, prepare};

use super::*;

/// Each cell counts from its x in a loop that never ends if `endless` says so.
fn counting(endless: impl FnOnce(&mut Builder, Value) -> Value) -> Module {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let (repeat, start) = (endless(&mut b, x), b.convert(Type::F32, x));
    let results = b.repeat(&[start], None, |b, state| Iteration {
        repeat,
        next: vec![b.add(state[0], 1.0f32)],
        results: state.to_vec(),
    });
    prepare(finish(b, &results), &Capabilities::default(), Options::default()).unwrap()
}

#[test]
fn a_failure_names_its_cell() {
    let program = Simd::portable().compile(counting(|b, x| b.eq(x, 70_001))).unwrap();
    let error = program.run(&Launch::new([100_000, 1, 1], &[], &[])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LoopLimit);
    assert!(error.message().starts_with("cell (70001, 0, 0) passed"), "{error}");
}

#[test]
fn a_failure_names_its_cell_after_lanes_have_moved() {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let count = b.rem(x, 50);
    b.count(count, &[], None, |b, i, _| {
        let (late, chosen) = (b.eq(i, 47), b.eq(x, 849));
        let fails = b.and(late, chosen);
        b.fail(fails, Fault::LoopLimit(0));
        Vec::new()
    });
    let program = Simd::portable().compile(finish(b, &[x])).unwrap();
    assert!(program.code().unwrap().contains("Compact"));
    let error = program.run(&Launch::new([1000, 1, 1], &[], &[])).unwrap_err();
    assert!(error.message().starts_with("cell (849, 0, 0) passed"), "{error}");
}

/// Running every cell to the limit would take hours.
#[test]
fn the_first_endless_loop_ends_the_run() {
    let program = Simd::portable().compile(counting(|b, x| b.ge(x, 0))).unwrap();
    let error = program.run(&Launch::new([4096, 1024, 1], &[], &[])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LoopLimit);
}

/// These loops outlast the attempt on one thread, and many slices after it.
#[test]
fn a_paused_block_carries_on() {
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let count = b.add(x, 100_000);
    let results = b.count(count, &[x], None, |b, i, state| {
        let scaled = b.mul(state[0], 31);
        vec![b.xor(scaled, i)]
    });
    Rivals::new(finish(b, &results)).agree(&Launch::new([70, 1, 1], &[], &[]), ());
}

#[test]
fn local_arrays_so_large_that_blocks_shrink() {
    for length in [600, 5_000, 100_000, 700_000] {
        let mut b = Builder::default();
        let x = b.ambient(Ambient::Cell(Axis::X));
        let local = b.local(Type::I32, length, None);
        b.fill(local, x);
        let [far, near] = [b.sub(length as i32, x), b.and(x, 1)];
        b.store(local, far, near);
        b.store(local, near, far);
        let indices = [far, b.constant(0), b.constant(length as i32 - 1)];
        let results = indices.map(|index| b.op(Op::LoadLocal(local, index)));
        Rivals::new(finish(b, &results)).agree(&Launch::new([37, 2, 1], &[], &[]), length);
    }
}

#[test]
fn deep_nesting_fits_a_small_stack() {
    const DEPTH: i32 = 500;
    let mut b = Builder::default();
    let x = b.ambient(Ambient::Cell(Axis::X));
    let mut open = Vec::new();
    let mut sum = x;
    for level in 0..DEPTH {
        let enters = b.gt(x, level);
        let count = b.convert(Type::I32, enters);
        let (index, carried) = b.open_for(&[sum]);
        sum = b.add(carried[0].current, level);
        open.push((count, index, carried));
    }
    for (count, index, carried) in open.into_iter().rev() {
        sum = b.close_for(count, (index, carried), vec![sum], Some(1))[0];
    }
    let sum = b.convert(Type::F32, sum);
    let module = b.finish(vec![Output::floats(1)], vec![sum]);

    let run = move || {
        let program = Simd::portable().compile(module).unwrap();
        outcome(program.as_ref(), &Launch::new([600, 1, 1], &[], &[])).unwrap()
    };
    let found = std::thread::Builder::new().stack_size(2 << 20).spawn(run).unwrap().join().unwrap();
    let expected = (0..600).map(|x| ((x + (0..x.min(DEPTH)).sum::<i32>()) as f32).to_bits());
    assert_eq!(found, expected.collect::<Vec<_>>());
}
