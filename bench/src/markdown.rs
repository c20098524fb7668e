//! Tables and numbers, as Markdown.

/// About three significant digits, with no exponent.
pub fn rounded(number: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&it| number < it).count();
    format!("{number:.decimals$}")
}

/// A heading and a table, whose first line names its columns.
pub fn table(title: &str, mut lines: Vec<Vec<String>>) -> String {
    let width =
        |column: usize| lines.iter().map(|it| it[column].chars().count()).fold(3, usize::max);
    let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
    lines.insert(1, widths.iter().map(|&it| "-".repeat(it)).collect());
    let line = |line: Vec<String>| {
        let cells = line.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} "));
        cells.collect::<String>() + "|\n"
    };
    format!("### {title}\n\n{}", lines.into_iter().map(line).collect::<String>())
}
