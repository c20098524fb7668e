//! Puts arrays on a device.

use std::sync::Arc;

use percell_core::backend::{Array, Data, Storage};
use percell_core::data::{Element, Shape, zeros};
use percell_core::ir::unasked;
use percell_core::{Error, ErrorKind, Result};
use percell_frontend_js::{ArrayType, Settings};

use crate::argument::{Held, Passed};
use crate::binding::{describe, grid_axes};
use crate::buffer::{Contents, PICTURE, flip_rows};
use crate::launch::suits_fallback;
use crate::nested::Owned;
use crate::sources::Lineage;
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
        if ty != (ArrayType::Image { top_first: true }) {
            return Self { ty, shape, axes, precision, held };
        }
        let mut bytes = held.elements().bytes().to_vec();
        flip_rows(&mut bytes, shape[1]);
        Self { ty: PICTURE, shape, axes, precision, held: Held::Owned(Arc::new(bytes)) }
    }

    fn like(buffer: &Buffer, held: Held<'a>) -> Self {
        let Contents { ty, shape, axes, precision, .. } = *buffer.0;
        Self { ty, shape, axes, precision, held }
    }
}

impl Device {
    /// Puts an array, a picture or another device's buffer on this device, so that calls needn't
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
            // The original stays, so that `auto` can go on without its GPU.
            Passed::Host(ty, shape, held) => {
                self.store(Staged::new(ty, shape, held), self.0.fallback.is_some()).map(Into::into)
            }
            Passed::Buffer(_) => self.upload(value).map(Into::into),
            Passed::Squeezed(buffer, shape) => {
                Ok(Argument(Passed::Squeezed(self.upload(buffer)?, shape)))
            }
            _ => Ok(value.into_owned()),
        }
    }

    fn copy(&self, buffer: &Buffer) -> Result<Buffer> {
        buffer.check_open()?;
        let copy;
        let held = match (&buffer.0.original, buffer.0.storage.as_ref().map(Storage::data)) {
            (Some(original), _) => Held::Owned(original.clone()),
            (_, Some(Data::Host(elements))) => Held::Borrowed(elements),
            _ => {
                copy = buffer.on_host()?;
                let Data::Host(elements) = copy.data() else { unreachable!("it is on the host") };
                Held::Borrowed(elements)
            }
        };
        let mut staged = Staged::like(buffer, held);
        if self.backends_for(&Settings { double: true, ..Settings::default() }).is_err() {
            staged.precision = Precision::Single;
        }
        self.store(staged, false)
    }

    fn store(
        &self,
        Staged { ty, shape, axes, precision, held }: Staged<'_>,
        keep: bool,
    ) -> Result<Buffer> {
        self.check_open("a new buffer")?;
        let array = Array::new(shape, Data::Host(held.elements()));
        let uploaded = if shape.elements() == 0 { Ok(None) } else { self.0.backend.upload(array) };
        let storage = match uploaded {
            Err(error) if self.0.fallback.is_some() && suits_fallback(&error) => None,
            uploaded => uploaded?.map(Storage::Device),
        };
        let readable = storage.is_some() && [PICTURE, ArrayType::Plain(Element::F32)].contains(&ty);
        Ok(Buffer(Arc::new(Contents {
            device: self.clone(),
            ty,
            shape,
            axes,
            precision,
            storage,
            made_for: None,
            original: (keep || !readable).then(|| held.into_owned()),
            lineage: Lineage::default(),
        })))
    }
}

impl Buffer {
    /// Makes every element 0. Its clones keep their contents.
    pub fn clear(&mut self) -> Result<()> {
        self.check_open()?;
        let count = self.0.shape.elements();
        let zeros: Arc<dyn Owned> = match self.0.ty.element() {
            Element::I8 => Arc::new(zeros::<i8>(count)?),
            Element::U8 => Arc::new(zeros::<u8>(count)?),
            Element::I16 => Arc::new(zeros::<i16>(count)?),
            Element::U16 => Arc::new(zeros::<u16>(count)?),
            Element::I32 => Arc::new(zeros::<i32>(count)?),
            Element::U32 => Arc::new(zeros::<u32>(count)?),
            Element::F32 => Arc::new(zeros::<f32>(count)?),
            Element::F64 => Arc::new(zeros::<f64>(count)?),
            _ => unasked(),
        };
        *self = self.0.device.store(Staged::like(self, Held::Owned(zeros)), false)?;
        Ok(())
    }
}
