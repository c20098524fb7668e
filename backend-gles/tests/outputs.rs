//! Modules with several outputs, of every kind at once.

mod common;

use percell_backend_gles::Gles;
use percell_core::backend::{Backend, Launch, Program, Target};
use percell_core::ir::*;
use percell_core::{Builder, ErrorKind, passes};

use common::devices;

/// The `n`th yield of cell (x, y, z) is `x + 2y + 3z + n`, plus 1 for each of a loop's repeats.
fn compile(device: &Gles, outputs: &[Output]) -> Box<dyn Program> {
    let mut b = Builder::default();
    let mut sum = b.constant(0.0f32);
    for (axis, weight) in Axis::ALL.into_iter().zip([1.0f32, 2.0, 3.0]) {
        let coordinate = b.ambient(Ambient::Cell(axis));
        let coordinate = b.convert(Type::F32, coordinate);
        let term = b.mul(coordinate, weight);
        sum = b.add(sum, term);
    }
    let repeats = b.uniform(Type::I32);
    let sum = b.count(repeats, &[sum], None, |b, _, sum| vec![b.add(sum[0], 1.0f32)])[0];
    let count = outputs.iter().map(|it| it.components()).sum();
    let yields = (0..count).map(|n| b.add(sum, n as f32)).collect();
    let mut options = passes::Options::default();
    options.loop_limit = 100;
    let module =
        passes::prepare(b.finish(outputs.to_vec(), yields), &device.capabilities(), options);
    device.compile(module.unwrap()).unwrap()
}

fn read(
    result: &percell_core::backend::Storage,
    output: Output,
    cells: usize,
) -> percell_core::Result<Vec<f32>> {
    let count = cells * output.components();
    let (mut floats, mut bytes) = (vec![0f32; count], vec![0u8; count]);
    match output {
        Output::Pixel => result
            .read(Target::new(&mut bytes))
            .map(|()| bytes.into_iter().map(f32::from).collect()),
        _ => result.read(Target::new(&mut floats)).map(|()| floats),
    }
}

#[test]
fn each_output_gets_its_own_values_and_all_share_a_fault() {
    let more_than_any_target_count = [
        Output::floats(1),
        Output::Pixel,
        Output::floats(2),
        Output::floats(3),
        Output::floats(4),
        Output::floats(1),
        Output::floats(4),
        Output::floats(2),
        Output::Pixel,
        Output::Pixel,
    ];
    for device in devices() {
        for outputs in [&[Output::Pixel][..], &more_than_any_target_count, &[Output::floats(1); 19]]
        {
            let program = compile(&device, outputs);
            for size in [[37, 19, 1], [7, 3, 5]] {
                let launch = Launch::new(size, &[Scalar::I32(3)], &[]);
                let results = program.run(&launch).unwrap();
                assert_eq!(results.len(), outputs.len());
                let mut first = 0;
                for (result, &output) in results.iter().zip(outputs) {
                    let yields = first..first + output.components() as u32;
                    first = yields.end;
                    let cell = |index| {
                        let [x, y, z] = launch.cell(index);
                        yields.clone().map(move |n| (x + 2 * y + 3 * z + n + 3) as f32)
                    };
                    let expected: Vec<_> = (0..launch.cells()).flat_map(cell).collect();
                    let got = read(result, output, launch.cells()).unwrap();
                    assert_eq!(got, expected, "{output:?} at {size:?} on {device:?}");
                }

                let failed = program.run(&Launch::new(size, &[Scalar::I32(101)], &[])).unwrap();
                for (result, &output) in failed.iter().zip(outputs) {
                    let error = read(result, output, launch.cells()).unwrap_err();
                    assert_eq!(error.kind(), ErrorKind::LoopLimit, "{error} on {device:?}");
                }
            }
        }
    }
}
