//! One case, and whether an outcome meets it.

use percell::{Argument, Device, Error, Kernel, KernelBuilder, Precision};

/// A kernel, a call of it, and what must come of that.
#[derive(Debug)]
#[non_exhaustive]
pub struct Case {
    /// `group/name`. The group `special` needs NaN and the infinities.
    pub name: String,
    /// The kernel.
    pub source: String,
    /// Its arguments.
    pub arguments: Vec<Argument<'static>>,
    pub(crate) precision: Precision,
    pub(crate) output: Vec<usize>,
    pub(crate) constants: Vec<(String, Argument<'static>)>,
    pub(crate) expected: Expected,
}

#[derive(Debug)]
pub(crate) enum Expected {
    /// Each within `tolerance` times its size, or times 1 if it is smaller. In double precision,
    /// each the same to the last bit.
    Values {
        values: Vec<f64>,
        tolerance: f32,
    },
    Refusal {
        line: usize,
        mentions: String,
    },
}

impl Case {
    /// Whether the kernel must be refused.
    pub fn is_refused(&self) -> bool {
        matches!(self.expected, Expected::Refusal { .. })
    }

    /// Whether a device can be held to it. Some old GPUs have no NaN or infinity, and say so.
    pub fn applies_to(&self, device: &Device) -> bool {
        let lacks =
            |(name, value): &(String, String)| name == "special values" && value != "supported";
        !(self.name.starts_with("special/") && device.report().details.iter().any(lacks))
    }

    /// The kernel, with its output size and constants.
    #[doc(hidden)]
    pub fn kernel(&self, device: &Device) -> KernelBuilder {
        let builder = device.kernel(&self.source).output(&self.output).precision(self.precision);
        self.constants.iter().fold(builder, |builder, (name, value)| builder.constant(name, value))
    }

    /// Gives a kernel with the same source this case's output size and constants.
    #[doc(hidden)]
    pub fn set_up(&self, kernel: &mut Kernel) -> Result<(), Error> {
        kernel.set_output(&self.output)?;
        self.constants.iter().try_for_each(|(name, value)| kernel.set_constant(name, value))
    }

    /// Runs the case on a kernel from [`Self::kernel`].
    #[doc(hidden)]
    pub fn run(&self, kernel: KernelBuilder) -> Result<Vec<f64>, Error> {
        kernel.build()?.run(&self.arguments)?.to_vec_f64()
    }

    /// Runs the case on a device, and says how it fails if it does.
    pub fn check(&self, device: &Device) -> Result<(), String> {
        self.judge(&self.run(self.kernel(device)))
    }

    /// Says how an outcome fails the case, if it does.
    #[doc(hidden)]
    pub fn judge<T: Copy + Into<f64>>(
        &self,
        outcome: &Result<Vec<T>, Error>,
    ) -> Result<(), String> {
        match (&self.expected, outcome) {
            (Expected::Values { values, .. }, Ok(got)) if got.len() != values.len() => {
                Err(format!("{} values, expected {}", got.len(), values.len()))
            }
            (Expected::Values { values, tolerance }, Ok(got)) => {
                let differs =
                    |(&got, &want): (&T, &f64)| !self.matches(got.into(), want, *tolerance);
                match got.iter().zip(values).position(differs) {
                    Some(at) => {
                        Err(format!("value {at} is {}, expected {}", got[at].into(), values[at]))
                    }
                    None => Ok(()),
                }
            }
            (Expected::Values { .. }, Err(error)) => Err(error.to_string()),
            (Expected::Refusal { .. }, Ok(_)) => Err("it ran, but must be refused".into()),
            (Expected::Refusal { line, mentions }, Err(error)) => {
                let located = error.location().is_some_and(|it| it.line == *line);
                let clear = located && error.message().to_lowercase().contains(mentions);
                clear
                    .then_some(())
                    .ok_or_else(|| format!("expected `{mentions}` on line {line}, got {error}"))
            }
        }
    }

    fn matches(&self, got: f64, want: f64, tolerance: f32) -> bool {
        if got.is_nan() || self.precision == Precision::Double {
            return got.to_bits() == want.to_bits() || (got.is_nan() && want.is_nan());
        }
        got == want
            || (want.is_finite()
                && (got - want).abs() <= f64::from(tolerance) * want.abs().max(1.0))
    }
}
