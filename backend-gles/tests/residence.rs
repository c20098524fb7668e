//! Uploading, waiting and monitoring, which the facade's buffers and tasks are made of.

mod common;

use percell_backend_gles::Gles;
use percell_core::backend::*;
use percell_core::data::{Element, Elements, Shape};
use percell_core::ir::*;
use percell_core::{Builder, ErrorKind, passes};

use common::devices;

fn compile(device: &Gles, module: Module, loop_limit: u32) -> Box<dyn Program> {
    let mut options = passes::Options::default();
    options.loop_limit = loop_limit;
    device.compile(passes::prepare(module, &device.capabilities(), options).unwrap()).unwrap()
}

fn floats(result: &Storage, count: usize) -> Vec<f32> {
    let mut floats = vec![0.0; count];
    result.read(Target::new(&mut floats)).unwrap();
    floats
}

/// Cell x gives the sum of element x of each of some arrays, counted through all their dimensions.
fn flattening(element: Element, shape: &[usize], arrays: usize) -> Module {
    let mut b = Builder::default();
    let mut rest = b.ambient(Ambient::Cell(Axis::X));
    b.promise(rest, Some(Bounds { min: 0, max: 1 << 16 }));
    let mut indices = Operands::default();
    for &length in shape.iter().rev() {
        indices.insert(0, b.rem(rest, length.max(1) as i32));
        rest = b.div(rest, length.max(1) as i32);
    }
    let mut sum = b.constant(0.0f32);
    for _ in 0..arrays {
        let input = b.input(element, shape.len() as u8, 1 << 16);
        let loaded = b.op(Op::Load(input, indices.clone()));
        let loaded = b.convert(Type::F32, loaded);
        sum = b.add(sum, loaded);
    }
    b.finish(vec![Output::floats(1)], vec![sum])
}

#[test]
fn an_upload_of_any_type_and_shape_is_read_by_runs_and_by_the_host() {
    let shapes: [&[usize]; 7] =
        [&[0], &[37], &[5, 3], &[3, 13], &[6, 5, 4], &[2, 3, 8], &[2, 3, 5, 2]];
    for device in devices() {
        for (turn, lengths) in shapes.into_iter().enumerate() {
            let shape = Shape::new(lengths).unwrap();
            let bytes: Vec<u8> = (0..shape.elements()).map(|it| 255 - it as u8).collect();
            let numbers: Vec<f32> = bytes.iter().map(|&it| it.into()).collect();
            let shorts: Vec<i16> = bytes.iter().map(|&it| it.into()).collect();
            let words: Vec<u32> = bytes.iter().map(|&it| it.into()).collect();
            let doubles: Vec<f64> = bytes.iter().map(|&it| it.into()).collect();
            use Elements::*;
            let other = [I16(&shorts), U32(&words), F64(&doubles)][turn % 3];
            for elements in [U8(&bytes), F32(&numbers), other] {
                let context = format!("{:?} of {shape:?} on {device:?}", elements.element());
                let buffer = device.upload(Array::new(shape, Data::Host(elements)));
                let buffer = buffer.unwrap().unwrap();
                assert!(device.owns(&*buffer) && buffer.wait().is_ok());

                // Twenty are more than any GPU has units for, so that some must share a texture.
                for count in if lengths == [5, 3] { &[1, 20][..] } else { &[1] } {
                    let program =
                        compile(&device, flattening(elements.element(), lengths, *count), 9);
                    let inputs = vec![Array::new(shape, Data::Device(&*buffer)); *count];
                    let cells = numbers.len().max(1);
                    let results = program.run(&Launch::new([cells as u32, 1, 1], &[], &inputs));
                    let mut expected: Vec<_> =
                        numbers.iter().map(|it| it * *count as f32).collect();
                    expected.resize(cells, 0.0);
                    assert_eq!(floats(&results.unwrap()[0], cells), expected, "{context}");
                }
                match elements {
                    F32(_) => {
                        assert_eq!(
                            floats(&Storage::Device(buffer), numbers.len()),
                            numbers,
                            "{context}"
                        )
                    }
                    U8(_) => {
                        let mut got = vec![0; bytes.len()];
                        buffer.read(Target::new(&mut got)).unwrap();
                        assert_eq!(got, bytes, "{context}");
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Each of `outputs` results is the cell's x, plus 1 for each repeat that the uniform asks for.
fn counting(outputs: usize) -> Module {
    let mut b = Builder::default();
    let (x, repeats) = (b.ambient(Ambient::Cell(Axis::X)), b.uniform(Type::I32));
    let x = b.convert(Type::F32, x);
    let sum = b.count(repeats, &[x], None, |b, _, sum| vec![b.add(sum[0], 1.0f32)])[0];
    b.finish(vec![Output::floats(1); outputs], vec![sum; outputs])
}

#[test]
fn waiting_reports_the_fault_that_reading_would() {
    for device in devices() {
        let program = compile(&device, counting(1), 100);
        let wait = |repeats| {
            let results = program.run(&Launch::new([9, 1, 1], &[Scalar::I32(repeats)], &[]));
            let Storage::Device(buffer) = &results.unwrap()[0] else { panic!("it is on the host") };
            buffer.wait().map_err(|it| it.kind())
        };
        assert_eq!([wait(100), wait(101)], [Ok(()), Err(ErrorKind::LoopLimit)], "{device:?}");
    }
}

#[test]
fn a_monitor_counts_each_cell_once_however_many_passes_there_are() {
    for device in devices() {
        for (outputs, size) in [(1, [37, 19, 3]), (11, [1001, 1, 1]), (2, [301, 200, 1])] {
            let (monitor, uniforms) = (Monitor::default(), [Scalar::I32(600)]);
            let mut launch = Launch::new(size, &uniforms, &[]);
            launch.monitor = Some(&monitor);
            compile(&device, counting(outputs), 1000).run(&launch).unwrap();
            assert_eq!(monitor.cells(), launch.cells() as u64, "{device:?}");
        }
    }
}

#[test]
fn a_cancelled_run_stops_between_its_pieces_and_the_device_works_on() {
    for device in devices() {
        let program = compile(&device, counting(1), 60_000);
        let (monitor, uniforms) = (Monitor::default(), [Scalar::I32(50_000)]);
        let mut launch = Launch::new([2048, 2048, 1], &uniforms, &[]);
        launch.monitor = Some(&monitor);
        let outcome = std::thread::scope(|scope| {
            let run = scope.spawn(|| program.run(&launch));
            while monitor.cells() == 0 && !run.is_finished() {
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
            monitor.cancel();
            run.join().unwrap()
        });
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Cancelled);
        assert!(monitor.cells() < launch.cells() as u64);
        let results = program.run(&Launch::new([2, 1, 1], &[Scalar::I32(3)], &[])).unwrap();
        assert_eq!(floats(&results[0], 2), [3.0, 4.0]);
    }
}
