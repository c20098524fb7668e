//! Random kernels, with plain JavaScript's results. `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

use std::process::Command;

use percell_testsuite::{Case, parse_cases};

pub fn generate(count: &str, precision: &str) -> Vec<Case> {
    let seeds = std::env::var("PERCELL_SEEDS").unwrap_or(format!("0,{count}"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/random/generate.js");
    let run = Command::new("node").arg(script).args(seeds.split(',')).arg(precision).output();
    let run = run.expect("this test needs Node: install `nodejs`");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    parse_cases(&String::from_utf8(run.stdout).unwrap())
}
