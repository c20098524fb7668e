//! The facade as the npm package sees it. The Node addon and the WebAssembly module both wrap this, and
//! only convert values. `bindings/node/js/native.ts` declares what they export.

mod kernel;
mod names;
mod pipeline;
mod structure;

use percell::{Buffer, Error, ErrorKind, Result};

pub use kernel::{Definition, Kernel, NamedSource};
pub use names::{device_kind, message, operation, view};
pub use pipeline::{Recorder, report};
pub use structure::structure;

/// A texture's buffer, or an error once it has none.
pub fn undeleted(buffer: Option<Buffer>) -> Result<Buffer> {
    buffer.ok_or_else(|| Error::new(ErrorKind::Argument, "the texture was deleted"))
}

/// One property of a buffer's objects or, without a name, the positions of its strings.
pub fn column(buffer: &Buffer, name: Option<&str>) -> Result<Buffer> {
    match (name, buffer.strings()) {
        (None, Some((_, selector))) => Ok(selector.clone()),
        _ => buffer.field(name.unwrap_or_default()),
    }
}

/// The error for a typed array whose buffer was transferred.
pub fn detached() -> Error {
    Error::new(ErrorKind::Argument, "an array's buffer is detached")
}

/// The error for a typed array such as a `BigInt64Array`.
pub fn unknown_array() -> Error {
    let message = "a kernel can't take this kind of typed array: copy it to a `Float32Array`";
    Error::new(ErrorKind::Argument, message)
}

/// The indices of the helpers that have no name, or whose names occur in `roots` or in another such helper.
pub fn mentioned_helpers(helpers: &[NamedSource], roots: &[String]) -> Vec<u32> {
    let helpers: Vec<_> = helpers.iter().map(|(name, text)| (name.as_deref(), &text[..])).collect();
    let roots: Vec<_> = roots.iter().map(String::as_str).collect();
    let mentioned = percell::javascript::mentioned_helpers(&helpers, &roots);
    mentioned.into_iter().map(|at| at as u32).collect()
}
