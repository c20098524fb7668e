//! Random kernels against plain JavaScript. `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

use std::process::Command;

use percell::Device;
use percell_testsuite::{Case, assert_all, parse_cases};

fn generate(count: &str) -> Vec<Case> {
    let seeds = std::env::var("PERCELL_SEEDS").unwrap_or(format!("0,{count}"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/random/generate.js");
    let run = Command::new("node").arg(script).args(seeds.split(',')).output();
    let run = run.expect("this test needs Node: install `nodejs`");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    parse_cases(&String::from_utf8(run.stdout).unwrap())
}

fn agree(backend: &str, optimize: bool, count: &str) {
    let device = Device::open(backend).unwrap();
    assert_all(&generate(count), |case| {
        case.judge(&case.run(case.kernel(&device).optimize(optimize)))
    });
}

#[test]
fn cpu_without_passes() {
    agree("cpu", false, "500");
}

#[test]
fn cpu_with_passes() {
    agree("cpu", true, "500");
}

#[test]
fn simd_portable() {
    agree("simd-portable", true, "500");
}

#[test]
fn gles2() {
    agree("gles2", true, "30");
}

#[test]
fn gles3() {
    agree("gles3", true, "30");
}

#[test]
fn gles31() {
    agree("gles31", true, "30");
}
