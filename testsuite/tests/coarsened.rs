//! Coarsened modules on the reference backend. A failure here is core's, and not a shader writer's
//! or a driver's.

mod generated;

use percell::{Array, Device, ErrorKind};
use percell_backend_cpu::Cpu;
use percell_core::Result;
use percell_core::analysis::coalesced_loads;
use percell_core::analysis::ranges::Ranges;
use percell_core::backend::{Backend, Capabilities, Launch, Program, Report, Storage, Target};
use percell_core::ir::{Module, Scalar};
use percell_core::passes::{Coarsened, Tile, coarsen, row_walks};
use percell_testsuite::conform;

use generated::{EXACT_EVERYWHERE, assert_trials};

const TILES: [[u32; 2]; 4] = [[1, 1], [4, 1], [1, 3], [4, 4]];

#[derive(Debug)]
struct Tiled(Cpu, [u32; 2]);

struct TiledProgram(Module, [u32; 2]);

impl Backend for Tiled {
    fn report(&self) -> &Report {
        self.0.report()
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::shader()
    }

    fn compile(&self, module: Module) -> Result<Box<dyn Program>> {
        Ok(Box::new(TiledProgram(module, self.1)))
    }
}

impl TiledProgram {
    fn coarsened(&self, tile: Tile) -> Coarsened {
        let unrolled: Vec<_> = row_walks(&self.0).iter().map(|it| it.index).collect();
        coarsen(&self.0, tile, &unrolled)
    }
}

impl Program for TiledProgram {
    fn run(&self, launch: &Launch<'_>) -> Result<Vec<Storage>> {
        let ([width, height, _], tile) = (launch.size, Tile::new(self.1, launch.size));
        let uniforms =
            [launch.uniforms, &[width, height].map(|it| Scalar::I32(it as i32))].concat();
        let tiles = Launch::new(tile.covering(launch.size), &uniforms, launch.inputs);
        let results = Cpu::default().compile(self.coarsened(tile).module)?.run(&tiles)?;

        let (outputs, components) = (self.0.outputs().len(), self.0.outputs()[0].components());
        let mut all = vec![vec![f32::NAN; launch.cells() * components]; outputs];
        for (position, result) in results.iter().enumerate() {
            let (cell, cells) = (position / outputs, &mut all[position % outputs]);
            let mut numbers = vec![0.0; tiles.cells() * components];
            result.read(Target::new(&mut numbers))?;
            for (at, numbers) in numbers.chunks(components).enumerate() {
                match tile.locate(tiles.cell(at), cell) {
                    [x, y, z] if x < width && y < height => {
                        let index = ((z * height + y) * width + x) as usize;
                        cells[index * components..][..components].copy_from_slice(numbers);
                    }
                    _ => assert!(numbers.iter().all(|it| it.to_bits() == 0), "{numbers:?}"),
                }
            }
        }
        Ok(all.into_iter().map(Storage::Floats).collect())
    }

    /// Each coalesced load of a whole tile: its input, whether it is aligned, and its offsets.
    fn code(&self) -> Option<String> {
        let module = self.coarsened(Tile::new(self.1, [64; 3])).module;
        let lines = coalesced_loads(&module, &Ranges::proven(&module), 4).into_iter().map(|it| {
            let offsets: Vec<_> = it.loads.iter().map(|it| it.1).collect();
            let alignment = if it.is_aligned { "aligned" } else { "anywhere" };
            format!("{} {alignment} {offsets:?}\n", it.input.index())
        });
        Some(lines.collect())
    }
}

fn device(cells: [u32; 2]) -> Device {
    Device::with_backend(Tiled(Cpu::default(), cells))
}

#[test]
fn conformance_cases() {
    TILES.map(device).iter().for_each(conform);
}

#[test]
fn random_kernels() {
    let devices = TILES.map(device);
    assert_trials(EXACT_EVERYWHERE, 100, |trial| {
        devices.iter().try_for_each(|it| trial.run(trial.cases[0].kernel(it)).map(drop))
    });
}

/// Each has cells that part ways, and counts its loops' repeats in `s`.
const PATHS: [&str; 8] = [
    "for (let i = 0; i < x; i++) s += a[i];",
    "for (let i = 0; i < y; i++) for (let j = 0; j < n; j++) s += a[j];",
    "while (s < 2 * x + y) s += a[0];",
    "if (x % 3 === 1) for (let i = 0; i < n; i++) s += a[i]; else while (s < y) s += a[1];",
    "if (x > 0) { let k = 0; while (k < 3 * y) k += a[2]; s = k; }",
    "let i = 0; do { if (i === y) break; for (let j = i; j < x; j++) s += a[j]; } while (++i < 9);",
    "const t = [0, 0, 0]; for (let i = 0; i < x; i++) if (i !== y) t[i % 3] += a[i]; s = t[y % 3];",
    // A cell past the grid would never leave this loop.
    "while (s !== this.output.x - x + this.output.y - y - 2) s += a[0];",
];

#[test]
fn every_loop_limit_fails_just_the_runs_that_it_fails_cell_by_cell() {
    let (reference, tiled) = (Device::open("cpu").unwrap(), TILES.map(device));
    for path in PATHS {
        let source = format!(
            "function (a, n) {{ const {{ x, y }} = this.thread; let s = 0; {path} return s; }}"
        );
        let mut kinds = Vec::new();
        for (size, limit) in [[5, 2], [6, 5], [7, 3], [8, 4]]
            .into_iter()
            .flat_map(|it| (1..34).step_by(if it == [7, 3] { 1 } else { 8 }).map(move |n| (it, n)))
        {
            let run = |device: &Device| {
                let kernel = device.kernel(&source).output(size).loop_limit(limit).build().unwrap();
                let outcome = kernel.run((&[1.0f32; 16], 6)).and_then(|it| it.to_vec());
                outcome.map_err(|it| it.kind())
            };
            let expected = run(&reference);
            for device in &tiled {
                assert_eq!(
                    run(device),
                    expected,
                    "{path} at {size:?} within {limit} on {device:?}"
                );
            }
            kinds.push(expected.err());
        }
        assert!(kinds.contains(&None) && kinds.contains(&Some(ErrorKind::LoopLimit)), "{path}");
    }
}

fn coalesced_loads_of(body: &str, rank: usize, cells: [u32; 2]) -> String {
    let source = format!("function (a, b, k) {{ const {{ x, y }} = this.thread; {body} }}");
    let kernel = device(cells).kernel(source).output([64, 64]).build().unwrap();
    let zeros = [0.0f32; 64 * 64];
    let array = || Array::new(&zeros, if rank == 2 { &[64, 64][..] } else { &[64 * 64] });
    kernel.code((array(), array(), 3)).unwrap().unwrap()
}

#[test]
fn a_product_of_matrices_makes_eight_vector_loads_for_sixty_four_products() {
    let body = "let s = 0; for (let i = 0; i < 64; i++) s += a[y][i] * b[i][x]; return s;";
    let mut lines: Vec<_> =
        coalesced_loads_of(body, 2, [4, 4]).lines().map(str::to_owned).collect();
    lines.sort();
    assert_eq!(lines, [["0 aligned [0, 1, 2, 3]"; 4], ["1 aligned [0, 1, 2, 3]"; 4]].concat());
}

#[test]
fn a_stencil_loads_each_element_once_however_its_index_is_written() {
    let body = "const at = y * 64 + x; return a[at - 1] + a[1 + at] + b[x + (k & 7)] + b[63 - x];";
    let expected =
        "0 aligned [-1, 0, 1, 2, 3, 4]\n1 anywhere [0, 1, 2, 3]\n1 aligned [60, 61, 62, 63]\n";
    assert_eq!(coalesced_loads_of(body, 1, [4, 1]), expected);
}
