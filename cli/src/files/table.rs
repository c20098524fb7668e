//! Writes a result cell by cell: objects as JSON, and anything as CSV.

use std::io::{self, Write};

use anyhow::Result;
use percell::Buffer;

use super::json;
use crate::numbers::{Numbers, with_values};

/// A result, or one of its properties, in host memory.
enum Column {
    /// With how many each cell has.
    Numbers(Numbers, usize),
    Booleans(Numbers),
    Strings(Vec<String>),
    Objects(Vec<(String, Column)>),
}

impl Column {
    fn read(result: &Buffer) -> Result<Self> {
        let field = |name: &str| Ok((name.into(), Self::read(&result.field(name)?)?));
        Ok(if result.field_names().len() > 0 {
            Self::Objects(result.field_names().map(field).collect::<Result<_>>()?)
        } else if result.strings().is_some() {
            Self::Strings(result.to_strings()?)
        } else if result.holds_booleans() {
            Self::Booleans(Numbers::read(result.clone())?)
        } else {
            Self::Numbers(Numbers::as_kernels_see(result)?, result.components())
        })
    }

    fn write_json(&self, cell: usize, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Numbers(numbers, width) => {
                let shape = Vec::from_iter((*width > 1).then_some(*width));
                with_values!(numbers, all => json::write(&all[cell * width..][..*width], &shape, 0, out))
            }
            Self::Booleans(numbers) => write!(out, "{}", numbers.get(cell) != 0.0),
            Self::Strings(strings) => Ok(serde_json::to_writer(out, &strings[cell])?),
            Self::Objects(fields) => {
                for (at, (name, column)) in fields.iter().enumerate() {
                    write!(
                        out,
                        "{}{}: ",
                        if at == 0 { "{" } else { ", " },
                        serde_json::to_string(name)?
                    )?;
                    column.write_json(cell, out)?;
                }
                write!(out, "}}")
            }
        }
    }

    /// Nested arrays of the cells from `first` on, with one cell on each line.
    fn write_grid(
        &self,
        first: usize,
        shape: &[usize],
        depth: usize,
        out: &mut impl Write,
    ) -> io::Result<()> {
        let Some((&length, inner)) = shape.split_first() else {
            return self.write_json(first, out);
        };
        write!(out, "[")?;
        for index in 0..length {
            if index > 0 {
                write!(out, ",\n{:depth$}", "")?;
            }
            self.write_grid(
                first + index * inner.iter().product::<usize>(),
                inner,
                depth + 1,
                out,
            )?;
        }
        write!(out, "]")
    }

    fn headings(&self, name: &str) -> Vec<String> {
        let own = if name.is_empty() { "value" } else { name };
        let inner = |key: &str| if name.is_empty() { key.into() } else { format!("{name}.{key}") };
        match self {
            Self::Numbers(_, width @ 2..) => (0..*width).map(|at| format!("{own}[{at}]")).collect(),
            Self::Objects(fields) => {
                fields.iter().flat_map(|(key, it)| it.headings(&inner(key))).collect()
            }
            _ => vec![own.into()],
        }
    }

    fn add_to_row(&self, cell: usize, row: &mut Vec<String>) {
        match self {
            Self::Numbers(numbers, width) => with_values!(numbers, all => {
                row.extend(all[cell * width..][..*width].iter().map(|&it| json::spelled(it).to_string()));
            }),
            Self::Booleans(numbers) => row.push((numbers.get(cell) != 0.0).to_string()),
            Self::Strings(strings) => row.push(strings[cell].clone()),
            Self::Objects(fields) => fields.iter().for_each(|(_, it)| it.add_to_row(cell, row)),
        }
    }
}

/// The lines after the first start in column `depth`.
pub fn write_json(result: &Buffer, depth: usize, out: &mut impl Write) -> Result<()> {
    Ok(Column::read(result)?.write_grid(0, result.grid_shape(), depth, out)?)
}

/// A row for each cell. On a grid of several axes, it starts with the cell's coordinates.
pub fn write_csv(result: &Buffer, out: impl Write) -> Result<()> {
    let (column, mut writer) = (Column::read(result)?, csv::Writer::from_writer(out));
    let grid = result.grid_shape();
    let lengths = || grid.iter().rev().filter(|_| grid.len() > 1);
    let axes =
        ["thread.x", "thread.y", "thread.z"].into_iter().zip(lengths()).map(|it| it.0.to_owned());
    writer.write_record(axes.chain(column.headings("")))?;
    for cell in 0..grid.iter().product() {
        let (mut row, mut rest) = (Vec::new(), cell);
        for length in lengths() {
            row.push((rest % length).to_string());
            rest /= length;
        }
        column.add_to_row(cell, &mut row);
        writer.write_record(row)?;
    }
    Ok(writer.flush()?)
}
