//! Fused pipelines, against the same calls made one at a time.

use percell::pipeline::{Fused, Handle, Plan};
use percell::{
    Argument, Array, Buffer, Combine, Device, DeviceKind, ErrorKind, Kernel, Operation, Reduction,
};

use crate::refused;

/// Cells of a grid of `W` by `H`, from two others, `a` and `b`, and a small integer `k`.
const CELLS: &[&str] = &[
    "a[y][x] * 0.7 + b[y][x]",
    "Math.sin(a[y][x]) - Math.abs(b[y][x]) / 3",
    "a[y][x] + Math.random()",
    "a[y][x] > b[y][x] ? a.length : b[y].length / 7",
    "Math.floor(a[y][x] * 3) % 5 + (b[y][x] | 0)",
    "(x * 7 + y * 3 + k) % 11",
    "a[y - 1][x] + a[y + 1][x] - b[y][x - 1] * 0.3",
    "a[y + k][x] - a[y - k][x + k]",
    "a[Math.max(y - 2, 0)][x] * 0.5 + b[Math.min(y + 1, H - 1)][Math.min(x + 1, W - 1)]",
    "a[(y + 1) % H][x] + b[(y + H - 1) % H][x]",
    "y === 0 || y === H - 1 ? 1.5 : (a[y - 1][x] + a[y + 1][x]) / 2 + y * 0.01",
    "(a[y - 1][x] ?? 9) + (b[y][x + 1] ?? 0.5)",
    "a[H - 1 - y][x] + b[y][x]",
    "a[H - y][x] - a[H - 1 - y - k][x + 1]",
    "a[y >> 1][x >> 1] + b[3][x]",
    "a[y + (Math.floor(b[y][x]) & 1)][x]",
    "(() => { let s = 0; for (let j = -k; j <= k; j++) s += a[y + j][x] * 0.25; return s; })()",
    "(() => { let s = 0; for (let i = 0; i < W; i++) s += a[y][i] * 0.125; return s - b[y][x]; })()",
    "(() => { let v = Math.abs(a[y][x]) % 9, n = 0; while (v > 0.5) { v *= 0.6; n++; } return n + v; })()",
];

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize % bound
    }
}

/// Takes calls: to make them at once, or to record them.
trait Steps {
    type Value: Clone;
    fn number(&mut self, number: i32) -> Self::Value;
    fn call(&mut self, kernel: &Kernel, arguments: &[Self::Value]) -> Self::Value;
    fn apply(&mut self, operation: Operation, operands: &[Self::Value]) -> Self::Value;
}

impl Steps for Device {
    type Value = Argument<'static>;

    fn number(&mut self, number: i32) -> Self::Value {
        number.into()
    }

    fn call(&mut self, kernel: &Kernel, arguments: &[Self::Value]) -> Self::Value {
        kernel.run(arguments).unwrap().into()
    }

    fn apply(&mut self, operation: Operation, operands: &[Self::Value]) -> Self::Value {
        Device::apply(self, operation, operands).unwrap().into()
    }
}

impl Steps for Plan {
    type Value = Handle;

    fn number(&mut self, number: i32) -> Handle {
        self.value(number)
    }

    fn call(&mut self, kernel: &Kernel, arguments: &[Handle]) -> Handle {
        Plan::call(self, kernel, arguments)
    }

    fn apply(&mut self, operation: Operation, operands: &[Handle]) -> Handle {
        Plan::apply(self, operation, operands)
    }
}

/// Makes the calls that a seed stands for, and gives their results.
fn random_steps<S: Steps>(
    device: &Device,
    steps: &mut S,
    seed: u64,
    size: [usize; 2],
    input: S::Value,
) -> Vec<S::Value> {
    let (dice, [width, height]) = (&mut Dice(seed), size);
    let kernel = |parameters: &str, cell: &str, output: &[usize]| {
        let source = format!(
            "function ({parameters}) {{ const W = {width}, H = {height}, {{ x, y }} = this.thread; return {cell}; }}"
        );
        device.kernel(source).output(output).seed(seed).build().unwrap()
    };
    let (mut grids, mut results) = (vec![input], Vec::new());
    for _ in 0..2 + dice.below(5) {
        let (a, b) = (grids[grids.len() - 1].clone(), grids[dice.below(grids.len())].clone());
        let next = match dice.below(10) {
            0 => {
                let pairs = steps.call(&kernel("a", "[a[y][x] * 1.1, x - y]", &size), &[a]);
                let row = dice.below(2);
                steps.call(
                    &kernel("p", &format!("p[y + {row}][x][0] + p[y][x][x % 3]"), &size),
                    &[pairs],
                )
            }
            1 => {
                let reduction = [Reduction::Sum, Reduction::Max, Reduction::Mean][dice.below(3)];
                let rows = steps.apply(Operation::reduce_rows(reduction), std::slice::from_ref(&a));
                steps.call(&kernel("a, r", "a[y][x] - r[y] / 16", &size), &[a, rows])
            }
            2 => {
                let half = steps.call(
                    &kernel("a", "a[2 * y][x] + a[2 * y + 1][x]", &[width, height / 2]),
                    &[a],
                );
                steps.call(&kernel("h, b", "h[y >> 1][x] + b[y][x]", &size), &[half, b])
            }
            _ => {
                let (k, most) = (
                    steps.number(dice.below(3) as i32),
                    if dice.below(2) == 0 { 9 } else { CELLS.len() },
                );
                steps.call(&kernel("a, b, k", CELLS[dice.below(most)], &size), &[a, b, k])
            }
        };
        results.extend((dice.below(8) == 0).then(|| next.clone()));
        grids.push(next);
    }
    let last = grids[grids.len() - 1].clone();
    let mut places = || {
        steps.call(&kernel("a", "Math.abs(a[y][x] * 4) % 9", &size), std::slice::from_ref(&last))
    };
    results.push(match dice.below(6) {
        0 => {
            let places = places();
            steps.apply(Operation::histogram(8), &[places])
        }
        1 => {
            let places = places();
            steps.apply(Operation::scatter(8, Combine::Sum), &[places, last])
        }
        2 => steps.apply(Operation::reduce(Reduction::Sum), &[last]),
        _ => last,
    });
    results
}

fn bits(buffer: &Buffer) -> Vec<u64> {
    buffer.to_vec_f64().unwrap().into_iter().map(f64::to_bits).collect()
}

/// Checks some seeds, and gives how many groups were inlined and how many ran in bands.
fn check_random_pipelines(backend: &str, seeds: u64) -> [usize; 2] {
    let (mut device, mut counts) = (Device::open(backend).unwrap(), [0; 2]);
    for seed in 0..seeds {
        let dice = &mut Dice(!seed);
        let size @ [width, height] = [[5, 24, 67][dice.below(3)], [2, 23, 64, 97][dice.below(4)]];
        let step = if dice.below(4) == 0 { 1.0 } else { 0.37 };
        let input = Array::from_vec(
            (0..width * height).map(|it| (it * 37 % 23) as f32 * step - 3.0).collect(),
            [height, width],
        );

        let mut plan = device.pipeline();
        plan.fuse_everything([1, 3, 16][dice.below(3)]);
        let parameter = plan.parameter();
        let handles = random_steps(&device, &mut plan, seed, size, parameter);
        let pipeline = plan.build(handles).unwrap();
        let got = pipeline.run((input.clone(),)).unwrap();
        let expected = random_steps(&device.clone(), &mut device, seed, size, input.into());
        for (got, expected) in got.iter().zip(expected) {
            assert!(
                bits(got) == bits(&device.upload(expected).unwrap()),
                "seed {seed}: {:?}",
                pipeline.report()
            );
        }
        pipeline.report().iter().for_each(|it| counts[usize::from(it.band.is_some())] += 1);
    }
    counts
}

#[test]
fn random_pipelines_keep_every_bit() {
    let seeds = std::env::var("PERCELL_PIPELINES").map_or(200, |it| it.parse().unwrap());
    for (backend, seeds) in [("simd", seeds), ("simd-portable", seeds / 2), ("cpu", seeds / 5)] {
        let [inlined, banded] = check_random_pipelines(backend, seeds);
        assert!(
            inlined > seeds as usize / 4 && banded > seeds as usize / 2,
            "{backend}: {inlined} and {banded}"
        );
    }
}

fn line(device: &Device, parameters: &str, cell: &str) -> Kernel {
    device
        .kernel(format!("function ({parameters}) {{ const x = this.thread.x; return {cell}; }}"))
        .build()
        .unwrap()
}

fn steps_of(report: Vec<Fused>) -> Vec<(Vec<usize>, bool)> {
    report.into_iter().map(|it| (it.steps, it.band.is_some())).collect()
}

#[test]
fn the_cost_model_bands_long_stencil_chains_and_leaves_others_alone() {
    let device = Device::open("simd").unwrap();
    let report = |cell: &str, length: usize, fuses: bool| {
        let (mut plan, kernel) = (device.pipeline(), line(&device, "a", cell));
        plan.fuse(fuses);
        let start = plan.parameter();
        let end = plan.repeat(3, [start], |plan, [a]| [plan.call(&kernel, [a])]);
        let pipeline = plan.build(end).unwrap();
        pipeline.run((&vec![0.5f32; length],)).unwrap();
        steps_of(pipeline.report())
    };
    assert_eq!(report("a[x - 1] + a[x + 1]", 1 << 21, true), [(vec![0; 3], true)]);
    assert_eq!(report("a[x - 1] + a[x + 1]", 1 << 21, false), []);
    assert_eq!(report("a[x - 1] + a[x + 1]", 1 << 13, true), []);
    assert_eq!(report("a[x] + a[a.length - 1 - x]", 1 << 21, true), []);
    assert_eq!(
        report(
            "Math.sin(a[x - 1]) + Math.pow(a[x + 1], a[x]) * Math.atan(a[x]) / Math.tan(a[x + 2])",
            1 << 17,
            true
        ),
        []
    );
}

/// Sums that share their terms are inlined into one step, whose generated code is then reordered.
#[test]
fn sums_that_share_terms_keep_their_order() {
    let device = Device::open("simd").unwrap();
    let products = "let s = 0; for (let i = 0; i < 8; i++) s += f[x + i] * g[x + i]; return s;";
    let products = line(&device, "f, g", &format!("(() => {{ {products} }})()"));
    let determinant = line(&device, "p, q, r", "p[x] * q[x] - r[x] * r[x]");
    let mut plan = device.pipeline();
    let [f, g] = [plan.parameter(), plan.parameter()];
    let sums = [[f, f], [g, g], [f, g]].map(|it| plan.call(&products, it));
    let result = plan.call(&determinant, sums);
    let pipeline = plan.build([result]).unwrap();

    let length = 1 << 20;
    let [f, g] =
        [37, 53].map(|by| Vec::from_iter((0..length).map(|it| (it * by % 101) as f32 / 7.0)));
    let sum = |f: &[f32], g: &[f32]| f.iter().zip(g).take(8).fold(0.0, |s, (f, g)| s + f * g);
    let expected = Vec::from_iter((0..length).map(|x| {
        let (f, g) = (&f[x..], &g[x..]);
        sum(f, f) * sum(g, g) - sum(f, g) * sum(f, g)
    }));
    for _ in 0..3 {
        assert!(pipeline.run((&f, &g)).unwrap()[0].to_vec().unwrap() == expected);
    }
    assert_eq!(steps_of(pipeline.report()), [(vec![0, 1, 2, 3], false)]);
}

on_every_backend! {
    fn a_histogram_and_a_scatter_take_their_operands_as_they_are_computed(device) {
        // On a CPU, each thread must have a part of the indices.
        let (is_cpu, threads) = (device.report().kind == DeviceKind::Cpu, rayon::current_num_threads());
        let length = if is_cpu { (threads.next_power_of_two() << 17) + 3 } else { 1009 };
        let (bin, weight) = (line(device, "a", "a[x] * 2.5"), line(device, "a", "a[x] * 0.5 + (x & 1)"));
        let values = Vec::from_iter((0..length).map(|it| (it % 7) as f32 / 2.0));
        for combine in [None, Some(Combine::Sum), Some(Combine::Max)] {
            let mut plan = device.pipeline();
            let a = plan.parameter();
            let bins = plan.call(&bin, [a]);
            let result = match combine {
                None => plan.apply(Operation::histogram(6), [bins]),
                Some(combine) => {
                    let weights = plan.call(&weight, [a]);
                    plan.apply(Operation::scatter(6, combine), [bins, weights])
                }
            };
            let (pipeline, mut expected) = (plan.build([result]).unwrap(), [0f64; 6]);
            for (x, value) in values.iter().map(|&it| f64::from(it)).enumerate() {
                let Some(place) = expected.get_mut((value * 2.5) as usize) else { continue };
                let weight = value * 0.5 + (x & 1) as f64;
                *place = combine.map_or(*place + 1.0, |it| if it == Combine::Sum { *place + weight } else { place.max(weight) });
            }
            assert_eq!(pipeline.run((&values,)).unwrap()[0].to_vec().unwrap(), expected.map(|it| it as f32));
            let groups = match (combine, is_cpu) {
                (None, _) => vec![(vec![0, 1], is_cpu)],
                (_, true) => vec![(vec![0, 1, 2], true)],
                (_, false) => vec![(vec![0, 2], false), (vec![1, 2], false)],
            };
            if !is_cpu || (threads.is_power_of_two() && threads <= 64) {
                assert_eq!(steps_of(pipeline.report()), groups, "{combine:?}");
            }
        }
    }

    fn steps_are_inlined_into_readers_reductions_and_histograms(device) {
        let (pair, mix) = (line(device, "a", "[a[x] + 0.5, a[x] * 2]"), line(device, "p, a", "p[x][0] * p[x][1] - a[x]"));
        let (square, bin) = (line(device, "a", "a[x] * a[x]"), line(device, "a", "a[x] + 0.25"));
        let mut plan = device.pipeline();
        let a = plan.parameter();
        let pairs = plan.call(&pair, [a]);
        let (mixed, squares) = (plan.call(&mix, [pairs, a]), plan.call(&square, [a]));
        let (sum, bins) = (plan.reduce(squares, Reduction::Sum), plan.call(&bin, [a]));
        let counts = plan.apply(Operation::histogram(2), [bins]);
        let pipeline = plan.build([mixed, sum, counts]).unwrap();

        let values = Vec::from_iter((0..5003).map(|it| (it % 5) as f32 / 2.0));
        let results = Vec::from_iter(pipeline.run((&values,)).unwrap().iter().map(|it| it.to_vec().unwrap()));
        assert!(results[0] == Vec::from_iter(values.iter().map(|it| 2.0 * it * it)));
        assert_eq!(results[1..], [vec![values.iter().map(|it| it * it).sum()], vec![2002.0, 2001.0]]);
        let mut expected = vec![(vec![0, 1], false), (vec![2, 3], false)];
        expected.extend((device.report().kind != DeviceKind::Cpu).then_some((vec![4, 5], false)));
        assert_eq!(steps_of(pipeline.report()), expected);
    }

    fn a_fault_names_its_own_kernel_and_line(device) {
        let source = "function (a) {\n let s = 0;\n for (let i = 0; i < (a[this.thread.x] & 15); i++) s += 0.5 * i;\n return s;\n}";
        let limited = device.kernel(source).name("limited.js").loop_limit(5).build().unwrap();
        let (before, after) = (line(device, "a", "a[x] + 1"), line(device, "a", "a[x] + a[x + 1]"));
        let mut plan = device.pipeline();
        plan.fuse_everything(16);
        let mut value = plan.parameter();
        for kernel in [&before, &limited, &before, &after] {
            value = plan.call(kernel, [value]);
        }
        let (pipeline, mut values) = (plan.build([value]).unwrap(), [2u8; 100]);
        assert_eq!(pipeline.run((&values,)).unwrap()[0].to_vec().unwrap()[0], 5.0);
        assert!(!pipeline.report().is_empty());
        values[70] = 9;
        let outcome = pipeline.run((&values,)).and_then(|it| it[0].to_vec());
        let is_cpu = device.report().kind == DeviceKind::Cpu;
        assert!(!is_cpu || outcome.as_ref().unwrap_err().message().contains("(70, 0, 0)"));
        refused(outcome, ErrorKind::LoopLimit, "limited.js:3");
    }
}
