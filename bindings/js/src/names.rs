//! The words by which JavaScript names the facade's values.

use percell::{ArrayKind, DeviceKind, Error, ErrorKind, Reduction, Result, View};

/// The reduction of this name.
pub fn reduction(name: &str) -> Result<Reduction> {
    Ok(match name {
        "sum" => Reduction::Sum,
        "min" => Reduction::Min,
        "max" => Reduction::Max,
        "argmin" => Reduction::ArgMin,
        "argmax" => Reduction::ArgMax,
        _ => {
            let message = format!("`{name}` is not one of sum, min, max, argmin and argmax");
            return Err(Error::new(ErrorKind::Argument, message));
        }
    })
}

/// What the elements of a typed array of some kind stand for.
pub fn view(name: Option<&str>, kind: ArrayKind) -> View {
    match name {
        Some("plain") => View::Numbers(ArrayKind::Plain),
        Some("other") => View::Numbers(ArrayKind::Other),
        Some("vectors") => View::Vectors(kind),
        Some("pictures") => View::Image { top_first: true },
        Some("booleans") => View::Booleans,
        Some("coerced") => View::Coerced,
        _ => View::Numbers(kind),
    }
}

/// A report's `kind`.
pub fn device_kind(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Cpu => "cpu",
        DeviceKind::SoftwareGpu => "software-gpu",
        _ => "gpu",
    }
}

/// An error's `message`. JavaScript puts a word of its own before it.
pub fn message(error: &Error) -> String {
    let shown = error.to_string();
    shown.strip_prefix("error: ").unwrap_or(&shown).to_owned()
}
