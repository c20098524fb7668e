//! One of wgpu's callbacks, as something to look at or to await.

use std::sync::{Arc, Mutex};
use std::task::Waker;

use percell_gpu::lock;

#[derive(Default)]
pub struct Signal(Mutex<State>);

#[derive(Default)]
struct State {
    is_raised: bool,
    waker: Option<Waker>,
}

impl Signal {
    /// A signal, and the callback that raises it.
    pub fn new() -> (Arc<Self>, impl FnOnce() + Send + 'static) {
        let signal = Arc::<Self>::default();
        (signal.clone(), move || {
            let before =
                std::mem::replace(&mut *lock(&signal.0), State { is_raised: true, waker: None });
            before.waker.into_iter().for_each(Waker::wake);
        })
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub fn is_raised(&self) -> bool {
        lock(&self.0).is_raised
    }

    /// Only a browser calls back without being polled.
    #[cfg(target_arch = "wasm32")]
    pub async fn raised(&self) {
        use std::task::Poll;

        std::future::poll_fn(|context| {
            let mut state = lock(&self.0);
            if state.is_raised {
                return Poll::Ready(());
            }
            state.waker = Some(context.waker().clone());
            Poll::Pending
        })
        .await;
    }
}
