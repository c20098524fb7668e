//! In the child of a `fork`, each call works or fails at once.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::mpsc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use percell::gles::GlesDevice;
use percell::wgpu::WgpuDevice;
use percell::{Device, DeviceKind, ErrorKind, Kernel, Reduction, Result};

use crate::{CPUS, GPUS, in_own_process};

/// Enough that a CPU backend shares the run among threads, and a GPU frees the result promptly.
const CELLS: usize = 1 << 20;

/// Gives `inherited` to `child` in a forked process, and then back to the parent.
#[track_caller]
fn forked<T>(inherited: T, child: impl FnOnce(T)) -> T {
    // SAFETY: the child ends with `_exit`, and the alarm ends it if it hangs.
    unsafe {
        let id = libc::fork();
        if id == 0 {
            libc::alarm(30);
            libc::_exit(catch_unwind(AssertUnwindSafe(|| child(inherited))).is_err().into());
        }
        let mut status = 0;
        assert_eq!(libc::waitpid(id, &mut status, 0), id);
        assert_eq!(status, 0, "the child hung (status 14), crashed or failed");
    }
    inherited
}

fn remainders(device: &Device) -> Kernel {
    device.kernel("function () { return this.thread.x % 7; }").output([CELLS]).build().unwrap()
}

#[track_caller]
fn assert_works(kernel: &Kernel) {
    let expected: Vec<_> = (0..CELLS).map(|x| (x % 7) as f32).collect();
    assert!(kernel.run(()).unwrap().to_vec().unwrap() == expected);
    assert!(kernel.start(()).wait().unwrap().to_vec().unwrap() == expected);
}

#[track_caller]
fn refused<T: Debug>(result: Result<T>, kind: ErrorKind) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.message().contains("fork"), "{error:?}");
}

#[track_caller]
fn lost<T: Debug>(result: Result<T>) {
    refused(result, ErrorKind::DeviceLost);
}

#[test]
fn a_new_cpu_device_works_in_children_and_grandchildren() {
    in_own_process(|| {
        let all_work = || CPUS.map(|it| assert_works(&remainders(&Device::open(it).unwrap())));
        all_work();
        forked((), |()| {
            all_work();
            forked((), |()| _ = all_work());
        });
    });
}

#[test]
fn a_new_gpu_device_works_unless_the_parent_loaded_a_driver() {
    in_own_process(|| {
        assert_works(&remainders(&Device::open("simd").unwrap()));
        let all_work = || GPUS.map(|it| assert_works(&remainders(&Device::open(it).unwrap())));
        forked((), |()| _ = all_work());
        all_work();
        forked((), |()| {
            GPUS.into_iter().for_each(|it| refused(Device::open(it), ErrorKind::Unavailable));
            assert!(percell::gles::gpus().is_empty() && percell::wgpu::gpus().is_empty());
            let auto = Device::new().unwrap();
            assert_eq!(auto.report().kind, DeviceKind::Cpu);
            assert_works(&remainders(&auto));
        });
    });
}

#[test]
fn what_is_inherited_fails_and_can_be_dropped_and_the_parent_goes_on() {
    in_own_process(|| {
        for backend in CPUS.into_iter().chain(GPUS) {
            let device = Device::open(backend).unwrap();
            let kernel = remainders(&device);
            let buffer = kernel.run(()).unwrap();
            let mut plan = device.pipeline();
            let result = plan.call(&kernel, []);
            let pipeline = plan.build([result]).unwrap();

            let inherited = (device, kernel, buffer, pipeline);
            let (_, kernel, ..) = forked(inherited, |(device, kernel, buffer, pipeline)| {
                lost(kernel.run(()));
                lost(kernel.start(()).wait());
                lost(kernel.check(()));
                lost(pipeline.run(()));
                lost(pipeline.start(()).wait());
                lost(buffer.to_vec());
                lost(buffer.reduce(Reduction::Max));
                lost(device.upload(&[1.0f32]));
                lost(device.kernel("() => 1").build());
                lost(device.add_function("function one() { return 1; }"));
                lost(Device::open("cpu").unwrap().upload(&buffer));
                device.close();
            });
            assert_works(&kernel);
        }
    });
}

#[test]
fn an_inherited_gpu_is_not_trimmed() {
    in_own_process(|| {
        let gles = GlesDevice::open(&Default::default()).unwrap();
        let wgpu = WgpuDevice::open(&Default::default()).unwrap();
        forked((gles, wgpu), |(gles, wgpu)| {
            lost(gles.trim());
            lost(wgpu.trim());
        });
    });
}

#[test]
fn a_task_that_was_running_or_waiting_has_failed() {
    in_own_process(|| {
        let device = Device::open("simd").unwrap();
        let long = "function (n) {
            let s = this.thread.x;
            for (let i = 0; i < n; i++) s = Math.sin(s);
            return s;
        }";
        let long = device.kernel(long).output([CELLS]).build().unwrap();
        let tasks = [long.start((1 << 23,)), remainders(&device).start(())];
        let [running, waiting] = forked(tasks, |tasks| {
            for mut task in tasks {
                assert!(task.is_finished() && task.wait_timeout(Duration::from_secs(60)));
                let (tell, told) = mpsc::channel();
                task.on_finish(move || tell.send(()).unwrap());
                told.try_recv().unwrap();
                let polled = Pin::new(&mut task).poll(&mut Context::from_waker(Waker::noop()));
                assert!(matches!(polled, Poll::Ready(Err(_))));
                lost(task.result());
                lost(task.wait());
            }
            lost(long.start((1,)).wait());
        });
        running.cancel();
        assert_eq!(waiting.wait().unwrap().reduce(Reduction::Max).unwrap(), 6.0);
    });
}
