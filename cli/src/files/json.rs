//! JSON values and results.

use std::io::{self, Write};

use anyhow::{Result, bail};
use percell::{Argument, Array};
use serde_json::Value;

/// A number. JSON has no NaN or infinities, so those are JavaScript's words for them, as strings.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| special(value.as_str()?))
}

fn special(word: &str) -> Option<f64> {
    ["NaN", "Infinity", "-Infinity"].contains(&word).then(|| word.parse().ok())?
}

pub fn read(text: &str) -> Result<Argument<'static>> {
    let value = match special(text.trim()) {
        Some(number) => return Ok(number.into()),
        None => serde_json::from_str(text)?,
    };
    match &value {
        Value::Bool(truth) => return Ok((*truth).into()),
        _ if let Some(number) = number(&value) => return Ok(number.into()),
        Value::Array(_) => {}
        _ => bail!("the JSON is not a number, a boolean or an array"),
    }
    let rows = std::iter::successors(value.as_array(), |row| row.first()?.as_array());
    let shape: Vec<usize> = rows.map(Vec::len).collect();
    let mut values = Vec::new();
    flatten(&value, &shape, &mut Vec::new(), &mut values)?;
    Ok(Array::from_vec(values, shape).into())
}

fn flatten(
    value: &Value,
    shape: &[usize],
    path: &mut Vec<usize>,
    values: &mut Vec<f32>,
) -> Result<()> {
    let place = |path: &[usize]| path.iter().map(|index| format!("[{index}]")).collect::<String>();
    match (value, shape.split_first()) {
        (Value::Array(row), Some((&length, inner))) if row.len() == length => {
            for (index, element) in row.iter().enumerate() {
                path.push(index);
                flatten(element, inner, path, values)?;
                path.pop();
            }
        }
        (Value::Array(row), Some((length, _))) => {
            bail!(
                "the array is ragged: row {} has length {}, and the first has {length}",
                place(path),
                row.len()
            );
        }
        (Value::Array(_), None) | (Value::Number(_), Some(_)) => {
            bail!("the array is ragged: {} is not nested as deep as the first", place(path));
        }
        (_, None) if let Some(number) = number(value) => values.push(number as f32),
        _ => bail!("element {} is {value}, which is not a number", place(path)),
    }
    Ok(())
}

/// Nested arrays, with an innermost one on each line.
pub fn write(values: &[f32], shape: &[usize], out: &mut impl Write) -> io::Result<()> {
    nested(values, shape, 1, out)?;
    writeln!(out)
}

fn nested(values: &[f32], shape: &[usize], depth: usize, out: &mut impl Write) -> io::Result<()> {
    let Some((length, inner)) = shape.split_first() else {
        return match values[0] {
            number if number.is_nan() => write!(out, "\"NaN\""),
            f32::INFINITY => write!(out, "\"Infinity\""),
            f32::NEG_INFINITY => write!(out, "\"-Infinity\""),
            // Every digit of a whole number, where the shortest form of an `f32` would end in zeros.
            number if number.fract() == 0.0 && number.abs() < 1e21 => write!(out, "{number:.0}"),
            number => write!(out, "{number:?}"),
        };
    };
    write!(out, "[")?;
    for (index, part) in values.chunks(values.len() / length).enumerate() {
        match (index, inner) {
            (0, _) => {}
            (_, []) => write!(out, ", ")?,
            _ => write!(out, ",\n{:depth$}", "")?,
        }
        nested(part, inner, depth + 1, out)?;
    }
    write!(out, "]")
}
