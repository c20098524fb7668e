//! Runs that don't block.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::Duration;

use percell::{Device, ErrorKind, Kernel, Task};

use crate::refused;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// The least executor that there can be.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, waker) = (pin!(future), Arc::new(Unpark(thread::current())).into());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(value) => return value,
            Poll::Pending => thread::park(),
        }
    }
}

/// It takes minutes at least, so a test ends only if it can be stopped.
fn slow(device: &Device) -> Kernel {
    let source = "function () { let v = this.thread.x; for (let i = 0; i < 20000; i++) v = v * 0.5 + Math.sin(v); return v; }";
    device.kernel(source).output([2048, 2048]).build().unwrap()
}

fn until_begun<T>(task: &Task<T>) {
    while task.progress() == 0.0 {
        assert!(!task.wait_timeout(Duration::from_millis(1)));
    }
}

on_every_backend! {
    fn listeners_hear_of_the_end_once_and_share_the_result(device) {
        let ramp = device.kernel("function () { return this.thread.x; }").output([3]).build().unwrap();
        let (tell, told) = std::sync::mpsc::channel();
        let listen = |task: &percell::Task<_>, word: &'static str| {
            let tell = tell.clone();
            task.on_finish(move || tell.send(word).unwrap());
        };
        let task = ramp.start(());
        listen(&task, "before");
        assert_eq!(told.recv(), Ok("before"));
        listen(&task, "after");
        assert_eq!(told.try_recv(), Ok("after"));
        for _ in 0..2 {
            assert_eq!(task.result().unwrap().to_vec().unwrap(), [0.0, 1.0, 2.0]);
        }
        listen(&ramp.start(()), "dropped");
        drop(tell);
        assert_eq!(told.iter().collect::<Vec<_>>(), ["dropped"]);
    }

    fn a_task_is_waited_for_polled_or_awaited(device) {
        let double = device.kernel("function (a) { return a[this.thread.x] * 2; }").build().unwrap();
        let mut values = vec![1.0, 2.0];
        let (waited, polled) = (double.start((&values,)), double.start((&values,)));
        values.fill(0.0);
        assert_eq!(waited.wait().unwrap().to_vec().unwrap(), [2.0, 4.0]);
        while !polled.is_finished() {
            thread::yield_now();
        }
        assert_eq!(polled.progress(), 1.0);
        let awaited = block_on(async { double.start((polled.await?,)).await });
        assert_eq!(awaited.unwrap().to_vec().unwrap(), [4.0, 8.0]);
    }

    fn a_fetched_buffer_has_the_same_contents(device) {
        let wide = device.kernel("function (a) { return [a[this.thread.x] * 3 + 1, 0]; }").build().unwrap();
        let fetched = wide.run((&[1, 1 << 30],)).unwrap().fetch().wait().unwrap();
        assert_eq!(fetched.shape(), [2, 2]);
        assert_eq!(fetched.to_vec_f64().unwrap(), [4.0, 0.0, 3_221_225_473.0, 0.0]);
        let first = device.kernel("function (a) { return a[this.thread.x][0] % 10; }").build().unwrap();
        assert_eq!(first.run((&fetched,)).unwrap().to_vec().unwrap(), [4.0, 3.0]);

        let draw = device.kernel("function () { this.color(this.thread.y, 0, 0); }").output([1, 2]).build().unwrap();
        let picture = draw.run(()).unwrap().fetch().wait().unwrap();
        assert_eq!(picture.to_pixels().unwrap(), [255, 0, 0, 255, 0, 0, 0, 255]);
    }

    fn a_task_ends_with_its_fault(device) {
        let spin = device.kernel("n => { while (n > 0) n++; return n; }").loop_limit(9).build().unwrap();
        refused(spin.start((1,)).wait(), ErrorKind::LoopLimit, "kernel.js:1");
        refused(spin.start(()).wait(), ErrorKind::Argument, "`n`");
    }

    fn a_long_run_shows_progress_and_is_cancelled(device) {
        let kernel = slow(device);
        let (running, queued) = (kernel.start(()), kernel.start(()));
        until_begun(&running);
        queued.cancel();
        refused(queued.wait(), ErrorKind::Cancelled, "cancelled");
        assert!(running.progress() < 1.0);
        running.cancel();
        refused(running.wait(), ErrorKind::Cancelled, "cancelled");

        drop(kernel.start(()));
        let after = device.kernel("() => 3").build().unwrap().start(());
        assert_eq!(after.wait().unwrap().to_vec().unwrap(), [3.0]);
    }

    fn a_long_run_lets_other_calls_through(device) {
        let running = slow(device).start(());
        until_begun(&running);
        assert_eq!(device.upload(&[1.5f32]).unwrap().to_vec().unwrap(), [1.5]);
        assert!(!running.is_finished());
    }

    fn a_long_pipeline_shows_progress_and_is_cancelled(device) {
        let next = device.kernel("a => a[0] + 1").build().unwrap();
        let mut plan = device.pipeline();
        let start = plan.value(&[0]);
        let end = plan.repeat(1 << 40, [start], |plan, [a]| [plan.call(&next, [a])]);
        let task = plan.build(end).unwrap().start(());
        until_begun(&task);
        task.cancel();
        refused(task.wait(), ErrorKind::Cancelled, "cancelled");
    }

    fn tasks_draw_random_numbers_in_the_order_started(device) {
        let mut random = device.kernel("() => Math.random()").seed(1).build().unwrap();
        let in_turn: Vec<_> = (0..3).map(|_| random.run(()).unwrap().to_vec().unwrap()).collect();
        random.set_seed(1);
        let tasks: Vec<_> = (0..3).map(|_| random.start(())).collect();
        let started: Vec<_> = tasks.into_iter().map(|it| it.wait().unwrap().to_vec().unwrap()).collect();
        assert_eq!(started, in_turn);
        assert_ne!(started[0], started[1]);
    }
}
