//! Runs passes by name, so that a tool can list, dump and time them.
//!
//! The observer belongs to the thread, so it also sees the passes that a backend runs while it
//! compiles. An observer that wants times takes them itself.

use std::cell::RefCell;
use std::rc::Rc;

use super::is_too_large;
use crate::ir::{Module, validate};

/// Is told of each pass that runs.
pub trait PassObserver {
    /// A pass is about to run.
    fn before(&self, _pass: &'static str) {}

    /// The pass has made `module`.
    fn after(&self, pass: &'static str, module: &Module);
}

thread_local! {
    static OBSERVER: RefCell<Option<Rc<dyn PassObserver>>> = const { RefCell::new(None) };
}

/// Sets or clears this thread's observer.
pub fn set_observer(observer: Option<Rc<dyn PassObserver>>) {
    OBSERVER.set(observer);
}

/// Runs a pass under a name. A backend runs passes of its own through this too.
///
/// # Panics
///
/// In a debug build, if the pass makes an invalid module.
pub fn run_pass(name: &'static str, pass: impl FnOnce() -> Module) -> Module {
    let observer = OBSERVER.with_borrow(Option::clone);
    observer.iter().for_each(|it| it.before(name));
    let module = pass();
    observer.iter().for_each(|it| it.after(name, &module));
    if cfg!(debug_assertions)
        && !is_too_large(&module)
        && let Err(error) = validate(&module)
    {
        panic!("after the pass `{name}`: {}", error.message());
    }
    module
}
