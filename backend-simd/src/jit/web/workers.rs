//! Hands the rest of a run to workers, and waits for them without blocking. Times are in nanoseconds.
//!
//! This module's own memory isn't shared, so that it needs no build with atomics. Workers run the same
//! routines on an [`Image`] of the run, in a memory that is.

use std::future::poll_fn;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Poll, Waker};

use percell_core::Result;
use wasm_bindgen::prelude::*;

use super::executable::Module;
use super::image::Image;
use super::slices::{Backlog, TILE_TIME};
use crate::jit::frame::CheckedLaunch;
use crate::jit::run::GridRun;

/// The time that a run must save before it is worth messages to the workers and back.
const MESSAGE_TIME: f32 = 4_000_000.0;
/// What each byte that is copied adds to that.
const BYTE_TIME: f32 = 0.75;
/// Each worker has at least this many tiles to take, so that uneven ones even out.
const TILES_PER_WORKER: usize = 16;
/// Tiles are made longer where there would be more than about this many.
const MAX_TILES: usize = 2048;

#[wasm_bindgen(raw_module = "percell:workers")]
extern "C" {
    /// How many workers a run could have now.
    #[wasm_bindgen(js_name = workerCount)]
    pub fn count() -> usize;

    /// The workers and their memory, unless so much of that can't be had.
    fn lease(bytes: f64) -> Option<Lease>;
    pub type Lease;

    #[wasm_bindgen(method)]
    pub fn write(this: &Lease, address: u32, bytes: &[u8]);

    #[wasm_bindgen(method)]
    pub fn read(this: &Lease, address: u32, bytes: &mut [u8]);

    /// `done` gets the milliseconds for which workers were busy, or nothing if they couldn't run.
    #[wasm_bindgen(method)]
    fn run(this: &Lease, general: &Module, interior: Option<&Module>, done: JsValue);

    #[wasm_bindgen(method)]
    fn release(this: &Lease);
}

/// Stops the workers when a run is cancelled, and lets the next have them.
struct Leased(Lease);

impl Drop for Leased {
    fn drop(&mut self) {
        self.0.release();
    }
}

#[derive(Default)]
struct Wait {
    outcome: Option<Option<f32>>,
    waker: Option<Waker>,
}

/// A run that has less time than this left stays where it is.
pub fn overhead(checked: &CheckedLaunch<'_>) -> f32 {
    let inputs = checked.inputs.iter().map(|it| it.bytes().len() as f32);
    let outputs = checked.outputs.iter().map(|it| it.bytes as f32);
    MESSAGE_TIME + BYTE_TIME * inputs.chain(outputs).sum::<f32>()
}

/// Computes a backlog, and returns how long the workers were busy in all. If they can't be had, it
/// returns `None` and has changed nothing.
pub async fn finish(
    run: &GridRun<'_, '_>,
    backlog: &Backlog,
    cell_time: f32,
) -> Result<Option<f32>> {
    let (workers, cells) = (count(), backlog.cells());
    let tile_cells = ((TILE_TIME / cell_time) as usize)
        .min(cells / (workers * TILES_PER_WORKER))
        .max(cells / MAX_TILES);
    let Some(image) = Image::new(run, backlog.clone(), tile_cells, workers) else {
        return Ok(None);
    };
    let modules = run.general.code.shared().zip(run.fastest().code.shared());
    let Some(((general, interior), leased)) =
        modules.and_then(|it| Some((it, Leased(lease(image.bytes().into())?))))
    else {
        return Ok(None);
    };
    image.write(&leased.0, cells < run.checked.launch.cells())?;

    let wait = Arc::new(Mutex::new(Wait::default()));
    leased.0.run(general, run.interior.and(Some(interior)), callback(wait.clone()));
    let milliseconds = poll_fn(|context| {
        let mut wait = lock(&wait);
        wait.waker = Some(context.waker().clone());
        wait.outcome.map_or(Poll::Pending, Poll::Ready)
    });
    let Some(milliseconds) = milliseconds.await else { return Ok(None) };
    image.read(&leased.0)?;
    run.checked.launch.advance(cells);
    Ok(Some(milliseconds * 1e6))
}

fn callback(wait: Arc<Mutex<Wait>>) -> JsValue {
    Closure::once_into_js(move |milliseconds: Option<f32>| {
        let waiting =
            std::mem::replace(&mut *lock(&wait), Wait { outcome: Some(milliseconds), waker: None });
        waiting.waker.into_iter().for_each(Waker::wake);
    })
}

fn lock(wait: &Mutex<Wait>) -> MutexGuard<'_, Wait> {
    wait.lock().unwrap_or_else(PoisonError::into_inner)
}
