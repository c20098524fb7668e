//! A result that stays on its device.

use std::cell::RefCell;
use std::rc::Rc;

use napi::bindgen_prelude::*;
use napi_derive::napi;
use percell::{Buffer, Canvas, ResultType};
use percell_js::undeleted;

use crate::error::OrThrow;
use crate::reclaim;
use crate::typed::{Stored, Typed};

/// Holds a buffer until its user releases it, or its texture becomes unreachable.
pub type Slot = RefCell<Option<Buffer>>;

/// What JavaScript needs to know to receive a result.
#[napi(object)]
pub struct Layout {
    pub shape: Vec<u32>,
    pub components: u32,
    pub is_picture: bool,
    /// The name of a type that holds its numbers.
    pub result_type: String,
    /// The names of its objects' properties, or the strings that it may hold.
    pub fields: Option<Vec<String>>,
    pub strings: Option<Vec<String>>,
    pub holds_booleans: Option<bool>,
}

impl Layout {
    pub fn of(it: &Buffer) -> Self {
        Self {
            fields: Some(it.field_names().map(String::from).collect())
                .filter(|it: &Vec<_>| !it.is_empty()),
            strings: it.strings().map(|it| it.0.into_iter().map(String::from).collect()),
            holds_booleans: it.holds_booleans().then_some(true),
            ..Self::new(it.shape(), it.components(), it.is_picture(), it.result_type())
        }
    }

    pub fn new(
        shape: &[usize],
        components: usize,
        is_picture: bool,
        result_type: ResultType,
    ) -> Self {
        let shape = shape.iter().map(|&it| it as u32).collect();
        Self {
            shape,
            components: components as u32,
            is_picture,
            result_type: result_type.to_string(),
            fields: None,
            strings: None,
            holds_booleans: None,
        }
    }
}

#[napi]
pub struct Resident {
    slot: Rc<Slot>,
}

pub fn resident(env: &Env, buffer: Buffer) -> Result<ClassInstance<'_, Resident>> {
    let bytes = size_of::<f32>() * buffer.count();
    let slot = Rc::new(RefCell::new(Some(buffer)));
    let watched = Rc::downgrade(&slot);
    let instance = Resident { slot }.into_instance(env)?;
    reclaim::watch(env, instance.to_unknown(), watched, bytes)?;
    Ok(instance)
}

pub fn residents(env: &Env, buffers: Vec<Buffer>) -> Result<Vec<ClassInstance<'_, Resident>>> {
    buffers.into_iter().map(|it| resident(env, it)).collect()
}

impl Resident {
    pub fn buffer(&self, env: &Env) -> Result<Buffer> {
        undeleted(self.slot.borrow().clone()).or_throw(env)
    }
}

#[napi]
impl Resident {
    #[napi(catch_unwind)]
    pub fn layout(&self, env: &Env) -> Result<Layout> {
        Ok(Layout::of(&self.buffer(env)?))
    }

    /// The name of the type to read it as.
    #[napi(catch_unwind)]
    pub fn exact_type(&self, env: &Env) -> Result<String> {
        Ok(self.buffer(env)?.exact_type().or_throw(env)?.to_string())
    }

    /// Fills a new array of its size.
    #[napi(catch_unwind)]
    pub fn read_into(&self, env: &Env, target: Unknown<'_>) -> Result<()> {
        let (buffer, target) = (self.buffer(env)?, Typed::new(env, target)?);
        macro_rules! read_as_any {
            ($($number:ty),*) => {$(
                if <$number>::KINDS.contains(&target.kind) {
                    // SAFETY: the caller has just made the array.
                    let values = unsafe { target.into_target::<$number>() }.unwrap_or_default();
                    return buffer.read_as(values).or_throw(env);
                }
            )*};
        }
        if !buffer.is_picture() {
            read_as_any!(f32, f64, i8, u8, i16, u16, i32, u32);
        }
        // SAFETY: likewise.
        let bytes = unsafe { target.into_target() }
            .ok_or_else(|| Error::from_status(Status::InvalidArg))?;
        buffer
            .read_picture_into(Canvas::new(bytes, buffer.shape()[1], buffer.shape()[0]))
            .or_throw(env)
    }

    #[napi(catch_unwind)]
    pub fn share<'env>(&self, env: &'env Env) -> Result<ClassInstance<'env, Resident>> {
        resident(env, self.buffer(env)?)
    }

    #[napi(catch_unwind)]
    pub fn column<'env>(
        &self,
        env: &'env Env,
        name: Option<String>,
    ) -> Result<ClassInstance<'env, Resident>> {
        resident(env, percell_js::column(&self.buffer(env)?, name.as_deref()).or_throw(env)?)
    }

    #[napi(catch_unwind)]
    pub fn clear(&self, env: &Env) -> Result<()> {
        let mut buffer = self.buffer(env)?;
        buffer.clear().or_throw(env)?;
        self.slot.replace(Some(buffer));
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn release(&self) {
        self.slot.take();
    }
}
