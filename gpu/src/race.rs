//! Finds out whether a variant is faster with work-group memory.
//!
//! Some GPUs have none but their cache, and a barrier costs each something else. So the clock decides.

use std::time::Duration;

/// Each way is timed this often, since a driver may compile during a first run.
const TRIALS: usize = 2;
/// The share of the time that work-group memory must save.
const MIN_SAVING: f64 = 0.05;

/// How to do one run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Turn {
    pub shares: bool,
    pub is_timed: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Race {
    has_begun: bool,
    /// The seconds that a step took in each trial, without sharing and with it.
    times: [Vec<f64>; 2],
}

impl Race {
    pub fn next(&mut self) -> Turn {
        // A kernel that runs once pays for no trial.
        if !std::mem::replace(&mut self.has_begun, true) {
            return Turn::default();
        }
        let [alone, shared] = &self.times;
        if shared.len() < TRIALS {
            return Turn { shares: alone.len() > shared.len(), is_timed: true };
        }
        let best = |times: &[f64]| times.iter().copied().fold(f64::INFINITY, f64::min);
        Turn { shares: best(shared) < (1.0 - MIN_SAVING) * best(alone), is_timed: false }
    }

    pub fn record(&mut self, turn: Turn, took: Duration, steps: f64) {
        self.times[usize::from(turn.shares)].push(took.as_secs_f64() / steps);
    }

    /// Ends the race without sharing.
    pub fn forfeit(&mut self) {
        self.times[1] = vec![f64::INFINITY; TRIALS];
    }
}

#[test]
fn the_two_ways_take_turns_and_the_faster_stays() {
    for (shared, wins) in [([90, 8], true), ([9, 12], true), ([10, 10], false), ([30, 20], false)] {
        let (mut race, mut times) = (Race::default(), [[50, 10], shared].map(|it| it.into_iter()));
        let turns = [(); 7].map(|()| {
            let turn = race.next();
            if turn.is_timed {
                let took = times[usize::from(turn.shares)].next().unwrap();
                race.record(turn, Duration::from_millis(took), 1e9);
            }
            turn.shares
        });
        assert_eq!(turns, [false, false, true, false, true, wins, wins]);
        race.forfeit();
        assert_eq!(race.next(), Turn::default());
    }
}
