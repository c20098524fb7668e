//! Noticing that a file was saved.
//!
//! The path is read ten times a second. Unlike the system's notifications, that follows a rename, a
//! link and a network drive alike.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

const INTERVAL: Duration = Duration::from_millis(100);

/// The contents are part of it because a clock may tick more slowly than an editor saves.
type State = Option<(Option<SystemTime>, Vec<u8>)>;

fn state(path: &Path) -> State {
    // Reading a pipe would use it up, or wait.
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.modified().ok(), fs::read(path).ok()?))
}

pub struct Watch<'a> {
    path: &'a Path,
    reported: State,
    latest: State,
    looked: Instant,
}

impl<'a> Watch<'a> {
    pub fn new(path: &'a Path) -> Self {
        let state = state(path);
        Self { path, reported: state.clone(), latest: state, looked: Instant::now() }
    }

    /// Whether the file has changed and then come to rest. In the middle of a save it may be
    /// missing, empty or half written.
    pub fn was_saved(&mut self) -> bool {
        if self.looked.elapsed() < INTERVAL {
            return false;
        }
        let before = std::mem::replace(&mut self.latest, state(self.path));
        self.looked = Instant::now();
        let saved = self.latest == before && self.latest != self.reported;
        if saved {
            self.reported = before;
        }
        saved
    }
}
