//! Runs every example at a small size, on every backend.

// Each example is a program by itself, with a `main` and its own copy of `common`.
#![allow(dead_code, clippy::duplicate_mod)]

#[path = "../../examples/backend.rs"]
mod backend;
#[path = "../../examples/jacobi/main.rs"]
mod jacobi;
#[path = "../../examples/nbody/main.rs"]
mod nbody;
#[path = "../../examples/reaction_diffusion/main.rs"]
mod reaction_diffusion;

#[path = "../release/rust/mod.rs"]
mod release;

mod pictures;
mod simulations;

use std::sync::LazyLock;

use percell::Device;

const FOLDER: &str = "examples";

/// Every backend, and the one that is itself an example.
fn devices() -> impl Iterator<Item = (&'static str, &'static Device)> {
    static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
        let names = ["cpu", "simd", "simd-portable", "gles2", "gles3", "gles31"];
        let tiny = Device::with_backend(backend::Tiny::default());
        names.into_iter().map(|name| Device::open(name).unwrap()).chain([tiny]).collect()
    });
    DEVICES.iter().map(|it| (it.report().backend.as_str(), it))
}

#[test]
fn the_tiny_backend_conforms() {
    percell_testsuite::conform(&Device::with_backend(backend::Tiny::default()));
}
