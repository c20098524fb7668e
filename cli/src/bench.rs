//! `percell bench`: times a kernel on each backend.

use std::io::Write;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use percell::{Argument, Device};

use crate::call::{Call, Missing};
use crate::numbers::{self, Numbers};
use crate::script::Script;

const MAX_CALLS: usize = 1000;
/// Calls go on until they have taken this long in all.
const BUDGET: Duration = Duration::from_millis(500);

struct Timing {
    /// From the source to the first result.
    first: Duration,
    /// Of the later calls, in order.
    calls: Vec<Duration>,
    result: Vec<Numbers>,
}

pub fn run(call: &Call, stdout: &mut impl Write) -> Result<()> {
    call.check_names()?;
    let source = Script::read(&call.file)?;
    // A fault in the kernel or its arguments is reported once, and not for each backend.
    let kernel = call.build(&call.gles.open(&call.backend, false)?, &source)?;
    let arguments = call.arguments_for(&kernel, Missing::Refuse)?;

    let names: Vec<&str> = match call.backend.as_str() {
        "auto" if call.gles.is_empty() => Device::backends().filter(|&it| it != "gles").collect(),
        name => vec![name],
    };
    let mut reference: Option<(String, Vec<Numbers>)> = None;
    let (mut lines, mut first_error) = (Vec::new(), None);
    for name in names {
        let timed = call.gles.open(name, true).and_then(|device| {
            Ok((device.report().backend.clone(), time(call, &device, &source, &arguments)?))
        });
        lines.push(match timed {
            Ok((name, Timing { first, calls, result })) => {
                let [first, best, median] =
                    [first, calls[0], calls[calls.len() / 2]].map(milliseconds);
                let verdict = reference.as_ref().map(|(name, it)| compare(&result, it, name));
                let line = format!(
                    "{name:14}{first:>10}{best:>10}{median:>10}  {}",
                    verdict.unwrap_or_default()
                );
                reference.get_or_insert((name, result));
                line
            }
            Err(error) => {
                let why = error
                    .downcast_ref::<percell::Error>()
                    .map_or(error.to_string(), |it| it.message().into());
                first_error.get_or_insert(error);
                format!("{name:14}{}", why.lines().next().unwrap_or_default())
            }
        });
    }
    if reference.is_none() {
        return Err(first_error.unwrap_or_else(|| anyhow!("this build has no backend")));
    }
    writeln!(
        stdout,
        "{:14}{:>10}{:>10}{:>10}  result",
        "backend", "first ms", "best ms", "median ms"
    )?;
    Ok(lines.iter().try_for_each(|it| writeln!(stdout, "{}", it.trim_end()))?)
}

/// Whole calls, from arguments in host memory to a result there.
fn time(
    call: &Call,
    device: &Device,
    source: &Script,
    arguments: &[Argument<'static>],
) -> Result<Timing> {
    let start = Instant::now();
    let mut kernel = call.builder(device, source)?.console(|_| {}).build()?;
    kernel.set_seed(call.seed.unwrap_or(0));
    let run = || -> Result<Vec<Numbers>> {
        let columns = numbers::columns("", &kernel.run(arguments)?)?;
        columns.into_iter().map(|(_, it)| Numbers::read(it)).collect()
    };
    let (result, first) = (run()?, start.elapsed());
    let (mut calls, start) = (Vec::new(), Instant::now());
    while calls.is_empty() || (calls.len() < MAX_CALLS && start.elapsed() < BUDGET) {
        let start = Instant::now();
        run()?;
        calls.push(start.elapsed());
    }
    calls.sort_unstable();
    Ok(Timing { first, calls, result })
}

fn milliseconds(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1e3;
    let decimals = [100.0, 10.0, 1.0, 0.1].iter().filter(|&&it| milliseconds < it).count();
    format!("{milliseconds:.decimals$}")
}

fn compare(found: &[Numbers], expected: &[Numbers], name: &str) -> String {
    let columns = found.iter().zip(expected);
    let pairs = columns.flat_map(|(a, b)| (0..a.count()).map(|at| (a.get(at), b.get(at))));
    let differing = pairs.filter(|(a, b)| a != b && !(a.is_nan() && b.is_nan()));
    let gaps: Vec<f64> = differing.map(|(a, b)| (a - b).abs()).collect();
    match gaps.iter().copied().max_by(f64::total_cmp) {
        None => format!("equal to {name}'s"),
        Some(most) => format!(
            "{} of {} numbers differ from {name}'s, by up to {most:.1e}",
            gaps.len(),
            found.iter().map(Numbers::count).sum::<usize>()
        ),
    }
}
