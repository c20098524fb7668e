//! Removes half-written files when a signal, such as Ctrl-C's, ends the program.

use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The files to remove, if they still exist. A signal waits for as long as this is held.
pub fn leftovers() -> MutexGuard<'static, Vec<PathBuf>> {
    static LEFTOVERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The caller keeps the lock, so that no further file is made.
fn remove_leftovers() -> MutexGuard<'static, Vec<PathBuf>> {
    let leftovers = leftovers();
    leftovers.iter().for_each(|it| drop(std::fs::remove_file(it)));
    leftovers
}

/// From now on, has a signal remove the [`leftovers`] before it ends the program as it would have.
#[cfg(unix)]
pub fn watch() -> io::Result<()> {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use signal_hook::consts::TERM_SIGNALS;

    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if IS_WATCHING.swap(true, Relaxed) {
        return Ok(());
    }
    let fatal = TERM_SIGNALS.iter().chain(&[libc::SIGHUP]).filter(|&&it| !is_ignored(it));
    let mut signals = signal_hook::iterator::Signals::new(fatal)?;
    let watch = move || {
        for signal in &mut signals {
            let _kept = remove_leftovers();
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    };
    std::thread::Builder::new().name("percell signals".into()).spawn(watch).map(drop)
}

/// From now on, has Ctrl-C or the console's closing remove the [`leftovers`] before it ends the program.
#[cfg(windows)]
#[expect(unsafe_code, reason = "signal-hook can run no such work on Windows")]
pub fn watch() -> io::Result<()> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn SetConsoleCtrlHandler(handler: extern "system" fn(u32) -> i32, add: i32) -> i32;
    }
    /// Windows calls it on a thread of its own. 0 passes the event on to the default handler.
    extern "system" fn handle(_event: u32) -> i32 {
        std::mem::forget(remove_leftovers());
        0
    }
    static ADDED: std::sync::Once = std::sync::Once::new();
    let mut outcome = Ok(());
    ADDED.call_once(|| {
        if SetConsoleCtrlHandler(handle, 1) == 0 {
            outcome = Err(io::Error::last_os_error());
        }
    });
    outcome
}

/// Whether whoever started the program, such as `nohup`, wants it to outlive a signal.
#[cfg(unix)]
#[expect(unsafe_code, reason = "signal-hook can't ask what a signal does now")]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only writes the old.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
