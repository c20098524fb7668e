//! What `simd` costs besides its cells: starting, small calls, memory, and how it scales.

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, ensure};
use percell::{Array, Device};
use percell_backend_simd::{Options, Simd};

use crate::markdown::{self, rounded};
use crate::timing::{best_into, best_of};
use crate::workload::Workload;

/// The workloads that compute much and load little.
const COMPUTE_BOUND: [&str; 3] = ["mandelbrot", "nbody", "blackScholes"];

const STENCIL: &str = "function (a, last) {
  const { x, y } = this.thread;
  return a[y][Math.max(x - 1, 0)] + 2 * a[Math.min(y + 1, last)][x];
}";

pub struct Costs {
    options: Options,
    /// For each workload, in milliseconds.
    first_results: Vec<(f64, String)>,
    speed_ups: Vec<(f64, String)>,
}

impl Costs {
    pub fn new(options: Options) -> Self {
        Self { options, first_results: Vec::new(), speed_ups: Vec::new() }
    }

    /// Must come before anything else runs the workload, so that the first is a cold start.
    pub fn measure(&mut self, name: &str, workload: &Workload) -> Result<()> {
        let start = Instant::now();
        let device = Device::with_backend(Simd::open(&self.options)?);
        workload.run_small(&device)?;
        self.first_results.push((start.elapsed().as_secs_f64() * 1e3, name.into()));

        if COMPUTE_BOUND.contains(&name) {
            let one = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
            let times =
                [one.install(|| workload.time_into(&device))?, workload.time_into(&device)?];
            ensure!(
                times.iter().all(|it| workload.accepts(&it.result)),
                "a result of {name} is wrong"
            );
            self.speed_ups.push((times[0].milliseconds / times[1].milliseconds, name.into()));
        }
        Ok(())
    }

    pub fn table(mut self) -> Result<String> {
        let device = Device::with_backend(Simd::open(&self.options)?);
        let mut lines = vec![vec!["What".to_owned(), "Measured".to_owned()]];
        let mut add = |what: &str, measured: String| lines.push(vec![what.into(), measured]);

        let each: Vec<_> =
            self.speed_ups.iter().map(|(it, name)| format!("{}x ({name})", rounded(*it))).collect();
        if !each.is_empty() {
            add(&format!("{} threads against one", rayon::current_num_threads()), each.join(", "));
        }
        self.first_results.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((worst, name)) = self.first_results.last() {
            let median = rounded(self.first_results[self.first_results.len() / 2].0);
            let measured = format!("median {median} ms, worst {} ms ({name})", rounded(*worst));
            add("Source to first result, 16 cells along each axis", measured);
        }
        add("A repeated 16-cell call", format!("{} µs", rounded(small_call(&device)?)));

        let stencils = [500, 5_000, 50_000].map(|height| stencil(&device, height));
        let (times, extras): (Vec<_>, Vec<_>) = stencils.into_iter().collect::<Result<_>>()?;
        let times: Vec<_> = times.into_iter().map(rounded).collect();
        add("A stencil on 1M, 10M and 100M cells", format!("{} ms", times.join(", ")));
        if let Some(most) = extras.into_iter().flatten().reduce(f64::max) {
            add("Its peak memory beyond input and output", format!("{most:.1} MB"));
        }
        Ok(markdown::table("Other costs of `simd`", lines))
    }
}

/// In microseconds.
fn small_call(device: &Device) -> Result<f64> {
    const CALLS: usize = 1000;
    let kernel =
        device.kernel("function (a, k) { return a[this.thread.x] * k; }").output([16]).build()?;
    let numbers: [f32; 16] = std::array::from_fn(|it| it as f32);
    let call = || kernel.run((black_box(&numbers[..]), 0.5))?.into_vec();
    let timed = best_of(|| (1..CALLS).try_fold(call()?, |_, _| call()))?;
    ensure!(timed.result == numbers.map(|it| it * 0.5), "the small call's result is wrong");
    Ok(timed.milliseconds * 1e3 / CALLS as f64)
}

/// The milliseconds of a stencil into a ready buffer, and the megabytes that it takes besides.
fn stencil(device: &Device, height: usize) -> Result<(f64, Option<f64>)> {
    const WIDTH: usize = 2_000;
    let at = |x: usize, y: usize| ((x * 7 + y * 13) % 101) as f32;
    let input: Vec<f32> = (0..WIDTH * height).map(|it| at(it % WIDTH, it / WIDTH)).collect();
    let (shape, last) = ([height, WIDTH], height as f64 - 1.0);

    // Linux starts its record of the peak again on this request.
    let before = std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak_megabytes());
    let kernel = device.kernel(STENCIL).output([WIDTH, height]).build()?;
    let timed =
        best_into(input.len(), |out| kernel.run_into((Array::new(&input[..], shape), last), out))?;
    let output = size_of_val(&timed.result[..]) as f64 / 1e6;
    let extra =
        before.zip(peak_megabytes()).map(|(before, after)| (after - before - output).max(0.0));

    let expected =
        |x: usize, y: usize| at(x.saturating_sub(1), y) + 2.0 * at(x, (y + 1).min(height - 1));
    let is_right = timed
        .result
        .iter()
        .enumerate()
        .all(|(it, &found)| found == expected(it % WIDTH, it / WIDTH));
    ensure!(is_right, "the stencil's result is wrong");
    Ok((timed.milliseconds, extra))
}

fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|it| it.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<f64>().ok()? * 1024.0 / 1e6)
}
