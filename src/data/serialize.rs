//! Makes a [`Value`] of anything that can be serialised, in the form that its JSON would have.

use std::borrow::Cow;

use serde::ser::{self, Serialize};

use super::{Fault, Value};
use crate::Argument;

/// Values inside each other. Turning them into columns recurses as deep.
const MAX_DEPTH: usize = 64;

impl ser::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Serializer {
    depth: usize,
}

/// An array or an object that is being filled.
pub(super) struct Compound {
    inner: Serializer,
    /// The enum's variant that it is the content of.
    variant: Option<&'static str>,
    /// Only an object has these.
    names: Option<Vec<Cow<'static, str>>>,
    values: Vec<Value>,
}

impl Serializer {
    fn open(self, variant: Option<&'static str>, is_object: bool) -> Result<Compound, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault(format!("the value is nested more than {MAX_DEPTH} deep")));
        }
        let inner = Self { depth: self.depth + 1 };
        Ok(Compound { inner, variant, names: is_object.then(Vec::new), values: Vec::new() })
    }
}

impl Compound {
    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.values.push(value.serialize(self.inner)?);
        Ok(())
    }

    fn name(&mut self, name: impl Into<Cow<'static, str>>) -> &mut Self {
        self.names.get_or_insert_default().push(name.into());
        self
    }

    fn finish(self) -> Result<Value, Fault> {
        let value = match self.names {
            Some(names) => Value::Object(names.into_iter().zip(self.values).collect()),
            None => Value::Array(self.values),
        };
        Ok(match self.variant {
            Some(variant) => Value::Object(vec![(variant.into(), value)]),
            None => value,
        })
    }
}

macro_rules! values {
    ($($method:ident($($name:ident: $ty:ty),*) => $value:expr;)*) => {$(
        fn $method(self, $($name: $ty),*) -> Result<Value, Fault> {
            Ok($value)
        }
    )*};
}

macro_rules! compounds {
    ($($method:ident($($name:tt: $ty:ty),*) => $variant:expr, $is_object:expr;)*) => {$(
        fn $method(self, $($name: $ty),*) -> Result<Compound, Fault> {
            self.open($variant, $is_object)
        }
    )*};
}

fn integer(integer: i128) -> Result<Value, Fault> {
    Argument::from_integer(integer).map_err(|it| Fault(it.message().into()))?;
    Ok(Value::Number(integer as f64))
}

impl ser::Serializer for Serializer {
    type Ok = Value;
    type Error = Fault;
    type SerializeSeq = Compound;
    type SerializeTuple = Compound;
    type SerializeTupleStruct = Compound;
    type SerializeTupleVariant = Compound;
    type SerializeMap = Compound;
    type SerializeStruct = Compound;
    type SerializeStructVariant = Compound;

    values! {
        serialize_bool(it: bool) => Value::Boolean(it);
        serialize_i8(it: i8) => Value::Number(it.into());
        serialize_i16(it: i16) => Value::Number(it.into());
        serialize_i32(it: i32) => Value::Number(it.into());
        serialize_i64(it: i64) => integer(it.into())?;
        serialize_i128(it: i128) => integer(it)?;
        serialize_u8(it: u8) => Value::Number(it.into());
        serialize_u16(it: u16) => Value::Number(it.into());
        serialize_u32(it: u32) => Value::Number(it.into());
        serialize_u64(it: u64) => integer(it.into())?;
        serialize_u128(it: u128) => integer(it.try_into().unwrap_or(i128::MAX))?;
        serialize_f32(it: f32) => Value::Number(it.into());
        serialize_f64(it: f64) => Value::Number(it);
        serialize_char(it: char) => Value::String(it.into());
        serialize_str(it: &str) => Value::String(it.into());
        serialize_bytes(it: &[u8]) => Value::Array(it.iter().map(|&it| Value::Number(it.into())).collect());
        serialize_none() => Value::Null;
        serialize_unit() => Value::Null;
        serialize_unit_struct(_name: &'static str) => Value::Null;
        serialize_unit_variant(_name: &'static str, _at: u32, it: &'static str) => Value::String(it.into());
    }

    compounds! {
        serialize_seq(_: Option<usize>) => None, false;
        serialize_tuple(_: usize) => None, false;
        serialize_tuple_struct(_: &'static str, _: usize) => None, false;
        serialize_tuple_variant(_: &'static str, _: u32, it: &'static str, _: usize) => Some(it), false;
        serialize_map(_: Option<usize>) => None, true;
        serialize_struct(_: &'static str, _: usize) => None, true;
        serialize_struct_variant(_: &'static str, _: u32, it: &'static str, _: usize) => Some(it), true;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Fault> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Value, Fault> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Value, Fault> {
        let mut object = self.open(None, true)?;
        object.name(variant).push(value)?;
        object.finish()
    }
}

macro_rules! filled_by {
    ($($kind:ident::$method:ident($($name:ident)?);)*) => {$(
        impl ser::$kind for Compound {
            type Ok = Value;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Fault> {
                self$(.name($name))?.push(value)
            }

            fn end(self) -> Result<Value, Fault> {
                self.finish()
            }
        }
    )*};
}

filled_by! {
    SerializeSeq::serialize_element();
    SerializeTuple::serialize_element();
    SerializeTupleStruct::serialize_field();
    SerializeTupleVariant::serialize_field();
    SerializeStruct::serialize_field(name);
    SerializeStructVariant::serialize_field(name);
}

impl ser::SerializeMap for Compound {
    type Ok = Value;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        match key.serialize(self.inner)? {
            Value::String(name) => self.name(name),
            Value::Number(number) if number.fract() == 0.0 => self.name(number.to_string()),
            _ => return Err(Fault("a map's key is no string or whole number".into())),
        };
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.push(value)
    }

    fn end(self) -> Result<Value, Fault> {
        self.finish()
    }
}
