//! A call's arguments, and the memory for its result, as `Values.kt` lays them out.

use std::ops::Range;

use jni::Env;
use jni::objects::{JByteBuffer, JLongArray, JObject, JObjectArray};
use jni::{jni_sig, jni_str};
use percell::{Argument, Array, Buffer, Canvas, Element, Error, ErrorKind, Image};

use crate::bitmap::Locked;
use crate::buffer::HeldBuffer;
use crate::failure::{Failure, Result, misuse};
use crate::handles::Held;
use crate::memory::Loan;

/// The longs that describe one value.
const FIELDS: usize = 10;

const NUMBER: i64 = 1;
const BOOLEAN: i64 = 2;
const BUFFER: i64 = 3;
const ARRAY: i64 = 4;
const PICTURE: i64 = 5;
/// The high and the low half of an integer of 128 bits.
const INTEGER: i64 = 6;
/// Like an `ARRAY`, for a `LongArray`.
const LONGS: i64 = 7;

const HEAP: i64 = 0;
const DIRECT: i64 = 1;

/// Evaluates `$body` with `$T` as the type that the `code` of Kotlin's `Element` stands for.
macro_rules! with_element {
    ($code:expr, $T:ident => $body:expr) => {
        with_element!($code, $T => $body; 0 f32, 1 f64, 2 i8, 3 u8, 4 i16, 5 u16, 6 i32, 7 u32)
    };
    ($code:expr, $T:ident => $body:expr; $($each:literal $ty:ty),*) => {
        match $code {
            $($each => {
                type $T = $ty;
                $body
            })*
            other => Err(misuse(format!("there is no element {other}"))),
        }
    };
}

/// An array or a picture.
pub struct View {
    is_picture: bool,
    /// An array's `Element`, or a picture's stride.
    detail: usize,
    shape: Vec<usize>,
    /// Its place in `array` until that is borrowed, and otherwise its addresses.
    bytes: Range<usize>,
    /// Its index among the sources, if it is on the JVM's heap.
    array: Option<usize>,
}

impl View {
    fn elements<T>(&self) -> percell::Result<*mut [T]> {
        let start = std::ptr::with_exposed_provenance_mut::<T>(self.bytes.start);
        if self.bytes.is_empty() {
            return Ok(std::ptr::slice_from_raw_parts_mut(std::ptr::dangling_mut(), 0));
        }
        if !start.is_aligned() || !self.bytes.len().is_multiple_of(size_of::<T>()) {
            let size = size_of::<T>();
            return Err(misuse(format!(
                "a buffer's address or length isn't a multiple of {size} bytes: use a direct buffer, at a position that is"
            )));
        }
        Ok(std::ptr::slice_from_raw_parts_mut(start, self.bytes.len() / size_of::<T>()))
    }

    fn array<T: Element>(&self) -> percell::Result<Argument<'_>> {
        // SAFETY: a view is lent out only while its memory is borrowed, and no result overlaps it.
        Ok(Array::new(unsafe { &*self.elements::<T>()? }, &self.shape).into())
    }

    fn argument(&self) -> percell::Result<Argument<'_>> {
        if self.is_picture {
            // SAFETY: as for an array.
            let rgba = unsafe { &*self.elements()? };
            return Ok(Image::with_stride(rgba, self.shape[1], self.shape[0], self.detail).into());
        }
        with_element!(self.detail, T => self.array::<T>())
    }

    /// Fills an array with a buffer's numbers, converted to its element.
    pub fn copy_from(&mut self, buffer: &Buffer) -> percell::Result<()> {
        with_element!(self.detail, T => buffer.read_as(self.numbers::<T>()?))
    }

    /// The memory of a result.
    pub fn numbers<T: Element>(&mut self) -> percell::Result<&mut [T]> {
        // SAFETY: as for an array, and any bits are a number.
        Ok(unsafe { &mut *self.elements()? })
    }

    /// Likewise, for a picture.
    pub fn canvas(&mut self) -> percell::Result<Canvas<'_>> {
        let (width, height, stride) = (self.shape[1], self.shape[0], self.detail);
        Ok(Canvas::with_stride(self.numbers()?, width, height, stride))
    }
}

enum Value {
    Ready(Argument<'static>),
    View(View),
}

impl Value {
    fn argument(&self) -> percell::Result<Argument<'_>> {
        match self {
            Self::Ready(argument) => Ok(argument.clone()),
            Self::View(view) => view.argument(),
        }
    }
}

/// A `Values`, with all that needs the JVM done except borrowing its arrays.
pub struct Values<'local> {
    values: Vec<Value>,
    sources: Vec<JObject<'local>>,
    bitmaps: Vec<Locked>,
}

impl<'local> Values<'local> {
    pub fn read(env: &mut Env<'local>, values: &JObject<'_>) -> Result<Self> {
        let sources =
            env.get_field(values, jni_str!("sources"), jni_sig!("[Ljava/lang/Object;"))?;
        let sources = env.cast_local::<JObjectArray>(sources.l()?)?;
        let records = env.get_field(values, jni_str!("records"), jni_sig!("[J"))?;
        let records = env.cast_local::<JLongArray>(records.l()?)?;
        let mut longs = vec![0; records.len(env)?];
        records.get_region(env, 0, &mut longs)?;
        // For the sources, and for whatever follows.
        env.ensure_local_capacity(longs.len() / FIELDS + 16)?;

        let mut all = Self { values: Vec::new(), sources: Vec::new(), bitmaps: Vec::new() };
        for (index, record) in longs.as_chunks::<FIELDS>().0.iter().enumerate() {
            let source = sources.get_element(env, index)?;
            let value = match record[0] {
                NUMBER => Value::Ready(f64::from_bits(record[1] as u64).into()),
                INTEGER => {
                    let integer = i128::from(record[1]) << 64 | i128::from(record[2] as u64);
                    Value::Ready(Argument::from_integer(integer).map_err(|it| refused(index, it))?)
                }
                LONGS => Value::Ready(long_array(env, index, record, &source)?),
                BOOLEAN => Value::Ready((record[1] != 0).into()),
                BUFFER => Value::Ready(HeldBuffer::of(env, &source)?.buffer.clone().into()),
                ARRAY | PICTURE => Value::View(all.view(env, record, &source)?),
                _ => Value::Ready(Argument::omitted()),
            };
            all.values.push(value);
            all.sources.push(source);
        }
        Ok(all)
    }

    fn view(
        &mut self,
        env: &Env<'_>,
        record: &[i64; FIELDS],
        source: &JObject<'_>,
    ) -> Result<View> {
        let (kind, place) = (record[0], record[2]);
        let [_, mut detail, _, mut start, mut length, rank, shape @ ..] =
            record.map(|it| it as usize);
        let mut shape = shape[..rank].to_vec();
        if place == DIRECT && length > 0 {
            // SAFETY: JNI gives the address of any direct `java.nio.Buffer`, which this is.
            let buffer = unsafe { JByteBuffer::from_raw(env, source.as_raw()) };
            start += env.get_direct_buffer_address(&buffer)?.expose_provenance();
        } else if place != DIRECT && place != HEAP {
            let bitmap = self.bitmaps.push_mut(Locked::new(env, source)?);
            (start, length) = (bitmap.pixels.expose_provenance(), bitmap.length());
            shape = vec![bitmap.info.height as usize, bitmap.info.width as usize];
            detail = bitmap.info.stride as usize;
        }
        let array = (place == HEAP).then_some(self.sources.len());
        Ok(View { is_picture: kind == PICTURE, detail, shape, bytes: start..start + length, array })
    }

    /// Calls `work` with them all as arguments.
    pub fn lend<T>(
        self,
        env: &Env<'_>,
        work: impl FnOnce(Vec<Argument<'_>>) -> percell::Result<T>,
    ) -> Result<T> {
        self.borrow(env, None, |values| work(arguments(values)?))
    }

    /// Calls `work` with all but the last as arguments, and the last as the memory for a result.
    pub fn fill(
        self,
        env: &Env<'_>,
        work: impl FnOnce(Vec<Argument<'_>>, &mut View) -> percell::Result<()>,
    ) -> Result<()> {
        let [others @ .., Value::View(result)] = &self.values[..] else {
            return Err(misuse("the result needs an array or a picture").into());
        };
        for (index, other) in others.iter().enumerate() {
            if let Value::View(other) = other
                && self.overlap(env, other, result)?
            {
                let message = format!("argument {index} shares memory with the result");
                let help = "a cell may read what another has overwritten, so use other memory";
                return Err(misuse(message).with_help(help).into());
            }
        }
        let written = others.len();
        self.borrow(env, Some(written), |values| {
            let [others @ .., Value::View(result)] = values else { unreachable!("it was above") };
            work(arguments(others)?, result)
        })
    }

    fn overlap(&self, env: &Env<'_>, a: &View, b: &View) -> Result<bool> {
        let same_space = match (a.array, b.array) {
            (Some(a), Some(b)) => env.is_same_object(&self.sources[a], &self.sources[b])?,
            (a, b) => a == b,
        };
        Ok(same_space && a.bytes.start.max(b.bytes.start) < a.bytes.end.min(b.bytes.end))
    }

    fn borrow<T>(
        mut self,
        env: &Env<'_>,
        written: Option<usize>,
        work: impl FnOnce(&mut [Value]) -> percell::Result<T>,
    ) -> Result<T> {
        // These end before `self`, whose bitmaps need the JVM again.
        let mut loans = Vec::new();
        for value in &mut self.values {
            if let Value::View(View { bytes, array: Some(index), .. }) = value {
                let (array, written) = (&self.sources[*index], written == Some(*index));
                // SAFETY: Kotlin takes the bytes from the array's own size, or from a buffer's bounds.
                let loan = unsafe { Loan::new(env, array, bytes.clone(), written) }?;
                let start = loans.push_mut(loan).start().expose_provenance();
                *bytes = start..start + bytes.len();
            }
        }
        let outcome = work(&mut self.values)?;
        loans.into_iter().try_for_each(Loan::finish)?;
        Ok(outcome)
    }
}

/// A copy of the `LongArray` at `index`.
fn long_array(
    env: &mut Env<'_>,
    index: usize,
    record: &[i64; FIELDS],
    source: &JObject<'_>,
) -> Result<Argument<'static>> {
    let [_, _, _, _, _, rank, shape @ ..] = record.map(|it| it as usize);
    let array = env.as_cast::<JLongArray>(source)?;
    let mut longs = vec![0; array.len(env)?];
    array.get_region(env, 0, &mut longs)?;
    Ok(Array::from_integers(&longs, &shape[..rank]).map_err(|it| refused(index, it))?.into())
}

/// An integer that a kernel can't take is an illegal argument, like the other values that Kotlin refuses.
fn refused(index: usize, error: Error) -> Failure {
    match error.kind() {
        ErrorKind::Argument => Failure::Illegal(format!("in value {index}, {}", error.message())),
        _ => error.into(),
    }
}

fn arguments(values: &[Value]) -> percell::Result<Vec<Argument<'_>>> {
    values.iter().map(Value::argument).collect()
}
