//! Reads the cases that `cases/support/oracle.js` writes.

use percell::{Argument, Array, ArrayKind, Precision, View};
use serde_json::Value;

use crate::case::{Case, Expected};

/// Reads a list of cases.
///
/// # Panics
///
/// If the text is not such a list.
pub fn parse_cases(json: &str) -> Vec<Case> {
    list(&serde_json::from_str(json).expect("cases are JSON")).iter().map(case).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

fn text(value: &Value) -> String {
    value.as_str().expect("a string").to_owned()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| text(value).parse().expect("a number"))
}

fn lengths(value: &Value) -> Vec<usize> {
    list(value).iter().map(|it| number(it) as usize).collect()
}

fn case(json: &Value) -> Case {
    let named = |key: &str| json[key].as_object().expect("an object").iter();
    Case {
        name: text(&json["name"]),
        source: text(&json["source"]),
        arguments: named("args").map(|(_, value)| argument(value)).collect(),
        precision: if json["double"] == true { Precision::Double } else { Precision::Single },
        output: lengths(&json["output"]),
        constants: named("constants")
            .map(|(name, value)| (name.clone(), argument(value)))
            .collect(),
        expected: match json.get("error") {
            Some(error) => Expected::Refusal {
                line: number(&error["line"]) as usize,
                mentions: text(&error["mentions"]),
            },
            None => Expected::Values {
                values: list(&json["expect"]).iter().map(number).collect(),
                tolerance: number(&json["tolerance"]) as f32,
            },
        },
    }
}

fn elements(value: &Value) -> Vec<&Value> {
    value.as_array().map_or_else(|| vec![value], |it| it.iter().flat_map(elements).collect())
}

/// A plain array: as `f32`s if those hold it, as the bindings pass one, and else as doubles.
fn plain_array(value: &Value) -> Array<'static> {
    let rows = std::iter::successors(value.as_array(), |row| row.first()?.as_array());
    let (shape, elements) = (rows.map(Vec::len).collect::<Vec<_>>(), elements(value));
    if !elements.is_empty() && elements.iter().all(|it| it.is_boolean()) {
        let truths = elements.iter().map(|&it| u8::from(*it == true)).collect();
        return Array::from_vec(truths, shape).seen_as(View::Booleans);
    }
    let numbers: Vec<_> = elements.into_iter().map(number).collect();
    let array = match numbers.iter().all(|&it| it.fract() != 0.0 || f64::from(it as f32) == it) {
        true => Array::from_vec(numbers.into_iter().map(|it| it as f32).collect(), shape),
        false => Array::from_vec(numbers, shape),
    };
    array.seen_as(View::Numbers(ArrayKind::Plain))
}

fn argument(value: &Value) -> Argument<'static> {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Array(_) => plain_array(value).into(),
        Value::Object(typed) => {
            let (values, shape) =
                (list(&typed["values"]).iter().map(number), lengths(&typed["shape"]));
            macro_rules! typed_array {
                ($($name:literal => $element:ty,)*) => {
                    match text(&typed["type"]).as_str() {
                        $($name => Array::from_vec(values.map(|it| it as $element).collect(), shape),)*
                        "Uint8ClampedArray" => Array::from_vec(values.map(|it| it as u8).collect(), shape)
                            .seen_as(View::Numbers(ArrayKind::Clamped)),
                        "Float64Array" => Array::from_vec(values.collect(), shape),
                        other => panic!("{other} is no typed array"),
                    }
                };
            }
            Argument::from(typed_array! {
                "Int8Array" => i8,
                "Uint8Array" => u8,
                "Int16Array" => i16,
                "Uint16Array" => u16,
                "Int32Array" => i32,
                "Uint32Array" => u32,
                "Float32Array" => f32,
            })
        }
        _ => number(value).into(),
    }
}
