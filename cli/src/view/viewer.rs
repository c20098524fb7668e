//! One window's kernel, picture and error.

use std::time::{Duration, Instant};

use anyhow::Result;
use percell::Buffer;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use super::animation::Animation;
use super::banner::Banner;
use super::layout::Pointer;
use super::screen::{Picture, Runner, Screen};
use super::watch::Watch;
use super::wrong_call;
use crate::call::Call;
use crate::files;

/// The window's first size when nothing else decides it. A small output is magnified toward it.
const USUAL_SIZE: [u32; 2] = [800, 600];

/// What the flags ask for, checked before a window opens.
pub struct Plan<'a> {
    call: &'a Call,
    output: Option<[u32; 2]>,
    runner: Runner,
}

impl<'a> Plan<'a> {
    pub fn new(call: &'a Call) -> Result<Self> {
        call.check_names()?;
        let output = match call.output.as_ref().map(|it| it.0.as_slice()) {
            None => None,
            Some(&[width @ 1..=0xffff, height @ 1..=0xffff]) => Some([width as u32, height as u32]),
            Some(_) => Err(wrong_call("a window's --output is a width and a height, 1 to 65535"))?,
        };
        Ok(Self { call, output, runner: Runner::new(call)? })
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

pub struct Viewer<'a> {
    pub pointer: Pointer,
    pub next_frame: Instant,
    output: Option<[u32; 2]>,
    watch: Watch,
    animation: Animation<'a>,
    picture: Option<Picture>,
    title: Title,
    /// Last, because a device may need its context while all else is dropped.
    pub screen: Screen,
}

impl<'a> Viewer<'a> {
    pub fn open(plan: Plan<'a>, events: &ActiveEventLoop) -> Result<Self> {
        let call = plan.call;
        let name = format!("{} - percell", call.file.display());
        let attributes =
            Window::default_attributes().with_title(&name).with_inner_size(plan.window_size());
        let (screen, device) = Screen::open(events, attributes, plan.runner)?;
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
                period: refresh_period(screen.window()),
            },
            screen,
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
        let window = self.screen.fit()?;
        self.advance(window)?;
        if saved && was_failing && self.animation.error().is_none() {
            eprintln!("the kernel runs again");
        }

        let scale = self.screen.window().scale_factor();
        let banner = self.animation.error().map(|text| Banner::new(text, window, scale));
        self.title.count_frame(self.screen.window());
        self.screen.show(self.picture.as_ref(), banner, window)
    }

    fn advance(&mut self, window: [u32; 2]) -> Result<()> {
        let size = self.output.unwrap_or(window);
        let finish = |buffer: &Buffer| self.screen.picture(buffer, size);
        let (pointer, first) = (self.pointer.take(size, window), self.picture.is_none());
        if let Some(picture) = self.animation.advance(size, pointer, first, finish)? {
            self.picture = Some(picture);
        }
        Ok(())
    }
}

/// How long the window's monitor shows a frame.
fn refresh_period(window: &Window) -> Duration {
    let rate = window.current_monitor().and_then(|it| it.refresh_rate_millihertz());
    Duration::from_secs(1000) / rate.filter(|&it| it > 0).unwrap_or(60_000)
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
            window.set_title(&format!("{}, {rate:.0} frames a second", self.name));
            (self.since, self.frames, self.period) = (Instant::now(), 0, refresh_period(window));
        }
    }
}
