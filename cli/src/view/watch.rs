//! Noticing that one of some files was saved.
//!
//! Each path is read ten times a second. Unlike the system's notifications, that follows a rename, a
//! link and a network drive alike.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const INTERVAL: Duration = Duration::from_millis(100);

/// The contents are part of it because a clock may tick more slowly than an editor saves.
type State = Option<(Option<SystemTime>, Vec<u8>)>;

fn state(path: &Path) -> State {
    // Reading a pipe would use it up, or wait.
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((metadata.modified().ok(), fs::read(path).ok()?))
}

pub struct Watch {
    files: BTreeMap<PathBuf, File>,
    looked: Instant,
}

struct File {
    reported: State,
    latest: State,
}

impl Watch {
    pub fn new(path: &Path) -> Self {
        let mut watch = Self { files: BTreeMap::new(), looked: Instant::now() };
        watch.add([&path.to_owned()]);
        watch
    }

    /// Follows these too, from how they are now.
    pub fn add<'a>(&mut self, paths: impl IntoIterator<Item = &'a PathBuf>) {
        for path in paths {
            if !self.files.contains_key(path) {
                let state = state(path);
                self.files.insert(path.clone(), File { reported: state.clone(), latest: state });
            }
        }
    }

    /// Whether a file has changed, and all have then come to rest. In the middle of a save one may be
    /// missing, empty or half written.
    pub fn was_saved(&mut self) -> bool {
        if self.looked.elapsed() < INTERVAL {
            return false;
        }
        let mut is_at_rest = true;
        for (path, file) in &mut self.files {
            is_at_rest &= std::mem::replace(&mut file.latest, state(path)) == file.latest;
        }
        self.looked = Instant::now();
        let saved = is_at_rest && self.files.values().any(|it| it.latest != it.reported);
        if saved {
            self.files.values_mut().for_each(|it| it.reported = it.latest.clone());
        }
        saved
    }
}
