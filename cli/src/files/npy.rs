//! NumPy's `.npy` files.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, Serialize, TypeChar, WriterBuilder};
use percell::{Argument, Array, Element};

pub fn read(mut bytes: &[u8]) -> Result<Argument<'static>> {
    let header = NpyHeader::from_reader(&mut bytes).context("it has no valid .npy header")?;
    let DType::Plain(ty) = header.dtype() else { bail!("its elements are records, not numbers") };
    let needed = header.shape().iter().try_fold(ty.size_field(), |size, &it| size.checked_mul(it));
    ensure!(
        needed.is_some_and(|it| it <= bytes.len() as u64),
        "its header gives the shape {:?}, but only {} bytes follow",
        header.shape(),
        bytes.len()
    );
    let file = NpyFile::with_header(header, bytes);
    match (ty.type_char(), ty.size_field()) {
        (TypeChar::Bool, 1) => convert(file, |it: bool| u8::from(it)),
        (TypeChar::Int, 1) => convert(file, |it: i8| it),
        (TypeChar::Int, 2) => convert(file, |it: i16| it),
        (TypeChar::Int, 4) => convert(file, |it: i32| it),
        (TypeChar::Int, 8) => narrow::<i64>(file),
        (TypeChar::Uint, 1) => convert(file, |it: u8| it),
        (TypeChar::Uint, 2) => convert(file, |it: u16| it),
        (TypeChar::Uint, 4) => convert(file, |it: u32| it),
        (TypeChar::Uint, 8) => narrow::<u64>(file),
        (TypeChar::Float, 2) => convert(file, npyz::half::f16::to_f32),
        (TypeChar::Float, 4) => convert(file, |it: f32| it),
        (TypeChar::Float, 8) => convert(file, |it: f64| it),
        _ => bail!("its elements are `{ty}`, and a kernel takes only real numbers"),
    }
}

/// A file's shape, and its elements with the last index varying fastest.
fn elements<T: Deserialize + Copy>(file: NpyFile<&[u8]>) -> Result<(Vec<usize>, Vec<T>)> {
    let shape: Vec<usize> = file.shape().iter().map(|&it| it as usize).collect();
    let (order, strides) = (file.order(), file.strides().to_vec());
    let values: Vec<T> = file.into_vec()?;
    if order == Order::C {
        return Ok((shape, values));
    }
    let stored = |mut index: usize| {
        let offsets = shape.iter().zip(&strides).rev().map(|(length, &stride)| {
            let within = index % length;
            index /= length;
            within * stride as usize
        });
        values[offsets.sum::<usize>()]
    };
    let values = (0..values.len()).map(stored).collect();
    Ok((shape, values))
}

fn argument<T: Element>(shape: &[usize], values: Vec<T>) -> Argument<'static> {
    if shape.is_empty() { Argument::from(values[0]) } else { Array::from_vec(values, shape).into() }
}

fn convert<T: Deserialize + Copy, U: Element>(
    file: NpyFile<&[u8]>,
    convert: impl Fn(T) -> U,
) -> Result<Argument<'static>> {
    let (shape, values) = elements(file)?;
    Ok(argument(&shape, values.into_iter().map(convert).collect()))
}

/// NumPy's default integers have 64 bits, and nearly always fit 32.
fn narrow<T: Deserialize + Copy + TryInto<i32> + TryInto<u32>>(
    file: NpyFile<&[u8]>,
) -> Result<Argument<'static>> {
    fn all<T: Copy + TryInto<U>, U>(values: &[T]) -> Option<Vec<U>> {
        values.iter().map(|&it| it.try_into().ok()).collect()
    }
    let (shape, values) = elements::<T>(file)?;
    let signed = all::<T, i32>(&values).map(|it| argument(&shape, it));
    signed
        .or_else(|| all::<T, u32>(&values).map(|it| argument(&shape, it)))
        .context("its integers don't fit 32 bits: save them as floats if rounding will do")
}

/// Saves `f32`s or `f64`s.
pub fn write<T: Copy + Serialize>(values: &[T], shape: &[usize], out: impl Write) -> Result<()> {
    let shape: Vec<u64> = shape.iter().map(|&it| it as u64).collect();
    let options = npyz::WriteOptions::new()
        .dtype(DType::Plain(format!("<f{}", size_of::<T>()).parse()?))
        .shape(&shape);
    let mut writer = options.writer(out).begin_nd()?;
    writer.extend(values.iter().copied())?;
    Ok(writer.finish()?)
}
