//! Random kernels, with plain JavaScript's results. `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

use std::io::{BufRead, BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Child, Command, Stdio};

use percell::{Kernel, KernelBuilder};
use percell_testsuite::{Case, parse_cases};

/// The families whose results every backend must get right to the last bit.
pub const EXACT_EVERYWHERE: &[&str] = &["language", "grids"];

/// A long run goes on after a failure, but not after this many.
const MAX_FAILURES: usize = 10;

/// How much of a failing trial's JSON is shown. It has the arguments, which in a grid can be long.
const MAX_SHOWN: usize = 3000;

/// One kernel, and its calls in order.
pub struct Trial {
    pub cases: Vec<Case>,
    /// The cases as the generator wrote them.
    json: String,
}

impl Trial {
    /// The family and the seed.
    pub fn origin(&self) -> (&str, usize) {
        let (family, seed) = self.cases[0].name.split_once('/').unwrap();
        (family, seed.parse().unwrap())
    }

    /// Makes every call on one kernel, and gives all the results if they are JavaScript's.
    pub fn run(&self, kernel: KernelBuilder) -> Result<Vec<f64>, String> {
        let mut kernel: Kernel = kernel.build().map_err(|it| it.to_string())?;
        let mut all = Vec::new();
        for case in &self.cases {
            let outcome =
                case.set_up(&mut kernel).and_then(|()| kernel.run(&case.arguments)?.to_vec_f64());
            case.judge(&outcome)?;
            all.extend(outcome.into_iter().flatten());
        }
        Ok(all)
    }
}

/// Applies a check to `count` trials. The panic shows each one that fails, shrunk.
pub fn assert_trials(
    families: &[&str],
    count: usize,
    check: impl Fn(&Trial) -> Result<(), String>,
) {
    let check = |trial: &Trial| {
        catch_unwind(AssertUnwindSafe(|| check(trial))).unwrap_or_else(|_| Err("it panics".into()))
    };
    let seeds = std::env::var("PERCELL_SEEDS").unwrap_or(format!("0,{count}"));
    let (first, count) = seeds.split_once(',').expect("PERCELL_SEEDS is FIRST,COUNT");
    let mut generator = Script::start("generate.js", &[&[first, count], families].concat());

    let (mut tried, mut failures) = (0, Vec::new());
    for trial in generator.trials() {
        tried += 1;
        if let Err(why) = check(&trial) {
            let (small, why) = shrink(&trial, &why, check).unwrap_or((trial, why));
            let Case { name, source, .. } = &small.cases[0];
            eprintln!("{name}: {why}\n{source}\n{:.MAX_SHOWN$}\n", small.json);
            failures.push(name.clone());
            assert!(failures.len() < MAX_FAILURES, "these of the first {tried} fail: {failures:?}");
        }
    }
    assert!(failures.is_empty(), "these of {tried} kernels fail: {failures:?}");
    assert_eq!(Ok(tried), count.parse(), "the generator stopped early");
}

/// The smallest trial found that fails in the same way, and how it fails, if any is smaller.
pub fn shrink(
    trial: &Trial,
    why: &str,
    check: impl Fn(&Trial) -> Result<(), String>,
) -> Option<(Trial, String)> {
    let gist =
        |why: &str| why.lines().next().unwrap_or("").replace(|it: char| !it.is_lowercase(), "");
    let (family, seed) = trial.origin();
    let mut shrinker = Script::start("shrink.js", &[family, &seed.to_string()]);
    let mut answers = shrinker.0.stdin.take().unwrap();
    let mut best = None;
    for candidate in shrinker.trials() {
        let failure = check(&candidate).err().filter(|it| gist(it) == gist(why));
        writeln!(answers, "{}", if failure.is_some() { "fails" } else { "passes" }).unwrap();
        if let Some(why) = failure {
            best = Some((candidate, why));
        }
    }
    best
}

/// One of the programs in `random/`, which prints a trial a line.
struct Script(Child);

impl Script {
    fn start(name: &str, arguments: &[&str]) -> Self {
        let mut node = Command::new("node");
        node.arg(format!("{}/random/{name}", env!("CARGO_MANIFEST_DIR"))).args(arguments);
        let child = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        Self(child.expect("this test needs Node: install `nodejs`"))
    }

    fn trials(&mut self) -> impl Iterator<Item = Trial> {
        let lines = BufReader::new(self.0.stdout.take().unwrap()).lines();
        lines.map(Result::unwrap).map(|json| Trial { cases: parse_cases(&json), json })
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
