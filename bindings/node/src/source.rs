//! What the compiler can tell before a kernel is built: of a function's text, and of its own limits.

use napi_derive::napi;
use percell::javascript;

use crate::kernel::{NamedSource, named_sources};

#[napi(catch_unwind)]
pub fn max_scalar_elements() -> u32 {
    percell::MAX_SCALAR_ELEMENTS as u32
}

#[napi(object)]
pub struct FunctionHeader {
    pub is_method: bool,
    pub name: Option<String>,
    pub rest: String,
}

#[napi(catch_unwind)]
pub fn header(source: String) -> Option<FunctionHeader> {
    let javascript::FunctionHeader { is_method, name, rest } =
        javascript::FunctionHeader::of(&source)?;
    Some(FunctionHeader { is_method, name: name.map(str::to_owned), rest: rest.to_owned() })
}

#[napi(catch_unwind)]
pub fn parameter_names(source: String) -> Vec<String> {
    javascript::parameter_names(&source)
}

#[napi(catch_unwind)]
pub fn returned_name(source: String) -> Option<String> {
    javascript::returned_name(&source)
}

#[napi(catch_unwind)]
pub fn mentioned_helpers(helpers: Vec<NamedSource>, roots: Vec<String>) -> Vec<u32> {
    percell_js::mentioned_helpers(&named_sources(helpers), &roots)
}

#[napi(object)]
pub struct Mentions {
    pub names: Vec<String>,
    pub changed: Vec<String>,
    pub properties: Vec<String>,
    pub compares: bool,
}

#[napi(catch_unwind)]
pub fn mentions(source: String) -> Mentions {
    let javascript::Mentions { names, changed, properties, compares } =
        javascript::mentions(&source);
    let [names, changed, properties] = [names, changed, properties].map(Vec::from_iter);
    Mentions { names, changed, properties, compares }
}
