//! Lets one `async` function serve the callers that block and those that must not.
//!
//! A future that waits for a GPU asks [`may_block`]. Under [`block_on`] it may, and waits inside the
//! driver, which is quickest. Under any other executor it looks at a fence and [yields](yield_now).

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll, Wake, Waker};

use crate::host::DefaultFloats;

/// A future that a trait object can return.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The waker by which a future recognises [`block_on`]. It has nobody to wake.
static BLOCKING: LazyLock<Waker> = LazyLock::new(|| Arc::new(Blocking { _size: 0 }).into());

struct Blocking {
    /// With no size, the waker would point past its allocation, which a leak checker then takes for lost.
    _size: u8,
}

impl Wake for Blocking {
    fn wake(self: Arc<Self>) {}
}

/// Runs one of percell's own futures to its end on this thread.
#[inline]
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (_floats, mut future) = (DefaultFloats::enter(), pin!(future));
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(&BLOCKING)) {
            return value;
        }
    }
}

/// Whether the caller is being polled by [`block_on`].
pub async fn may_block() -> bool {
    poll_fn(|context| Poll::Ready(context.waker().data() == BLOCKING.data())).await
}

/// Returns to the executor once, and asks to be polled again.
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}
