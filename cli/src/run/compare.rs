//! `percell run --compare`: one call on many backends.

use std::io::Write;

use anyhow::{Result, bail};
use percell::{Argument, Buffer, Device, DeviceKind, Error, ErrorKind, Kernel, Outputs};

use super::difference::Difference;
use super::{Run, progress};
use crate::call::Missing;
use crate::script::Script;
use crate::{files, numbers};

const REFERENCE: &str = "cpu";

/// The width of the column of names.
const COLUMN: usize = 15;

/// What the backends are compared with.
struct Reference {
    name: String,
    outputs: Outputs,
}

impl Run {
    pub(super) fn compare(&self, out: &mut impl Write) -> Result<()> {
        self.call.check_names()?;
        let source = Script::read(&self.call.file)?;
        let kernel = self.kernel_on(&Device::open(REFERENCE)?, &source)?;
        let arguments = self.call.arguments_for(&kernel, Missing::Refuse)?;
        self.check_format(&kernel, &arguments)?;

        let (mut reference, mut failed) = (None, Vec::new());
        for name in self.candidates() {
            let device = match self.open(name) {
                Ok(device) => device,
                Err(error) if self.call.backend != "auto" => return Err(error),
                Err(error) => {
                    let why = error.downcast::<Error>()?;
                    writeln!(out, "{name:COLUMN$}unavailable: {}", why.message())?;
                    continue;
                }
            };
            let (agrees, lines) = match (self.outputs_on(&device, &source, &arguments)?, &reference)
            {
                // Only the reference makes the checks, so with them it can't be passed over.
                (Err(error), None) if self.call.checked => return Err(error.into()),
                (Err(error), _) if error.kind() == ErrorKind::Unsupported => {
                    (true, vec![format!("unsupported: {}", error.message())])
                }
                (Err(error), None) => return Err(error.into()),
                (Err(error), _) => (false, vec![format!("failed: {}", located(&error))]),
                (Ok(outputs), None) => {
                    reference = Some(Reference { name: name.to_owned(), outputs });
                    (true, vec!["reference".to_owned()])
                }
                (Ok(outputs), Some(reference)) => self.judge(&device, &outputs, reference)?,
            };
            writeln!(out, "{name:COLUMN$}{}", lines.join(&format!("\n{:COLUMN$}", "")))?;
            out.flush()?;
            failed.extend((!agrees).then_some(name));
        }

        let Some(Reference { name, outputs }) = reference else {
            bail!("no backend can run the kernel");
        };
        if !failed.is_empty() {
            bail!("not every backend agrees with `{name}`: see `{}`", failed.join("`, `"));
        }
        self.out.iter().try_for_each(|path| files::save(&outputs, path))
    }

    /// The reference, and then the others. `gles` is only another name for one of those.
    fn candidates(&self) -> impl Iterator<Item = &'static str> {
        let chosen = self.call.backend.as_str();
        let wanted = move |&name: &&str| {
            name != REFERENCE && if chosen == "auto" { name != "gles" } else { name == chosen }
        };
        [REFERENCE].into_iter().chain(Device::backends().filter(wanted))
    }

    fn open(&self, backend: &str) -> Result<Device> {
        match backend.starts_with("gles") {
            true => self.call.gles.open(backend, true),
            false => Ok(Device::open(backend)?),
        }
    }

    fn kernel_on(&self, device: &Device, source: &Script) -> Result<Kernel> {
        let mut builder = self.call.builder(device, source)?;
        // What passes the checks on one backend needs none on the others, and one log is enough.
        if device.report().backend != REFERENCE {
            builder = builder.checked(false).console(|_| {});
        }
        Ok(self.narrowed(builder.seed(self.call.seed.unwrap_or_default()).build()?))
    }

    /// The inner error is the backend's own; the outer one would be any backend's.
    fn outputs_on(
        &self,
        device: &Device,
        source: &Script,
        arguments: &[Argument<'_>],
    ) -> Result<percell::Result<Outputs>> {
        let label = format!("{:COLUMN$}", device.report().backend);
        match self.kernel_on(device, source) {
            Ok(kernel) => Ok(progress::run(&kernel, arguments, &label)),
            Err(error) => error.downcast().map(Err),
        }
    }

    /// Whether a backend's outputs are as near to the reference's as it promises, and the details.
    fn judge(
        &self,
        device: &Device,
        outputs: &Outputs,
        reference: &Reference,
    ) -> Result<(bool, Vec<String>)> {
        let is_inexact = device.report().kind != DeviceKind::Cpu || self.call.fast_math;
        let origin = self.region.as_ref().map_or(&[][..], |it| &it.origin);
        let (mut agrees, mut lines) = (true, Vec::new());
        for ((title, got), (_, expected)) in
            titled(outputs)?.into_iter().zip(titled(&reference.outputs)?)
        {
            let difference = Difference::between(&got, &expected, is_inexact)?;
            let mut described = difference.describe(origin, &reference.name);
            described[0].insert_str(0, &title);
            agrees &= difference.is_tolerable();
            lines.extend(described);
        }
        Ok((agrees, lines))
    }
}

/// Each output or property of one, after the words that tell it from the others.
fn titled(outputs: &Outputs) -> Result<Vec<(String, Buffer)>> {
    let (own, mut all) = (if outputs.mapped().len() == 0 { "" } else { "result" }, Vec::new());
    for (name, result) in [(own, outputs.result())].into_iter().chain(outputs.mapped()) {
        all.extend(numbers::columns(name, result)?);
    }
    let title = |path: String| if path.is_empty() { path } else { path + ": " };
    Ok(all.into_iter().map(|(path, column)| (title(path), column)).collect())
}

fn located(error: &Error) -> String {
    let line = error.location().map(|it| format!(" (line {})", it.line));
    format!("{}{}", error.message(), line.unwrap_or_default())
}
