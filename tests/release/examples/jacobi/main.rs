//! Finds the voltage around some electrodes: a pipeline that stops when its residual is small.

#[path = "../common/mod.rs"]
mod common;

use percell::{Buffer, Device, Reduction, Result};

/// The voltage of each cell that is part of an electrode, and 0 in the others.
const ELECTRODES: &str = "function () {
    const x = (this.thread.x + 0.5) / this.output.y, y = (this.thread.y + 0.5) / this.output.y;
    const discs = [[0.4, 0.62, 0.1, 1], [0.72, 0.33, 0.08, -1], [0.86, 0.72, 0.05, -1], [1.14, 0.42, 0.07, 1]];
    for (const [cx, cy, radius, volts] of discs) if (Math.hypot(x - cx, y - cy) < radius) return volts;
    return 0;
}";

/// Testing the residual waits for the device, so it is done once in this many steps.
const BATCH: usize = 100;

pub(crate) fn electrodes(device: &Device, size: [usize; 2]) -> Result<Buffer> {
    device.kernel(ELECTRODES).output(size).build()?.run(())
}

/// The voltages once no step changes any by more than `tolerance`, and how many steps that took.
pub(crate) fn solve(
    device: &Device,
    electrodes: &Buffer,
    tolerance: f64,
) -> Result<(Buffer, usize)> {
    let relax = || device.kernel(include_str!("relax.js")).name("relax.js");
    let (relax, relax_and_measure) = (relax().build()?, relax().map("change").build()?);

    let mut plan = device.pipeline();
    let (fixed, zero) = (plan.parameter(), plan.value(0));
    let [volts, batch] = plan.repeat(10_000, [fixed, zero], |plan, [volts, _]| {
        let [volts] =
            plan.repeat(BATCH - 1, [volts], |plan, [volts]| [plan.call(&relax, [volts, fixed])]);
        let measured = plan.call_map(&relax_and_measure, [volts, fixed]);
        let residual = plan.reduce(measured[1], Reduction::Max);
        plan.stop_if(residual, move |residual| residual <= tolerance);
        [measured[0], plan.iteration()]
    });

    let results = plan.build([volts, batch])?.run((electrodes,))?;
    Ok((results[0].clone(), (results[1].to_vec()?[0] as usize + 1) * BATCH))
}

pub(crate) fn draw(device: &Device, volts: &Buffer, size: [usize; 2]) -> Result<Buffer> {
    let draw = device.kernel(include_str!("draw.js")).function(include_str!("../common/sample.js"));
    draw.name("draw.js").output(size).build()?.run((volts,))
}

fn main() -> common::Result<()> {
    let device = common::device()?;
    let (volts, steps) = solve(&device, &electrodes(&device, [300, 200])?, 1e-6)?;
    println!("Settled after {steps} steps.");
    common::save(&draw(&device, &volts, common::PICTURE)?, "jacobi.png")
}
