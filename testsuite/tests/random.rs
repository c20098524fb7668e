//! Random kernels against plain JavaScript. `PERCELL_SEEDS=FIRST,COUNT` picks other ones.

mod generated;

use std::cell::Cell;

use percell::gles::{GlesDevice, Tier};
use percell::wgpu::WgpuDevice;
use percell::{Device, gles, wgpu};
use percell_backend_simd::{Eagerness, Options, ScheduleKind, Simd};

use generated::{EXACT_EVERYWHERE, Trial, assert_trials, shrink};

/// This family has tests of its own, so that a long run can be of it alone.
const JAVASCRIPT: &[&str] = &["javascript"];

/// A device, and whether the passes run.
struct Setting {
    name: String,
    device: Device,
    optimize: bool,
}

impl Setting {
    fn both(name: &str, device: impl Into<Device>) -> [Self; 2] {
        let device = device.into();
        [true, false].map(|optimize| Self { name: name.into(), device: device.clone(), optimize })
    }

    fn run(&self, trial: &Trial) -> Result<Vec<f64>, String> {
        let kernel = trial.cases[0].kernel(&self.device).optimize(self.optimize);
        trial.run(kernel).map_err(|why| self.fault(&why))
    }

    fn fault(&self, why: &str) -> String {
        format!("{}, with passes {}: {why}", self.name, if self.optimize { "on" } else { "off" })
    }
}

fn on_the_cpu(families: &[&str], count: usize) {
    // Left to itself, `simd` would not give such small grids code of their own.
    let eager = Simd::generating_on_every_instruction_set(Eagerness::Always);
    let eager =
        eager.into_iter().map(Device::with_backend).map(|it| (it.report().device.clone(), it));
    let opened = ["cpu", "simd-portable"].map(|name| (name.into(), Device::open(name).unwrap()));
    let devices = opened.into_iter().chain(eager);
    let mut settings: Vec<_> = devices.flat_map(|(name, it)| Setting::both(&name, it)).collect();
    settings.extend([ScheduleKind::Scalar, ScheduleKind::Compacted].map(|kind| {
        let forcing = Simd::open(&Options::default().eagerness(Eagerness::Forcing(kind))).unwrap();
        Setting {
            name: format!("the schedule {kind:?}"),
            device: Device::with_backend(forcing),
            optimize: true,
        }
    }));

    assert_trials(families, count, |trial| {
        // The sign of a zero result isn't promised, but they must agree on it.
        let bits = |values: Vec<f64>| -> Vec<_> {
            values.into_iter().map(|it| (!it.is_nan()).then_some(it.to_bits())).collect()
        };
        let reference = bits(settings[0].run(trial)?);
        settings[1..].iter().try_for_each(|setting| match bits(setting.run(trial)?) == reference {
            true => Ok(()),
            false => Err(setting.fault("its bits differ from those of `cpu`")),
        })
    });
}

#[test]
fn cpu_backends() {
    on_the_cpu(&["language", "grids", "floats"], 600);
}

#[test]
fn javascript_on_cpu_backends() {
    on_the_cpu(JAVASCRIPT, 200);
}

#[test]
fn double_precision() {
    on_the_cpu(&["doubles"], 200);
}

/// No tame kernel departs from JavaScript, so any check that fails is wrong.
#[test]
fn checked_mode() {
    let device = Device::open("cpu").unwrap();
    assert_trials(&["tame"], 200, |trial| {
        trial.run(trial.cases[0].kernel(&device).checked(true)).map(drop)
    });
}

/// A driver takes long to compile, so each kernel gets one setting, and the seeds take turns.
fn on_a_gpu(families: &[&str], settings: &[[Setting; 2]]) {
    // Of each device's three turns, two have the passes on.
    let turns: Vec<_> = settings.iter().flat_map(|[on, off]| [on, on, off]).collect();
    assert_trials(families, 2 * families.len() * turns.len(), |trial| {
        turns[trial.origin().1 / families.len() % turns.len()].run(trial).map(drop)
    });
}

fn on_gles(
    tier: Tier,
    name: &'static str,
    change: fn(gles::Options) -> gles::Options,
) -> [Setting; 2] {
    Setting::both(name, GlesDevice::open(&change(gles::Options::default().tier(tier))).unwrap())
}

fn gles2_settings() -> Vec<[Setting; 2]> {
    vec![
        on_gles(Tier::Gles2, "gles2", |it| it),
        on_gles(Tier::Gles2, "gles2 in tiles", |it| it.tiles(true)),
    ]
}

#[test]
fn gles2() {
    on_a_gpu(EXACT_EVERYWHERE, &gles2_settings());
}

#[test]
fn javascript_on_gles2() {
    on_a_gpu(JAVASCRIPT, &gles2_settings());
}

fn gles3_settings() -> Vec<[Setting; 2]> {
    vec![
        on_gles(Tier::Gles3, "gles3", |it| it),
        on_gles(Tier::Gles3, "gles3 in tiles", |it| it.tiles(true)),
        on_gles(Tier::Gles3, "gles3 packed", |it| it.packed(true)),
    ]
}

#[test]
fn gles3() {
    on_a_gpu(EXACT_EVERYWHERE, &gles3_settings());
}

#[test]
fn javascript_on_gles3() {
    on_a_gpu(JAVASCRIPT, &gles3_settings());
}

fn gles31_settings() -> Vec<[Setting; 2]> {
    vec![
        on_gles(Tier::Gles31, "gles31", |it| it),
        on_gles(Tier::Gles31, "gles31 in tiles", |it| it.tiles(true).work_group_memory(true)),
    ]
}

#[test]
fn gles31() {
    on_a_gpu(EXACT_EVERYWHERE, &gles31_settings());
}

#[test]
fn javascript_on_gles31() {
    on_a_gpu(JAVASCRIPT, &gles31_settings());
}

fn wgpu_settings() -> Vec<[Setting; 2]> {
    let open = |name, options| Setting::both(name, WgpuDevice::open(&options).unwrap());
    vec![
        open("wgpu", wgpu::Options::default()),
        open("wgpu, guarded and in tiles", wgpu::Options::default().guarded(true).tiles(true)),
    ]
}

#[test]
fn wgpu() {
    on_a_gpu(EXACT_EVERYWHERE, &wgpu_settings());
}

#[test]
fn javascript_on_wgpu() {
    on_a_gpu(JAVASCRIPT, &wgpu_settings());
}

#[test]
fn a_failure_is_shrunk_to_little_more_than_its_cause() {
    let fault = |trial: &Trial| match trial.cases[0].source.contains("Math.imul") {
        true => Err("it multiplies".to_owned()),
        false => Ok(()),
    };
    let has_shrunk = Cell::new(false);
    assert_trials(&["language"], 10, |trial| {
        let size = trial.cases[0].source.len();
        if size > 2000 && fault(trial).is_err() && !has_shrunk.replace(true) {
            let (small, _) = shrink(trial, "it multiplies", fault).unwrap();
            let source = &small.cases[0].source;
            assert!(source.contains("Math.imul") && source.len() < 300, "{source}");
        }
        Ok(())
    });
    assert!(has_shrunk.get());
}
