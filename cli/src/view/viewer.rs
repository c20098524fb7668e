//! One window's kernel, picture and error.

use std::time::{Duration, Instant};

use anyhow::Result;
use percell::gles::{GlesDevice, Options};
use percell::{Buffer, Device};
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event_loop::ActiveEventLoop;

use super::animation::Animation;
use super::banner::Banner;
use super::layout::{Pointer, Rectangle};
use super::painter::{Painter, Slot};
use super::watch::Watch;
use super::window::Window;
use crate::call::Call;
use crate::files;

/// The window's first size when nothing else decides it. A small output is magnified toward it.
const USUAL_SIZE: [u32; 2] = [800, 600];

/// What the flags ask for, checked before a window opens.
pub struct Plan<'a> {
    call: &'a Call,
    output: Option<[u32; 2]>,
    /// A backend on the CPU, if one is to draw in place of the window's own GPU.
    host: Option<Device>,
}

fn wrong_call(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).into()
}

impl<'a> Plan<'a> {
    pub fn new(call: &'a Call) -> Result<Self> {
        call.check_names()?;
        let output = match call.output.as_ref().map(|it| it.0.as_slice()) {
            None => None,
            Some(&[width @ 1..=0xffff, height @ 1..=0xffff]) => Some([width as u32, height as u32]),
            Some(_) => Err(wrong_call("a window's --output is a width and a height, 1 to 65535"))?,
        };
        if call.gles.gpu.is_some() {
            return Err(wrong_call("a window draws on its display's GPU, so it takes no --gpu"));
        }
        let on_gpu = match call.backend.as_str() {
            "auto" => !call.needs_cpu(),
            name => Options::named(name).is_ok(),
        };
        let host = (!on_gpu).then(|| call.gles.open(&call.backend, true)).transpose()?;
        Ok(Self { call, output, host })
    }

    fn window_size(&self) -> Size {
        if let Some([width, height]) = self.output {
            let scale = (USUAL_SIZE[0] / width).min(USUAL_SIZE[1] / height).max(1);
            return PhysicalSize::new(width * scale, height * scale).into();
        }
        match self.call.arguments.iter().find_map(|(_, value)| files::picture_size(value)) {
            Some(size) => PhysicalSize::<u32>::from(size).into(),
            None => LogicalSize::<u32>::from(USUAL_SIZE).into(),
        }
    }
}

/// A frame that is ready to be painted.
struct Picture {
    texture: u32,
    size: [u32; 2],
    /// Owns the texture, if a GPU drew it.
    _buffer: Buffer,
}

pub struct Viewer<'a> {
    pub pointer: Pointer,
    pub next_frame: Instant,
    output: Option<[u32; 2]>,
    watch: Watch,
    animation: Animation<'a>,
    picture: Option<Picture>,
    title: Title,
    /// The device, if it lives in the window's context.
    gpu: Option<GlesDevice>,
    painter: Painter,
    /// Last, because all else needs its context while it is dropped.
    pub window: Window,
}

impl<'a> Viewer<'a> {
    pub fn open(plan: Plan<'a>, events: &ActiveEventLoop) -> Result<Self> {
        let call = plan.call;
        let name = format!("{} - percell", call.file.display());
        let window = Window::open(events, &name, plan.window_size())?;
        let painter = Painter::new(&window)?;
        let (device, gpu) = match plan.host {
            Some(device) => (device, None),
            None => {
                let options = Options::named(&call.backend).unwrap_or_default();
                let gpu = window.adopt(&options.packed(call.gles.packed))?;
                (gpu.clone().into(), Some(gpu))
            }
        };
        let name = format!("{name} on {}", device.report().backend);
        Ok(Self {
            pointer: Pointer::default(),
            next_frame: Instant::now(),
            output: plan.output,
            watch: Watch::new(&call.file),
            animation: Animation::new(call, device)?,
            picture: None,
            title: Title {
                name,
                since: Instant::now(),
                frames: 0,
                period: window.refresh_period(),
            },
            gpu,
            painter,
            window,
        })
    }

    pub fn restart(&mut self) {
        self.animation.reload();
        self.animation.rewind();
    }

    pub fn redraw(&mut self) -> Result<()> {
        // A little early, so that where the swap waits for the monitor it sets the pace alone.
        self.next_frame = Instant::now() + self.title.period.mul_f32(0.9);
        let was_failing = self.animation.error().is_some();
        self.watch.add(self.animation.imported.paths().iter());
        let saved = self.watch.was_saved();
        if saved {
            self.animation.reload();
        }
        let window = self.window.fit_surface();
        self.advance(window)?;
        if saved && was_failing && self.animation.error().is_none() {
            eprintln!("the kernel runs again");
        }

        let picture =
            self.picture.as_ref().map(|it| (it.texture, Rectangle::fitted(it.size, window)));
        let banner = self.animation.error().map(|text| self.banner(text, window)).transpose()?;
        self.painter.paint(picture.into_iter().chain(banner));
        self.title.count_frame(&self.window);
        self.window.present()
    }

    fn advance(&mut self, window: [u32; 2]) -> Result<()> {
        let size = self.output.unwrap_or(window);
        let finish = |buffer: &Buffer| {
            let texture = match &self.gpu {
                Some(gpu) => gpu.export(buffer)?.name,
                None => {
                    let pixels = buffer.to_pixels()?;
                    let rows: Vec<_> = pixels.chunks_exact(size[0] as usize * 4).rev().collect();
                    self.painter.upload(Slot::Picture, size, &rows.concat())?
                }
            };
            Ok(Picture { texture, size, _buffer: buffer.clone() })
        };
        let (pointer, first) = (self.pointer.take(size, window), self.picture.is_none());
        if let Some(picture) = self.animation.advance(size, pointer, first, finish)? {
            self.picture = Some(picture);
        }
        Ok(())
    }

    fn banner(&self, text: &str, window: [u32; 2]) -> Result<(u32, Rectangle)> {
        let Banner { size, pixels } = Banner::new(text, window, self.window.handle.scale_factor());
        let place = Rectangle { corner: [0, (window[1] - size[1]) as i32], size };
        Ok((self.painter.upload(Slot::Banner, size, &pixels)?, place))
    }
}

/// Shows the frame rate, once a second.
struct Title {
    name: String,
    since: Instant,
    frames: u32,
    /// That of the monitor which the window was last seen on.
    period: Duration,
}

impl Title {
    fn count_frame(&mut self, window: &Window) {
        self.frames += 1;
        let seconds = self.since.elapsed().as_secs_f64();
        if seconds >= 1.0 {
            let rate = f64::from(self.frames) / seconds;
            window.handle.set_title(&format!("{}, {rate:.0} frames a second", self.name));
            (self.since, self.frames, self.period) = (Instant::now(), 0, window.refresh_period());
        }
    }
}
