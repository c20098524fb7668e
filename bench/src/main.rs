//! Times the workloads on percell's backends and on its peers, checks every cell of
//! every result against plain JavaScript, and prints Markdown tables.

mod costs;
mod count;
mod ispc;
mod markdown;
mod node;
mod peer;
mod rivals;
mod table;
mod timing;
mod workload;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use percell::{Device, DeviceKind};
use percell_backend_simd::{self as simd, InstructionSet, Simd};

use costs::Costs;
use ispc::Ispc;
use rivals::Rivals;
use table::{Outcome, Row, Table};
use workload::Workload;

/// Times percell's backends against JavaScript, GPU.js, ISPC, Halide, Numba and OpenBLAS. It needs Node.js
/// and npm.
#[derive(Parser)]
struct Options {
    /// The backends to time [default: all that open]
    #[arg(long, value_delimiter = ',')]
    backends: Vec<String>,
    /// The workloads to run [default: all]
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Leave GPU.js and plain JavaScript out
    #[arg(long)]
    no_peer: bool,
    /// Leave out `simd`'s start, small call, scaling and memory
    #[arg(long)]
    no_costs: bool,
    /// The only instruction set that `simd` may generate: AVX2 or AVX-512 [default: the best]
    #[arg(long, value_parser = instruction_set)]
    instruction_set: Option<InstructionSet>,
    /// ISPC's compiler
    #[arg(long, default_value = "ispc")]
    ispc: String,
    /// A Python that has the packages of rivals/requirements.txt
    #[arg(long, default_value = "python3")]
    python: String,
    /// Count instructions through this file, in place of timing. It is for scripts/count-arm64.
    #[arg(long, hide = true)]
    count: Option<PathBuf>,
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
    if let Some(file) = &options.count {
        return count::print(&options.only, file);
    }
    for (_, names) in &mut tables {
        names.retain(|it| options.only.is_empty() || options.only.contains(it));
    }
    let mut simd_options = simd::Options::default();
    if let Some(set) = options.instruction_set {
        simd_options = simd_options.instruction_set(set);
    }
    let devices = open(&options.backends, &simd_options)?;
    let modes =
        if options.no_peer { Vec::new() } else { [vec![peer::PLAIN], peer::modes()?].concat() };
    let folder = tempfile::tempdir()?;
    let simd = devices.iter().find(|it| it.report().backend == "simd");
    let ispc = simd.and_then(|_| match Ispc::compile(&options.ispc, folder.path()) {
        Ok(ispc) => Some(ispc),
        Err(error) => {
            println!("- ISPC is left out: {error}");
            None
        }
    });
    let mut rivals = simd.and_then(|_| match Rivals::find(&options.python) {
        Ok(rivals) => Some(rivals),
        Err(error) => {
            let why = error.to_string();
            println!(
                "- Halide, Numba and OpenBLAS are left out: {}",
                why.lines().last().unwrap_or_default()
            );
            None
        }
    });
    let mut costs = simd.filter(|_| !options.no_costs).map(|_| Costs::new(simd_options));
    let rival = ispc.iter().map(|it| format!("ISPC {}", it.version)).collect();
    let mut ready = Table::new("Against ISPC, into a ready buffer", rival, vec!["simd".into()]);

    let mut all_right = true;
    for (title, names) in tables.into_iter().filter(|(_, names)| !names.is_empty()) {
        let mut table = None;
        for name in names {
            eprintln!("running {name}");
            let workload = Workload::load(&name, folder.path())?;
            // Neither GPU.js nor a GPU has double precision.
            let modes =
                &modes[..if workload.is_double() { modes.len().min(1) } else { modes.len() }];
            let suits = |it: &&Device| !workload.is_double() || it.report().kind == DeviceKind::Cpu;
            let devices: Vec<_> = devices.iter().filter(suits).collect();
            if let Some(costs) = &mut costs {
                costs.measure(&name, &workload)?;
            }
            let judge = |timed| Outcome::new(timed, |result| workload.accepts(result));
            let peers = modes.iter().map(|it| judge(it.time(&name, folder.path()))).collect();
            let ours = devices.iter().map(|it| judge(workload.time(it))).collect();
            if let Some(simd) = simd
                && let Some(timed) = ispc.as_ref().and_then(|it| it.time(&name, &workload))
            {
                let (peers, ours) = (vec![judge(timed)], vec![judge(workload.time_into(simd))]);
                ready.rows.push(Row { name: name.clone(), peers, ours });
            }
            rivals.iter_mut().for_each(|it| it.measure(&name, &workload, folder.path()));
            let backends = devices.iter().map(|it| it.report().backend.clone()).collect();
            let titles = modes.iter().map(ToString::to_string).collect();
            table.get_or_insert(Table::new(&title, titles, backends)).rows.push(Row {
                name,
                peers,
                ours,
            });
        }
        let table = table.expect("it has a workload");
        all_right &= table.is_right();
        println!("\n{table}");
        if let Some(pair) = table.pair("gles3", "GPU.js headlessgl") {
            println!("{}", pair.verdict());
        }
    }
    for table in
        rivals.map(|it| it.table).into_iter().chain([ready]).filter(|it| !it.rows.is_empty())
    {
        all_right &= table.is_right();
        println!("\n{table}");
    }
    if let Some(costs) = costs {
        println!("\n{}", costs.table()?);
    }
    ensure!(all_right, "one of percell's backends failed or gave a wrong result");
    Ok(())
}

fn instruction_set(name: &str) -> Result<InstructionSet> {
    let found = InstructionSet::ALL.iter().find(|it| it.name().eq_ignore_ascii_case(name));
    found.copied().context("`simd` has no such instruction set")
}

/// Opens the named backends, or all that this machine has, and says what they are.
fn open(names: &[String], simd_options: &simd::Options) -> Result<Vec<Device>> {
    let open = |name: &str| match name {
        "simd" => Simd::open(simd_options).map(Device::with_backend),
        _ => Device::open(name),
    };
    let mut devices = names.iter().map(|it| open(it)).collect::<Result<Vec<_>, _>>()?;
    for name in Device::backends().filter(|_| names.is_empty()) {
        match open(name) {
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
