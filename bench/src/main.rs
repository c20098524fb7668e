//! Times the workloads on percell's backends and on GPU.js's modes, checks every cell of every
//! result against plain JavaScript, and prints Markdown tables.

mod node;
mod peer;
mod table;
mod timing;
mod workload;

use anyhow::{Result, ensure};
use clap::Parser;
use percell::Device;

use table::{Outcome, Row, Table};
use workload::Workload;

/// Times percell's backends against GPU.js. It needs Node.js and npm.
#[derive(Parser)]
struct Options {
    /// The backends to time [default: all that open]
    #[arg(long, value_delimiter = ',')]
    backends: Vec<String>,
    /// The workloads to run [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Leave GPU.js out
    #[arg(long)]
    no_peer: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    ensure!(!cfg!(debug_assertions), "a debug build's times mean nothing; add `--release`");
    let mut tables = workload::tables()?;
    for name in &options.only {
        ensure!(
            tables.iter().any(|(_, names)| names.contains(name)),
            "no workload is named `{name}`"
        );
    }
    for (_, names) in &mut tables {
        names.retain(|it| options.only.is_empty() || options.only.contains(it));
    }
    let devices = open(&options.backends)?;
    let modes = if options.no_peer { Vec::new() } else { peer::modes()? };
    let folder = tempfile::tempdir()?;

    let mut all_right = true;
    for (title, names) in tables.into_iter().filter(|(_, names)| !names.is_empty()) {
        let mut table = Table {
            title,
            peers: modes.iter().map(ToString::to_string).collect(),
            backends: devices.iter().map(|it| it.report().backend.clone()).collect(),
            rows: Vec::new(),
        };
        for name in names {
            eprintln!("running {name}");
            let workload = Workload::load(&name, folder.path())?;
            let judge = |timed| Outcome::new(timed, |result| workload.accepts(result));
            let peers = modes.iter().map(|it| judge(it.time(&name, folder.path()))).collect();
            let ours: Vec<_> = devices.iter().map(|it| judge(workload.time(it))).collect();
            all_right &= ours.iter().all(|it| matches!(it, Outcome::Right(_)));
            table.rows.push(Row { name, peers, ours });
        }
        println!("\n{table}");
    }
    ensure!(all_right, "one of percell's backends failed or gave a wrong result");
    Ok(())
}

/// Opens the named backends, or all that this machine has, and says what they are.
fn open(names: &[String]) -> Result<Vec<Device>> {
    let mut devices = names.iter().map(|it| Device::open(it)).collect::<Result<Vec<_>, _>>()?;
    for name in Device::backends().filter(|_| names.is_empty()) {
        match Device::open(name) {
            Ok(device) if device.report().backend == name => devices.push(device),
            Ok(_) => {}
            Err(error) => println!("- `{name}` is left out: {}", error.message()),
        }
    }
    for report in devices.iter().map(Device::report) {
        println!("- `{}`: {}", report.backend, report.device);
    }
    println!("- {} threads", std::thread::available_parallelism()?);
    Ok(devices)
}
