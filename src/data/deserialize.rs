//! Reads a result's columns, and gives each cell to a type that can be deserialised.

use percell_core::Result;
use percell_signature::F64_EXACT;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, IntoDeserializer, Visitor};

use super::{Fault, Value};
use crate::Buffer;

/// A result in host memory.
pub(super) enum Cells {
    /// With how many each cell has, if that is an array.
    Numbers(Vec<f64>, Option<usize>),
    Booleans(Vec<f64>),
    Strings(Vec<String>),
    Objects(Vec<(String, Cells)>),
}

impl Cells {
    pub fn read(buffer: &Buffer) -> Result<Self> {
        Self::inside(buffer, buffer.grid_shape().len())
    }

    fn inside(buffer: &Buffer, axes: usize) -> Result<Self> {
        let field = |name: &str| Ok((name.into(), Self::inside(&buffer.field(name)?, axes)?));
        let inner = buffer.shape().get(axes..).filter(|it| !it.is_empty());
        Ok(match inner {
            _ if buffer.field_names().len() > 0 && inner.is_none() => {
                Self::Objects(buffer.field_names().map(field).collect::<Result<_>>()?)
            }
            None if buffer.strings().is_some() => Self::Strings(buffer.to_strings()?),
            None if buffer.holds_booleans() => Self::Booleans(buffer.to_vec_f64()?),
            _ => Self::Numbers(buffer.to_vec_f64()?, inner.map(|it| it.iter().product())),
        })
    }

    pub fn get(&self, at: usize) -> Reader {
        Reader(self.value(at))
    }

    fn value(&self, at: usize) -> Value {
        match self {
            Self::Numbers(numbers, None) => Value::Number(numbers[at]),
            Self::Numbers(numbers, Some(width)) => Value::Array(
                numbers[at * width..][..*width].iter().map(|&it| Value::Number(it)).collect(),
            ),
            Self::Booleans(numbers) => Value::Boolean(numbers[at] != 0.0),
            Self::Strings(strings) => Value::String(strings[at].clone()),
            Self::Objects(fields) => Value::Object(
                fields.iter().map(|(name, it)| (name.clone().into(), it.value(at))).collect(),
            ),
        }
    }
}

impl de::Error for Fault {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

pub(super) struct Reader(Value);

impl IntoDeserializer<'_, Fault> for Reader {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Reader {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Null | Value::Unusable(_) => visitor.visit_unit(),
            Value::Boolean(truth) => visitor.visit_bool(truth),
            Value::Number(it) if it.fract() == 0.0 && it.abs() <= F64_EXACT => {
                visitor.visit_i64(it as i64)
            }
            Value::Number(number) => visitor.visit_f64(number),
            Value::String(text) => visitor.visit_string(text),
            Value::Array(elements) => {
                SeqDeserializer::new(elements.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Object(fields) => {
                let fields = fields.into_iter().map(|(name, it)| (name, Self(it)));
                MapDeserializer::new(fields).deserialize_any(visitor)
            }
        }
    }

    /// A boolean that is no property comes back as 1 or 0.
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Number(it) if it == 0.0 || it == 1.0 => visitor.visit_bool(it == 1.0),
            _ => self.deserialize_any(visitor),
        }
    }

    /// An integer would lose the sign of -0.
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Number(number) => visitor.visit_f64(number),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.into_deserializer()),
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct identifier ignored_any
    }
}
