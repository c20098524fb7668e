//! How a call is timed. js/time.js and rivals/run.py follow the same rule.

use std::time::{Duration, Instant};

use anyhow::Result;

const MIN_CALLS: usize = 3;
const MAX_CALLS: usize = 1000;
const BUDGET: Duration = Duration::from_millis(400);

/// The quickest call, and the last one's result.
pub struct Timed {
    pub milliseconds: f64,
    pub result: Vec<f32>,
}

/// Calls once to compile, and then until the budget is spent.
pub fn best_of<T: Into<f64>>(mut call: impl FnMut() -> percell::Result<Vec<T>>) -> Result<Timed> {
    let mut result = call()?;
    let (mut calls, mut spent, mut best) = (0, Duration::ZERO, Duration::MAX);
    while calls < MIN_CALLS || (calls < MAX_CALLS && spent < BUDGET) {
        let start = Instant::now();
        result = call()?;
        let elapsed = start.elapsed();
        (calls, spent, best) = (calls + 1, spent + elapsed, best.min(elapsed));
    }
    let result = result.into_iter().map(|it| it.into() as f32).collect();
    Ok(Timed { milliseconds: best.as_secs_f64() * 1e3, result })
}

/// Likewise, into a ready buffer of so many numbers.
pub fn best_into(
    numbers: usize,
    mut call: impl FnMut(&mut [f32]) -> percell::Result<()>,
) -> Result<Timed> {
    let mut result = vec![f32::NAN; numbers];
    let timed = best_of(|| call(&mut result).map(|()| Vec::<f32>::new()))?;
    Ok(Timed { result, ..timed })
}
