//! Random modules, at sizes that take every layout and leave every row tail.

use percell_core::backend::Capabilities;
use percell_core::passes::{Options, prepare};

use super::*;

fn check(all: std::ops::Range<u64>, change: impl Fn(Module) -> Module) {
    let (mut runs, mut failures) = (0, 0);
    for seed in seeds(all) {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let case = random::case(rng);
        let inputs: Vec<_> = case.inputs.iter().map(random::Input::array).collect();
        let rivals = Rivals::new(change(case.module));
        let mut sizes = vec![
            [rng.u32(32..80), rng.u32(1..4), rng.u32(1..3)],
            [rng.u32(1..20), 1, 1],
            [rng.u32(1..4), rng.u32(32..50), rng.u32(1..3)],
            [rng.u32(1..3), rng.u32(1..3), rng.u32(32..50)],
            [rng.u32(2..8), rng.u32(2..8), rng.u32(1..4)],
        ];
        // Several blocks to a row, and enough work for several threads.
        sizes.extend((seed % 32 == 0).then(|| [rng.u32(1025..2100), 3, 1]));
        for size in sizes {
            let failure = rivals.agree(&Launch::new(size, &case.uniforms, &inputs), seed);
            (runs, failures) = (runs + 1, failures + u32::from(failure.is_some()));
        }
    }
    assert!(failures > 0 && failures < runs / 3, "{failures} of {runs} runs failed");
}

#[test]
fn as_they_are_built() {
    check(0..1500, |module| module);
}

#[test]
fn after_the_passes() {
    check(2000..2500, |it| prepare(it, &Capabilities::default(), Options::default()).unwrap());
}
