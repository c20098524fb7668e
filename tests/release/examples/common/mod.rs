//! What the simulations share.

use percell::{Buffer, Device};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The size of the pictures that they save.
pub const PICTURE: [usize; 2] = [900, 600];

/// The backend that the command line names, or `auto`.
pub fn device() -> Result<Device> {
    let device = Device::open(std::env::args().nth(1).as_deref().unwrap_or("auto"))?;
    println!("Running on {}.", device.report().backend);
    Ok(device)
}

pub fn save(picture: &Buffer, path: &str) -> Result<()> {
    let [height, width] = [0, 1].map(|axis| picture.shape()[axis] as u32);
    image::save_buffer(path, &picture.to_pixels()?, width, height, image::ColorType::Rgba8)?;
    println!("Saved {path}.");
    Ok(())
}
