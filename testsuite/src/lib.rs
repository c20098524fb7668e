//! The conformance suite of percell: kernels whose expected values come from plain JavaScript.
//!
//! Any backend can be held to it:
//!
//! ```
//! percell_testsuite::conform(&percell::Device::open("cpu")?);
//! # Ok::<(), percell::Error>(())
//! ```
//!
//! The cases are written in `cases/`, and Node turns them into the `cases.json` that is built in.

#![forbid(unsafe_code)]

mod case;
mod json;

use std::sync::LazyLock;

use percell::Device;

pub use case::Case;
#[doc(hidden)]
pub use json::parse_cases;

/// Every case.
pub fn cases() -> &'static [Case] {
    static CASES: LazyLock<Vec<Case>> =
        LazyLock::new(|| parse_cases(include_str!("../cases.json")));
    &CASES
}

/// Runs every case on a device.
///
/// # Panics
///
/// With a list of the cases that fail.
pub fn conform(device: &Device) {
    assert_all(cases(), |case| case.check(device));
}

/// Applies a check to some cases.
///
/// # Panics
///
/// With a list of those that fail it, or if there are none to check.
#[doc(hidden)]
pub fn assert_all<'a>(
    cases: impl IntoIterator<Item = &'a Case>,
    mut check: impl FnMut(&Case) -> Result<(), String>,
) {
    let outcomes: Vec<_> = cases.into_iter().map(|it| (it, check(it))).collect();
    let failed = |(case, outcome): &(&Case, Result<(), String>)| {
        outcome.as_ref().err().map(|why| format!("{}: {why}\n    {}", case.name, case.source))
    };
    let failures: Vec<_> = outcomes.iter().filter_map(failed).collect();
    assert!(!outcomes.is_empty(), "there is no case to check");
    assert!(
        failures.is_empty(),
        "{} of {} cases fail:\n{}",
        failures.len(),
        outcomes.len(),
        failures.join("\n")
    );
}
