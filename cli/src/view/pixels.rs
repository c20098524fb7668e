//! A window on Windows or macOS. Kernels run on any backend, and their pictures are read back.

use std::num::NonZeroU32;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use percell::{Buffer, Device};
use softbuffer::{Context, SoftBufferError, Surface};
use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

use super::banner::Banner;
use super::layout::Rectangle;
use super::open_window;
use crate::call::Call;

/// These systems always have a display.
pub fn check_display() -> Result<(), &'static str> {
    Ok(())
}

/// What is to run the kernel.
pub struct Runner(Device);

impl Runner {
    pub fn new(call: &Call) -> Result<Self> {
        Ok(Self(call.gles.open(&call.backend, true)?))
    }
}

/// A frame that is ready to be shown.
pub struct Picture {
    size: [u32; 2],
    /// RGBA, top row first.
    pixels: Vec<u8>,
}

pub struct Screen(Surface<Rc<Window>, Rc<Window>>);

fn cannot_draw(error: SoftBufferError) -> anyhow::Error {
    anyhow!("can't draw to the window: {error}")
}

impl Screen {
    /// Opens a window, and gives the device whose pictures it shows.
    pub fn open(
        events: &ActiveEventLoop,
        attributes: WindowAttributes,
        Runner(device): Runner,
    ) -> Result<(Self, Device)> {
        let window = Rc::new(open_window(events, attributes)?);
        let surface = Context::new(window.clone()).and_then(|it| Surface::new(&it, window));
        Ok((Self(surface.map_err(cannot_draw)?), device))
    }

    pub fn window(&self) -> &Window {
        self.0.window()
    }

    /// Follows the window's size, and gives it in pixels.
    pub fn fit(&mut self) -> Result<[u32; 2]> {
        let size = <[u32; 2]>::from(self.window().inner_size());
        let size = size.map(|it| NonZeroU32::new(it).unwrap_or(NonZeroU32::MIN));
        self.0.resize(size[0], size[1]).map_err(cannot_draw)?;
        Ok(size.map(NonZeroU32::get))
    }

    pub fn picture(&self, buffer: &Buffer, size: [u32; 2]) -> Result<Picture> {
        Ok(Picture { size, pixels: buffer.to_pixels()? })
    }

    pub fn show(
        &mut self,
        picture: Option<&Picture>,
        banner: Option<Banner>,
        window: [u32; 2],
    ) -> Result<()> {
        let mut frame = self.0.buffer_mut().map_err(cannot_draw)?;
        frame.fill(0);
        if let Some(Picture { size, pixels }) = picture {
            let rows = pixels.as_chunks().0.chunks_exact(size[0] as usize).rev();
            stretch(
                &rows.collect::<Vec<_>>(),
                Rectangle::fitted(*size, window),
                &mut frame,
                window,
            );
        }
        if let Some(Banner { size, pixels }) = banner {
            let rows = pixels.as_chunks().0.chunks_exact(size[0] as usize);
            stretch(&rows.collect::<Vec<_>>(), Rectangle::atop(size, window), &mut frame, window);
        }
        frame.present().map_err(cannot_draw)
    }
}

/// Fills a rectangle of the frame with the nearest pixels of some rows. The rows and the rectangle
/// count from the bottom, and the frame, whose pixels are `0x00RRGGBB`, from the top.
fn stretch(rows: &[&[[u8; 4]]], place: Rectangle, frame: &mut [u32], window: [u32; 2]) {
    let [left, bottom] = place.corner.map(|it| it as usize);
    let [width, height] = place.size.map(|it| it as usize);
    let nearest = |from: usize, to: usize| (0..to).map(move |at| (2 * at + 1) * from / (2 * to));
    let columns: Vec<_> = nearest(rows[0].len(), width).collect();
    let lines = frame.chunks_exact_mut(window[0] as usize).rev().skip(bottom);
    for (line, row) in lines.zip(nearest(rows.len(), height)) {
        for (pixel, &column) in line[left..].iter_mut().zip(&columns) {
            *pixel = u32::from_be_bytes(rows[row][column]) >> 8;
        }
    }
}
