//! What a host program may do to the process that percell lives in.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod floats;
#[cfg(unix)]
mod fork;

use std::process::Command;

const CPUS: [&str; 3] = ["cpu", "simd", "simd-portable"];
const GPUS: [&str; 4] = ["gles2", "gles3", "gles31", "wgpu"];

/// Runs the current test again in a process of its own, where this calls `test`. A process starts
/// its thread pool and loads its drivers only once, and these tests depend on when.
fn in_own_process(test: impl FnOnce()) {
    const MARK: &str = "PERCELL_TEST_IS_ALONE";
    if std::env::var_os(MARK).is_some() {
        return test();
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    let output = command.env(MARK, "1").env("RAYON_NUM_THREADS", "4").output().unwrap();
    let [log, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && log.contains("1 passed"), "{log}\n{errors}");
}
