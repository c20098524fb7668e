//! Tasks on an app's context, which only the app's thread can advance.

use std::pin::pin;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use percell::{ErrorKind, Kernel, Reduction, Task};

use crate::app::App;
use crate::*;

const SIZE: [usize; 2] = [300, 150];

/// It takes several chunks, and gives `x + 2000`.
fn long_sum(device: &Device) -> Kernel {
    let source = "function (a) { let s = this.thread.x; for (let i = 0; i < 1000; i++) s += a[i % 2]; return s; }";
    device.kernel(source).output(SIZE).build().unwrap()
}

/// Awaits a task as an executor does, and counts the polls.
fn awaited<T>(task: Task<T>) -> (T, usize) {
    let (mut task, mut context) = (pin!(task), Context::from_waker(Waker::noop()));
    let poll = |polls| match task.as_mut().poll(&mut context) {
        Poll::Ready(outcome) => Some((outcome.unwrap(), polls)),
        Poll::Pending => None,
    };
    (1..).find_map(poll).unwrap()
}

#[test]
fn a_run_and_a_read_never_wait_in_a_driver_that_has_fences() {
    for tier in TIERS {
        let app = App::new();
        let device = app.adopt(&options(tier)).unwrap();
        let stalls = layer::with(|it| it.seen.stalls);
        let (result, polls) = awaited(long_sum(&device).start((&[1.0f32, 3.0],)));
        assert!(polls > 2, "{polls} on {}", label(&device));
        let fetched = awaited(result.fetch()).0;
        assert_eq!(layer::with(|it| it.seen.stalls), stalls, "on {}", label(&device));

        app.set_current(false);
        let values = fetched.to_vec().unwrap();
        app.set_current(true);
        assert_cells(&device, &values, SIZE[0] * SIZE[1], |at| (at % SIZE[0] + 2000) as f32);
        drop((result, fetched, device));
        assert_eq!(layer::with(|it| it.seen.objects), 0);
    }
}

#[test]
fn nor_does_a_pipeline_that_tests_its_values_and_outgrows_its_programs() {
    let app = App::new();
    let device = app.adopt(&options(Tier::Gles3)).unwrap();
    let triple =
        device.kernel("function (a) { return 3 * a[this.thread.x] + 1; }").build().unwrap();
    let mut plan = device.pipeline();
    let start = plan.value(&[1, 2]);
    let end = plan.repeat(100, [start], |plan, [a]| {
        let next = plan.call(&triple, [a]);
        let largest = plan.reduce(next, Reduction::Max);
        plan.stop_if(largest, |it| it > 1e12);
        [next]
    });
    let (pipeline, stalls) = (plan.build(end).unwrap(), layer::with(|it| it.seen.stalls));
    let result = awaited(awaited(pipeline.start(())).0[0].fetch()).0;
    assert_eq!(layer::with(|it| it.seen.stalls), stalls);
    let mut expected = [1.0, 2.0];
    while expected[1] <= 1e12 {
        expected = expected.map(|it| 3.0 * it + 1.0);
    }
    assert_eq!(result.to_vec_f64().unwrap(), expected);
}

#[test]
fn every_way_of_asking_advances_the_tasks_in_order() {
    let app = App::new();
    for tier in TIERS {
        let kernel = long_sum(&app.adopt(&options(tier)).unwrap());
        let (tell, told) = mpsc::channel();
        let tasks = [0, 1, 2, 3].map(|number| {
            let (task, tell) = (kernel.start((&[1.0f32, 3.0],)), tell.clone());
            task.on_finish(move || tell.send(number).unwrap());
            task
        });
        while tasks[1].progress() == 0.0 {}
        assert_eq!(told.try_recv(), Ok(0));
        // A blocking call may come between two chunks of a task.
        assert_eq!(
            kernel.region([7, 0], [1, 1]).run((&[0.0f32, 1.0],)).unwrap().to_vec().unwrap(),
            [507.0]
        );
        while !tasks[1].is_finished() {}
        assert!(tasks[2].wait_timeout(Duration::from_secs(600)));
        for task in tasks {
            assert_eq!(task.wait().unwrap().to_vec().unwrap()[SIZE[0] * SIZE[1] - 1], 2299.0);
        }
        assert_eq!(Vec::from_iter(told.try_iter()), [1, 2, 3]);
    }
}

#[test]
fn a_task_that_is_dropped_half_way_leaves_nothing_behind() {
    let app = App::new();
    let kernel = long_sum(&app.adopt(&options(Tier::Gles3)).unwrap());
    let (dropped, cancelled) = (kernel.start((&[1.0f32; 2],)), kernel.start((&[1.0f32; 2],)));
    while dropped.progress() == 0.0 {}
    drop(dropped);
    while cancelled.progress() == 0.0 {}
    cancelled.cancel();
    assert_eq!(cancelled.wait().unwrap_err().kind(), ErrorKind::Cancelled);
    drop(kernel);
    assert_eq!(layer::with(|it| it.seen.objects), 0);
}

#[test]
fn another_thread_may_follow_a_task_but_not_start_or_wait_for_one() {
    let app = App::new();
    let kernel = long_sum(&app.adopt(&options(Tier::Gles3)).unwrap());
    let task = kernel.start((&[1.0f32, 3.0],));
    let elsewhere = || {
        assert!(task.progress() < 1.0 && !task.wait_timeout(Duration::from_millis(5)));
        [task.result(), kernel.start((&[1.0f32],)).wait()].map(|it| it.unwrap_err().kind())
    };
    let kinds = std::thread::scope(|scope| scope.spawn(elsewhere).join().unwrap());
    assert_eq!(kinds, [ErrorKind::Unsupported; 2]);
    let follower = || task.wait_timeout(Duration::MAX) && task.progress() == 1.0;
    std::thread::scope(|scope| {
        let follower = scope.spawn(follower);
        assert_eq!(task.result().unwrap().to_vec().unwrap()[1], 2001.0);
        assert!(follower.join().unwrap());
    });
}

/// A kernel that reads a constant as scalars, which takes a read as that is a result on the GPU.
fn with_a_result_as_constant(device: &Device) -> Kernel {
    let constant = run!(device, [2], "function () { return 7.5 + this.thread.x; }").unwrap();
    let source = "function () { return this.constants.c[1] * 2 + this.thread.x; }";
    device.kernel(source).output([2]).constant("c", constant).build().unwrap()
}

#[test]
fn a_constant_is_read_without_waiting_in_the_driver() {
    let app = App::new();
    let kernel = with_a_result_as_constant(&app.adopt(&options(Tier::Gles3)).unwrap());
    let stalls = layer::with(|it| it.seen.stalls);
    let result = awaited(kernel.start(())).0;
    assert_eq!(layer::with(|it| it.seen.stalls), stalls);
    assert_eq!(result.to_vec().unwrap(), [17.0, 18.0]);
}

#[test]
fn a_read_that_fails_once_is_not_remembered() {
    let app = App::new();
    let kernel = with_a_result_as_constant(&app.adopt(&options(Tier::Gles3)).unwrap());
    app.set_current(false);
    assert_eq!(kernel.run(()).unwrap_err().kind(), ErrorKind::DeviceLost);
    app.set_current(true);
    assert_eq!(kernel.run(()).unwrap().to_vec().unwrap(), [17.0, 18.0]);
}
