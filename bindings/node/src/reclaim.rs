//! Frees the buffers of textures that nobody deleted.
//!
//! Node runs finalizers only when its event loop turns, so a synchronous loop would keep them all.
//! But the collector clears weak references at once, and it runs sooner when it is told of memory
//! outside its heap.

use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::Weak;

use napi::bindgen_prelude::*;
use napi::check_status;

use crate::buffer::Slot;

/// The least that a buffer counts for, as even a tiny one holds a driver's objects.
const MIN_BYTES: usize = 16 << 10;
/// The list is swept each time it has grown by this many bytes, or less often once it is long.
const SWEEP_BYTES: usize = 8 << 20;

struct Watched {
    object: sys::napi_ref,
    slot: Weak<Slot>,
    bytes: usize,
}

#[derive(Default)]
struct Watchlist {
    /// The environment that the references belong to. A thread has one at a time.
    env: sys::napi_env,
    watched: Vec<Watched>,
    bytes: usize,
    next_sweep: usize,
}

thread_local! {
    static WATCHLIST: RefCell<Watchlist> = RefCell::default();
}

/// Empties `slot`, at some later call, once `object` is unreachable.
pub fn watch(env: &Env, object: Unknown<'_>, slot: Weak<Slot>, bytes: usize) -> Result<()> {
    let (mut weak, bytes) = (null_mut(), bytes.max(MIN_BYTES));
    // SAFETY: the object is alive in this environment.
    check_status!(unsafe { sys::napi_create_reference(env.raw(), object.raw(), 0, &mut weak) })?;
    let growth = WATCHLIST.with_borrow_mut(|list| {
        if list.env != env.raw() {
            *list = Watchlist { env: env.raw(), ..Watchlist::default() };
        }
        let before = list.bytes;
        if list.bytes >= list.next_sweep {
            list.sweep();
        }
        list.watched.push(Watched { object: weak, slot, bytes });
        list.bytes += bytes;
        list.bytes as i64 - before as i64
    });
    env.adjust_external_memory(growth).map(drop)
}

/// # Safety
///
/// `object` must be a reference of `env`, which must be this thread's.
unsafe fn is_collected(env: sys::napi_env, object: sys::napi_ref) -> bool {
    let (mut scope, mut value) = (null_mut(), null_mut());
    // SAFETY: the caller's promise. The scope is closed at once, as a handle that outlived this
    // look would keep the object from being collected.
    unsafe {
        sys::napi_open_handle_scope(env, &mut scope);
        let status = sys::napi_get_reference_value(env, object, &mut value);
        sys::napi_close_handle_scope(env, scope);
        status == sys::Status::napi_ok && value.is_null()
    }
}

impl Watchlist {
    fn sweep(&mut self) {
        let env = self.env;
        self.watched.retain(|Watched { object, slot, .. }| {
            let slot = slot.upgrade().filter(|it| it.borrow().is_some());
            // SAFETY: the reference is this environment's, and is deleted only below.
            if slot.is_some() && !unsafe { is_collected(env, *object) } {
                return true;
            }
            drop(slot.map(|it| it.take()));
            // SAFETY: likewise, and the entry goes with it.
            unsafe { sys::napi_delete_reference(env, *object) };
            false
        });
        self.bytes = self.watched.iter().map(|it| it.bytes).sum();
        self.next_sweep = self.bytes + SWEEP_BYTES.max(self.watched.len() * MIN_BYTES / 2);
    }
}
