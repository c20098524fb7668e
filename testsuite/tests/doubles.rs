//! Double precision against Node, one operation at a time.

use std::process::Command;

use percell::{Array, Device, Precision};
use serde_json::Value;

/// How far one expression's results are from Node's, over all pairs of operands.
struct Distance {
    expression: String,
    worst_ulps: u64,
    worst_pair: [f64; 2],
    identical: f64,
}

fn numbers(list: &Value) -> Vec<f64> {
    let number = |it: &Value| it.as_f64().unwrap_or_else(|| it.as_str().unwrap().parse().unwrap());
    list.as_array().unwrap().iter().map(number).collect()
}

/// How many doubles apart two are. A wrong sign, even a zero's, is very far, and so is a wrong NaN.
fn ulps(a: f64, b: f64) -> u64 {
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0,
        (false, false) => a.to_bits().abs_diff(b.to_bits()),
        _ => u64::MAX,
    }
}

fn measure(group: &str) -> Vec<Distance> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/random/doubles.js");
    let run = Command::new("node").args([script, group]).output();
    let run = run.expect("this test needs Node: install `nodejs`");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    let lines: Vec<Value> = serde_json::from_slice(&run.stdout).unwrap();
    let devices = ["cpu", "simd", "simd-portable"].map(|it| Device::open(it).unwrap());
    let pairs = numbers(&lines[0]["pairs"]);
    let count = pairs.len() / 2;

    let distance = |line: &Value| {
        let expression = line["expression"].as_str().unwrap().to_owned();
        let source =
            format!("function (p) {{ const [a, b] = p[this.thread.x]; return {expression}; }}");
        let [results, others @ ..] = devices.each_ref().map(|device| {
            let kernel =
                device.kernel(&source).precision(Precision::Double).output([count]).build();
            kernel.unwrap().run((Array::new(&pairs, [count, 2]),)).unwrap().to_vec_f64().unwrap()
        });
        let agrees =
            |other: &Vec<f64>| other.iter().zip(&results).all(|(a, b)| a.to_bits() == b.to_bits());
        assert!(others.iter().all(agrees), "the CPU backends differ on {expression}");
        let results = results.into_iter().zip(numbers(&line["expect"]));
        let apart: Vec<_> = results.map(|(got, expected)| ulps(got, expected)).collect();
        let worst = (0..count).max_by_key(|&at| apart[at]).unwrap();
        Distance {
            expression,
            worst_ulps: apart[worst],
            worst_pair: [pairs[2 * worst], pairs[2 * worst + 1]],
            identical: apart.iter().filter(|&&it| it == 0).count() as f64 / count as f64,
        }
    };
    lines[1..].iter().map(distance).collect()
}

fn assert_within(group: &str, most: u64) {
    let distances = measure(group);
    for Distance { expression, worst_ulps, worst_pair, identical } in &distances {
        let percent = identical * 100.0;
        println!("{expression}: {percent:.2}% identical, {worst_ulps} ulp at {worst_pair:?}");
    }
    assert!(distances.len() > 20 && distances.iter().all(|it| it.worst_ulps <= most));
}

#[test]
fn arithmetic_is_javascripts_bit_for_bit() {
    assert_within("exact", 0);
}

#[test]
fn math_is_within_two_ulp_of_node() {
    assert_within("approximate", 2);
}
