//! What the compiler can tell before a kernel is built: of a function's text, and of its own limits.

use percell::javascript::{self, FunctionHeader};
use wasm_bindgen::prelude::*;

use crate::object::{list, nullable, object};

#[wasm_bindgen]
extern "C" {
    pub type NamedSource;

    #[wasm_bindgen(method, getter)]
    fn name(this: &NamedSource) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn source(this: &NamedSource) -> String;
}

pub fn named_sources(all: Vec<NamedSource>) -> Vec<percell_js::NamedSource> {
    all.iter().map(|it| (it.name(), it.source())).collect()
}

#[wasm_bindgen(js_name = maxScalarElements)]
pub fn max_scalar_elements() -> usize {
    percell::MAX_SCALAR_ELEMENTS
}

#[wasm_bindgen]
pub fn header(source: &str) -> JsValue {
    nullable(FunctionHeader::of(source).map(|FunctionHeader { is_method, name, rest }| {
        object([("isMethod", is_method.into()), ("name", name.into()), ("rest", rest.into())])
    }))
}

#[wasm_bindgen(js_name = parameterNames)]
pub fn parameter_names(source: &str) -> Vec<String> {
    javascript::parameter_names(source)
}

#[wasm_bindgen(js_name = returnedName)]
pub fn returned_name(source: &str) -> JsValue {
    nullable(javascript::returned_name(source))
}

#[wasm_bindgen(js_name = mentionedHelpers)]
pub fn mentioned_helpers(helpers: Vec<NamedSource>, roots: Vec<String>) -> JsValue {
    list(percell_js::mentioned_helpers(&named_sources(helpers), &roots))
}

#[wasm_bindgen]
pub fn mentions(source: &str) -> JsValue {
    let javascript::Mentions { names, changed, properties, compares } =
        javascript::mentions(source);
    object([
        ("names", list(names)),
        ("changed", list(changed)),
        ("properties", list(properties)),
        ("compares", compares.into()),
    ])
}
