//! A program's own types as arguments and results, through `serde`.
//!
//! Both ways lead through a [`Value`], which the command line makes of JSON and CSV too.

mod columns;
mod deserialize;
mod serialize;

use std::borrow::Cow;

use percell_core::{Error, ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use columns::table;

use crate::{Argument, Buffer};
use deserialize::Cells;

/// Plain data, as JavaScript has it.
#[derive(Clone, Debug, PartialEq)]
#[expect(missing_docs, reason = "they are JavaScript's")]
pub enum Value {
    Null,
    Boolean(bool),
    Number(f64),
    String(String),
    Array(Vec<Value>),
    /// Of two properties with one name, the later counts.
    Object(Vec<(Cow<'static, str>, Value)>),
    /// It makes its whole column an error to read. The text ends a sentence about the column, and
    /// may have a way out on a second line.
    Unusable(String),
}

/// What `serde` reports.
#[derive(Debug)]
struct Fault(String);

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Fault {}

impl Argument<'_> {
    /// Copies any value that `serde` can serialise. The kernel sees what JavaScript would of its JSON, but
    /// that NaN and the infinities stay numbers. An array of structs becomes a column for each field.
    ///
    /// An integer beyond 2^53 is an error.
    pub fn serialized<T: Serialize + ?Sized>(value: &T) -> Result<Self> {
        let refusal = |Fault(why)| Error::new(ErrorKind::Argument, why);
        value.serialize(serialize::Serializer::default()).map_err(refusal)?.to_argument()
    }
}

impl Buffer {
    /// Each of its cells as a `T`, in the order of [`Self::to_vec`]. A number that the type of its field
    /// can't hold, such as a fraction for an integer, is an error.
    pub fn deserialized<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let cells = Cells::read(self)?;
        let cell = |at| {
            T::deserialize(cells.get(at)).map_err(|Fault(why)| {
                Error::new(ErrorKind::Output, format!("cell {at} of the result doesn't fit: {why}"))
            })
        };
        (0..self.grid_shape().iter().product()).map(cell).collect()
    }

    /// Its shape without the lengths inside a cell.
    #[doc(hidden)]
    pub fn grid_shape(&self) -> &[usize] {
        &self.0.shape[..self.0.axes]
    }
}
