//! `percell devices --test`: what the conformance cases gave on each device.

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use percell_testsuite::{Case, cases};
use serde_json::{Value, json};

use super::trial::{Outcome, Trial};

/// How long a device may take to open, or over a case. The slowest takes a software driver seconds.
const TIMEOUT: Duration = Duration::from_secs(120);
/// A device is given up after this many crashes and hangs.
const MAX_RESTARTS: usize = 3;
/// So that a report stays short enough to paste, only this many of a device's failures are shown whole.
const MAX_SHOWN: usize = 10;

#[derive(Default)]
struct Findings {
    entry: Value,
    /// An earlier name for the same device, which stands for its cases.
    same_as: Option<String>,
    crashed_opening: bool,
    passed: usize,
    inapplicable: usize,
    not_run: usize,
    failures: Vec<(&'static Case, String)>,
}

/// Unless `must_open`, a device that this machine lacks is no failure.
pub fn test(
    names: impl Iterator<Item = String>,
    must_open: bool,
    as_json: bool,
    out: &mut impl Write,
) -> Result<()> {
    let (program, version) = (std::env::current_exe()?, env!("CARGO_PKG_VERSION"));
    if !as_json {
        writeln!(out, "percell {version} on {OS} {ARCH}: {} conformance cases", cases().len())?;
    }
    let mut all = Vec::new();
    for name in names {
        out.flush()?;
        let start = |first: usize| {
            let mut command = Command::new(&program);
            command.args(["devices", "--from-case", &first.to_string(), "--test", &name]);
            Trial::start(command, TIMEOUT)
        };
        let findings = Findings::gather(&name, cases(), start, &all)?;
        if !as_json {
            findings.print(out)?;
        }
        all.push(findings);
    }
    let failing: Vec<_> = all
        .iter()
        .filter(|it| it.fails() || must_open && !it.opened())
        .map(Findings::name)
        .collect();
    let tested = all.iter().filter(|it| it.was_tested()).count();
    if as_json {
        let devices: Value = all.iter().map(Findings::to_json).collect();
        let report =
            json!({ "version": version, "system": OS, "processor": ARCH, "devices": devices });
        writeln!(out, "{report:#}")?;
    } else if failing.is_empty() {
        writeln!(out, "\nNo case fails. Devices tested: {tested}.")?;
    }
    out.flush()?;
    ensure!(
        failing.is_empty(),
        "the test fails on {}\n  = help: please put the whole report in a bug",
        failing.join(", ")
    );
    Ok(())
}

fn is_same_device(a: &Value, b: &Value) -> bool {
    ["backend", "device", "details"].iter().all(|&key| a[key] == b[key])
}

impl Findings {
    /// `start` starts a trial at a case's index.
    fn gather(
        name: &str,
        cases: &'static [Case],
        start: impl Fn(usize) -> io::Result<Trial>,
        earlier: &[Findings],
    ) -> io::Result<Self> {
        let mut trial = start(0)?;
        let mut found = match trial.line() {
            Ok(entry) => Self { entry, ..Self::default() },
            Err(end) => {
                let entry = super::unavailable(name, &format!("while opening, {end}"), None);
                Self { entry, crashed_opening: true, ..Self::default() }
            }
        };
        let same =
            earlier.iter().find(|it| it.was_tested() && is_same_device(&it.entry, &found.entry));
        found.same_as = same.map(|it| it.name().to_owned());
        if !found.was_tested() {
            return Ok(found);
        }

        let style =
            ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}").expect("it is valid");
        let bar = ProgressBar::new(cases.len() as u64).with_style(style);
        let bar = bar.with_message(name.to_owned()).with_finish(ProgressFinish::AndClear);
        let mut restarts = 0..MAX_RESTARTS;
        for (at, case) in bar.wrap_iter(cases.iter().enumerate()) {
            match trial.outcome() {
                Ok(Outcome::Passed) => found.passed += 1,
                Ok(Outcome::Inapplicable) => found.inapplicable += 1,
                Ok(Outcome::Failed(reason)) => found.failures.push((case, reason)),
                Err(end) => {
                    found.failures.push((case, end));
                    drop(trial);
                    let reopened = restarts.next().map(|_| start(at + 1)).transpose()?;
                    let Some(next) = reopened.and_then(|mut it| {
                        it.line()
                            .is_ok_and(|entry| is_same_device(&entry, &found.entry))
                            .then_some(it)
                    }) else {
                        found.not_run = cases.len() - at - 1;
                        break;
                    };
                    trial = next;
                }
            }
        }
        Ok(found)
    }

    fn name(&self) -> &str {
        self.entry["name"].as_str().unwrap_or_default()
    }

    fn opened(&self) -> bool {
        self.entry["available"] == true
    }

    fn was_tested(&self) -> bool {
        self.opened() && self.same_as.is_none()
    }

    fn fails(&self) -> bool {
        self.crashed_opening || !self.failures.is_empty()
    }

    fn print(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(earlier) = &self.same_as {
            return writeln!(out, "\n{}: the same as {earlier}", self.name());
        }
        writeln!(out)?;
        super::print(&self.entry, out)?;
        if !self.was_tested() {
            return Ok(());
        }
        write!(out, "  cases: {} passed, {} failed", self.passed, self.failures.len())?;
        for (count, what) in [(self.inapplicable, "need special values"), (self.not_run, "not run")]
        {
            if count > 0 {
                write!(out, ", {count} {what}")?;
            }
        }
        writeln!(out)?;
        for (at, (case, reason)) in self.failures.iter().enumerate() {
            writeln!(out, "  FAILED {}", case.name)?;
            let lines = reason.lines().chain(case.source.lines()).filter(|_| at < MAX_SHOWN);
            lines.into_iter().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
        Ok(())
    }

    fn to_json(&self) -> Value {
        let mut entry = self.entry.clone();
        if let Some(earlier) = &self.same_as {
            entry["sameAs"] = json!(earlier);
        } else if self.was_tested() {
            let failure =
                |(case, reason): &(&Case, _)| json!({ "case": case.name, "reason": reason });
            entry["cases"] = json!({
                "passed": self.passed,
                "inapplicable": self.inapplicable,
                "notRun": self.not_run,
                "failed": self.failures.iter().map(failure).collect::<Value>(),
            });
        }
        entry
    }
}

/// A shell plays the process that runs a device's cases.
#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const OPENS: &str = r#"say '{"name":"x","available":true,"backend":"x","device":"X","kind":"GPU","details":{}}'"#;

    /// The report on six cases. `$1` is the index that the script starts at.
    fn report(script: &str) -> (String, bool) {
        let start = |first: usize| {
            let mut command = Command::new("sh");
            let script = format!("say() {{ echo \"percell-trial $1\"; }}; {script}");
            command.args(["-c", &script, "-", &first.to_string()]);
            Trial::start(command, Duration::from_secs(3))
        };
        let (findings, mut text) =
            (Findings::gather("x", &cases()[..6], start, &[]).unwrap(), Vec::new());
        findings.print(&mut text).unwrap();
        (String::from_utf8(text).unwrap(), findings.fails())
    }

    #[track_caller]
    fn assert_fails(script: &str, parts: &[&str]) {
        let (text, fails) = report(script);
        assert!(fails && parts.iter().all(|it| text.contains(it)), "{text}");
    }

    fn failed(at: usize, reason: &str) -> String {
        format!("  FAILED {}\n    {reason}", cases()[at].name)
    }

    #[test]
    fn a_wrong_value_is_shown_with_its_kernel() {
        let script = format!(
            r#"{OPENS}; printf noise; say true; echo more; say '"it is 7"'; say null; say true; say true; say true"#
        );
        let source = cases()[1].source.lines().next().unwrap();
        assert_fails(
            &script,
            &["cases: 4 passed, 1 failed, 1 need special values\n", &failed(1, "it is 7"), source],
        );
    }

    #[test]
    fn the_cases_go_on_after_a_crash_and_a_hang() {
        let script = format!(
            "{OPENS}; for at in $(seq $1 5); do case $at in
                1) echo 'bad shader' >&2; kill -KILL $$;;
                3) exec sleep 60;;
                *) say true;;
            esac; done"
        );
        let parts = [
            "4 passed, 2 failed\n",
            &failed(1, "it crashed"),
            "\n    bad shader\n",
            &failed(3, "it hung"),
        ];
        assert_fails(&script, &parts);
    }

    #[test]
    fn a_device_that_keeps_crashing_is_given_up() {
        assert_fails(&format!("{OPENS}; exit 3"), &["0 passed, 4 failed, 2 not run\n"]);
        assert_fails(
            &format!("[ $1 = 0 ] && {OPENS}; exit 3"),
            &["0 passed, 1 failed, 5 not run\n"],
        );
    }

    #[test]
    fn a_crash_while_opening_fails_and_a_refusal_does_not() {
        assert_fails("exit 3", &["x: unavailable: while opening, it crashed"]);
        let refusal = report(r#"say '{"name":"x","available":false,"reason":"no driver"}'"#);
        assert_eq!(refusal, ("\nx: unavailable: no driver\n".into(), false));
    }
}
