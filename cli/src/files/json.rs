//! JSON values and results.

use std::fmt::{self, Debug, Display};
use std::io::{self, Write};

use anyhow::{Result, bail};
use percell::{Argument, Array, Precision};
use serde_json::Value;

/// A number. JSON has no NaN or infinities, so those are JavaScript's words for them, as strings.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| special(value.as_str()?))
}

fn special(word: &str) -> Option<f64> {
    ["NaN", "Infinity", "-Infinity"].contains(&word).then(|| word.parse().ok())?
}

pub fn read(text: &str, precision: Precision) -> Result<Argument<'static>> {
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
    Ok(match precision {
        Precision::Double => Array::from_vec(values, shape).into(),
        _ => Array::from_vec(values.into_iter().map(|it| it as f32).collect(), shape).into(),
    })
}

fn flatten(
    value: &Value,
    shape: &[usize],
    path: &mut Vec<usize>,
    values: &mut Vec<f64>,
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
        (_, None) if let Some(number) = number(value) => values.push(number),
        _ => bail!("element {} is {value}, which is not a number", place(path)),
    }
    Ok(())
}

/// The fewest digits that read back as the same number, or JavaScript's word for it.
pub fn spelled<T: Copy + Debug + Into<f64>>(number: T) -> impl Display {
    fmt::from_fn(move |f| match number.into() {
        f64::INFINITY => f.write_str("Infinity"),
        f64::NEG_INFINITY => f.write_str("-Infinity"),
        // Every digit of a whole number, where the shortest form would end in zeros.
        exact if exact.fract() == 0.0 && exact.abs() < 1e21 => write!(f, "{exact:.0}"),
        _ => write!(f, "{number:?}"),
    })
}

/// Nested arrays, with an innermost one on each line. They start in column `depth`.
pub fn write<T: Copy + Debug + Into<f64>>(
    values: &[T],
    shape: &[usize],
    depth: usize,
    out: &mut impl Write,
) -> io::Result<()> {
    let Some((length, inner)) = shape.split_first() else {
        let quote = if values[0].into().is_finite() { "" } else { "\"" };
        return write!(out, "{quote}{}{quote}", spelled(values[0]));
    };
    write!(out, "[")?;
    for (index, part) in values.chunks(values.len() / length).enumerate() {
        match (index, inner) {
            (0, _) => {}
            (_, []) => write!(out, ", ")?,
            _ => write!(out, ",\n{:depth$}", "")?,
        }
        write(part, inner, depth + 1, out)?;
    }
    write!(out, "]")
}
