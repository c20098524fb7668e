//! A WebGL context. It belongs to the one thread that there is.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::Waker;
use std::thread::ThreadId;
use std::time::Duration;

use percell_core::{ErrorKind, Result};
use percell_gpu::{Queue, lock};
use wasm_bindgen::prelude::*;

use super::Driver;
use crate::gl::{Gl, Info};

/// A task that waits for the GPU sleeps for this share of the time so far, and at most for a frame.
const SLEEP_DIVISOR: u32 = 4;
const MAX_SLEEP: Duration = Duration::from_millis(16);

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: JsValue, milliseconds: u32);
}

/// A GL context. Programs and buffers keep it alive.
pub struct Context {
    pub info: Info,
    driver: Mutex<Driver>,
    is_in_session: AtomicBool,
}

impl Context {
    pub fn new(gl: Gl) -> Arc<Self> {
        let (info, driver) = (gl.info.clone(), Mutex::new(Driver::new(gl)));
        Arc::new(Self { info, driver, is_in_session: false.into() })
    }

    pub fn app_thread(&self) -> Option<ThreadId> {
        None
    }

    pub fn is_adopted(&self) -> bool {
        true
    }

    /// Uses the driver. `work` must not call this again.
    pub fn with<T>(&self, work: impl FnOnce(&mut Driver) -> Result<T>) -> Result<T> {
        self.enter(|| work(&mut lock(&self.driver)))
    }

    /// Does some work in one session, which makes its calls of [`Self::with`] cheap.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let opens = self.open_session()?;
        let outcome = work();
        match if opens { self.close_session() } else { Ok(()) } {
            // A lost context is the cause of any error that the work had.
            Err(error) if error.kind() == ErrorKind::DeviceLost => Err(error),
            left => outcome.and_then(|it| left.map(|()| it)),
        }
    }

    /// Opens a session unless one is open, and says whether it did.
    fn open_session(&self) -> Result<bool> {
        if self.is_in_session.load(Relaxed) {
            return Ok(false);
        }
        lock(&self.driver).gl.enter()?;
        self.is_in_session.store(true, Relaxed);
        Ok(true)
    }

    fn close_session(&self) -> Result<()> {
        self.is_in_session.store(false, Relaxed);
        lock(&self.driver).gl.leave()
    }

    /// What was dropped is freed by the next session.
    pub fn sweep_soon(&self) {}

    pub fn note_loss(&self) {
        lock(&self.driver).gl.note_loss();
    }
}

impl Queue for Context {
    fn insert_fence(&self) -> Result<()> {
        self.with(|driver| driver.gl.insert_fence())
    }

    fn has_reached_fence(&self) -> Result<bool> {
        self.with(|driver| driver.gl.has_reached_fence())
    }

    fn finish(&self) -> Result<()> {
        self.with(|driver| driver.gl.finish())
    }

    fn wake_later(&self, waker: &Waker, waited: Duration) {
        let (waker, sleep) = (waker.clone(), (waited / SLEEP_DIVISOR).min(MAX_SLEEP));
        set_timeout(Closure::once_into_js(|| waker.wake()), sleep.subsec_millis());
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let Driver { gl, inspector, painter, .. } = &mut *lock(&self.driver);
        (*inspector, *painter) = Default::default();
        gl.close();
    }
}
