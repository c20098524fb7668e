//! The results, as Markdown.

use std::fmt;

use anyhow::Result;

use crate::timing::Timed;

/// How one workload went on one backend or mode. Times are in milliseconds.
pub enum Outcome {
    Right(f64),
    Wrong(f64),
    Failed(String),
}

pub struct Row {
    pub name: String,
    pub peers: Vec<Outcome>,
    pub ours: Vec<Outcome>,
}

pub struct Table {
    pub title: String,
    pub peers: Vec<String>,
    pub backends: Vec<String>,
    pub rows: Vec<Row>,
}

impl Outcome {
    pub fn new(timed: Result<Timed>, accepts: impl FnOnce(&[f32]) -> bool) -> Self {
        match timed {
            Ok(it) if accepts(&it.result) => Self::Right(it.milliseconds),
            Ok(it) => Self::Wrong(it.milliseconds),
            Err(error) => Self::Failed(error.to_string().lines().next().unwrap_or_default().into()),
        }
    }
}

impl Row {
    /// How many times faster a backend is than the peer's fastest mode. A mode with a wrong result
    /// still counts, so that doubt never favours percell.
    fn ratio(&self, backend: usize) -> Option<f64> {
        let Outcome::Right(ours) = self.ours[backend] else { return None };
        let times = self.peers.iter().filter_map(|it| match it {
            Outcome::Right(time) | Outcome::Wrong(time) => Some(time / ours),
            Outcome::Failed(_) => None,
        });
        times.min_by(f64::total_cmp)
    }
}

/// About three significant digits, with no exponent.
fn rounded(number: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&it| number < it).count();
    format!("{number:.decimals$}")
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Right(time) => f.write_str(&rounded(*time)),
            Self::Wrong(time) => write!(f, "{} (wrong)", rounded(*time)),
            Self::Failed(_) => f.write_str("fails"),
        }
    }
}

impl Table {
    fn lines(&self) -> Vec<Vec<String>> {
        let columns = || self.peers.iter().chain(&self.backends).cloned();
        let mut lines = vec![["ms".to_owned()].into_iter().chain(columns()).collect()];
        for row in &self.rows {
            let mut line = vec![row.name.clone()];
            line.extend(row.peers.iter().map(ToString::to_string));
            line.extend(row.ours.iter().enumerate().map(
                |(backend, it)| match row.ratio(backend) {
                    Some(ratio) => format!("{it} ({}x)", rounded(ratio)),
                    None => it.to_string(),
                },
            ));
            lines.push(line);
        }
        if !self.peers.is_empty() {
            let mean =
                |it: &[f64]| (it.iter().map(|it| it.ln()).sum::<f64>() / it.len() as f64).exp();
            lines.push(self.summary("geometric mean", mean));
            lines
                .push(self.summary("worst", |it| it.iter().copied().fold(f64::INFINITY, f64::min)));
        }
        lines
    }

    /// A line with a function of each backend's ratios.
    fn summary(&self, name: &str, function: impl Fn(&[f64]) -> f64) -> Vec<String> {
        let mut line = vec![String::new(); 1 + self.peers.len()];
        line[0] = format!("**{name}**");
        line.extend((0..self.backends.len()).map(|backend| {
            let ratios: Vec<_> = self.rows.iter().filter_map(|it| it.ratio(backend)).collect();
            if ratios.is_empty() {
                String::new()
            } else {
                format!("**{}x**", rounded(function(&ratios)))
            }
        }));
        line
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = self.lines();
        let width = |column: usize| lines.iter().map(|it| it[column].len()).fold(3, usize::max);
        let widths: Vec<_> = (0..lines[0].len()).map(width).collect();
        lines.insert(1, widths.iter().map(|&it| "-".repeat(it)).collect());
        writeln!(f, "### {}\n", self.title)?;
        for line in lines {
            line.iter().zip(&widths).try_for_each(|(cell, width)| write!(f, "| {cell:width$} "))?;
            writeln!(f, "|")?;
        }
        let mut gap = "\n";
        for row in &self.rows {
            let columns = self.peers.iter().chain(&self.backends);
            for (column, outcome) in columns.zip(row.peers.iter().chain(&row.ours)) {
                if let Outcome::Failed(why) = outcome {
                    writeln!(f, "{}- {} on {column}: {why}", std::mem::take(&mut gap), row.name)?;
                }
            }
        }
        Ok(())
    }
}

#[test]
fn ratios_are_against_the_fastest_mode_that_runs() {
    use Outcome::*;
    let row = |name: &str, peers: [Outcome; 2], ours| Row {
        name: name.into(),
        peers: peers.into(),
        ours: vec![ours],
    };
    let table = Table {
        title: "Title".into(),
        peers: vec!["p".into(), "q".into()],
        backends: vec!["ours".into()],
        rows: vec![
            row("a", [Right(300.0), Wrong(20.0)], Right(10.0)),
            row("b", [Right(4.0), Failed("too big".into())], Right(0.5)),
        ],
    };
    let expected = "\
### Title

| ms                 | p    | q            | ours         |
| ------------------ | ---- | ------------ | ------------ |
| a                  | 300  | 20.0 (wrong) | 10.0 (2.00x) |
| b                  | 4.00 | fails        | 0.50 (8.00x) |
| **geometric mean** |      |              | **4.00x**    |
| **worst**          |      |              | **2.00x**    |

- b on q: too big
";
    assert_eq!(table.to_string(), expected);
}
