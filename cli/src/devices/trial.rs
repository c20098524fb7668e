//! Runs one device's conformance cases in a process of their own, since a driver may crash or hang.
//!
//! That process prints lines of JSON: the device's entry, and then an outcome for each case.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use percell_testsuite::cases;
use serde_json::{Value, json};

use super::{Choice, entry};

/// Starts each line that is meant for the parent. A driver may print to the same stream.
const MARK: &str = "percell-trial ";
/// How much of what a process last printed is kept with the news of its end.
const LAST_LINES: usize = 5;

/// The child's side.
pub fn run_cases((name, open): &Choice, first: usize, out: &mut impl Write) -> io::Result<()> {
    let mut say = |it: Value| writeln!(out, "{MARK}{it}").and_then(|()| out.flush());
    let device = open();
    say(entry(name, &device))?;
    let Ok(device) = device else { return Ok(()) };
    cases().iter().skip(first).try_for_each(|case| {
        say(if case.applies_to(&device) {
            case.check(&device).map_or_else(Value::from, |()| json!(true))
        } else {
            Value::Null
        })
    })
}

pub enum Outcome {
    Passed,
    /// The case needs what the device is known to lack.
    Inapplicable,
    Failed(String),
}

/// The parent's side.
pub struct Trial {
    child: Child,
    lines: Receiver<Value>,
    errors: File,
    timeout: Duration,
}

impl Trial {
    /// `timeout` is how long the process may take over each line.
    pub fn start(mut command: Command, timeout: Duration) -> io::Result<Self> {
        let errors = tempfile::tempfile()?;
        command.env("RUST_BACKTRACE", "0").stdin(Stdio::null());
        let mut child = command.stdout(Stdio::piped()).stderr(errors.try_clone()?).spawn()?;
        let printed = BufReader::new(child.stdout.take().expect("it was piped"));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            let parse = |line: Vec<u8>| {
                serde_json::from_str(String::from_utf8_lossy(&line).split_once(MARK)?.1).ok()
            };
            printed
                .split(b'\n')
                .map_while(Result::ok)
                .filter_map(parse)
                .try_for_each(|it| sender.send(it))
        });
        Ok(Self { child, lines, errors, timeout })
    }

    /// The next line, or how the process came to give none. The first is the device's entry.
    pub fn line(&mut self) -> Result<Value, String> {
        let end = match self.lines.recv_timeout(self.timeout) {
            Ok(line) => return Ok(line),
            Err(RecvTimeoutError::Timeout) => format!("it hung for {:?}", self.timeout),
            Err(RecvTimeoutError::Disconnected) => match self.child.wait() {
                Ok(status) => format!("it crashed ({status})"),
                Err(error) => format!("it crashed ({error})"),
            },
        };
        let mut printed = Vec::new();
        // The end is news enough without them.
        let _ = self.errors.rewind().and_then(|()| self.errors.read_to_end(&mut printed));
        let printed = String::from_utf8_lossy(&printed);
        let lines: Vec<_> = printed.lines().filter(|it| !it.is_empty()).collect();
        Err([&[&*end], &lines[lines.len().saturating_sub(LAST_LINES)..]].concat().join("\n"))
    }

    /// The next case's outcome, or how the process ended during it.
    pub fn outcome(&mut self) -> Result<Outcome, String> {
        Ok(match self.line()? {
            Value::Null => Outcome::Inapplicable,
            Value::String(reason) => Outcome::Failed(reason),
            _ => Outcome::Passed,
        })
    }
}

impl Drop for Trial {
    fn drop(&mut self) {
        // One that is stuck in a driver may never end, so it isn't waited for.
        let _ = self.child.kill();
    }
}
