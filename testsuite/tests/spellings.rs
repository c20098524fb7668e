//! Carelessly written kernels are read as Node reads them, or refused.
//! `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use percell::{Device, ErrorKind, Precision, Result};
use serde_json::Value;

/// In double precision and checked mode, a result is JavaScript's own.
fn run(device: &Device, source: &str) -> Result<Vec<f64>> {
    let kernel = device.kernel(source).output([3]).precision(Precision::Double);
    kernel.checked(true).loop_limit(100).build()?.run(())?.to_vec_f64()
}

/// JavaScript leaves the last bit of `**` to each engine.
fn agrees(ours: f64, node: &Value) -> bool {
    node.as_str().and_then(|it| it.parse::<f64>().ok()).is_some_and(|node| {
        ours == node
            || ours.to_bits().abs_diff(node.to_bits()) < 8
            || (ours.is_nan() && node.is_nan())
    })
}

#[test]
fn a_kernel_that_runs_gives_what_node_gives() {
    let seeds = std::env::var("PERCELL_SEEDS").unwrap_or("0,5000".into());
    let mut node = Command::new("node");
    node.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/random/spellings.js")).args(seeds.split(','));
    let mut node = node.stdout(Stdio::piped()).spawn().expect("this test needs Node");
    let device = Device::open("cpu").unwrap();

    let (mut tried, mut ran, mut wrong) = (0, 0, 0);
    for line in BufReader::new(node.stdout.take().unwrap()).lines() {
        let trial: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let (source, outcome) = (trial["source"].as_str().unwrap(), &trial["outcome"]);
        let ours = run(&device, source);
        let is_right = match (&ours, outcome.as_array()) {
            (Ok(ours), Some(node)) => {
                ours.len() == node.len() && ours.iter().zip(node).all(|(&a, b)| agrees(a, b))
            }
            (Ok(_), None) => false,
            (Err(error), _) => error.kind() != ErrorKind::Internal,
        };
        if !is_right {
            println!("seed {}: {source:?}\n  Node: {outcome}\n  ours: {ours:?}", trial["seed"]);
        }
        tried += 1;
        ran += usize::from(ours.is_ok());
        wrong += usize::from(!is_right);
    }
    assert!(node.wait().unwrap().success());
    println!("{ran} of {tried} kernels ran");
    assert_eq!(wrong, 0);
    assert!(ran * 10 > tried, "nearly all were refused");
}
