//! Two galaxies pass each other: a kernel map gives positions and velocities in one pass, and the run
//! goes on in the background while this thread shows its progress.

#[path = "../common/mod.rs"]
mod common;

use std::time::Duration;

use percell::{Buffer, Device, Pipeline, Result};

pub(crate) const DT: f32 = 0.04;
/// Gravity stops growing at about this distance.
pub(crate) const SOFTENING: f32 = 0.15;

/// Each body's `[x, y, mass]` and velocity: twice a heavy core, and then the stars that circle it.
pub(crate) fn galaxies(stars: usize) -> (Vec<[f32; 3]>, Vec<[f32; 2]>) {
    let galaxy = |side: f32| {
        let ([x, y], [vx, vy]) = ([-1.29 * side, -1.53 * side], [0.5 * side, -0.03 * side]);
        let star = move |index: usize| {
            let radius = 0.05 + 1.3 * index as f32 / stars as f32;
            let (sin, cos) = ((index * index) as f64 * 0.7548776662).sin_cos();
            let (sin, cos) = (sin as f32, cos as f32);
            let speed = radius / radius.hypot(SOFTENING).powf(1.5);
            let body = [x + radius * cos, y + radius * sin, 0.04 / stars as f32];
            (body, [vx - speed * sin, vy + speed * cos])
        };
        [([x, y, 1.0], [vx, vy])].into_iter().chain((0..stars).map(star))
    };
    galaxy(1.0).chain(galaxy(-1.0)).unzip()
}

/// Takes the bodies and their velocities, and gives both as they are after some steps.
pub(crate) fn simulation(device: &Device, bodies: usize, steps: usize) -> Result<Pipeline> {
    let step = device.kernel(include_str!("step.js")).name("step.js").output([bodies]).map("kick");
    let step = step.constant("dt", DT).constant("softening", SOFTENING).build()?;

    let mut plan = device.pipeline();
    let start = vec![plan.parameter(), plan.parameter()];
    let end = plan.repeat(steps, start, |plan, state| plan.call_map(&step, state));
    plan.build(end)
}

pub(crate) fn draw(device: &Device, bodies: &Buffer, size: [usize; 2]) -> Result<Buffer> {
    device.kernel(include_str!("draw.js")).name("draw.js").output(size).build()?.run((bodies,))
}

fn main() -> common::Result<()> {
    let device = common::device()?;
    let (bodies, velocities) = galaxies(2000);
    let task = simulation(&device, bodies.len(), 150)?.start((&bodies, &velocities));
    while !task.wait_timeout(Duration::from_millis(200)) {
        eprint!("{:3.0}%\r", 100.0 * task.progress());
    }
    common::save(&draw(&device, &task.wait()?[0], common::PICTURE)?, "nbody.png")
}
