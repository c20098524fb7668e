//! What takes the place of WebGPU until its module has loaded. Its kernels tell of their parameters and
//! their results, and are refused for the same faults, but can't run.

use percell::{Error, ErrorKind, Result};
use percell_core::backend::{Backend, Capabilities, DeviceKind, Launch, Program, Report, Storage};
use percell_core::ir::Module;
use wasm_bindgen::prelude::*;

use crate::device::Device;

#[derive(Debug)]
struct StandIn(Report);

impl Backend for StandIn {
    fn report(&self) -> &Report {
        &self.0
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::shader()
    }

    fn compile(&self, _: Module) -> Result<Box<dyn Program>> {
        Ok(Box::new(Self(self.0.clone())))
    }
}

impl Program for StandIn {
    fn run(&self, _: &Launch<'_>) -> Result<Vec<Storage>> {
        Err(Error::new(ErrorKind::Internal, "a stand-in can't run"))
    }
}

#[wasm_bindgen(js_name = standIn)]
pub fn stand_in() -> Device {
    percell::Device::with_backend(StandIn(Report::new("wgpu", "", DeviceKind::Gpu))).into()
}
