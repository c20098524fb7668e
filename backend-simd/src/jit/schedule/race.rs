//! Times each nominated schedule in a launch or two, and then keeps the fastest.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Schedule;

/// A schedule's first launch includes compiling it.
const TRIALS: u32 = 2;
/// One whose first launch takes this many times the best so far gets no second.
const HOPELESS: f32 = 2.0;

pub struct Race {
    /// The likeliest first.
    schedules: Vec<Schedule>,
    times: Mutex<Vec<Times>>,
    /// What compiling may add to a first launch.
    compile_time: f32,
}

#[derive(Clone, Copy)]
struct Times {
    launches: u32,
    best: f32,
}

impl Race {
    pub fn new(schedules: Vec<Schedule>, compile_time: f32) -> Self {
        let times = vec![Times { launches: 0, best: f32::INFINITY }; schedules.len()];
        Self { schedules, times: Mutex::new(times), compile_time }
    }

    fn times(&self) -> MutexGuard<'_, Vec<Times>> {
        self.times.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The schedule for the next launch, and its number.
    pub fn next(&self) -> (usize, &Schedule) {
        let number = choose(&self.times(), self.compile_time);
        (number, &self.schedules[number])
    }

    pub fn record(&self, number: usize, time: f32) {
        let Times { launches, best } = &mut self.times()[number];
        (*launches, *best) = (launches.saturating_add(1), best.min(time));
    }
}

fn choose(times: &[Times], compile_time: f32) -> usize {
    let fastest = (0..times.len()).min_by(|&a, &b| times[a].best.total_cmp(&times[b].best));
    let fastest = fastest.expect("a race has a schedule");
    let deserves_a_trial = |it: &Times| {
        it.launches == 0
            || (it.launches < TRIALS && it.best < HOPELESS * times[fastest].best + compile_time)
    };
    times.iter().position(deserves_a_trial).unwrap_or(fastest)
}

#[test]
fn each_schedule_is_tried_and_the_fastest_stays() {
    let race = Race::new(vec![Schedule::Direct, Schedule::Direct, Schedule::Direct], 5.0);
    // The second is the fastest once it is compiled, and the third is hopeless.
    let mut times =
        [vec![14.0, 10.0], vec![12.0, 8.0, 9.0, 30.0, 8.0], vec![40.0]].map(Vec::into_iter);
    let chosen = [(); 8].map(|()| {
        let number = race.next().0;
        race.record(number, times[number].next().unwrap());
        number
    });
    assert_eq!(chosen, [0, 0, 1, 1, 2, 1, 1, 1]);
}
