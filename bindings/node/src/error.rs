//! Errors as JavaScript sees them.

use napi::bindgen_prelude::*;

/// A result whose error can be thrown.
pub trait OrThrow<T> {
    /// Makes the error an `Error` with a `kind`, and with the `line`, `column`, `sourceText` and `unknownConstant`
    /// that it has.
    fn or_throw(self, env: &Env) -> Result<T>;
}

impl<T> OrThrow<T> for percell::Result<T> {
    fn or_throw(self, env: &Env) -> Result<T> {
        self.or_else(|error| {
            let mut object = env.create_error(Error::from_reason(percell_js::message(&error)))?;
            object.delete_named_property("code")?;
            object.set("kind", format!("{:?}", error.kind()))?;
            if let Some(place) = error.location() {
                object.set("line", place.line as u32)?;
                object.set("column", place.column as u32)?;
            }
            if let Some(text) = error.source_text() {
                object.set("sourceText", text)?;
            }
            if let Some(name) = error.unknown_constant() {
                object.set("unknownConstant", name)?;
            }
            Err(object.to_unknown().into())
        })
    }
}
