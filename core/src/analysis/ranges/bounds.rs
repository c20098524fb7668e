//! What many launches have in common, so that one analysis serves them all.

use super::Range;
use crate::backend::{Array, Data, Launch};
use crate::data::Shape;
use crate::ir::*;

/// A longer array isn't looked at. A short one often holds parameters, such as the places of lights.
const MAX_SCANNED: usize = 1024;

/// A launch's size and shapes, and rough bounds on its numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct LaunchBounds {
    /// The cells along each axis.
    pub size: [u32; 3],
    shapes: Vec<Shape>,
    uniforms: Vec<Option<Range>>,
    elements: Vec<Option<Range>>,
}

impl LaunchBounds {
    /// The uniforms at the positions in `exact` are known. Other numbers are bounded by a power of four.
    pub fn of(launch: &Launch<'_>, exact: &[usize]) -> Self {
        let uniform = |(at, &scalar): (usize, &Scalar)| match exact.contains(&at) {
            true => Some(scalar.into()),
            false => around([scalar]),
        };
        let elements = |array: &Array<'_>| match array.data {
            Data::Host(it) if it.count() <= MAX_SCANNED => {
                around((0..).map_while(|at| it.load(at)))
            }
            _ => None,
        };
        Self {
            size: launch.size,
            shapes: launch.inputs.iter().map(|it| it.shape).collect(),
            uniforms: launch.uniforms.iter().enumerate().map(uniform).collect(),
            elements: launch.inputs.iter().map(elements).collect(),
        }
    }

    pub(super) fn ambient(&self, ambient: Ambient) -> Option<Range> {
        let point = |number: f64| Some(Range::whole(number, number));
        match ambient {
            Ambient::Size(axis) => point(self.size[axis as usize].into()),
            Ambient::Length(input, at) => point(self.shapes[input.index()][at as usize] as f64),
            Ambient::Uniform(at) => self.uniforms[at as usize],
            _ => None,
        }
    }

    /// What a load from an input can give.
    pub(super) fn loaded(&self, input: InputId) -> Option<Range> {
        self.elements[input.index()]
    }
}

/// The least range from -4^n to 4^n that holds some numbers, if they are all finite.
fn around(numbers: impl IntoIterator<Item = Scalar>) -> Option<Range> {
    let mut bound = 1.0;
    for magnitude in numbers.into_iter().map(|it| it.to_f64().abs()) {
        magnitude.is_finite().then_some(())?;
        while bound < magnitude {
            bound *= 4.0;
        }
    }
    Some(Range { fractions: true, ..Range::whole(-bound, bound) })
}
