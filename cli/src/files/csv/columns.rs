//! Decides what each column of a CSV file holds: numbers, booleans or strings.
//!
//! A column that is unclear is an error only for a kernel that reads it, as a file often has more than that needs.

use csv::StringRecord;
use percell::data::Value;

use super::numbers::Readings;
use super::rows::Table;

const MAX_EXACT: u64 = 1 << 53;

pub fn read(table: &Table<'_>) -> Vec<(String, Vec<Value>)> {
    let marks = Marks::of(table);
    let column = |(name, at): &(String, usize)| {
        let values = column(table, *at, marks).unwrap_or_else(|(row, why)| {
            vec![Value::Unusable(format!(
                "can't be read: line {} of column `{name}` {why}",
                table.line(row)
            ))]
        });
        (name.clone(), values)
    };
    table.columns.iter().map(column).collect()
}

/// The decimal marks that a file's unambiguous numbers have.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
}

impl Marks {
    fn of(table: &Table<'_>) -> Self {
        let mut marks = Self::default();
        for it in table
            .rows
            .iter()
            .flatten()
            .filter(|it| it.contains(['.', ',']))
            .filter_map(Readings::of)
        {
            marks.point |= it.comma.is_none();
            marks.comma |= it.point.is_none();
        }
        marks
    }

    /// A cell's number, unless it is one like `1.234` and nothing tells a fraction from thousands.
    fn number(self, cell: &str, readings: Readings, delimiter: u8) -> Option<f64> {
        let (Some(point), Some(comma)) = (readings.point, readings.comma) else {
            return readings.point.or(readings.comma);
        };
        match (self.point, self.comma) {
            _ if point.to_bits() == comma.to_bits() => Some(point),
            (true, false) => Some(point),
            (false, true) if delimiter != b',' || cell.contains(',') => Some(comma),
            // Semicolons are usual where a comma is the decimal mark.
            (false, false) if delimiter != b';' && cell.contains('.') => Some(point),
            _ => None,
        }
    }
}

fn boolean(cell: &str) -> Option<bool> {
    ["false", "true"].iter().position(|it| cell.eq_ignore_ascii_case(it)).map(|it| it == 1)
}

/// A column's values, or else the first row that is unclear, and why.
fn column<'a>(
    table: &'a Table<'_>,
    at: usize,
    marks: Marks,
) -> Result<Vec<Value>, (&'a StringRecord, String)> {
    let cells = || table.rows.iter().map(|it| &it[at]);
    let has_numbers = cells().any(|it| Readings::of(it).is_some());
    let has_words = cells().any(|it| !it.is_empty() && boolean(it).is_none());
    let value = |cell: &str| {
        match (Readings::of(cell), boolean(cell)) {
        _ if has_words && !has_numbers => Ok(Value::String(cell.into())),
        _ if cell.is_empty() => Err("is blank\nfill it in, with NaN for a missing number".into()),
        (None, Some(truth)) if !has_numbers => Ok(Value::Boolean(truth)),
        (None, _) => Err(format!("has `{}`, among numbers\nwrite plain numbers, and NaN for a missing one", cell.escape_debug())),
        _ if cell.parse::<i128>().is_ok_and(|it| it.unsigned_abs() > MAX_EXACT.into()) => {
            Err(format!("has {cell}, which is beyond 2^53, where JavaScript's numbers skip integers\nsplit it into two columns, or write it with `.0` if rounding will do"))
        }
        (Some(readings), _) => marks.number(cell, readings, table.delimiter).map(Value::Number).ok_or_else(|| {
            format!("has `{cell}`, which may be a fraction or thousands\nremove a separator of thousands, or add a 0 to a fraction")
        }),
    }
    };
    table.rows.iter().map(|row| value(&row[at]).map_err(|why| (row, why))).collect()
}
