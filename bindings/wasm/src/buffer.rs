//! A result that stays on its device.

use std::cell::RefCell;

use percell::{Buffer, ResultType};
use percell_core::data::Elements;
use percell_js::undeleted;
use wasm_bindgen::prelude::*;

use crate::error::Result;
use crate::object::{assign, list, object};
use crate::typed::{Typed, with_element};

/// What JavaScript needs to know to receive a result.
pub fn layout(shape: &[usize], components: usize, is_picture: bool, ty: ResultType) -> JsValue {
    object([
        ("shape", list(shape.iter().copied())),
        ("components", components.into()),
        ("isPicture", is_picture.into()),
        ("resultType", ty.to_string().into()),
    ])
}

#[wasm_bindgen]
pub struct Resident {
    /// Empty once it is released.
    slot: RefCell<Option<Buffer>>,
}

impl From<Buffer> for Resident {
    fn from(buffer: Buffer) -> Self {
        Self { slot: Some(buffer).into() }
    }
}

pub fn residents(buffers: Vec<Buffer>) -> JsValue {
    list(buffers.into_iter().map(Resident::from))
}

impl Resident {
    pub fn buffer(&self) -> percell::Result<Buffer> {
        undeleted(self.slot.borrow().clone())
    }
}

#[wasm_bindgen]
impl Resident {
    pub fn layout(&self) -> Result<JsValue> {
        let it = self.buffer()?;
        let more = [
            (it.field_names().len() > 0).then(|| ("fields", list(it.field_names()))),
            it.strings().map(|it| ("strings", list(it.0))),
            it.holds_booleans().then_some(("holdsBooleans", JsValue::TRUE)),
        ];
        let layout = layout(it.shape(), it.components(), it.is_picture(), it.result_type());
        Ok(assign(layout, &Vec::from_iter(more.into_iter().flatten())))
    }

    #[wasm_bindgen(js_name = exactType)]
    pub fn exact_type(&self) -> Result<String> {
        Ok(self.buffer()?.exact_type()?.to_string())
    }

    #[wasm_bindgen(js_name = readInto)]
    pub fn read_into(&self, target: &Typed) -> Result<()> {
        let buffer = self.buffer()?;
        if buffer.is_picture() {
            let width = buffer.shape()[1];
            return Ok(buffer.with_elements(|it| target.fill_flipped(it.bytes(), width))?);
        }
        let fill_floats = |it: Elements<'_>| {
            matches!(it, Elements::F32(_)).then(|| target.fill(it.bytes())).is_some()
        };
        if [target.result_type()?, buffer.result_type()] == [ResultType::F32; 2]
            && buffer.with_elements(fill_floats)?
        {
            return Ok(());
        }
        with_element!(target, T => {
            target.fill(bytemuck::cast_slice(&buffer.to_vec_as::<T>()?));
            Ok(())
        })
    }

    pub fn share(&self) -> Result<Resident> {
        Ok(self.buffer()?.into())
    }

    pub fn column(&self, name: Option<String>) -> Result<Resident> {
        Ok(percell_js::column(&self.buffer()?, name.as_deref())?.into())
    }

    pub fn clear(&self) -> Result<()> {
        let mut buffer = self.buffer()?;
        buffer.clear()?;
        self.slot.replace(Some(buffer));
        Ok(())
    }

    pub fn release(&self) {
        self.slot.take();
    }
}
