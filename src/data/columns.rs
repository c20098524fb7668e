//! Turns arrays of objects into columns, by the rule that the npm package has for JavaScript's.
//!
//! Values of one kind share a column. Where kinds differ, a choice tells them apart, and each kind has a
//! column with gaps.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use percell_core::{Error, ErrorKind, Result};
use percell_signature::structure::{Object, Part, Rows, Structure};
use percell_signature::{ArrayKind, View};

use super::Value;
use crate::{Argument, Array};

/// The innermost may hold vectors.
const MAX_DIMENSIONS: usize = 4;
/// Strings in one column, and lengths of its arrays. Each takes code of its own.
const MAX_OPTIONS: usize = 256;
const MAX_LENGTHS: usize = 16;
/// Gaps in all columns. Unlike objects can have far more of them than of values.
const MAX_GAPS: usize = 1 << 25;

/// One place in a column.
#[derive(Clone, Copy)]
enum Entry<'a> {
    Value(&'a Value),
    /// Its object lacks the property.
    Absent,
    /// The value is of another kind, and so in another column.
    Gap,
}

/// What tells a value from those that need other columns. The order is fixed, so that the order of the
/// elements doesn't change the program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind<'a> {
    Unusable,
    Number,
    Boolean,
    Null,
    Absent,
    Object,
    Array(usize),
    String(&'a str),
}

impl<'a> Entry<'a> {
    fn value(self) -> Option<&'a Value> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }

    fn kind(self) -> Option<Kind<'a>> {
        Some(match self {
            Self::Gap => return None,
            Self::Absent => Kind::Absent,
            Self::Value(Value::Null) => Kind::Null,
            Self::Value(Value::Boolean(_)) => Kind::Boolean,
            Self::Value(Value::Number(_)) => Kind::Number,
            Self::Value(Value::String(text)) => Kind::String(text),
            Self::Value(Value::Array(elements)) => Kind::Array(elements.len()),
            Self::Value(Value::Object(_)) => Kind::Object,
            Self::Value(Value::Unusable(_)) => Kind::Unusable,
        })
    }
}

impl Value {
    /// Copies it as an argument.
    pub fn to_argument(&self) -> Result<Argument<'static>> {
        let mut columns = Columns::new();
        let part = columns.column(&[Entry::Value(self)], &[])?;
        Ok(columns.finish(part))
    }
}

/// An array of objects, from a column of so many `rows` for each property.
pub fn table(rows: usize, fields: &[(String, Vec<Value>)]) -> Result<Argument<'static>> {
    let (mut columns, mut parts) = (Columns::new(), Vec::new());
    for (name, values) in fields {
        let entries = Vec::from_iter(values.iter().map(Entry::Value));
        let part = columns.column(&entries, &[rows])?;
        parts.push((name.clone(), columns.add(part)));
    }
    let object = columns.object(parts, &[rows]);
    let array = columns.array(object, &[rows]);
    Ok(columns.finish(array))
}

struct Columns {
    parts: Vec<Part>,
    leaves: Vec<Argument<'static>>,
    /// For each shape, a leaf that no shader reads. It is there for its lengths.
    lengths: BTreeMap<Vec<usize>, usize>,
    gaps: usize,
}

impl Columns {
    fn new() -> Self {
        // The first part is the whole, which is made last.
        Self { parts: vec![Part::Undefined], leaves: Vec::new(), lengths: BTreeMap::new(), gaps: 0 }
    }

    fn finish(mut self, whole: Part) -> Argument<'static> {
        if let Part::Leaf(leaf) = whole {
            return self.leaves.swap_remove(leaf);
        }
        self.parts[0] = whole;
        Argument::structure(Arc::new(Structure(self.parts)), self.leaves)
    }

    fn add(&mut self, part: Part) -> usize {
        self.parts.push(part);
        self.parts.len() - 1
    }

    fn leaf(&mut self, leaf: impl Into<Argument<'static>>) -> usize {
        self.leaves.push(leaf.into());
        self.leaves.len() - 1
    }

    fn rows(&mut self, shape: &[usize], depth: usize) -> Rows {
        if !shape.is_empty() && !self.lengths.contains_key(shape) {
            let leaf = self.leaf(Array::from_vec(vec![0u8; shape.iter().product()], shape));
            self.lengths.insert(shape.to_vec(), leaf);
        }
        Rows { leaf: self.lengths.get(shape).copied().unwrap_or(0), depth: depth as u8 }
    }

    fn object(&mut self, fields: Vec<(String, usize)>, shape: &[usize]) -> Part {
        Part::Object(Object { rows: self.rows(shape, shape.len()), fields, ..Object::default() })
    }

    /// The arrays along the last of the lengths that an `element` lies in.
    fn array(&mut self, element: Part, shape: &[usize]) -> Part {
        match element {
            Part::Leaf(_) => element,
            _ => {
                Part::Array { rows: self.rows(shape, shape.len() - 1), element: self.add(element) }
            }
        }
    }

    fn allow_gaps(&mut self, count: usize) -> Result<()> {
        self.gaps = self.gaps.saturating_add(count);
        if self.gaps > MAX_GAPS {
            let message =
                "the elements of an array are too unlike each other to be kept as columns";
            return Err(Error::new(ErrorKind::Limit, message)
                .with_help("give its objects the same properties, and its rows one length"));
        }
        Ok(())
    }

    fn column(&mut self, entries: &[Entry<'_>], shape: &[usize]) -> Result<Part> {
        let mut kinds = BTreeSet::new();
        for entry in entries {
            if let Entry::Value(Value::Unusable(why)) = entry {
                return Ok(Part::Opaque(why.clone()));
            }
            kinds.extend(entry.kind());
            if kinds.len() > MAX_OPTIONS {
                return Ok(Part::Opaque(format!(
                    "has more than {MAX_OPTIONS} different strings or lengths\ngive each a number in its place"
                )));
            }
        }
        let kinds = Vec::from_iter(kinds);
        if kinds.len() <= 1 {
            return self.like(entries, shape, kinds.first().copied().unwrap_or(Kind::Number));
        }
        if kinds.iter().filter(|it| matches!(it, Kind::Array(_))).count() > MAX_LENGTHS {
            return Ok(Part::Opaque(format!(
                "has more than {MAX_LENGTHS} different lengths\npad the rows to one length"
            )));
        }
        let mut options = Vec::new();
        for &kind in &kinds {
            let own = |&it: &Entry<'_>| it.kind() == Some(kind);
            let own = match kind {
                Kind::Null | Kind::Absent | Kind::String(_) => Vec::new(),
                _ => entries.iter().map(|it| if own(it) { *it } else { Entry::Gap }).collect(),
            };
            let option = self.like(&own, shape, kind)?;
            options.push(self.add(option));
        }
        let position = |it: &Entry<'_>| kinds.partition_point(|&kind| Some(kind) < it.kind()) as u8;
        let selector = self.leaf(Array::from_vec(entries.iter().map(position).collect(), shape));
        Ok(Part::Choice { selector, options })
    }

    /// A column of one kind.
    fn like(&mut self, entries: &[Entry<'_>], shape: &[usize], kind: Kind<'_>) -> Result<Part> {
        Ok(match kind {
            Kind::Null => Part::Null,
            Kind::Absent | Kind::Unusable => Part::Absent,
            Kind::String(text) => Part::String(text.into()),
            Kind::Number | Kind::Boolean => Part::Leaf(self.leaf(numbers(entries, shape, kind))),
            // Nothing says what its elements would be, so a kernel may take them for anything.
            Kind::Array(0) => Part::Tuple(Vec::new()),
            Kind::Array(length) => self.arrays(entries, &[shape, &[length]].concat())?,
            Kind::Object => self.objects(entries, shape)?,
        })
    }

    fn arrays(&mut self, entries: &[Entry<'_>], shape: &[usize]) -> Result<Part> {
        if shape.get(MAX_DIMENSIONS).is_some_and(|it| !(2..=4).contains(it))
            || shape.len() > MAX_DIMENSIONS + 1
        {
            return Ok(Part::Opaque("has more than 4 dimensions, with those of the arrays around it\nflatten some of them".into()));
        }
        let (length, mut elements) = (shape[shape.len() - 1], Vec::new());
        for entry in entries {
            if let Some(Value::Array(own)) = entry.value() {
                elements.extend(own.iter().map(Entry::Value));
            } else {
                self.allow_gaps(length)?;
                elements.resize(elements.len() + length, Entry::Gap);
            }
        }
        let element = self.column(&elements, shape)?;
        Ok(self.array(element, shape))
    }

    fn objects(&mut self, entries: &[Entry<'_>], shape: &[usize]) -> Result<Part> {
        let (mut positions, mut columns) = (BTreeMap::new(), Vec::new());
        let blank = |it: &Entry<'_>| if it.value().is_some() { Entry::Absent } else { Entry::Gap };
        for (at, entry) in entries.iter().enumerate() {
            let Some(Value::Object(fields)) = entry.value() else { continue };
            for (name, value) in fields {
                let position = *positions.entry(name).or_insert(columns.len());
                if position == columns.len() {
                    columns.push((name, Vec::new()));
                }
                let column = &mut columns[position].1;
                self.allow_gaps(at.saturating_sub(column.len()))?;
                column.truncate(at);
                column.extend(entries[column.len()..at].iter().map(blank));
                column.push(Entry::Value(value));
            }
        }
        let mut fields = Vec::new();
        for (name, mut column) in columns {
            self.allow_gaps(entries.len() - column.len())?;
            column.extend(entries[column.len()..].iter().map(blank));
            let part = self.column(&column, shape)?;
            fields.push((name.to_string(), self.add(part)));
        }
        Ok(self.object(fields, shape))
    }
}

/// A number, a boolean, or a plain array of them.
fn numbers(entries: &[Entry<'_>], shape: &[usize], kind: Kind<'_>) -> Argument<'static> {
    let number = |entry: &Entry<'_>| match *entry.value()? {
        Value::Number(number) => Some(number),
        Value::Boolean(truth) => Some(f64::from(truth)),
        _ => None,
    };
    // A gap repeats a value, so that it widens no range that a kernel is compiled for.
    let first = entries.iter().find_map(number).unwrap_or(0.0);
    let numbers = entries.iter().map(|it| number(it).unwrap_or(first));
    let plain = |array: Array<'static>| array.seen_as(View::Numbers(ArrayKind::Plain)).into();
    match (kind, shape) {
        (Kind::Boolean, []) => (first == 1.0).into(),
        (_, []) => first.into(),
        (Kind::Boolean, _) => Array::from_vec(numbers.map(|it| it as u8).collect(), shape)
            .seen_as(View::Booleans)
            .into(),
        _ if numbers.clone().all(|it| f64::from(it as f32) == it || it.is_nan()) => {
            plain(Array::from_vec(numbers.map(|it| it as f32).collect(), shape))
        }
        _ => plain(Array::from_vec(numbers.collect(), shape)),
    }
}
