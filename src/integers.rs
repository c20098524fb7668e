//! Integers of 64 bits. A kernel's numbers are JavaScript's, which hold them only up to 2^53.

use percell_core::data::zeros;
use percell_core::{Error, ErrorKind, Result};
use percell_signature::{ArrayKind, F64_EXACT, View};

use crate::{Argument, Array, Element};

fn is_exact(integer: i128) -> bool {
    integer.unsigned_abs() <= F64_EXACT as u128
}

/// `what` names an integer that isn't [exact](is_exact).
fn refusal(what: String) -> Error {
    let message = format!(
        "{what} is beyond 2^53, where JavaScript's numbers skip integers: \
         convert it to a double if rounding will do"
    );
    Error::new(ErrorKind::Argument, message)
}

impl Argument<'_> {
    /// A number from an integer of any width. One beyond 2^53 either way is an error.
    pub fn from_integer(integer: impl Into<i128>) -> Result<Self> {
        match integer.into() {
            integer if is_exact(integer) => Ok((integer as i64 as f64).into()),
            integer => Err(refusal(format!("the integer {integer}"))),
        }
    }
}

impl Array<'_> {
    /// Like [`Self::new`], for integers of any width, which are copied. One beyond 2^53 either way is
    /// an error. No typed array of numbers holds 64 bits, so the kernel sees a plain array.
    pub fn from_integers<T>(values: &[T], shape: impl AsRef<[usize]>) -> Result<Self>
    where
        T: Copy + Into<i128>,
    {
        let (shape, integers) = (shape.as_ref(), values.iter().map(|&it| it.into()));
        // Most such arrays hold small numbers, which a GPU reads faster as `i32`s than as doubles.
        if integers.clone().all(|it: i128| i32::try_from(it).is_ok()) {
            return plain(integers.map(|it| it as i32), shape);
        }
        match integers.clone().enumerate().find(|&(_, it)| !is_exact(it)) {
            Some((at, it)) => Err(refusal(format!("element {}, {it},", indices(at, shape)))),
            None => plain(integers.map(|it| it as i64 as f64), shape),
        }
    }
}

fn plain<T: Element>(
    numbers: impl ExactSizeIterator<Item = T>,
    shape: &[usize],
) -> Result<Array<'static>> {
    let mut values = zeros(numbers.len())?;
    values.iter_mut().zip(numbers).for_each(|(to, number)| *to = number);
    Ok(Array::from_vec(values, shape).seen_as(View::Numbers(ArrayKind::Plain)))
}

/// How a kernel would index the element at a position, such as `[1][0]`.
fn indices(mut position: usize, shape: &[usize]) -> String {
    let mut inner = String::new();
    for length in shape.iter().skip(1).rev().map(|&it| it.max(1)) {
        inner = format!("[{}]{inner}", position % length);
        position /= length;
    }
    format!("[{position}]{inner}")
}
