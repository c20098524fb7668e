//! Errors as JavaScript sees them.

use wasm_bindgen::prelude::*;

use crate::object::assign;

pub type Result<T> = std::result::Result<T, Thrown>;

/// An exception.
pub struct Thrown(JsValue);

impl From<percell::Error> for Thrown {
    /// An `Error` with a `kind`, and with the `line`, `column`, `sourceText` and `unknownConstant` that it has.
    fn from(error: percell::Error) -> Self {
        let mut properties = vec![("kind", format!("{:?}", error.kind()).into())];
        if let Some(place) = error.location() {
            properties.extend([("line", place.line.into()), ("column", place.column.into())]);
        }
        properties.extend(error.unknown_constant().map(|name| ("unknownConstant", name.into())));
        properties.extend(error.source_text().map(|text| ("sourceText", text.into())));
        Self(assign(js_sys::Error::new(&percell_js::message(&error)).into(), &properties))
    }
}

impl From<JsValue> for Thrown {
    fn from(exception: JsValue) -> Self {
        Self(exception)
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}
