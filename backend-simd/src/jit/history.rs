//! What a program remembers of each kind of launch, to tell when code of its own pays.
//!
//! It does once the general code has taken, or is about to take, as long as compiling would. So
//! launches that are never alike cost at most about twice what they would with foresight.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use percell_core::backend::Launch;
use smallvec::SmallVec;

use super::routine::Routine;

/// Beyond this many kinds, the one that was seen longest ago is forgotten.
const CAPACITY: usize = 64;

/// All that an interior depends on: the size, the arrays' shapes and the structural uniforms.
#[derive(Clone, PartialEq)]
pub struct Key(SmallVec<[u32; 16]>);

/// Times are in nanoseconds, summed over threads.
#[derive(Clone, Default)]
pub struct Record {
    /// What all such launches took.
    pub spent: f32,
    /// What the last took, with the code that it has now.
    pub last: Option<f32>,
    /// Once it has been compiled: the interior's routine, unless there is none.
    pub interior: Option<Option<Arc<Routine>>>,
}

/// The latest first.
#[derive(Default)]
pub struct History(Mutex<Vec<(Key, Record)>>);

impl Key {
    pub fn of(launch: &Launch<'_>, structural: &[usize]) -> Self {
        let mut words = SmallVec::from_slice(&launch.size);
        launch.inputs.iter().for_each(|it| words.extend(it.shape.iter().map(|&it| it as u32)));
        words.extend(structural.iter().map(|&at| launch.uniforms[at].bits() as u32));
        Self(words)
    }
}

impl History {
    fn lock(&self) -> MutexGuard<'_, Vec<(Key, Record)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &Key) -> Record {
        self.lock().iter().find(|it| it.0 == *key).map(|it| it.1.clone()).unwrap_or_default()
    }

    pub fn set(&self, key: Key, record: Record) {
        let mut all = self.lock();
        match all.iter().position(|it| it.0 == key) {
            Some(at) => {
                all[at].1 = record;
                all[..=at].rotate_right(1);
            }
            None => {
                all.truncate(CAPACITY - 1);
                all.insert(0, (key, record));
            }
        }
    }
}
