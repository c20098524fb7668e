//! `percell view`: a window that draws a kernel every frame, and follows its file.

mod animation;
mod banner;
mod layout;
// Windows and macOS have no OpenGL ES, so there a window shows pictures from host memory.
#[cfg_attr(any(windows, target_os = "macos"), path = "pixels.rs")]
#[cfg_attr(not(any(windows, target_os = "macos")), path = "gles/mod.rs")]
mod screen;
mod viewer;
mod watch;

use std::fmt::Display;
use std::time::Instant;

use anyhow::{Result, anyhow};
use winit::application::ApplicationHandler;
use winit::event::{KeyEvent, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::window::{Window, WindowAttributes, WindowId};

use crate::call::Call;
use viewer::{Plan, Viewer};

/// Shows the kernel until its window is closed.
pub fn show(call: &Call) -> Result<()> {
    let mut app = App { plan: Some(Plan::new(call)?), viewer: None, outcome: Ok(()) };
    connect()?.run_app(&mut app)?;
    app.outcome
}

fn connect() -> Result<EventLoop<()>> {
    let refusal = |reason: &str| {
        anyhow!(
            "there is no display to open a window on: {}\n  \
             = help: `percell run FILE --out picture.png` needs none",
            reason.trim_end_matches('.')
        )
    };
    screen::check_display().map_err(refusal)?;
    EventLoop::new().map_err(|error| refusal(&reason(&error)))
}

fn open_window(events: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Window> {
    events.create_window(attributes).map_err(|it| anyhow!("can't open a window: {}", reason(&it)))
}

/// What winit says of a failure, without the place in its own source.
fn reason(error: &impl Display) -> String {
    let text = error.to_string();
    let cause = text.strip_prefix("os error at ").and_then(|it| it.split_once(": "));
    cause.map_or(text.as_str(), |(_, cause)| cause).to_owned()
}

fn wrong_call(message: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).into()
}

struct App<'a> {
    /// Until the window can be opened.
    plan: Option<Plan<'a>>,
    viewer: Option<Viewer<'a>>,
    outcome: Result<()>,
}

impl App<'_> {
    fn stop(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        (self.viewer, self.outcome) = (None, outcome);
        events.exit();
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.plan.take().map(|plan| Viewer::open(plan, events)) {
            Some(Ok(viewer)) => self.viewer = Some(viewer),
            Some(Err(error)) => self.stop(events, Err(error)),
            None => {}
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(viewer) = &mut self.viewer else { return };
        match event {
            WindowEvent::RedrawRequested => {
                if let Err(error) = viewer.redraw() {
                    self.stop(events, Err(error));
                }
            }
            WindowEvent::CursorMoved { position, .. } => viewer.pointer.place = position.into(),
            WindowEvent::MouseInput { state, button: winit::event::MouseButton::Left, .. } => {
                viewer.pointer.set_button(state.is_pressed());
            }
            WindowEvent::KeyboardInput {
                event: KeyEvent { logical_key, state, repeat: false, .. },
                is_synthetic: false,
                ..
            } if state.is_pressed() => match logical_key.as_ref() {
                Key::Named(NamedKey::Escape) => self.stop(events, Ok(())),
                Key::Character("r" | "R") => viewer.restart(),
                _ => {}
            },
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.stop(events, Ok(())),
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(viewer) = &self.viewer else { return };
        if viewer.next_frame > Instant::now() {
            events.set_control_flow(ControlFlow::WaitUntil(viewer.next_frame));
        } else {
            // Wayland holds this back for as long as the window is hidden.
            viewer.screen.window().request_redraw();
            events.set_control_flow(ControlFlow::Wait);
        }
    }

    /// The context must go before the connection to the display does.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.viewer = None;
    }
}
