//! The results, as Markdown.

use std::fmt;

use anyhow::Result;

use crate::markdown::{self, rounded};
use crate::timing::Timed;

/// How one workload went on one backend or mode. Times are in milliseconds.
#[derive(Clone)]
pub enum Outcome {
    Right(f64),
    Wrong(f64),
    Failed(String),
    /// The peer has no version of the workload.
    Absent,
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
    /// How many times faster a backend is than the fastest peer. One with a wrong result still counts,
    /// so that doubt never favours percell.
    fn ratio(&self, backend: usize) -> Option<f64> {
        let Outcome::Right(ours) = self.ours[backend] else { return None };
        let times = self.peers.iter().filter_map(|it| match it {
            Outcome::Right(time) | Outcome::Wrong(time) => Some(time / ours),
            Outcome::Failed(_) | Outcome::Absent => None,
        });
        times.min_by(f64::total_cmp)
    }
}

fn mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|it| it.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn worst(ratios: &[f64]) -> f64 {
    ratios.iter().copied().fold(f64::INFINITY, f64::min)
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Right(time) => f.write_str(&rounded(*time)),
            Self::Wrong(time) => write!(f, "{} (wrong)", rounded(*time)),
            Self::Failed(_) => f.write_str("fails"),
            Self::Absent => Ok(()),
        }
    }
}

impl Table {
    pub fn new(title: &str, peers: Vec<String>, backends: Vec<String>) -> Self {
        Self { title: title.into(), peers, backends, rows: Vec::new() }
    }

    /// Whether each of our backends gave the right result each time.
    pub fn is_right(&self) -> bool {
        self.rows.iter().flat_map(|it| &it.ours).all(|it| matches!(it, Outcome::Right(_)))
    }

    /// One backend against one peer, if it has both.
    pub fn pair(&self, backend: &str, peer: &str) -> Option<Self> {
        let ours = self.backends.iter().position(|it| it == backend)?;
        let theirs = self.peers.iter().position(|it| it == peer)?;
        let row = |it: &Row| Row {
            name: it.name.clone(),
            peers: vec![it.peers[theirs].clone()],
            ours: vec![it.ours[ours].clone()],
        };
        let rows = self.rows.iter().map(row).collect();
        Some(Self { rows, ..Self::new(&self.title, vec![peer.into()], vec![backend.into()]) })
    }

    /// The mean and the worst of the first backend's ratios, as a sentence.
    pub fn verdict(&self) -> String {
        let [mean, worst] =
            [mean, worst].map(|it| self.summary("", it).swap_remove(1 + self.peers.len()));
        format!(
            "`{}` against {} alone: geometric mean {mean}, worst {worst}.",
            self.backends[0], self.peers[0]
        )
    }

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
            lines.extend([self.summary("geometric mean", mean), self.summary("worst", worst)]);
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
        f.write_str(&markdown::table(&self.title, self.lines()))?;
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
