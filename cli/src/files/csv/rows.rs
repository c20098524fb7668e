//! Splits a CSV file into its header and its rows.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use super::numbers::Readings;

/// A comma is last, since the others' files may have decimal commas.
const DELIMITERS: [u8; 4] = *b"\t;|,";
/// How many rows are looked at to choose one.
const SAMPLE: usize = 20;

pub struct Table<'a> {
    text: &'a str,
    pub delimiter: u8,
    /// Each column that has a name, with its position.
    pub columns: Vec<(String, usize)>,
    pub rows: Vec<StringRecord>,
}

/// The rows that have anything in them.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    // Text in memory, with rows of any length, gives no errors.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|it| it.iter().any(|cell| !cell.is_empty()))
}

/// The one that splits the header and gives the first rows as many cells, or else splits a row most.
fn delimiter(text: &str) -> u8 {
    let widths = |it| Vec::from_iter(records(text, it).take(SAMPLE).map(|row| row.len()));
    let is_even = |widths: Vec<usize>| widths.iter().all(|&it| it > 1 && it == widths[0]);
    let even = DELIMITERS.into_iter().find(|&it| is_even(widths(it)));
    let widest = || {
        let width = |&it: &u8| (widths(it).first().copied(), widths(it).into_iter().max());
        DELIMITERS.into_iter().max_by_key(width)
    };
    even.or_else(widest).unwrap_or(b',')
}

impl<'a> Table<'a> {
    pub fn read(text: &'a str) -> Result<Self> {
        // Excel's own way to name the delimiter.
        let (text, delimiter) = match text.as_bytes() {
            [b's', b'e', b'p', b'=', named @ 0..0x80, b'\r' | b'\n', ..] => (&text[5..], *named),
            _ => (text, delimiter(text)),
        };
        let mut rows = records(text, delimiter);
        let Some(header) = rows.next() else { bail!("it is empty") };
        let mut table = Self { text, delimiter, columns: Vec::new(), rows: rows.collect() };
        table.check_rows(&header)?;
        table.name_columns(&header)?;
        Ok(table)
    }

    /// The line that a row starts on.
    pub fn line(&self, row: &StringRecord) -> usize {
        let start = row.position().map_or(0, |it| it.byte() as usize);
        let rest = self.text.get(start..).unwrap_or_default().trim_start_matches(['\r', '\n']);
        let before = &self.text[..self.text.len() - rest.len()];
        1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
    }

    fn check_rows(&self, header: &StringRecord) -> Result<()> {
        let is_number = |cell: &str| cell.is_empty() || Readings::of(cell).is_some();
        ensure!(
            !header.iter().all(is_number),
            "line {} has numbers, and no header: put a line of the columns' names before it",
            self.line(header)
        );
        if let Some(last) = self.rows.last() {
            let is_open =
                self.text.matches('"').count() % 2 == 1 && last.as_slice().contains(['\r', '\n']);
            ensure!(!is_open, "line {} has a quote that isn't closed", self.line(last));
            let is_total =
                ["total", "totals", "sum", "grand total"].contains(&&*last[0].to_lowercase());
            ensure!(!is_total, "line {} looks like a row of totals: remove it", self.line(last));
        }
        let named = header.len() - header.iter().rev().take_while(|it| it.is_empty()).count();
        for row in &self.rows {
            ensure!(
                row.len() >= named && row.iter().skip(header.len()).all(str::is_empty),
                "line {} has {} cell(s), and the header in line {} has {}: remove any title or note, and put quotes around a cell that has a `{}`",
                self.line(row),
                row.len(),
                self.line(header),
                header.len(),
                char::from(self.delimiter).escape_default(),
            );
        }
        // With one column, an empty line between others may be a value that is missing.
        let gap = self.text.trim().lines().position(|it| ["", "\"\""].contains(&it.trim()));
        if let Some(gap) = gap.filter(|_| header.len() == 1) {
            bail!(
                "line {} is blank: remove it, or write NaN for a missing number",
                self.line(header) + gap
            );
        }
        Ok(())
    }

    fn name_columns(&mut self, header: &StringRecord) -> Result<()> {
        let (mut seen, line) = (HashSet::new(), self.line(header));
        for (at, name) in header.iter().enumerate() {
            if name.is_empty() {
                // pandas and R write their row labels first, with no name.
                let is_blank = self.rows.iter().all(|it| it.get(at).is_none_or(str::is_empty));
                ensure!(
                    at == 0 || is_blank,
                    "column {} has no name in line {line}: name it, or remove that line if it is a title",
                    at + 1
                );
                continue;
            }
            ensure!(
                seen.insert(name),
                "line {line} has two columns named `{name}`: rename column {}",
                at + 1
            );
            self.columns.push((name.into(), at));
        }
        Ok(())
    }
}
