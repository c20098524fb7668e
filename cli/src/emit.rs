//! `percell emit`: a kernel's code, or the passes that lead to it.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use clap::error::ErrorKind;
use percell::{Module, PassObserver, set_observer};

use crate::call::{Call, Missing};

#[derive(Args)]
pub struct Emit {
    #[command(flatten)]
    call: Call,
    /// Print the IR, even if the backend has a shader
    #[arg(long, group = "what")]
    ir: bool,
    /// Print the shader of `wgpu` in this language; SPIR-V is binary
    #[cfg(feature = "wgpu")]
    #[arg(long, value_name = "NAME", group = "what", conflicts_with_all = ["gpu", "packed"])]
    language: Option<crate::wgpu::Language>,
    /// List the passes that compile the kernel for this backend
    #[arg(long, group = "what")]
    list_passes: bool,
    /// Print the IR after each run of these passes, or of `all`
    #[arg(long, value_name = "PASS", value_delimiter = ',', group = "what")]
    dump_after: Vec<String>,
    /// List the passes, with the time that each takes and the instructions that it leaves
    #[arg(long, group = "what")]
    time_passes: bool,
}

impl Emit {
    pub fn execute(self, stdout: &mut impl Write) -> Result<()> {
        #[cfg(feature = "wgpu")]
        if let Some(language) = self.language {
            return crate::wgpu::emit(&self.call, language, stdout);
        }
        let (kernel, arguments) = self.call.prepare(Missing::Guess)?;
        if !self.list_passes && !self.time_passes && self.dump_after.is_empty() {
            let code = if self.ir { None } else { kernel.code(&arguments)? };
            return Ok(write!(stdout, "{}", code.map_or_else(|| kernel.ir(&arguments), Ok)?)?);
        }

        let recorder = Rc::new(Recorder::new(self.dump_after.clone()));
        set_observer(Some(recorder.clone()));
        let compiled = kernel.code(&arguments);
        set_observer(None);
        // The passes that ran before a failure are shown too, since they may explain it.
        let records = recorder.records.take();
        self.print(&records, stdout)?;
        compiled?;
        let has_run = |name: &str| name == "all" || records.iter().any(|it| it.pass == name);
        if let Some(name) = self.dump_after.iter().find(|it| !has_run(it)) {
            let message = format!("no pass `{name}` ran; --list-passes shows those that do\n");
            Err(clap::Error::raw(ErrorKind::ValueValidation, message))?;
        }
        Ok(())
    }

    fn print(&self, records: &[Record], stdout: &mut impl Write) -> Result<()> {
        if self.time_passes {
            writeln!(stdout, "{:<20}{:>10}{:>14}", "pass", "ms", "instructions")?;
        }
        for Record { pass, time, instructions, dump } in records {
            if self.time_passes {
                writeln!(stdout, "{pass:<20}{:>10.3}{instructions:>14}", 1e3 * time.as_secs_f64())?;
            } else if self.list_passes {
                writeln!(stdout, "{pass}")?;
            } else if let Some(text) = dump {
                write!(stdout, "; after {pass}\n{text}")?;
            }
        }
        Ok(())
    }
}

/// One run of a pass.
struct Record {
    pass: &'static str,
    time: Duration,
    instructions: usize,
    dump: Option<String>,
}

struct Recorder {
    dump_after: Vec<String>,
    start: Cell<Instant>,
    records: RefCell<Vec<Record>>,
}

impl Recorder {
    fn new(dump_after: Vec<String>) -> Self {
        Self { dump_after, start: Cell::new(Instant::now()), records: RefCell::default() }
    }
}

impl PassObserver for Recorder {
    fn before(&self, _: &'static str) {
        self.start.set(Instant::now());
    }

    fn after(&self, pass: &'static str, module: &Module) {
        let time = self.start.get().elapsed();
        let is_dumped = self.dump_after.iter().any(|it| it == pass || it == "all");
        let (instructions, dump) = (module.body().size(), is_dumped.then(|| module.to_string()));
        self.records.borrow_mut().push(Record { pass, time, instructions, dump });
    }
}
