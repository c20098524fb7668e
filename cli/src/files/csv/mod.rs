//! CSV files with a header, which are arrays of objects.

mod columns;
mod numbers;
mod rows;

use anyhow::{Result, anyhow};
use percell::Argument;

pub fn read(text: &str) -> Result<Argument<'static>> {
    let table = rows::Table::read(text)?;
    let fields = columns::read(&table);
    percell::data::table(table.rows.len(), &fields).map_err(|it| anyhow!("{}", it.message()))
}
