//! The conformance cases on each of Mesa's profiles, with every shader through the validator.
//!
//! The first five tests use whatever driver the environment names, which is how
//! `scripts/test-gles-drivers` runs them on others.

use std::time::Instant;

use percell::gles::Tier;
use percell_testsuite::{assert_all, cases};

use crate::app::App;
use crate::*;

const VERSION: &str = "MESA_GLES_VERSION_OVERRIDE";
const EXTENSIONS: &str = "MESA_EXTENSION_OVERRIDE";
const NO_FLOAT_TARGETS: &str = "-GL_EXT_color_buffer_float -GL_EXT_color_buffer_half_float";
const NO_FLOATS_AND_ONE_TARGET: &str = "-GL_OES_texture_float -GL_OES_texture_half_float \
    -GL_OES_texture_float_linear -GL_OES_texture_half_float_linear -GL_EXT_color_buffer_float \
    -GL_EXT_color_buffer_half_float -GL_EXT_draw_buffers -GL_NV_draw_buffers";

fn conforms(options: &Options) {
    let app = App::new();
    let device = app.adopt(options).unwrap();
    let applicable: Vec<_> = cases().iter().filter(|it| it.applies_to(&device)).collect();
    println!("{} of {} cases apply to {:?}", applicable.len(), cases().len(), device.report());
    assert_all(applicable, |case| {
        let start = Instant::now();
        let outcome = case.check(&device);
        if start.elapsed().as_secs() >= 5 {
            println!("{} took {:.0?}", case.name, start.elapsed());
        }
        outcome
    });
    validator::check(layer::with(|it| it.seen.shaders.clone())).unwrap();
}

/// Checks that a profile leads to this choice, and holds the choice to the cases.
fn chooses_and_conforms(choice: &str) {
    let device = open(&Options::default());
    assert_eq!(
        (label(&device).as_str(), detail(&device, "special values").as_str()),
        (choice, "supported")
    );
    conforms(&Options::default());
}

#[test]
fn gles2() {
    conforms(&options(Tier::Gles2));
}

#[test]
fn gles3() {
    conforms(&options(Tier::Gles3));
}

#[test]
fn gles31() {
    conforms(&options(Tier::Gles31));
}

#[test]
fn gles3_tiled() {
    conforms(&options(Tier::Gles3).tiles(true));
}

#[test]
fn gles31_tiled() {
    conforms(&options(Tier::Gles31).tiles(true));
}

#[test]
fn gles3_packed() {
    conforms(&options(Tier::Gles3).packed(true));
}

#[test]
fn es2() {
    in_own_process(&[(VERSION, "2.0")], || {
        chooses_and_conforms("gles2 with float textures in, packed RGBA8 out");
    });
}

#[test]
fn bare_es2() {
    let profile = [(VERSION, "2.0"), (EXTENSIONS, NO_FLOATS_AND_ONE_TARGET)];
    in_own_process(&profile, || chooses_and_conforms("gles2 with packed RGBA8"));
}

#[test]
fn es3_without_float_targets() {
    let profile = [(VERSION, "3.0"), (EXTENSIONS, NO_FLOAT_TARGETS)];
    in_own_process(&profile, || {
        chooses_and_conforms("gles3 with integer textures");
    });
}
