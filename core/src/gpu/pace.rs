//! Splits a run into draws or dispatches that are short enough for a mobile driver's watchdog.
//!
//! A run that is small by an estimate from the IR is one draw, and nobody waits for it. A larger
//! one starts with a draw that even a slow phone finishes soon, and sizes each further draw by the
//! time that the last one took.

use std::time::{Duration, Instant};

use super::Cost;
use crate::backend::Launch;

/// Watchdogs allow from about half a second to several.
const DRAW_TIME: Duration = Duration::from_millis(50);
const FIRST_STEPS: f64 = (1 << 27) as f64;
const MAX_GROWTH: f64 = 4.0;
/// Where the cost depends on the data, cheap cells say little about the next ones, so a draw grows
/// only to the larger of these.
const MAX_GUESSED_STEPS: f64 = 8.0 * FIRST_STEPS;
const MAX_GUESSED_INVOCATIONS: f64 = 65536.0;

/// How much a program may do in one draw, from what its draws have taken so far.
#[derive(Debug)]
pub struct Pace {
    steps: f64,
}

impl Default for Pace {
    fn default() -> Self {
        Self { steps: FIRST_STEPS }
    }
}

impl Pace {
    /// How many invocations the next draw may have.
    pub fn invocations(&self, cost: Cost) -> usize {
        let most = (MAX_GUESSED_STEPS / cost.steps).max(MAX_GUESSED_INVOCATIONS);
        (self.steps / cost.steps).min(if cost.is_guess { most } else { f64::INFINITY }) as usize
    }

    /// Takes note of how long a draw took.
    pub fn learn(&mut self, invocations: usize, cost: Cost, took: Duration) {
        let done = cost.in_all(invocations);
        let affordable = done * DRAW_TIME.div_duration_f64(took);
        self.steps = affordable.min(self.steps.max(done * MAX_GROWTH));
    }
}

/// When a long run stops to look for a fault, so that one runaway cell needn't wait for the others.
#[derive(Debug)]
pub struct Patience {
    started: Instant,
    next_pause: Duration,
}

impl Patience {
    /// For a run that starts now.
    pub fn new(can_fail: bool) -> Self {
        let next_pause = if can_fail { Duration::from_millis(250) } else { Duration::MAX };
        Self { started: Instant::now(), next_pause }
    }

    /// Whether it is time. Each pause comes twice as late as the last, so that they cost little.
    pub fn pauses(&mut self) -> bool {
        let spent = self.started.elapsed();
        let pauses = spent > self.next_pause;
        if pauses {
            self.next_pause = 2 * spent;
        }
        pauses
    }
}

/// Counts a run's work, in any unit, as its share of the launch's cells.
#[derive(Debug)]
pub struct Meter {
    done: usize,
    total: usize,
}

impl Meter {
    /// For a run with this much to do.
    pub fn new(total: usize) -> Self {
        Self { done: 0, total }
    }

    /// Tells the launch that more is done.
    pub fn advance(&mut self, launch: &Launch<'_>, more: usize) {
        let cells = |done| (launch.cells() as u128 * done as u128 / self.total as u128) as usize;
        let before = self.done;
        self.done += more;
        launch.advance(cells(self.done) - cells(before));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_draw_shrinks_the_next_and_a_quick_one_grows_it() {
        let cost = Cost { steps: 1024.0, is_guess: false };
        let mut pace = Pace::default();
        let first = pace.invocations(cost);
        pace.learn(first, cost, DRAW_TIME * 8);
        assert_eq!(pace.invocations(cost), first / 8);
        pace.learn(first / 8, cost, Duration::ZERO);
        assert_eq!(pace.invocations(cost), first / 2);
    }
}
