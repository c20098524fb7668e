//! Gives bytes to the command line's file readers, and what they read to a kernel.

#![no_main]

#[path = "../../cli/src/files"]
#[expect(dead_code, reason = "the writers are in the same files")]
mod files {
    pub mod csv;
    pub mod data;
    pub mod json;
    pub mod npy;
    pub mod picture;
    pub mod text;
}

use std::sync::LazyLock;

use files::{csv, json, npy, picture, text};
use percell::{Device, ErrorKind, Kernel, Precision};

static KERNEL: LazyLock<Kernel> =
    LazyLock::new(|| Device::open("cpu").unwrap().kernel("a => 0").output([1]).build().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let precision =
        if bytes.len().is_multiple_of(2) { Precision::Single } else { Precision::Double };
    let json = text::decode(bytes).and_then(|it| json::read(&it, precision));
    let csv = text::decode(bytes).and_then(|it| csv::read(&it));
    for argument in [json, csv, npy::read(bytes), picture::read(bytes)].into_iter().flatten() {
        // A kernel may refuse an array's shape, but the elements must fill it.
        if let Err(error) = KERNEL.run((argument,)) {
            let refused = error.kind() == ErrorKind::Argument;
            assert!(refused && error.message().contains("has shape"), "{error}");
        }
    }
});
