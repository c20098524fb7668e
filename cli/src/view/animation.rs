//! A kernel's frames, one after another, through every version of its file.

use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use percell::{Argument, Buffer, Device, ErrorKind, Kernel, Parameter};

use crate::call::{Call, Missing};
use crate::script::{Imported, Script};

/// Where a parameter's argument comes from.
enum Input {
    Time,
    Frame,
    Pointer,
    Previous,
    Fixed(Argument<'static>),
}

/// The kernel as it was at one save.
struct Version {
    kernel: Kernel,
    inputs: Vec<Input>,
}

impl Version {
    fn load(call: &Call, device: &Device, imported: &Imported) -> Result<Self> {
        let mut script = Script::read(&call.file)?;
        script.imported = imported.clone();
        let kernel = call.build(device, &script)?;
        let input = |(given, parameter): (_, Parameter<'_>)| {
            Ok(match (given, parameter.name) {
                // An array goes to the device once. What can't, such as a number, is passed as it is.
                (Some(given), _) => Input::Fixed(device.upload(&given).map_or(given, Into::into)),
                (None, "time") => Input::Time,
                (None, "frame") => Input::Frame,
                (None, "pointer") => Input::Pointer,
                (None, "previous") => Input::Previous,
                (None, _) => Input::Fixed(Missing::Refuse.stand_in(parameter)?),
            })
        };
        let inputs = call.given(&kernel)?.into_iter().zip(kernel.parameters()).map(input);
        Ok(Self { inputs: inputs.collect::<Result<_>>()?, kernel })
    }
}

pub struct Animation<'a> {
    call: &'a Call,
    device: Device,
    /// The files that any version has looked for.
    pub imported: Imported,
    /// The last one draws. The one before it takes over if that fails.
    versions: Vec<Version>,
    started: Instant,
    frame: usize,
    previous: Option<Buffer>,
    /// What went wrong since the file was last read.
    error: Option<String>,
}

impl<'a> Animation<'a> {
    pub fn new(call: &'a Call, device: Device) -> Result<Self> {
        let imported = Imported::default();
        let versions = vec![Version::load(call, &device, &imported)?];
        Ok(Self {
            call,
            device,
            imported,
            versions,
            started: Instant::now(),
            frame: 0,
            previous: None,
            error: None,
        })
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    /// Reads the file again. The clock and the last frame carry over.
    pub fn reload(&mut self) {
        self.error = None;
        match Version::load(self.call, &self.device, &self.imported) {
            Ok(version) => self.versions.push(version),
            Err(error) => self.report(&error),
        }
    }

    /// Goes back to frame 0.
    pub fn rewind(&mut self) {
        (self.started, self.frame, self.previous) = (Instant::now(), 0, None);
    }

    fn report(&mut self, error: &anyhow::Error) {
        let text = crate::describe(error);
        eprintln!("{text}");
        // The newest version fails first, and it is the one in the editor.
        self.error.get_or_insert(text);
    }

    /// Draws a frame with the newest version that can, and gives what `finish` makes of it, or
    /// nothing if no version is left. A fault on a GPU surfaces only in `finish`.
    ///
    /// It is an error if the device is lost, or if `must_draw` and the kernel fails.
    pub fn advance<T>(
        &mut self,
        size: [u32; 2],
        pointer: [f32; 3],
        must_draw: bool,
        finish: impl Fn(&Buffer) -> Result<T>,
    ) -> Result<Option<T>> {
        while let Some(mut version) = self.versions.pop() {
            let drawn = self.draw(&mut version, size, pointer);
            match drawn.and_then(|picture| Ok((finish(&picture)?, picture))) {
                Ok((finished, picture)) => {
                    self.versions.drain(..self.versions.len().saturating_sub(1));
                    self.versions.push(version);
                    (self.frame, self.previous) = (self.frame + 1, Some(picture));
                    return Ok(Some(finished));
                }
                Err(error) if must_draw || is_loss(&error) => return Err(error),
                Err(error) => self.report(&error),
            }
        }
        Ok(None)
    }

    fn draw(&self, version: &mut Version, size: [u32; 2], pointer: [f32; 3]) -> Result<Buffer> {
        let size = size.map(|it| it as usize);
        // A result, and not a host's picture, so that frame 0 needs no program of its own.
        let blank = || self.device.kernel("function () { this.color(0, 0, 0, 0); }").output(size);
        let previous = match &self.previous {
            Some(previous) => previous.clone(),
            None => blank().build()?.run(())?,
        };
        let argument = |input: &Input| match input {
            Input::Time => self.started.elapsed().as_secs_f64().into(),
            Input::Frame => self.frame.into(),
            Input::Pointer => (&pointer).into(),
            Input::Previous => (&previous).into(),
            Input::Fixed(argument) => argument.clone(),
        };
        let arguments: Vec<Argument<'_>> = version.inputs.iter().map(argument).collect();
        version.kernel.set_output(size)?;
        let picture = version.kernel.run(arguments)?;
        ensure!(
            picture.is_picture(),
            anyhow!(
                "the kernel in {} gives numbers, and draws nothing\n  \
                 = help: draw with `this.color(r, g, b)`, or print the numbers with `percell run`",
                self.call.file.display()
            )
        );
        Ok(picture)
    }
}

fn is_loss(error: &anyhow::Error) -> bool {
    error.downcast_ref::<percell::Error>().is_some_and(|it| it.kind() == ErrorKind::DeviceLost)
}
