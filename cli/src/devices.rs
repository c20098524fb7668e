//! `percell devices`.

use std::io::{Result, Write};

use percell::{Device, DeviceKind, Report};
use serde_json::{Map, Value, json};

fn kind(report: &Report) -> &'static str {
    match report.kind {
        DeviceKind::Cpu => "CPU",
        DeviceKind::Gpu => "GPU",
        DeviceKind::SoftwareGpu => "software GPU",
        _ => "other",
    }
}

pub fn list(as_json: bool, out: &mut impl Write) -> Result<()> {
    let names = ["auto"].into_iter().chain(Device::backends());
    let devices =
        names.map(|name| (name.to_owned(), Device::open(name))).chain(crate::gles::gpus());
    #[cfg(feature = "wgpu")]
    let devices = devices.chain(crate::wgpu::gpus());
    if as_json {
        let entries: Vec<Value> = devices.map(|(name, device)| entry(&name, device)).collect();
        return writeln!(out, "{:#}", Value::from(entries));
    }
    for (name, device) in devices {
        match device.as_ref().map(Device::report) {
            Ok(report) => {
                let chosen = if report.backend == name {
                    "".into()
                } else {
                    format!("{}, ", report.backend)
                };
                writeln!(out, "{name}: {chosen}{} ({})", report.device, kind(report))?;
                report
                    .details
                    .iter()
                    .try_for_each(|(what, value)| writeln!(out, "  {what}: {value}"))?;
            }
            Err(error) => {
                writeln!(out, "{name}: unavailable: {}", error.message())?;
                error.help().into_iter().try_for_each(|help| writeln!(out, "  help: {help}"))?;
            }
        }
    }
    Ok(())
}

fn entry(name: &str, device: percell::Result<Device>) -> Value {
    match device.as_ref().map(Device::report) {
        Ok(report) => {
            let details: Map<_, _> =
                report.details.iter().map(|(k, v)| (k.clone(), json!(v))).collect();
            json!({
                "name": name,
                "available": true,
                "backend": report.backend,
                "device": report.device,
                "kind": kind(report),
                "details": details,
            })
        }
        Err(error) => {
            json!({ "name": name, "available": false, "reason": error.message(), "help": error.help() })
        }
    }
}
