//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

/// What a cell is with each of those, if it is a number with either.
#[derive(Clone, Copy)]
pub struct Readings {
    pub point: Option<f64>,
    pub comma: Option<f64>,
}

impl Readings {
    pub fn of(cell: &str) -> Option<Self> {
        const WORDS: [&str; 5] = ["NaN", "nan", "Infinity", "Inf", "inf"];
        let (sign, unsigned) = match cell.strip_prefix(['-', '−']) {
            Some(rest) => (-1.0, rest),
            None => (1.0, cell.strip_prefix('+').unwrap_or(cell)),
        };
        let read = |decimal, group| match WORDS.contains(&unsigned) {
            true => unsigned.parse().ok(),
            false => magnitude(unsigned, decimal, group),
        };
        let [point, comma] = [read('.', ','), read(',', '.')].map(|it| it.map(|it| sign * it));
        point.or(comma).map(|_| Self { point, comma })
    }
}

fn magnitude(text: &str, decimal: char, group: char) -> Option<f64> {
    if !text.starts_with(|it: char| it.is_ascii_digit() || it == decimal) {
        return None;
    }
    let is_separator = |it: char| it == group || " \u{a0}\u{202f}'’".contains(it);
    let (whole, fraction) = text.split_once(decimal).unwrap_or((text, ""));
    if let Some((first, rest)) = whole.split_once(is_separator) {
        let is_group = |it: &str| it.len() == 3 && it.bytes().all(|it| it.is_ascii_digit());
        if first.len() > 3 || first.starts_with('0') || !rest.split(is_separator).all(is_group) {
            return None;
        }
    } else if !text.contains([',', group]) {
        return text.parse().ok();
    }
    format!("{}.{fraction}", whole.replace(is_separator, "")).parse().ok()
}
