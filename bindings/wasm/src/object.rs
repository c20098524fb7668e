//! Makes plain objects and arrays.

use js_sys::{Array, Object, Reflect};
use wasm_bindgen::JsValue;

pub fn object<const N: usize>(properties: [(&str, JsValue); N]) -> JsValue {
    assign(Object::new().into(), &properties)
}

pub fn assign(target: JsValue, properties: &[(&str, JsValue)]) -> JsValue {
    for (name, value) in properties {
        Reflect::set(&target, &(*name).into(), value).expect("the target is an ordinary object");
    }
    target
}

pub fn list(items: impl IntoIterator<Item: Into<JsValue>>) -> JsValue {
    Array::from_iter(items.into_iter().map(Into::<JsValue>::into)).into()
}

/// `null` for nothing, where wasm-bindgen would give `undefined`.
pub fn nullable(value: Option<impl Into<JsValue>>) -> JsValue {
    value.map_or(JsValue::NULL, Into::into)
}
