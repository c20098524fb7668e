//! Float sums that are long enough to be added in blocks, at and around the blocks' ends.

use percell::{Buffer, Device, KernelBuilder};

/// Each takes `n` terms from `a` in a cell, once or in several loops.
const SUMS: [(&str, f64); 4] = [
    ("for (let i = 0; i < n; i++) s += a[i % 7];", 1.0),
    (
        "for (let i = 0; i < n; i++) { s += a[i % 7]; t -= a[i % 7]; s += a[i % 7]; s += a[i % 7]; }",
        2.0,
    ),
    ("for (let k = 0; k < 2; k++) for (let i = 0; i < n; i++) s += a[i % 7];", 2.0),
    (
        "for (let i = 0; i < 9; i++) s += 0 * a[i % 7]; for (let i = n - 1; i >= 0; i--) s += a[i % 7];",
        1.0,
    ),
];
const COUNTS: [i32; 12] = [0, 1, 1365, 1366, 1367, 4095, 4096, 4097, 8191, 8192, 8193, 12_289];

fn sums(
    device: &Device,
    body: &str,
    terms: &[f32],
    with: fn(KernelBuilder) -> KernelBuilder,
) -> Buffer {
    let source = format!(
        "function (a, counts) {{ const n = counts[this.thread.x]; let s = 0, t = 0; {body} return s + t; }}"
    );
    with(device.kernel(source).output([COUNTS.len()]))
        .build()
        .unwrap()
        .run((terms, &COUNTS))
        .unwrap()
}

on_every_backend! {
    fn no_term_is_lost_or_taken_twice(device) {
        let terms = [0.5, 1.0, 2.5, 4.0, 8.5, 16.0, 32.5];
        for (body, times) in SUMS {
            let sum = |n: i32| times * (0..n as usize).map(|i| f64::from(terms[i % 7])).sum::<f64>();
            let got = sums(device, body, &terms, |it| it).to_vec_f64().unwrap();
            assert_eq!(got, COUNTS.map(sum), "{body}");
        }
    }
}

#[test]
fn the_blocks_are_the_same_without_the_passes() {
    let (device, terms) = (Device::open("cpu").unwrap(), [0.1, 0.7, 1.3, 2.9, 0.3, 5.1, 0.9]);
    for (body, _) in SUMS {
        let plain = sums(&device, body, &terms, |it| it.optimize(false));
        assert_eq!(sums(&device, body, &terms, |it| it).to_vec().unwrap(), plain.to_vec().unwrap());
    }
}

on_every_backend! {
    fn a_histogram_whose_terms_all_fall_in_one_bin_does_not_drift(device) {
        let source = "function (a) {
            const bins = new Array(8).fill(0);
            for (let i = 0; i < 30000; i++) bins[a[0] > 1 ? 1 : 0] += a[0];
            return bins[0];
        }";
        let got = crate::run(device, source, 1, (&[0.1f32],));
        assert!((got[0] - 3000.0).abs() < 0.3, "{got:?}");
    }
}
