//! Times 4 MB in and out from Rust, as Transfer.kt and Transfer.swift do from their languages.

use std::time::Instant;

const COUNT: usize = 1 << 20;

fn time(name: &str, mut call: impl FnMut() -> percell::Result<f32>) -> percell::Result<()> {
    let mut times = Vec::new();
    for _ in 0..600 {
        let start = Instant::now();
        assert_eq!(call()?, (COUNT - 1) as f32 * 2.0);
        times.push(start.elapsed());
    }
    times.sort();
    println!("Rust, {name}: {:.3} ms", times[times.len() / 2].as_secs_f64() * 1e3);
    Ok(())
}

fn main() -> percell::Result<()> {
    let device = percell::Device::open("simd")?;
    let double = device.kernel("function (a) { return a[this.thread.x] * 2; }").build()?;
    let values: Vec<f32> = (0..COUNT).map(|it| it as f32).collect();
    let mut result = vec![0.0; COUNT];
    time("into a slice", || double.run_into((&values,), &mut result).map(|()| result[COUNT - 1]))?;
    time("into a new Vec", || {
        let mut result = vec![0.0; COUNT];
        double.run_into((&values,), &mut result).map(|()| result[COUNT - 1])
    })?;
    time("run, then read into a slice", || {
        double.run((&values,))?.read_into(&mut result).map(|()| result[COUNT - 1])
    })?;
    time("run, then read to a new array", || Ok(double.run((&values,))?.to_vec()?[COUNT - 1]))
}
