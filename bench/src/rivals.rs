//! Halide, Numba and NumPy's OpenBLAS, each of which runs in a fresh Python process for each timing.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::node;
use crate::peer::PACKAGE;
use crate::table::{Outcome, Row, Table};
use crate::timing::Timed;
use crate::workload::Workload;

const SCRIPT: &str = "rivals/run.py";

#[derive(Deserialize)]
struct Rival {
    title: String,
    workloads: Vec<String>,
}

pub struct Rivals {
    python: String,
    /// By the name of each one's module.
    rivals: BTreeMap<String, Rival>,
    pub table: Table,
}

impl Rivals {
    /// Fails unless Python has the rivals, and percell's package is built.
    pub fn find(python: &str) -> Result<Self> {
        let rivals: BTreeMap<_, Rival> = node::answer(&mut node::command(&[python, SCRIPT]))?;
        ensure!(PACKAGE[0].is_available(), "run `npm run build` in bindings/node");
        let titles = rivals.values().map(|it| it.title.clone()).collect();
        let ours = PACKAGE.iter().map(ToString::to_string).collect();
        let table = Table::new("Against Halide, Numba and OpenBLAS, through Node", titles, ours);
        Ok(Self { python: python.into(), rivals, table })
    }

    /// Adds a row for a workload, if any rival has a version of it.
    pub fn measure(&mut self, name: &str, workload: &Workload, folder: &Path) {
        let has_it = |rival: &Rival| rival.workloads.iter().any(|it| it == name);
        if !self.rivals.values().any(has_it) {
            return;
        }
        let judge = |timed| Outcome::new(timed, |result| workload.accepts(result));
        let peers = self.rivals.iter().map(|(module, rival)| match has_it(rival) {
            true => judge(self.time(module, name, workload, folder)),
            false => Outcome::Absent,
        });
        let (peers, ours) =
            (peers.collect(), PACKAGE.map(|it| judge(it.time(name, folder))).into());
        self.table.rows.push(Row { name: name.into(), peers, ours });
    }

    fn time(&self, module: &str, name: &str, workload: &Workload, folder: &Path) -> Result<Timed> {
        let (arguments, file) = (workload.arguments_as_json()?, folder.join("result"));
        let mut command = node::command(&[&self.python, SCRIPT, module, name, &arguments]);
        Ok(Timed { milliseconds: node::answer(command.arg(&file))?, result: node::read(&file)? })
    }
}
