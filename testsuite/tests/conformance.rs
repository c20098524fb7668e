//! The cases on the CPU backends, with the passes on and off.

use percell::Device;
use percell_backend_simd::{Eagerness, Simd};
use percell_testsuite::{Case, assert_all, cases, conform};

fn device(backend: &str) -> Device {
    Device::open(backend).unwrap()
}

#[test]
fn cpu_conforms() {
    conform(&device("cpu"));
}

#[test]
fn simd_conforms() {
    conform(&device("simd"));
}

#[test]
fn simd_portable_conforms() {
    conform(&device("simd-portable"));
}

#[test]
fn cpu_backends_agree_bit_for_bit_with_passes_on_and_off() {
    let mut devices = Vec::from(["cpu", "simd-portable", "simd"].map(device));
    let eager = Simd::generating_on_every_instruction_set(Eagerness::Always);
    devices.extend(eager.into_iter().map(Device::with_backend));
    let bits = |case: &Case, device, optimize| {
        let values =
            case.run(case.kernel(device).optimize(optimize)).map_err(|it| it.to_string())?;
        Ok::<Vec<u64>, String>(values.into_iter().map(f64::to_bits).collect())
    };
    assert_all(cases().iter().filter(|it| !it.is_refused()), |case| {
        let reference = bits(case, &devices[0], false)?;
        for (device, optimize) in devices.iter().flat_map(|it| [(it, false), (it, true)]) {
            if bits(case, device, optimize)? != reference {
                return Err(format!(
                    "{} differs, with optimize = {optimize}",
                    device.report().device
                ));
            }
        }
        Ok(())
    });
}
