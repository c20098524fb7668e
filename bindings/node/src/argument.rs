//! Turns what `js/convert.ts` made of a value into an argument.

use napi::ValueType;
use napi::bindgen_prelude::*;
use percell::{Argument, Image};

use crate::buffer::Resident;
use crate::error::OrThrow;
use crate::typed::Typed;

pub fn arguments<'call>(env: &Env, values: Vec<Unknown<'call>>) -> Result<Vec<Argument<'call>>> {
    values.into_iter().map(|it| argument(env, it)).collect()
}

pub fn argument<'call>(env: &Env, value: Unknown<'call>) -> Result<Argument<'call>> {
    match value.get_type()? {
        ValueType::Undefined => Ok(Argument::omitted()),
        ValueType::Number => Ok(f64::from_unknown(value)?.into()),
        ValueType::Boolean => Ok(bool::from_unknown(value)?.into()),
        _ if value.is_typedarray()? => array(env, Typed::new(env, value)?, None, None),
        _ => described(env, Object::from_unknown(value)?),
    }
}

fn described<'call>(env: &Env, object: Object<'call>) -> Result<Argument<'call>> {
    if let Some(text) = object.get("structure")? {
        let leaves = arguments(env, object.get_named_property("leaves")?)?;
        return percell_js::structure(text, leaves).or_throw(env);
    }
    if let Some(resident) = object.get::<ClassInstance<Resident>>("resident")? {
        let count: u32 = object.get_named_property("dropped")?;
        return Ok(Argument::squeezed(resident.buffer(env)?, count as usize));
    }
    let Some(values) = object.get::<Unknown<'call>>("values")? else {
        return ClassInstance::<Resident>::from_unknown(object.to_unknown())?
            .buffer(env)
            .map(Into::into);
    };
    let values = Typed::new(env, values)?;
    let shape: Vec<u32> = object.get_named_property("shape")?;
    let shape: Vec<_> = shape.into_iter().map(|it| it as usize).collect();
    match (object.get("isPicture")?, values.elements(), &shape[..]) {
        (Some(true), Some(bytes), &[height, width, 4]) => {
            Ok(Image::new(bytes, width, height).into())
        }
        _ => array(env, values, Some(&shape), object.get::<String>("view")?.as_deref()),
    }
}

fn array<'call>(
    env: &Env,
    values: Typed<'call>,
    shape: Option<&[usize]>,
    view: Option<&str>,
) -> Result<Argument<'call>> {
    let (flat, view) = ([values.length], percell_js::view(view, values.result_type(env)?.kind()));
    macro_rules! any_of {
        ($($number:ty),*) => {$(
            if let Some(elements) = values.elements::<$number>() {
                return Ok(percell::Array::new(elements, shape.unwrap_or(&flat)).seen_as(view).into());
            }
        )*};
    }
    any_of!(f32, f64, i8, u8, i16, u16, i32, u32);
    Err(Error::from_status(Status::InvalidArg))
}
