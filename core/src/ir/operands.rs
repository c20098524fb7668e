//! A short list of values.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::Value;

/// The values that an operation reads. It is a slice that needs no allocation when it is short.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operands(SmallVec<[Value; 4]>);

impl Operands {
    /// Adds a value at the end.
    pub fn push(&mut self, value: Value) {
        self.0.push(value);
    }

    /// Adds a value before the one at a position.
    pub fn insert(&mut self, position: usize, value: Value) {
        self.0.insert(position, value);
    }
}

impl Deref for Operands {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.0
    }
}

impl DerefMut for Operands {
    fn deref_mut(&mut self) -> &mut [Value] {
        &mut self.0
    }
}

impl From<&[Value]> for Operands {
    fn from(values: &[Value]) -> Self {
        Self(SmallVec::from_slice(values))
    }
}

impl<const N: usize> From<[Value; N]> for Operands {
    fn from(values: [Value; N]) -> Self {
        values[..].into()
    }
}

impl FromIterator<Value> for Operands {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<'a> IntoIterator for &'a Operands {
    type Item = &'a Value;
    type IntoIter = std::slice::Iter<'a, Value>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl IntoIterator for Operands {
    type Item = Value;
    type IntoIter = IntoValues;

    fn into_iter(self) -> IntoValues {
        IntoValues(self.0.into_iter())
    }
}

/// The values of an [`Operands`], in order.
#[derive(Debug)]
pub struct IntoValues(smallvec::IntoIter<[Value; 4]>);

impl Iterator for IntoValues {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        self.0.next()
    }
}
