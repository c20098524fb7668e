//! The failures that only a broken device has, which take access to its insides to cause.

use std::task::{Context, Poll, Waker};

use percell_core::backend::{Data, Launch, Storage, Target};
use percell_core::data::{Elements, Shape};
use percell_core::future::block_on;
use percell_core::ir::{Ambient, Axis, Output, Type};
use percell_core::{Builder, ErrorKind};
use percell_gpu::Device;

use super::*;
use crate::placement::{ArrayUse, Limits, Placement};
use crate::status::Record;
use crate::transfer::Download;

fn ramp(device: &Wgpu) -> Box<dyn Program> {
    let mut builder = Builder::default();
    let x = builder.ambient(Ambient::Cell(Axis::X));
    let x = builder.convert(Type::F32, x);
    device.compile(builder.finish(vec![Output::floats(1)], vec![x])).unwrap()
}

fn run(program: &dyn Program) -> Result<Storage> {
    Ok(program.run(&Launch::new([3, 1, 1], &[], &[]))?.remove(0))
}

fn read(result: &Storage) -> Result<[f32; 3]> {
    let mut values = [9.0; 3];
    result.read(Target::new(&mut values)).map(|()| values)
}

#[test]
fn everything_on_a_lost_device_says_so() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let (used, unused) = (ramp(&device), ramp(&device));
    let settled = run(&*used).unwrap();
    assert_eq!(read(&settled).unwrap(), [0.0, 1.0, 2.0]);
    let open = run(&*used).unwrap();

    device.runtime.device.context.device.destroy();
    let array = Array::new(Shape::new(&[1]).unwrap(), Data::Host(Elements::F32(&[1.0])));
    let outcomes = [
        read(&settled).map(drop),
        read(&open).map(drop),
        run(&*used).map(drop),
        run(&*unused).map(drop),
        device.upload(array).map(drop),
        device.trim(),
    ];
    assert_eq!(outcomes.map(|it| it.unwrap_err().kind()), [ErrorKind::DeviceLost; 6]);
    let again = Wgpu::open(&Options::default()).unwrap();
    assert_eq!(read(&run(&*ramp(&again)).unwrap()).unwrap(), [0.0, 1.0, 2.0]);
}

#[test]
fn so_does_a_loss_in_the_middle_of_a_wait() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let device = &device.runtime.device;
    let outcome = device.enter(|| {
        let download = Download::start(&device.context, &[])?;
        device.context.device.destroy();
        block_on(download.finish(&mut []))
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::DeviceLost);
}

#[test]
fn what_wgpu_refuses_is_an_error_and_the_device_lives_on() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let inner = &device.runtime.device;
    let past_the_end = inner.enter(|| {
        let memory = inner.context.storage(1)?;
        block_on(Download::start(&inner.context, &[(&memory, 0..4096)])?.finish(&mut []))
    });
    let error = past_the_end.unwrap_err();
    assert!(error.kind() == ErrorKind::Device && error.message().contains("4096"), "{error}");
    assert_eq!(read(&run(&*ramp(&device)).unwrap()).unwrap(), [0.0, 1.0, 2.0]);
}

#[test]
fn the_record_of_a_dispatch_that_never_ran_says_so() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let device = &device.runtime.device;
    let statuses = device.enter(|| {
        let (sound, mut dropped) = (Record::new(&device.context)?, Record::new(&device.context)?);
        dropped.groups += 1;
        block_on(device.statuses(&[&dropped, &sound]))
    });
    assert_eq!(Vec::from_iter(statuses.unwrap().iter().map(|it| it.is_incomplete)), [true, false]);
}

/// Polls a future as an executor that must not block does, and counts how often it was pending.
fn poll_to_the_end<T>(future: impl Future<Output = T>) -> (T, usize) {
    let (mut future, mut context) = (std::pin::pin!(future), Context::from_waker(Waker::noop()));
    let mut polls = 0;
    loop {
        match future.as_mut().poll(&mut context) {
            Poll::Ready(it) => return (it, polls),
            Poll::Pending => polls += 1,
        }
    }
}

#[test]
fn a_long_run_and_its_read_give_way_and_can_be_abandoned() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let (program, cells) = (ramp(&device), 1 << 24);
    let (monitor, mut launch) = (Default::default(), Launch::new([cells as u32, 1, 1], &[], &[]));
    launch.monitor = Some(&monitor);
    let (results, polls) = poll_to_the_end(program.run_async(&launch));
    let Storage::Device(buffer) = results.unwrap().remove(0) else { panic!("it is on the host") };
    assert!(polls > 1);

    let mut values = vec![-1.0f32; cells];
    let mut abandoned = buffer.read_async(Some(Target::new(&mut values)));
    assert!(abandoned.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    drop(abandoned);
    let (outcome, polls) = poll_to_the_end(buffer.read_async(Some(Target::new(&mut values))));
    assert!(outcome.is_ok() && polls > 1, "{outcome:?}");
    assert!(values.iter().enumerate().all(|(at, &it)| it == at as f32));
}

#[test]
fn arrays_that_fit_no_bindings_are_refused() {
    let limits = Limits { pages: 3, page_words: 64, ..Limits::typical() };
    let place = |inputs: &[u64]| {
        let read = inputs.iter().map(|&words| Some(ArrayUse { words, is_written: false }));
        let written = Some(ArrayUse { words: 1, is_written: true });
        Placement::new(&read.chain([written]).collect::<Vec<_>>(), &limits)
    };
    assert!(place(&[128]).is_ok() && place(&[64, 32, 32]).is_ok());
    for inputs in [&[129][..], &[64, 33, 32], &[100, 1]] {
        assert_eq!(place(inputs).unwrap_err().kind(), ErrorKind::Limit);
    }
}

#[test]
fn only_lavapipe_goes_without_guarded_floats() {
    use wgpu::Backend::{Dx12, Metal, Vulkan};
    let is_guarded =
        |backend, device| open::workarounds(backend, device, false).contains(open::GUARDS);
    assert!(!is_guarded(Vulkan, "llvmpipe (LLVM 15.0.6, 256 bits)"));
    for (backend, device) in [
        (Vulkan, "Adreno (TM) 640"),
        (Vulkan, "SwiftShader Device (Subzero)"),
        (Metal, "Apple M1"),
        (Dx12, "Microsoft Basic Render Driver"),
    ] {
        assert!(is_guarded(backend, device), "{device}");
    }
}
