//! What a host program may do to the process that percell lives in.

#[path = "../alone/mod.rs"]
mod alone;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod floats;
#[cfg(unix)]
mod fork;

const CPUS: [&str; 3] = ["cpu", "simd", "simd-portable"];
const GPUS: [&str; 4] = ["gles2", "gles3", "gles31", "wgpu"];

fn in_own_process(test: impl FnOnce()) {
    alone::in_own_process(&[("RAYON_NUM_THREADS", "4")], test);
}
