//! Turns what `convert.ts` made of a value into an argument.

use js_sys::{Array, ArrayBuffer};
use percell::{Argument, Buffer, Error, ErrorKind, Image};
use wasm_bindgen::convert::TryFromJsValue;
use wasm_bindgen::prelude::*;

use crate::buffer::Resident;
use crate::error::Result;
use crate::typed::{Typed, with_element};

#[wasm_bindgen]
extern "C" {
    /// A `Flat`, a `Squeezed`, a `Structured` or a `Resident`.
    type Described;

    /// An image as a texture, if its kernel's device takes it so.
    #[wasm_bindgen(method, getter, catch)]
    fn uploaded(this: &Described) -> std::result::Result<Option<Resident>, JsValue>;

    /// An image's are read from it only now, which can fail.
    #[wasm_bindgen(method, getter, catch)]
    fn values(this: &Described) -> std::result::Result<Option<Typed>, JsValue>;

    #[wasm_bindgen(method, getter)]
    fn shape(this: &Described) -> Vec<u32>;

    #[wasm_bindgen(method, getter, js_name = isPicture)]
    fn is_picture(this: &Described) -> Option<bool>;

    #[wasm_bindgen(method, getter)]
    fn view(this: &Described) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn structure(this: &Described) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    fn leaves(this: &Described) -> Array;

    #[wasm_bindgen(method, getter)]
    fn resident(this: &Described) -> Option<Described>;

    #[wasm_bindgen(method, getter)]
    fn dropped(this: &Described) -> u32;

    /// wasm-bindgen can't borrow an instance from a `JsValue`, so this asks for one to own.
    #[wasm_bindgen(method, catch)]
    fn share(this: &Described) -> std::result::Result<JsValue, JsValue>;
}

impl Described {
    /// A `Resident`'s buffer. Another module's points into that one's memory.
    fn buffer(&self) -> Result<Buffer> {
        let foreign = |_| {
            let message = "a texture from `webgpu` mode can't go to a kernel of another mode";
            Error::new(ErrorKind::Argument, message).with_help("pass `await texture.toArray()`")
        };
        Ok(Resident::try_from_js_value(self.share()?).map_err(foreign)?.buffer()?)
    }
}

pub fn arguments(values: &Array) -> Result<Vec<Argument<'static>>> {
    values.iter().map(|it| argument(&it)).collect()
}

pub fn argument(value: &JsValue) -> Result<Argument<'static>> {
    if let Some(number) = value.as_f64() {
        Ok(number.into())
    } else if ArrayBuffer::is_view(value) {
        array(value.unchecked_ref(), None, None)
    } else if let Some(truth) = value.as_bool() {
        Ok(truth.into())
    } else if value.is_undefined() {
        Ok(Argument::omitted())
    } else {
        described(value.unchecked_ref())
    }
}

fn described(object: &Described) -> Result<Argument<'static>> {
    if let Some(text) = object.structure() {
        return Ok(percell_js::structure(text, arguments(&object.leaves())?)?);
    }
    if let Some(resident) = object.resident() {
        return Ok(Argument::squeezed(resident.buffer()?, object.dropped() as usize));
    }
    if let Some(texture) = object.uploaded()? {
        return Ok(texture.buffer()?.into());
    }
    let Some(values) = object.values()? else { return Ok(object.buffer()?.into()) };
    let shape: Vec<_> = object.shape().into_iter().map(|it| it as usize).collect();
    match (object.is_picture(), &shape[..]) {
        (Some(true), &[height, width, 4]) => {
            Ok(Image::from_vec(values.to_vec()?, width, height).into())
        }
        _ => array(&values, Some(&shape), object.view().as_deref()),
    }
}

fn array(values: &Typed, shape: Option<&[usize]>, view: Option<&str>) -> Result<Argument<'static>> {
    let flat = [values.length() as usize];
    let view = percell_js::view(view, values.result_type()?.kind());
    with_element!(values, T => {
        let array = percell::Array::from_vec(values.to_vec::<T>()?, shape.unwrap_or(&flat));
        Ok(array.seen_as(view).into())
    })
}
