//! The `percell` program.

#![deny(unsafe_code)]

mod bench;
mod call;
mod devices;
mod emit;
mod files;
mod gles;
mod numbers;
mod run;
mod script;
#[cfg(feature = "view")]
mod view;
#[cfg(feature = "wgpu")]
mod wgpu;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use call::{Call, Missing};

/// Runs a JavaScript function over a grid, on vector units and threads or on a GPU.
#[derive(Parser)]
#[command(name = "percell", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a kernel, and print or save its result
    Run(run::Run),
    /// Compile a kernel without running it; arguments that are left out are guessed
    Check {
        #[command(flatten)]
        call: Call,
    },
    /// Print the code that a backend runs for a kernel: its shader, or else the IR
    Emit(emit::Emit),
    /// Time a kernel on each backend, or on the one that --backend names
    #[command(mut_arg("backend", |it| it.help("The one backend to time; `auto` times them all")))]
    Bench {
        #[command(flatten)]
        call: Call,
    },
    /// Draw a kernel in a window every frame, and reload it when it is saved
    ///
    /// Parameters named `time`, `frame`, `pointer` and `previous` get the seconds since the start, the
    /// count of frames, [x, y, pressed] and the last frame. R starts again, and Escape closes the window.
    #[command(mut_arg("gpu", |it| it.hide(cfg!(not(any(windows, target_os = "macos"))))))]
    #[command(mut_arg("output", |it| it.help("The output's size in cells [default: the window's]")))]
    View {
        #[command(flatten)]
        call: Call,
    },
    /// List the backends and what each finds on this machine, or test them
    Devices(devices::Devices),
}

fn execute(command: Command, stdout: &mut impl Write) -> anyhow::Result<()> {
    match command {
        Command::Run(run) => run.execute(stdout)?,
        Command::Check { call } => {
            let (kernel, arguments) = call.prepare(Missing::Guess)?;
            kernel.check(arguments)?;
            writeln!(stdout, "{}: ok", call.file.display())?;
        }
        Command::Emit(emit) => emit.execute(stdout)?,
        Command::Bench { call } => bench::run(&call, stdout)?,
        #[cfg(feature = "view")]
        Command::View { call } => view::show(&call)?,
        #[cfg(not(feature = "view"))]
        Command::View { .. } => anyhow::bail!(
            "this build of percell has no window\n  \
             = help: build it with the `view` feature: `cargo install --path cli --features view`"
        ),
        Command::Devices(devices) => devices.execute(stdout)?,
    }
    Ok(stdout.flush()?)
}

fn describe(error: &anyhow::Error) -> String {
    match error.downcast_ref::<percell::Error>() {
        Some(error) => error.to_string(),
        None => format!("error: {error:#}"),
    }
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let Err(error) = execute(command, &mut io::BufWriter::new(io::stdout().lock())) else {
        return ExitCode::SUCCESS;
    };
    if let Some(wrong_call) = error.downcast_ref::<clap::Error>() {
        wrong_call.exit();
    }
    // Whoever was reading, such as `head`, has seen enough.
    if error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("{}", describe(&error));
    ExitCode::FAILURE
}
