//! The release's Rust programs. `tests/examples` includes them, so that they need no binary of their own.

#[rustfmt::skip]
mod docs;

#[path = "../examples/backend.rs"]
mod backend;
#[path = "../examples/jacobi/main.rs"]
mod jacobi;
#[path = "../examples/nbody/main.rs"]
mod nbody;
#[path = "../examples/reaction_diffusion/main.rs"]
mod reaction_diffusion;

// The release's examples face the same oracles as today's.
#[path = "../../examples/pictures.rs"]
mod pictures;
#[path = "../../examples/simulations.rs"]
mod simulations;

use percell::Device;

const FOLDER: &str = "tests/release/examples";

/// One backend is enough, as today's examples run on all of them.
fn devices() -> impl Iterator<Item = (&'static str, &'static Device)> {
    super::devices().filter(|&(backend, _)| backend == "simd")
}

#[test]
fn its_backend_conforms() {
    percell_testsuite::conform(&Device::with_backend(backend::Tiny::default()));
}
