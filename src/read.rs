//! Reads a buffer back.

use std::sync::Arc;

use percell_core::backend::{Storage, Target};
use percell_core::data::{self, ElementVec, Elements, Shape, zeros};
use percell_core::future::block_on;
use percell_core::host::DefaultFloats;
use percell_core::{Error, ErrorKind, Result, expansion};
use percell_signature::ArrayKind;

use crate::canvas::check_picture;
use crate::{Buffer, Element, Precision, ResultType, parallel};

impl Buffer {
    /// Its numbers as `f32`s, with the last length of its [shape](Self::shape) varying fastest.
    /// That rounds doubles, and integers past 2^24.
    pub fn to_vec(&self) -> Result<Vec<f32>> {
        self.to_vec_as()
    }

    /// Like [`Self::to_vec`], but with nothing rounded.
    pub fn to_vec_f64(&self) -> Result<Vec<f64>> {
        self.to_vec_as()
    }

    /// Like [`Self::to_vec`], converted as storing into a typed array of `T` converts.
    pub fn to_vec_as<T: Element>(&self) -> Result<Vec<T>> {
        let mut values = zeros(self.0.shape.elements())?;
        percell_core::host::expect_writes(&mut values);
        self.read_as(&mut values).map(|()| values)
    }

    /// Like [`Self::to_vec`], but with no copy of a CPU's result that has no clones.
    pub fn into_vec(mut self) -> Result<Vec<f32>> {
        self.check_numbers()?;
        match Arc::get_mut(&mut self.0).and_then(|it| it.storage.get_mut()) {
            Some(Storage::Host(ElementVec::F32(values))) => Ok(std::mem::take(values)),
            _ => self.to_vec(),
        }
    }

    /// Copies what [`Self::to_vec`] gives to a slice of the same length.
    pub fn read_into(&self, values: &mut [f32]) -> Result<()> {
        self.read_as(values)
    }

    /// Like [`Self::read_into`], but with nothing rounded.
    pub fn read_f64_into(&self, values: &mut [f64]) -> Result<()> {
        self.read_as(values)
    }

    /// Copies what [`Self::to_vec_as`] gives to a slice of the same length.
    pub fn read_as<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.check_numbers()?;
        check_floats(self.is_picture(), self.0.shape, values.len())?;
        self.read(values)
    }

    /// The type in which to hand its numbers on: the [chosen one](crate::KernelBuilder::result_type),
    /// `F64` in double precision, and otherwise `F32` unless that would round one of them.
    pub fn exact_type(&self) -> Result<ResultType> {
        if self.0.structure.is_some() {
            self.check_numbers()?;
        }
        let own = self.result_type();
        if own == ResultType::F32
            || self.0.ty.kind() != ArrayKind::Plain
            || self.precision() == Precision::Double
        {
            return Ok(own);
        }
        let fits = match self.expansion() {
            // What follows a term of zero is zero too.
            Some(terms) => terms[1].with_floats(|rest| rest.iter().all(|&it| it == 0.0))?,
            None => self.with_elements(fit_floats)?,
        };
        Ok(if fits { ResultType::F32 } else { ResultType::F64 })
    }

    /// A picture's RGBA bytes, top row first.
    pub fn to_pixels(&self) -> Result<Vec<u8>> {
        let mut bytes = zeros(self.0.shape.elements())?;
        self.read_pixels_into(&mut bytes).map(|()| bytes)
    }

    /// Copies a picture's RGBA bytes, top row first, to a slice of the same length.
    pub(crate) fn read_pixels_into(&self, bytes: &mut [u8]) -> Result<()> {
        check_picture(self.is_picture())?;
        check_length(self.0.shape, bytes.len())?;
        self.read(bytes)?;
        flip_rows(bytes, self.0.shape[1]);
        Ok(())
    }

    /// Its terms, if it is kept as nothing else.
    pub(crate) fn expansion(&self) -> Option<&[Buffer]> {
        self.0.terms.get().filter(|_| self.0.ty.is_expansion).map(Vec::as_slice)
    }

    /// Its elements, if they are in host memory.
    pub(crate) fn host_elements(&self) -> Option<Elements<'_>> {
        match (&self.0.original, self.0.storage.get()) {
            (Some(original), _) => Some(original.elements()),
            (_, Some(Storage::Host(values))) => Some(values.elements()),
            _ => self.0.recovery.elements(),
        }
    }

    /// Calls `look` with its elements, which are copied if they are on a GPU. A picture's bottom row
    /// is first.
    #[doc(hidden)]
    pub fn with_elements<T>(&self, look: impl FnOnce(Elements<'_>) -> T) -> Result<T> {
        self.check_numbers()?;
        let _floats = DefaultFloats::enter();
        match self.host_elements() {
            Some(elements) => Ok(look(elements)),
            None => self.on_host().map(|it| look(it.elements())),
        }
    }

    fn with_floats<T>(&self, look: impl FnOnce(&[f32]) -> T) -> Result<T> {
        self.with_elements(|elements| match elements {
            Elements::F32(floats) => look(floats),
            _ => unreachable!("a term is floats"),
        })
    }

    /// A copy in host memory.
    pub(crate) fn on_host(&self) -> Result<ElementVec> {
        fn copy<T: Element>(buffer: &Buffer) -> Result<ElementVec> {
            let mut values = zeros::<T>(buffer.0.shape.elements())?;
            buffer.read(&mut values).map(|()| values.into())
        }
        match (self.host_elements(), self.0.ty.element) {
            (Some(elements), _) => Ok(elements.to_vec()),
            (_, data::Element::U8) => copy::<u8>(self),
            (_, data::Element::I32) => copy::<i32>(self),
            (_, data::Element::U32) => copy::<u32>(self),
            (_, data::Element::F64) => copy::<f64>(self),
            _ => copy::<f32>(self),
        }
    }

    fn read<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.check_numbers()?;
        let _floats = DefaultFloats::enter();
        match self.expansion() {
            Some(terms) if T::ELEMENT == data::Element::F32 => terms[0].read(values),
            Some(terms) => {
                let mut sums = terms[0].to_vec_f64()?;
                for term in &terms[1..] {
                    term.with_floats(|floats| {
                        sums.iter_mut()
                            .zip(floats)
                            .for_each(|(sum, &it)| *sum = expansion::plus(*sum, it));
                    })?;
                }
                convert(Elements::F64(&sums), values);
                Ok(())
            }
            _ if T::ELEMENT == self.0.ty.element => {
                block_on(self.wait_and_read(Some(Target::new(values))))
            }
            _ => self.with_elements(|it| convert(it, values)),
        }
    }
}

/// [`Elements::convert`] on every thread, which also shares out a new array's page faults.
pub(crate) fn convert<T: Element>(from: Elements<'_>, to: &mut [T]) {
    let part = parallel::PART_BYTES / size_of::<T>();
    parallel::for_each(to.chunks_mut(part).enumerate(), |(at, to)| {
        from.slice(at * part..at * part + to.len()).convert(to);
    });
}

pub(crate) fn fit_floats(elements: Elements<'_>) -> bool {
    fn all_fit<T: Element>(values: &[T]) -> bool {
        values.iter().map(|&it| it.into()).all(|it: f64| f64::from(it as f32) == it || it.is_nan())
    }
    match elements {
        Elements::I32(values) => all_fit(values),
        Elements::U32(values) => all_fit(values),
        Elements::F64(values) => all_fit(values),
        _ => true,
    }
}

/// Turns an RGBA picture upside down.
pub(crate) fn flip_rows(bytes: &mut [u8], width: usize) {
    let mut rows = bytes.chunks_exact_mut(width.max(1) * 4);
    while let (Some(first), Some(last)) = (rows.next(), rows.next_back()) {
        first.swap_with_slice(last);
    }
}

/// Checks that a result can go to `length` numbers.
fn check_floats(is_picture: bool, shape: Shape, length: usize) -> Result<()> {
    if is_picture {
        return Err(Error::new(
            ErrorKind::Output,
            "the kernel draws a picture, and gives no numbers",
        )
        .with_help("read its pixels, or return the values in place of calling `this.color`"));
    }
    check_length(shape, length)
}

fn check_length(shape: Shape, length: usize) -> Result<()> {
    if length != shape.elements() {
        let message = format!("a result of shape {shape:?} doesn't fit a slice of length {length}");
        return Err(Error::new(ErrorKind::Output, message));
    }
    Ok(())
}
