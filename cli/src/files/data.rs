//! JSON that has objects or strings.

use std::fmt;

use anyhow::{Result, anyhow};
use percell::Argument;
use percell::data::Value;
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::json::{WORDS, special};

/// Whether JSON has more than numbers, booleans, `null` and arrays of them.
pub fn is_structured(text: &str) -> bool {
    text.contains('{') || text.split('"').skip(1).step_by(2).any(|it| special(it).is_none())
}

pub fn read(text: &str) -> Result<Argument<'static>> {
    let Parsed(value) = serde_json::from_str(&quote_words(text))?;
    value.to_argument().map_err(|it| anyhow!("{}", it.message()))
}

/// Python writes NaN and the infinities without quotes.
pub fn quote_words(text: &str) -> String {
    let (mut quoted, mut rest) = (String::with_capacity(text.len()), text);
    let (mut is_in_string, mut is_escaped) = (false, false);
    while let Some(next) = rest.chars().next() {
        if let Some(word) = WORDS.iter().find(|it| !is_in_string && rest.starts_with(**it)) {
            quoted.extend(["\"", word, "\""]);
            rest = &rest[word.len()..];
            continue;
        }
        is_in_string ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        quoted.push(next);
        rest = &rest[next.len_utf8()..];
    }
    quoted
}

struct Parsed(Value);

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(AnyValue).map(Self)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, truth: bool) -> Result<Value, E> {
        Ok(Value::Boolean(truth))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(special(text).map_or_else(|| Value::String(text.into()), Value::Number))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Value, A::Error> {
        let mut elements = Vec::new();
        while let Some(Parsed(element)) = array.next_element()? {
            elements.push(element);
        }
        Ok(Value::Array(elements))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((name, Parsed(value))) = object.next_entry::<String, _>()? {
            fields.push((name.into(), value));
        }
        Ok(Value::Object(fields))
    }
}
