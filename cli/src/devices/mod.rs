//! `percell devices`.

mod report;
mod trial;

use std::io::{self, Write};

use anyhow::Result;
use percell::{Device, DeviceKind, Report};
use serde_json::{Map, Value, json};

#[derive(clap::Args)]
pub struct Devices {
    /// Run the conformance cases on every device, or on those named, and print a report for a bug
    #[arg(long, value_name = "NAME", num_args = 0..)]
    test: Option<Vec<String>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Be the process that runs one device's cases, from this one on
    #[arg(long, hide = true, requires = "test")]
    from_case: Option<usize>,
}

/// A name that the listing shows, and how to open what it stands for.
pub type Choice = (String, Box<dyn Fn() -> percell::Result<Device>>);

/// A backend's GPUs, unless it has only one.
pub fn numbered(
    backend: &str,
    count: usize,
    open: fn(usize) -> percell::Result<Device>,
) -> Vec<Choice> {
    let choice = |at| -> Choice { (format!("{backend} --gpu {at}"), Box::new(move || open(at))) };
    (0..count).filter(|_| count > 1).map(choice).collect()
}

fn choices() -> impl Iterator<Item = Choice> {
    let backend = |name: &'static str| -> Choice { (name.into(), Box::new(|| Device::open(name))) };
    let gpus = [
        crate::gles::gpus,
        #[cfg(feature = "wgpu")]
        crate::wgpu::gpus,
    ];
    // Counting GPUs loads their drivers, so it waits until one is asked for.
    let gpus = gpus.into_iter().flat_map(|list: fn() -> Vec<Choice>| list());
    ["auto"].into_iter().chain(Device::backends()).map(backend).chain(gpus)
}

fn choice(name: &str) -> Result<Choice> {
    choices().find(|(it, _)| it == name).ok_or_else(|| {
        let names: Vec<_> = choices().map(|(it, _)| it).collect();
        let message = format!("there is no device `{name}`; there are {}\n", names.join(", "));
        clap::Error::raw(clap::error::ErrorKind::InvalidValue, message).into()
    })
}

impl Devices {
    pub fn execute(self, out: &mut impl Write) -> Result<()> {
        let Some(names) = self.test else {
            let mut entries = choices().map(|(name, open)| entry(&name, &open()));
            if self.json {
                return Ok(writeln!(out, "{:#}", entries.collect::<Value>())?);
            }
            return Ok(entries.try_for_each(|it| print(&it, out))?);
        };
        let mut chosen: Vec<_> = match &names[..] {
            [] => choices().collect(),
            names => names.iter().map(|it| choice(it)).collect::<Result<_>>()?,
        };
        // `auto` hides a GPU's faults by moving to the CPU, so its cases must not stand for that GPU's.
        chosen.sort_by_key(|(name, _)| name == "auto");
        match self.from_case {
            Some(first) => Ok(trial::run_cases(&chosen[0], first, out)?),
            None => {
                let must_open = !names.is_empty();
                report::test(chosen.into_iter().map(|(name, _)| name), must_open, self.json, out)
            }
        }
    }
}

fn kind(report: &Report) -> &'static str {
    match report.kind {
        DeviceKind::Cpu => "CPU",
        DeviceKind::Gpu => "GPU",
        DeviceKind::SoftwareGpu => "software GPU",
        _ => "other",
    }
}

/// What `--json` says of a device.
fn entry(name: &str, device: &percell::Result<Device>) -> Value {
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
        Err(error) => unavailable(name, error.message(), error.help()),
    }
}

fn unavailable(name: &str, reason: &str, help: Option<&str>) -> Value {
    json!({ "name": name, "available": false, "reason": reason, "help": help })
}

/// Prints an [`entry`] for people.
fn print(entry: &Value, out: &mut impl Write) -> io::Result<()> {
    let text = |key: &str| entry[key].as_str().unwrap_or_default();
    let name = text("name");
    let Some(details) = entry["details"].as_object() else {
        writeln!(out, "{name}: unavailable: {}", text("reason"))?;
        return entry["help"].as_str().map_or(Ok(()), |help| writeln!(out, "  help: {help}"));
    };
    let chosen = if text("backend") == name { "".into() } else { format!("{}, ", text("backend")) };
    writeln!(out, "{name}: {chosen}{} ({})", text("device"), text("kind"))?;
    details
        .iter()
        .try_for_each(|(what, it)| writeln!(out, "  {what}: {}", it.as_str().unwrap_or_default()))
}
