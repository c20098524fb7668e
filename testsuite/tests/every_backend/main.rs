//! Tests of the Rust API that run once on each backend, as `module::test::backend`.

macro_rules! on_every_backend {
    ($(fn $name:ident($device:ident) $body:block)*) => {$(
        mod $name {
            #[allow(unused_imports)]
            use super::*;

            fn test($device: &percell::Device) $body

            on_every_backend!(@ cpu simd simd_portable gles2 gles3 gles31 wgpu);
        }
    )*};
    (@ $($backend:ident)*) => {$(
        #[test]
        fn $backend() {
            test(&percell::Device::open(&stringify!($backend).replace('_', "-")).unwrap());
        }
    )*};
}

mod blocked_sums;
mod buffers;
mod checked;
mod fusion;
mod helpers;
mod long_sums;
mod loops;
mod maps;
mod misuse;
mod natives;
mod objects;
mod operations;
mod pictures;
mod pipelines;
mod precision;
mod programs;
mod reductions;
mod regressions;
mod serde;
mod settings;
mod tasks;
mod threads;
mod whole_numbers;

/// Checks that something failed, of this kind and with these words.
#[track_caller]
fn refused<T: std::fmt::Debug>(result: percell::Result<T>, kind: percell::ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

fn run<'a>(
    device: &percell::Device,
    source: &str,
    width: usize,
    arguments: impl Into<percell::Arguments<'a>>,
) -> Vec<f32> {
    device.kernel(source).output([width]).build().unwrap().run(arguments).unwrap().to_vec().unwrap()
}
