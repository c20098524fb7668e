//! The objects that Kotlin holds. It has numbers for them and not pointers, so closing one twice,
//! or while another thread uses it, does no harm.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jni::objects::JObject;
use jni::sys::jlong;
use jni::{Env, EnvUnowned, jni_sig, jni_str};

use crate::failure::{Failure, Result, enter};

static OBJECTS: Mutex<BTreeMap<jlong, Arc<dyn Any + Send + Sync>>> = Mutex::new(BTreeMap::new());

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub trait Held: Any + Send + Sync + Sized {
    /// What messages call it.
    const NAME: &str;

    /// Keeps it until Kotlin frees the number that this gives.
    fn keep(self) -> jlong {
        static NEXT: AtomicI64 = AtomicI64::new(1);
        let id = NEXT.fetch_add(1, Relaxed);
        lock(&OBJECTS).insert(id, Arc::new(self));
        id
    }

    /// The object of a `Handle`. Taking that, and not its number, keeps it from being collected
    /// in between.
    fn of(env: &mut Env<'_>, handle: &JObject<'_>) -> Result<Arc<Self>> {
        let id = env.get_field(handle, jni_str!("id"), jni_sig!("J"))?.j()?;
        let object = lock(&OBJECTS).get(&id).cloned();
        object.and_then(|it| it.downcast().ok()).ok_or(Failure::Closed(Self::NAME))
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_free(env: EnvUnowned, _: JObject, id: jlong) {
    enter(env, |_| {
        // Dropping a device waits for its thread, so that happens outside the lock.
        let object = lock(&OBJECTS).remove(&id);
        drop(object);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_percell_Native_heldCount(env: EnvUnowned, _: JObject) -> jlong {
    enter(env, |_| Ok(lock(&OBJECTS).len() as jlong))
}
