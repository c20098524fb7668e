//! The shaders that are written without a device. naga has validated each.

use std::io::Write;
use std::process::{Command, Stdio};

use percell::wgpu::{Language, offline};
use percell::{Argument, Kernel};
use percell_testsuite::{assert_all, cases};

use crate::*;

fn spirv_val(binary: &[u8]) -> Result<(), String> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", "vulkan1.0", "-"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut validator = command.spawn().expect("this test needs spirv-val: install `spirv-tools`");
    validator.stdin.take().unwrap().write_all(binary).unwrap();
    let output = validator.wait_with_output().unwrap();
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

#[test]
fn every_case_is_written_in_every_language() {
    let [wgsl, msl, spirv] = [Language::Wgsl, Language::Msl, Language::SpirV].map(offline);
    assert!(spirv_val(&[0; 20]).is_err());
    assert_all(cases().iter().filter(|it| !it.is_refused()), |case| {
        let kernel = |device| case.kernel(device).build().map_err(|it| it.to_string());
        for (device, entry_point) in [(&wgsl, "fn percell("), (&msl, "void percell(")] {
            let code = kernel(device)?.code(&case.arguments).map_err(|it| it.to_string())?;
            assert!(code.unwrap().contains(entry_point));
        }
        spirv_val(&kernel(&spirv)?.binary(&case.arguments).map_err(|it| it.to_string())?.unwrap())
    });
}

fn kernel(device: &Device, name: &str) -> (Kernel, Vec<Argument<'static>>) {
    let path = format!("{}/tests/kernels/{name}.js", env!("CARGO_MANIFEST_DIR"));
    let kernel =
        device.kernel(std::fs::read_to_string(path).unwrap()).output([64, 64]).build().unwrap();
    let arguments = kernel.parameters().map(|_| Argument::unknown()).collect();
    (kernel, arguments)
}

#[test]
fn snapshots() {
    for (name, language, extension) in
        [("dot", Language::Wgsl, "wgsl"), ("halve", Language::Msl, "metal")]
    {
        let (kernel, arguments) = kernel(&offline(language), name);
        insta::assert_snapshot!(
            format!("{name}.{extension}"),
            kernel.code(arguments).unwrap().unwrap()
        );
    }
}

#[test]
fn they_cannot_run() {
    refused(
        values(&offline(Language::Wgsl), &[1], "() => 1", ()),
        ErrorKind::Unsupported,
        "no driver",
    );
}
