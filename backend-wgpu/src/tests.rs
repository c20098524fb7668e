//! The failures that only a broken device has, which take access to its insides to cause.

use percell_core::backend::{Launch, Storage, Target};
use percell_core::data::{Elements, Shape};
use percell_core::ir::{Ambient, Axis, Output, Type};
use percell_core::{Builder, ErrorKind};

use super::*;
use crate::placement::{Demand, Limits, Placement};
use crate::tally::Blame;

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

    device.context.gpu.device.destroy();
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
    let outcome = device.context.with(|driver| {
        driver.gpu.submit(|_| {});
        driver.gpu.device.destroy();
        driver.fetch(&[], |_| Ok(()))
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::DeviceLost);
}

#[test]
fn what_wgpu_refuses_is_an_error_and_the_device_lives_on() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let past_the_end = device.context.with(|driver| {
        let memory = driver.allocate(1)?;
        driver.fetch(&[(&memory, 0..4096)], |_| Ok(()))
    });
    let error = past_the_end.unwrap_err();
    assert!(error.kind() == ErrorKind::Device && error.message().contains("4096"), "{error}");
    assert_eq!(read(&run(&*ramp(&device)).unwrap()).unwrap(), [0.0, 1.0, 2.0]);
}

#[test]
fn a_dispatch_that_never_ran_fails_its_run_and_those_after() {
    let device = Wgpu::open(&Options::default()).unwrap();
    let verdicts = device.context.with(|driver| {
        let mut run = |premises, groups| {
            let mut tally = driver.tally(Blame::none())?;
            tally.expect(groups);
            Result::Ok(driver.tallies.defer(premises, tally))
        };
        let dropped = run(Vec::new(), 1)?;
        let verdicts = [run(vec![dropped.clone()], 0)?, dropped, run(Vec::new(), 0)?];
        driver.settle(&[], |_| Ok(())).map(|()| verdicts)
    });
    let kinds = verdicts.unwrap().map(|it| it.get().unwrap().as_ref().err().map(|it| it.kind()));
    assert_eq!(kinds, [Some(ErrorKind::Device), Some(ErrorKind::Device), None]);
}

#[test]
fn arrays_that_fit_no_bindings_are_refused() {
    let limits = Limits { pages: 3, page_words: 64, ..Limits::typical() };
    let place = |inputs: &[u64]| {
        let read = inputs.iter().map(|&words| Some(Demand { words, is_written: false }));
        let written = Some(Demand { words: 1, is_written: true });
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
    assert!(open::keeps_special_values(Vulkan, "llvmpipe (LLVM 15.0.6, 256 bits)"));
    for (backend, device) in [
        (Vulkan, "Adreno (TM) 640"),
        (Vulkan, "SwiftShader Device (Subzero)"),
        (Metal, "Apple M1"),
        (Dx12, "Microsoft Basic Render Driver"),
    ] {
        assert!(!open::keeps_special_values(backend, device), "{device}");
    }
}
