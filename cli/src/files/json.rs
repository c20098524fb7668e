//! JSON values and results.

use std::fmt::{self, Debug, Display};
use std::io::{self, Write};

use anyhow::{Result, bail};
use percell::{Argument, Array, ArrayKind, Element, Precision, View};
use serde::de::{self, DeserializeSeed, Deserializer, SeqAccess, Visitor};

use super::data;

/// Floats hold every whole number up to this one.
const MAX_DENSE_FLOAT: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// JSON has no NaN or infinities, so JavaScript's words stand for them.
pub const WORDS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub fn special(word: &str) -> Option<f64> {
    WORDS.contains(&word).then(|| word.parse().ok())?
}

pub fn read(text: &str, precision: Precision) -> Result<Argument<'static>> {
    match text.trim() {
        "" => bail!("it is empty"),
        "true" => return Ok(true.into()),
        "false" => return Ok(false.into()),
        _ if data::is_structured(text) => return data::read(text),
        _ => {}
    }
    let has_words = text.contains("NaN") || text.contains("Infinity");
    let quoted = has_words.then(|| data::quote_words(text));
    let text = quoted.as_deref().unwrap_or(text);
    // Floats take half the memory, and spare a kernel of single precision a conversion.
    if precision == Precision::Single && text.trim_start().starts_with('[') {
        let floats = Reader::parse(text, |it| it as f32)?;
        if floats.largest <= MAX_DENSE_FLOAT {
            return Ok(floats.into_argument());
        }
    }
    Ok(Reader::parse(text, |it| it)?.into_argument())
}

/// Flattens nested arrays as they are parsed. A tree of them would take twenty times the memory.
struct Reader<T> {
    round: fn(f64) -> T,
    values: Vec<T>,
    /// The indices that lead to what is being read.
    path: Vec<usize>,
    /// The length of the first row at each depth, once that has ended.
    shape: Vec<Option<usize>>,
    /// The depth of the numbers, once a number or an empty row has shown it.
    rank: Option<usize>,
    /// The greatest finite magnitude, before rounding.
    largest: f64,
    /// How many of the values stand for booleans.
    booleans: usize,
    has_null: bool,
}

impl<T: Element> Reader<T> {
    fn parse(text: &str, round: fn(f64) -> T) -> Result<Self> {
        let mut reader = Self {
            round,
            values: Vec::new(),
            path: Vec::new(),
            shape: Vec::new(),
            rank: None,
            largest: 0.0,
            booleans: 0,
            has_null: false,
        };
        let mut json = serde_json::Deserializer::from_str(text);
        reader.deserialize(&mut json).and_then(|()| json.end())?;
        Ok(reader)
    }

    fn into_argument(self) -> Argument<'static> {
        let view = match self.booleans {
            0 if !self.has_null => View::Numbers(ArrayKind::Plain),
            all if all == self.values.len() => View::Booleans,
            _ => View::Coerced,
        };
        let shape: Vec<usize> = self.shape.into_iter().flatten().collect();
        match shape[..] {
            [] => Argument::from(self.values[0]),
            _ => Array::from_vec(self.values, shape).seen_as(view).into(),
        }
    }
}

impl<T> Reader<T> {
    fn place(&self) -> String {
        self.path.iter().map(|index| format!("[{index}]")).collect()
    }

    fn misplaced<E: de::Error>(&self) -> E {
        let place = self.place();
        E::custom(format!("the array is ragged: {place} is nested differently from the first"))
    }
}

impl<'de, T> DeserializeSeed<'de> for &mut Reader<T> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de, T> Visitor<'de> for &mut Reader<T> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path[..] {
            [] => f.write_str("a number, a boolean or an array"),
            _ => write!(f, "a number for element {}", self.place()),
        }
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        if *self.rank.get_or_insert(self.path.len()) != self.path.len() {
            return Err(self.misplaced());
        }
        self.values.try_reserve(1).map_err(|_| E::custom("out of memory"))?;
        self.values.push((self.round)(number));
        if number.is_finite() {
            self.largest = self.largest.max(number.abs());
        }
        Ok(())
    }

    fn visit_bool<E: de::Error>(self, truth: bool) -> Result<(), E> {
        self.booleans += 1;
        self.visit_f64(truth.into())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        if self.path.is_empty() {
            return Err(E::invalid_type(de::Unexpected::Unit, &self));
        }
        self.has_null = true;
        self.visit_f64(0.0)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<(), E> {
        match special(word) {
            Some(number) => self.visit_f64(number),
            None => Err(E::invalid_type(de::Unexpected::Other("a string"), &self)),
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let depth = self.path.len();
        if self.rank.is_some_and(|rank| depth >= rank) {
            return Err(self.misplaced());
        }
        self.shape.resize(self.shape.len().max(depth + 1), None);
        self.path.push(0);
        while row.next_element_seed(&mut *self)?.is_some() {
            self.path[depth] += 1;
        }
        let length = self.path.remove(depth);
        self.rank.get_or_insert(depth + 1);
        match *self.shape[depth].get_or_insert(length) {
            first if first == length => Ok(()),
            first => Err(de::Error::custom(format!(
                "the array is ragged: row {} has length {length}, and the first has {first}",
                self.place()
            ))),
        }
    }
}

/// The fewest digits that read back as the same number, or JavaScript's word for it.
pub fn spelled<T: Copy + Debug + Into<f64>>(number: T) -> impl Display {
    fmt::from_fn(move |f| match number.into() {
        f64::INFINITY => f.write_str("Infinity"),
        f64::NEG_INFINITY => f.write_str("-Infinity"),
        // Every digit of a whole number, where the shortest form would end in zeros.
        exact if exact.fract() == 0.0 && exact.abs() < 1e21 => write!(f, "{exact:.0}"),
        // A float's shortest form would be another whole number to whoever reads doubles.
        exact if exact.fract() == 0.0 => write!(f, "{exact:?}"),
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
