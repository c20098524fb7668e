//! Tests of the Rust API that run once on each backend, as `module::test::backend`.

macro_rules! on_every_backend {
    ($(fn $name:ident($device:ident) $body:block)*) => {$(
        mod $name {
            #[allow(unused_imports)]
            use super::*;

            fn test($device: &percell::Device) $body

            on_every_backend!(@ cpu simd simd_portable gles2 gles3 gles31);
        }
    )*};
    (@ $($backend:ident)*) => {$(
        #[test]
        fn $backend() {
            test(&percell::Device::open(&stringify!($backend).replace('_', "-")).unwrap());
        }
    )*};
}

mod loops;
mod pictures;
mod regressions;

fn run<'a>(
    device: &percell::Device,
    source: &str,
    width: usize,
    arguments: impl Into<percell::Arguments<'a>>,
) -> Vec<f32> {
    device.kernel(source).output([width]).build().unwrap().run(arguments).unwrap().to_vec().unwrap()
}
