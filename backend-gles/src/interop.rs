//! Textures in and out, for an app whose context was adopted.

use std::sync::Arc;

use percell_core::backend::{Array, Data, DeviceBuffer, Launch};
use percell_core::data::{Element, MAX_ELEMENTS, Shape};
use percell_core::future::block_on;
use percell_core::ir::{Ambient, Axis, Op, Output};
use percell_core::{Builder, Error, ErrorKind, Result};
use percell_gpu::{Buffer, GpuProgram, Planner, Settings};

use crate::Gles;
use crate::array::{Backing, GlArray};
use crate::device::GlDevice;
use crate::layout::{Format, Grid, Layout};
use crate::placement::Residence;
use crate::profile::Encoding;
use crate::transfer::Pages;

/// What the texels of a [`Texture`] hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextureFormat {
    /// `RGBA8`: a pixel.
    Rgba8,
    /// `R32F`, or `LUMINANCE` of type `FLOAT`: a float.
    R32f,
    /// `RGBA32F`: four floats. A result leaves the channels past its components unspecified.
    Rgba32f,
    /// `R32UI`: a float's bits, for `uintBitsToFloat`.
    R32ui,
    /// `RG32UI`: the bits of two.
    Rg32ui,
    /// `RGBA32UI`: the bits of three or four.
    Rgba32ui,
    /// `RGBA8`: a float's four bytes, with the least significant in red. Each component of a vector
    /// has a texel of its own.
    PackedRgba8,
}

/// Level 0 of a `GL_TEXTURE_2D`. Its texels are an array's elements in order, from row 0 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Texture {
    /// Its name in OpenGL ES.
    pub name: u32,
    /// Its width in texels.
    pub width: u32,
    /// Its height in texels.
    pub height: u32,
    /// What they hold.
    pub format: TextureFormat,
}

impl Texture {
    /// Describes a texture of the app's.
    pub fn new(name: u32, [width, height]: [u32; 2], format: TextureFormat) -> Self {
        Self { name, width, height, format }
    }

    /// Its element type and shape as an argument: `[height, width]`, and then the channels if there
    /// are several.
    pub fn array(&self) -> Result<(Element, Shape)> {
        let (element, channels) = match self.format {
            TextureFormat::Rgba8 => (Element::U8, Some(4)),
            TextureFormat::Rgba32f => (Element::F32, Some(4)),
            TextureFormat::R32f => (Element::F32, None),
            format => {
                let message = format!("a texture of format {format:?} can't be an argument");
                return Err(Error::new(ErrorKind::Argument, message)
                    .with_help("use Rgba8, R32f or Rgba32f"));
            }
        };
        let lengths: Vec<_> =
            [self.height as usize, self.width as usize].into_iter().chain(channels).collect();
        Shape::new(&lengths).map(|shape| (element, shape)).ok_or_else(|| self.misfit())
    }

    fn misfit(&self) -> Error {
        let message =
            format!("a texture of {} x {} is empty or too large", self.width, self.height);
        Error::new(ErrorKind::Argument, message)
    }
}

impl Gles {
    /// The app's texture as an array of shape [`Texture::array`], without a copy.
    ///
    /// The texture stays the app's, and must outlive the buffer. Each run reads what it holds then.
    /// Before OpenGL ES 3.1 its size and format can't be checked, and wrong ones give wrong results.
    pub fn import(&self, texture: Texture) -> Result<Box<dyn DeviceBuffer>> {
        self.require_adopted()?;
        let (GlDevice { context, profile }, (element, shape)) =
            (&self.runtime.device, texture.array()?);
        let (size, lanes) = ([shape[1], shape[0]], shape.get(2).copied().unwrap_or(1));
        let grid = Grid::exact(size[0], size[1], profile).ok_or_else(|| texture.misfit())?;
        let format =
            if element == Element::U8 { Format::PIXELS } else { Format::Floats(lanes as u8) };
        let reads_floats = profile.tier.has_integers() || profile.encoding != Encoding::Packed;
        if element == Element::F32 && !reads_floats {
            let message = "this device packs its floats, so it can't read a float texture";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let page = context.with(|driver| driver.gl.borrow(texture.name, format, size))?;
        let layout = Layout { format, lanes, quad_row: None, grid };
        let backing = Backing::Textures(Pages { layout, textures: [page].into() });
        let array = Arc::new(GlArray::new(context, backing, 0));
        Ok(Box::new(Buffer::new(&self.runtime, array, element, shape.elements())))
    }

    /// The texture that holds a result, once it is known to be whole. A picture is never copied;
    /// numbers that were computed four a texel are copied once, on the device.
    ///
    /// It stays the buffer's: the app may sample it for as long as the buffer lives, and must not
    /// change its texels or delete it.
    pub fn export(&self, buffer: &dyn DeviceBuffer) -> Result<Texture> {
        self.require_adopted()?;
        let buffer = Buffer::of(buffer, &self.runtime)?;
        let Backing::Textures(Pages { layout, textures }) = &self.unpacked(buffer)?.backing else {
            let message =
                "on `gles31` only a picture is a texture; numbers are in a storage buffer";
            return Err(Error::new(ErrorKind::Unsupported, message)
                .with_help("adopt the context as `gles3`"));
        };
        let is_picture = layout.format == Format::PIXELS && layout.quad_row.is_none();
        if !is_picture && (buffer.element != Element::F32 || layout.format == Format::Words(3)) {
            let message = "an upload of integers, or of vectors of three, has no texture format";
            return Err(Error::new(ErrorKind::Unsupported, message)
                .with_help("export a kernel's result instead"));
        }
        let [page] = &textures[..] else {
            return Err(Error::new(ErrorKind::Limit, "the result is too large for one texture"));
        };
        buffer.wait()?;
        let format = match page.format {
            Format::Bytes(_) => TextureFormat::Rgba8,
            Format::Packed => TextureFormat::PackedRgba8,
            Format::Floats(1) => TextureFormat::R32f,
            Format::Floats(_) => TextureFormat::Rgba32f,
            Format::Words(1) => TextureFormat::R32ui,
            Format::Words(2) => TextureFormat::Rg32ui,
            Format::Words(_) => TextureFormat::Rgba32ui,
        };
        Ok(Texture::new(page.name(), [page.width as u32, page.height as u32], format))
    }

    /// The buffer's array, or if it is in quads, its copy with one float a texel.
    fn unpacked<'a>(&self, buffer: &'a Buffer<GlDevice>) -> Result<&'a GlArray> {
        let array = &*buffer.array;
        let Residence::Textures(Layout { quad_row: Some(row), .. }) = array.residence() else {
            return Ok(array);
        };
        if buffer.element == Element::F32 && array.unpacked.get().is_none() {
            let rows = buffer.count / row;
            let shape = Shape::new(&[rows, row]).expect("the buffer has as many elements");
            let inputs = [Array::new(shape, Data::Device(buffer))];
            let unpacker =
                self.unpacker.get_or_init(|| self.copier()).as_ref().map_err(Error::clone)?;
            let launch = Launch::new([row as u32, rows as u32, 1], &[], &inputs);
            let copy = block_on(unpacker.launch(&launch))?.remove(0);
            copy.wait()?;
            array.unpacked.get_or_init(|| copy.array.clone());
        }
        Ok(array.unpacked.get().map_or(array, |it| it))
    }

    /// A program that copies a matrix of floats, one cell an invocation.
    fn copier(&self) -> Result<GpuProgram<GlDevice>> {
        let mut b = Builder::default();
        let matrix = b.input(Element::F32, 2, MAX_ELEMENTS as u32);
        let indices = [Axis::Y, Axis::X].map(|axis| b.ambient(Ambient::Cell(axis)));
        let element = b.op(Op::Load(matrix, indices[..].into()));
        let module = b.finish(vec![Output::floats(1)], vec![element]);
        let settings = Settings { tiles: Some(false), ..self.runtime.device.profile.settings() };
        GpuProgram::new(&self.runtime, module, settings)
    }

    fn require_adopted(&self) -> Result<()> {
        if self.runtime.device.context.app_thread().is_some() {
            return Ok(());
        }
        let message = "this device has a context of its own, which shares no textures with the app";
        Err(Error::new(ErrorKind::Unsupported, message).with_help("open it with `Gles::adopt`"))
    }
}
