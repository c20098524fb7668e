//! What a compiled kernel assumes of a call.
//!
//! The compiler learns about a call only through an [`Observer`], which writes down each answer it
//! gives. The module is right for every call that would have given the same answers, so the one
//! [`Signature`] is both the cache's key and the check of the arguments.

mod call;
mod observer;

use percell_core::data::{MAX_RANK, Shape};
use percell_core::ir::{Axis, Scalar, Type};

use crate::graph::is_whole;
use crate::numbers::{F32_EXACT, Interval};

pub use call::{Argument, ArrayType, Call, RandomKey};
pub(crate) use observer::{Extent, Observer, Outline};

/// The calls that a module is right for, and how to pass them.
///
/// The module's inputs are the call's arrays, in order.
#[derive(Clone, Debug)]
pub struct Signature {
    size: [Interval; 3],
    partial: bool,
    values: Vec<Expected>,
    uniforms: Vec<Uniform>,
}

#[derive(Clone, Debug)]
enum Expected {
    Undefined,
    AnyNumber,
    Fraction,
    Whole(Interval),
    AnyBoolean,
    Exactly(Scalar),
    Array { ty: ArrayType, rank: usize, lengths: [Interval; MAX_RANK], large: bool },
}

/// Where a uniform's value comes from.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Uniform {
    Value(usize, Type),
    /// The first cell of a part, and the size of the whole.
    Origin(Axis),
    Size(Axis),
    SeedLow,
    SeedHigh,
    Run,
}

fn is_large(shape: &Shape) -> bool {
    shape.elements() as f64 > F32_EXACT
}

fn scalar(argument: Argument) -> Option<Scalar> {
    match argument {
        Argument::Number(number) => Some(number.into()),
        Argument::Boolean(truth) => Some(truth.into()),
        Argument::Undefined | Argument::Array(..) => None,
    }
}

impl Signature {
    /// Whether the module is right for a call.
    pub fn admits(&self, Call { size, origin, values, .. }: Call<'_>) -> bool {
        self.partial == origin.is_some()
            && self.size.iter().zip(size).all(|(expected, size)| expected.contains(size.into()))
            && self.values.len() == values.len()
            && self.values.iter().zip(values).all(|(expected, &value)| expected.admits(value))
    }

    /// The module's uniforms for a call that it admits.
    pub fn uniforms(&self, call: Call<'_>, random: RandomKey) -> impl Iterator<Item = Scalar> {
        self.uniforms.iter().map(move |&uniform| match uniform {
            Uniform::Value(position, ty) => {
                Scalar::of(ty, scalar(call.values[position]).map_or(0.0, Scalar::to_f64))
            }
            Uniform::Origin(axis) => {
                Scalar::I32(call.origin.map_or(0, |it| it[axis as usize] as i32))
            }
            Uniform::Size(axis) => Scalar::I32(call.size[axis as usize] as i32),
            Uniform::SeedLow => (random.seed as u32).into(),
            Uniform::SeedHigh => ((random.seed >> 32) as u32).into(),
            Uniform::Run => random.run.into(),
        })
    }
}

impl Expected {
    fn admits(&self, value: Argument) -> bool {
        match (self, value) {
            (Self::AnyNumber, Argument::Number(_)) | (Self::AnyBoolean, Argument::Boolean(_)) => {
                true
            }
            (Self::Undefined, Argument::Undefined) => true,
            (Self::Fraction, Argument::Number(number)) => !is_whole(number),
            (Self::Whole(class), Argument::Number(it)) => is_whole(it) && class.contains(it),
            (Self::Exactly(expected), _) => scalar(value) == Some(*expected),
            (Self::Array { ty, rank, lengths, large }, Argument::Array(actual, shape)) => {
                (*ty, *rank, *large) == (actual, shape.len(), is_large(&shape))
                    && lengths.iter().zip(shape.iter()).all(|(it, &n)| it.contains(n as f64))
            }
            _ => false,
        }
    }
}
