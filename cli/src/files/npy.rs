//! NumPy's `.npy` files.

use std::io::{self, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use percell::{Argument, Array, Element, View};

const MAGIC: &[u8] = b"\x93NUMPY";

/// A file's header, and the bytes after it.
struct File<'a> {
    /// The elements' byte order, kind and size, such as `<f4`.
    descr: &'a str,
    /// Whether the first index varies fastest.
    fortran: bool,
    shape: Vec<usize>,
    data: &'a [u8],
}

pub fn read(bytes: &[u8]) -> Result<Argument<'static>> {
    let file = File::parse(bytes)?;
    match file.descr.trim_start_matches(['<', '>', '|', '=']) {
        "b1" => file.booleans(),
        "i1" => file.argument(i8::from_le_bytes),
        "i2" => file.argument(i16::from_le_bytes),
        "i4" => file.argument(i32::from_le_bytes),
        "i8" => file.integers(i64::from_le_bytes),
        "u1" => file.argument(u8::from_le_bytes),
        "u2" => file.argument(u16::from_le_bytes),
        "u4" => file.argument(u32::from_le_bytes),
        "u8" => file.integers(u64::from_le_bytes),
        "f2" => file.argument(|it| half::f16::from_le_bytes(it).to_f32()),
        "f4" => file.argument(f32::from_le_bytes),
        "f8" => file.argument(f64::from_le_bytes),
        other => {
            let what = match other.chars().next() {
                Some('f') => "long doubles, which differ between machines: use `.astype(float)`",
                Some('c') => "complex: save `np.stack([a.real, a.imag], -1)`",
                Some('O') => "Python objects, as a ragged array's are",
                _ => "not numbers",
            };
            bail!("its elements, `{}`, are {what}", file.descr.escape_debug())
        }
    }
}

impl<'a> File<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        ensure!(!bytes.starts_with(b"PK"), "it is an .npz archive: save one array with `np.save`");
        let (length, rest) = match bytes.strip_prefix(MAGIC).context("it is not a .npy file")? {
            &[1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
            &[2 | 3, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
            [major @ (0 | 4..), ..] => bail!("it is of version {major}, and only 1 to 3 are known"),
            _ => bail!("it ends inside its header"),
        };
        let (header, data) =
            rest.split_at_checked(length as usize).context("it ends inside its header")?;

        // The header is a Python dictionary of a string, a boolean and a tuple.
        let header = header.utf8_chunks().next().map_or("", |it| it.valid());
        let after = |key: &str| {
            let rest = header.split_once(key)?.1.strip_prefix(['\'', '"'])?;
            Some(rest.trim_start().strip_prefix(':')?.trim_start())
        };
        let records = after("descr").is_some_and(|it| it.starts_with('['));
        ensure!(!records, "its elements are records: save one field of them");
        let descr = after("descr").and_then(|it| it.split(['\'', '"']).nth(1));
        let fortran =
            after("fortran_order").filter(|it| it.starts_with("True") || it.starts_with("False"));
        let shape = after("shape").and_then(lengths);
        let invalid = |key| format!("its header has no valid `{key}`");
        Ok(Self {
            descr: descr.with_context(|| invalid("descr"))?,
            fortran: fortran.with_context(|| invalid("fortran_order"))?.starts_with("True"),
            shape: shape.with_context(|| invalid("shape"))?,
            data,
        })
    }

    /// The stored elements, each with its lowest byte first.
    fn stored<const SIZE: usize>(&self) -> Result<impl ExactSizeIterator<Item = [u8; SIZE]>> {
        let needed = self.shape.iter().try_fold(SIZE, |size, &it| size.checked_mul(it));
        ensure!(
            needed == Some(self.data.len()),
            "its header gives the shape {:?} of {SIZE}-byte elements, but {} bytes follow",
            self.shape,
            self.data.len()
        );
        let big_endian = self.descr.starts_with('>');
        Ok(self.data.as_chunks().0.iter().map(move |&bytes| {
            let mut bytes: [u8; SIZE] = bytes;
            if big_endian {
                bytes.reverse();
            }
            bytes
        }))
    }

    fn argument<const SIZE: usize, T: Element + Default>(
        &self,
        decode: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Argument<'static>> {
        Ok(self.shaped(self.values(decode)?, None))
    }

    /// The elements, in C's order.
    fn values<const SIZE: usize, T: Copy + Default>(
        &self,
        decode: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Vec<T>> {
        let (stored, mut values) = (self.stored()?, Vec::new());
        values.try_reserve_exact(stored.len()).ok().context("out of memory")?;
        if self.fortran {
            values.resize(stored.len(), T::default());
            stored.enumerate().for_each(|(at, it)| values[self.transposed(at)] = decode(it));
        } else {
            values.extend(stored.map(decode));
        }
        Ok(values)
    }

    /// A number, or an array: a typed one unless it has a `view`.
    fn shaped<T: Element>(&self, values: Vec<T>, view: Option<View>) -> Argument<'static> {
        if self.shape.is_empty() {
            return Argument::from(values[0]);
        }
        view.into_iter().fold(Array::from_vec(values, &self.shape), Array::seen_as).into()
    }

    /// Where an element's position in Fortran's order is in C's.
    fn transposed(&self, mut position: usize) -> usize {
        self.shape.iter().fold(0, |outer, length| {
            let index = position % length;
            position /= length;
            outer * length + index
        })
    }

    fn booleans(&self) -> Result<Argument<'static>> {
        let truths = self.values(|[byte]| u8::from(byte != 0))?;
        Ok(match self.shape[..] {
            [] => (truths[0] == 1).into(),
            _ => self.shaped(truths, Some(View::Booleans)),
        })
    }

    fn integers<T>(&self, decode: fn([u8; 8]) -> T) -> Result<Argument<'static>>
    where
        T: Copy + Default + Into<i128>,
    {
        let integers = self.values(decode)?;
        let argument = match self.shape[..] {
            [] => Argument::from_integer(integers[0]),
            _ => Array::from_integers(&integers, &self.shape).map(Into::into),
        };
        argument.map_err(|why| anyhow!("{}", why.message()))
    }
}

/// The tuple that a text starts with. Python 2 wrote an `L` after each length.
fn lengths(text: &str) -> Option<Vec<usize>> {
    /// NumPy's own limit.
    const MAX_DIMENSIONS: usize = 64;
    let inside = text.strip_prefix('(')?.split_once(')')?.0.trim();
    let each = inside.split_terminator(',').map(|it| it.trim().trim_end_matches('L').parse().ok());
    each.collect::<Option<Vec<_>>>().filter(|it| it.len() <= MAX_DIMENSIONS)
}

/// A number that can be saved.
pub trait Saved: Copy {
    /// NumPy's name for its little-endian form.
    const DESCR: &str;

    fn save(self, out: &mut impl Write) -> io::Result<()>;
}

macro_rules! saved {
    ($($ty:ty: $descr:literal),*) => {$(
        impl Saved for $ty {
            const DESCR: &str = $descr;

            fn save(self, out: &mut impl Write) -> io::Result<()> {
                out.write_all(&self.to_le_bytes())
            }
        }
    )*};
}

saved!(i8: "|i1", u8: "|u1", i16: "<i2", u16: "<u2", i32: "<i4", u32: "<u4", f32: "<f4", f64: "<f8");

pub fn write<T: Saved>(values: &[T], shape: &[usize], mut out: impl Write) -> Result<()> {
    let lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    let lengths = lengths.join(", ") + if shape.len() == 1 { "," } else { "" };
    let header =
        format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({lengths}), }}", T::DESCR);
    // The data starts 128 bytes in, as in NumPy's own files. Any result's header fits.
    out.write_all(&[MAGIC, &[1, 0, 118, 0], format!("{header:117}\n").as_bytes()].concat())?;
    Ok(values.iter().try_for_each(|it| it.save(&mut out))?)
}
