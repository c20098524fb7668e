//! Puts arrays on a device.

use std::sync::{Arc, OnceLock};

use percell_core::backend::{Array, Data, Storage};
use percell_core::data::{Element, ElementVec, Elements, Shape, zeros};
use percell_core::host::DefaultFloats;
use percell_core::ir::Extension;
use percell_core::{Error, ErrorKind, Result, expansion};
use percell_signature::{ArrayType, MAX_SCALAR_ELEMENTS, View};

use crate::argument::{Held, Passed};
use crate::binding::{describe, grid_axes};
use crate::buffer::{Contents, PICTURE};
use crate::fallback::suits_fallback;
use crate::read::flip_rows;
use crate::survey::scan;
use crate::{Argument, Buffer, Device, Precision};

/// An array on the host, as kernels will see it.
struct Staged<'a> {
    ty: ArrayType,
    shape: Shape,
    axes: usize,
    precision: Precision,
    held: Held<'a>,
}

impl<'a> Staged<'a> {
    fn new(ty: ArrayType, shape: Shape, held: Held<'a>) -> Self {
        let (axes, precision) = (grid_axes(ty, &shape), Precision::Single);
        // Several pictures in one array stay as they are.
        if ty != ArrayType::image(true) || axes > 2 {
            return Self { ty, shape, axes, precision, held };
        }
        let mut bytes = held.elements().bytes().to_vec();
        flip_rows(&mut bytes, shape[1]);
        Self { ty: PICTURE, shape, axes, precision, held: Held::Owned(Arc::new(bytes.into())) }
    }

    fn like(buffer: &Buffer, held: Held<'a>) -> Self {
        let Contents { ty, shape, axes, precision, .. } = *buffer.0;
        Self { ty: ArrayType { is_expansion: false, ..ty }, shape, axes, precision, held }
    }
}

impl Device {
    /// Puts an array, a picture, objects or another device's buffer on this device, so that calls needn't
    /// copy it. Its elements keep their type.
    pub fn upload<'a>(&self, array: impl Into<Argument<'a>>) -> Result<Buffer> {
        let array = array.into();
        let malformed = |why: &str| Error::new(ErrorKind::Argument, format!("the upload {why}"));
        describe(&array).map_err(malformed)?;
        match array.0 {
            Passed::Host(ty, shape, held) => self.store(Staged::new(ty, shape, held), false),
            Passed::Buffer(buffer) if buffer.0.device.is(self) => {
                buffer.check_open().map(|()| buffer.into_owned())
            }
            Passed::Buffer(buffer) => self.copy(&buffer),
            Passed::Structure(..) => self.structured(self.resident(array)?),
            _ => Err(malformed("is not an array or a picture")),
        }
    }

    /// A value in the form that a kernel keeps its constants in.
    pub(crate) fn constant(&self, name: &str, value: Argument<'_>) -> Result<Argument<'static>> {
        describe(&value)
            .map_err(|why| Error::new(ErrorKind::Argument, format!("constant `{name}` {why}")))?;
        self.resident(value)
    }

    /// A value that many calls can take without a copy.
    pub(crate) fn resident(&self, value: Argument<'_>) -> Result<Argument<'static>> {
        match value.0 {
            Passed::Host(ty, shape, held) => {
                // The original stays for `auto` to go on without its GPU, or to be read as scalars.
                let keep = self.0.fallback.is_some() || shape.elements() <= MAX_SCALAR_ELEMENTS;
                self.store(Staged::new(ty, shape, held), keep).map(Into::into)
            }
            Passed::Buffer(_) => self.upload(value).map(Into::into),
            Passed::Squeezed(buffer, shape) => {
                Ok(Argument(Passed::Squeezed(self.upload(buffer)?, shape)))
            }
            Passed::Structure(structure, leaves) => {
                let leaves =
                    leaves.into_iter().map(|it| self.resident(it)).collect::<Result<_>>()?;
                Ok(Argument::structure(structure, leaves))
            }
            _ => Ok(value.into_owned()),
        }
    }

    fn copy(&self, buffer: &Buffer) -> Result<Buffer> {
        buffer.check_open()?;
        let held = match (&buffer.0.original, buffer.host_elements()) {
            (Some(original), _) => Held::Owned(original.clone()),
            (_, Some(elements)) => Held::Borrowed(elements),
            _ => Held::Owned(Arc::new(buffer.on_host()?)),
        };
        let mut staged = Staged::like(buffer, held);
        if self.backends_for(&[Extension::DoublePrecision]).is_err() {
            staged.precision = Precision::Single;
        }
        self.store(staged, false)
    }

    fn store(
        &self,
        Staged { ty, shape, axes, precision, held }: Staged<'_>,
        keep: bool,
    ) -> Result<Buffer> {
        let _floats = DefaultFloats::enter();
        self.check_open("a new buffer")?;
        let array = Array::new(shape, Data::Host(held.elements()));
        let uploaded = if shape.elements() == 0 { Ok(None) } else { self.0.backend.upload(array) };
        let storage = match uploaded {
            Err(error) if self.0.fallback.is_some() && suits_fallback(&error) => None,
            uploaded => uploaded?.map(Storage::Device),
        };
        let readable = storage.is_some() && (ty == PICTURE || ty.element == Element::F32);
        let mut contents = Contents::new(self, ty, shape, axes);
        if keep || !readable {
            contents.original = Some(held.into_owned());
        } else if ty != PICTURE {
            // Later it would take a read from the GPU.
            contents.measured[0] = scan(held.elements(), false).into();
        }
        contents.storage = storage.map_or_else(OnceLock::new, OnceLock::from);
        contents.precision = precision;
        Ok(Buffer::new(contents))
    }

    /// Keeps elements that were computed on the host.
    pub(crate) fn keep(
        &self,
        elements: ElementVec,
        view: View,
        shape: Shape,
        precision: Precision,
    ) -> Result<Buffer> {
        let ty = ArrayType::new(elements.elements().element(), view);
        let staged = Staged::new(ty, shape, Held::Owned(Arc::new(elements)));
        self.store(Staged { precision, ..staged }, false)
    }
}

/// One term of the [`expansion`] of some doubles.
pub(crate) fn term(elements: Elements<'_>, term: usize) -> Result<ElementVec> {
    let Elements::F64(doubles) = elements else { unreachable!("only doubles are expanded") };
    let mut floats = zeros(doubles.len())?;
    floats.iter_mut().zip(doubles).for_each(|(to, &it)| *to = expansion::of(it)[term]);
    Ok(floats.into())
}

impl Buffer {
    /// Makes every element 0. Its clones keep their contents.
    pub fn clear(&mut self) -> Result<()> {
        self.check_numbers()?;
        let zeros = ElementVec::zeros(self.0.ty.element, self.0.shape.elements())?;
        *self = self.0.device.store(Staged::like(self, Held::Owned(Arc::new(zeros))), false)?;
        Ok(())
    }

    /// Its expansion. That of doubles is made and uploaded the first time.
    pub(crate) fn terms(&self) -> Result<&[Buffer]> {
        if let Some(terms) = self.0.terms.get() {
            return Ok(terms);
        }
        let device = &self.0.device;
        let upload = |at| {
            let held = Held::Owned(Arc::new(self.with_elements(|it| term(it, at))??));
            let staged = Staged::new(ArrayType::typed(Element::F32), self.0.shape, held);
            device.store(staged, device.0.fallback.is_some())
        };
        let terms = (0..expansion::MAX_TERMS).map(upload).collect::<Result<_>>()?;
        Ok(self.0.terms.get_or_init(|| terms))
    }
}
