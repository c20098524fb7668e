//! A routine that the engine has compiled. The engine frees its code once this is dropped.

use std::sync::OnceLock;

use wasm_bindgen::prelude::*;

use crate::jit::isa::Poll;
use crate::jit::wasm::{Memory, module};

#[wasm_bindgen(raw_module = "percell:routines")]
extern "C" {
    #[wasm_bindgen(js_name = hasSimd)]
    fn has_simd() -> bool;

    /// A `WebAssembly.Module`, unless the engine refuses it.
    fn compile(bytes: &[u8]) -> Option<Module>;
    pub type Module;

    /// A module's function, unless there is no room for another instance.
    fn instantiate(module: &Module, memory: JsValue) -> Option<Run>;
    type Run;

    fn enter(run: &Run, frame: *mut u8, poll: &mut dyn FnMut() -> bool);
}

pub struct Executable {
    run: Run,
    sections: Vec<u8>,
    /// The same code for workers, compiled when they first need it.
    shared: OnceLock<Option<Module>>,
}

impl Executable {
    pub fn has_simd128() -> bool {
        has_simd()
    }

    /// A page that could start this module may compile others.
    pub fn check() -> Result<(), String> {
        Ok(())
    }

    /// `None` if the function is past one of the engine's limits.
    pub fn new(sections: Vec<u8>) -> Option<Self> {
        let run = instantiate(&compile(&module(&sections, Memory::Own))?, wasm_bindgen::memory())?;
        Some(Self { run, sections, shared: OnceLock::new() })
    }

    pub fn shared(&self) -> Option<&Module> {
        self.shared.get_or_init(|| compile(&module(&self.sections, Memory::Shared))).as_ref()
    }

    /// # Safety
    ///
    /// The code reads and writes this module's memory, wherever the frame's arguments point.
    pub unsafe fn call(&self, frame: *mut u8, poll: &mut Poll<'_>) {
        enter(&self.run, frame, &mut || poll());
    }
}
