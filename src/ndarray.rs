//! Conversions for the `ndarray` crate.

use std::borrow::Cow;

use ndarray::{ArrayBase, ArrayD, ArrayView, Data, Dimension};
use percell_core::{Error, ErrorKind, Result};

use crate::{Argument, Buffer, Element};

/// Borrows a view in standard layout, and copies any other.
impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Argument<'a> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        let values = view.to_slice().map_or_else(|| view.iter().copied().collect(), Cow::Borrowed);
        Self::array(view.shape(), values, false)
    }
}

impl<'a, S: Data<Elem: Element>, D: Dimension> From<&'a ArrayBase<S, D>> for Argument<'a> {
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl Buffer {
    /// Its numbers, in its shape.
    pub fn to_ndarray(&self) -> Result<ArrayD<f32>> {
        ArrayD::from_shape_vec(self.shape(), self.to_vec()?)
            .map_err(|why| Error::new(ErrorKind::Internal, why.to_string()))
    }
}
