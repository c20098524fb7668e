//! Takes a source through the parser, the front end and the passes, and runs it briefly on `cpu`.
//!
//! An input is [`HEADER`] bytes that choose the call, and then the source. `seed.js` writes the same
//! layout. Fuzz builds have debug assertions, so the IR is validated after every pass.

#![no_main]

use std::collections::BTreeSet;
use std::sync::LazyLock;

use percell::{Argument, Array, Device, ErrorKind, Image, Precision, Result};

/// A byte of settings, and then one for each parameter and each constant.
const HEADER: usize = 12;

static CPU: LazyLock<Device> = LazyLock::new(|| Device::open("cpu").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(([settings, values @ ..], source)) = input.split_first_chunk::<HEADER>() else {
        return;
    };
    if let Err(error) = run(*settings, values, &String::from_utf8_lossy(source)) {
        // Showing an error cuts the source at its place, which may panic too.
        let shown = error.to_string();
        assert_ne!(error.kind(), ErrorKind::Internal, "{shown}");
    }
});

fn run(settings: u8, values: &[u8], source: &str) -> Result<()> {
    let set = |bit: u8| settings >> bit & 1 == 1;
    let sizes: [&[usize]; 4] = [&[3], &[2, 2], &[2, 1, 2], &[1]];
    let mut builder = (CPU.kernel(source).output(sizes[usize::from(settings & 3)]))
        .precision(if set(2) { Precision::Double } else { Precision::Single })
        .checked(set(3))
        .optimize(!set(4))
        .loop_limit(100)
        .seed(0);
    if set(5) {
        builder = builder.map(names_after("function ", source).first().copied().unwrap_or("f"));
    }
    for (name, &choice) in names_after("constants.", source).into_iter().zip(values.iter().rev()) {
        builder = builder.constant(name, value(choice));
    }
    let kernel = builder.build()?;
    let arguments = kernel.parameters().zip(values.iter().cycle()).map(|(_, &it)| value(it));
    let arguments: Vec<_> = arguments.collect();
    if set(6) {
        return kernel.check(arguments.iter().map(|_| Argument::unknown()).collect::<Vec<_>>());
    }
    kernel.run_map(arguments).map(drop)
}

/// The names that follow a prefix, in alphabetical order.
fn names_after<'a>(prefix: &str, source: &'a str) -> BTreeSet<&'a str> {
    let name = |rest: &'a str| rest.split(|it: char| !it.is_alphanumeric() && it != '_').next();
    source.split(prefix).skip(1).filter_map(name).collect()
}

/// The low three bits choose the kind of value, and the others a variant.
fn value(choice: u8) -> Argument<'static> {
    const NUMBERS: [f64; 8] = [3.0, 0.5, 0.0, -7.0, 4294967295.0, 1e300, f64::NAN, -0.0];
    let variant = usize::from(choice >> 3);
    let length = [5, 3, 1, 0][variant / 8];
    match choice & 7 {
        0 => NUMBERS[variant % 8].into(),
        1 => array(variant, &[length]),
        2 => array(variant, &[3, length]),
        3 => array(variant, &[2, 3, length]),
        4 => array(variant, &[2, 2, 2, length.min(4)]),
        5 => Image::from_vec((0..24).collect(), 3, 2).into(),
        6 => (variant % 2 == 0).into(),
        _ => Argument::omitted(),
    }
}

fn array(variant: usize, shape: &[usize]) -> Argument<'static> {
    let values = (0..shape.iter().product::<usize>()).map(|it| it as f64 * 1.5 - 2.0);
    macro_rules! of {
        ($element:ty) => {
            Array::from_vec(values.map(|it| it as $element).collect(), shape).into()
        };
    }
    match variant % 8 {
        0 => of!(f32),
        1 => of!(f64),
        2 => of!(i32),
        3 => of!(u32),
        4 => of!(i16),
        5 => of!(u16),
        6 => of!(i8),
        _ => of!(u8),
    }
}
