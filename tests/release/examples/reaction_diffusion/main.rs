//! Grows coral from two chemicals: a kernel that feeds on its own result, which stays on the device.

#[path = "../common/mod.rs"]
mod common;

use percell::{Buffer, Device, Result};

/// Food everywhere, and scattered specks of the chemical that eats it.
const SOW: &str = "function () {
    const speck = Math.imul((this.thread.x >> 2) * 7919 + (this.thread.y >> 2), 0x9e3779b1);
    return Math.imul(speck ^ (speck >>> 15), 0x85ebca6b) >>> 24 < 8 ? [0.5, 0.9] : [1, 0];
}";

pub(crate) fn grow(device: &Device, mut cells: Buffer, steps: usize) -> Result<Buffer> {
    let step = device.kernel(include_str!("step.js")).name("step.js").build()?;
    for _ in 0..steps {
        cells = step.run((&cells,))?;
    }
    Ok(cells)
}

pub(crate) fn sow(device: &Device, size: [usize; 2]) -> Result<Buffer> {
    device.kernel(SOW).output(size).build()?.run(())
}

pub(crate) fn draw(device: &Device, cells: &Buffer, size: [usize; 2]) -> Result<Buffer> {
    let draw = device.kernel(include_str!("draw.js")).function(include_str!("../common/sample.js"));
    draw.name("draw.js").output(size).build()?.run((cells,))
}

fn main() -> common::Result<()> {
    let device = common::device()?;
    let cells = grow(&device, sow(&device, [300, 200])?, 4000)?;
    common::save(&draw(&device, &cells, common::PICTURE)?, "reaction_diffusion.png")
}
