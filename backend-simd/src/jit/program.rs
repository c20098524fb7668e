//! A program of the generating tier.

use std::sync::OnceLock;

use percell_core::Result;
use percell_core::backend::{Launch, Program, Storage, Target};
use percell_core::future::block_on;
use percell_core::ir::Module;

use super::Generator;
use super::compiled::{CompiledModule, Style};
use super::schedule::Scheduler;
use crate::portable::{Interpreter, Portable};

pub struct JitProgram {
    direct: CompiledModule,
    /// `None` if the module has no other schedule.
    scheduler: Option<Scheduler>,
    /// What runs the module if the host refuses its code.
    interpreter: Interpreter,
    portable: OnceLock<Portable>,
}

impl JitProgram {
    pub fn new(generator: &Generator, module: Module, interpreter: Interpreter) -> Self {
        Self {
            scheduler: Scheduler::new(&module, generator.eagerness),
            direct: CompiledModule::new(generator, module, Style::Vectors),
            interpreter,
            portable: OnceLock::new(),
        }
    }

    /// Computes every cell, or returns false if the host refuses the code.
    async fn fill(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<bool> {
        match &self.scheduler {
            // Boxing keeps this future small for the kernels that can take a microsecond.
            Some(it) => Box::pin(it.fill(&self.direct, launch, targets)).await,
            None => self.direct.fill(launch, targets).await,
        }
    }

    fn portable(&self) -> &Portable {
        self.portable.get_or_init(|| self.interpreter.program(self.direct.module.clone()))
    }
}

impl Program for JitProgram {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        Storage::run_on_host(self, self.direct.module.outputs(), launch)
    }

    fn run_into(&self, launch: &Launch<'_>, targets: &mut [Target<'_>]) -> Result<()> {
        let is_filled = block_on(self.fill(launch, targets))?;
        if is_filled { Ok(()) } else { self.portable().run_into(launch, targets) }
    }

    #[cfg(target_arch = "wasm32")]
    fn run_into_async<'a>(
        &'a self,
        launch: &'a Launch<'a>,
        targets: &'a mut [Target<'_>],
    ) -> percell_core::future::BoxFuture<'a, Result<()>> {
        Box::pin(async {
            percell_core::time_slice::pause().await;
            let is_filled = self.fill(launch, targets).await?;
            if is_filled { Ok(()) } else { self.portable().run_into_async(launch, targets).await }
        })
    }

    fn code(&self) -> Option<String> {
        Some(self.direct.code())
    }
}
