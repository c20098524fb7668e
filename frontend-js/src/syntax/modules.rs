//! Loads the modules that a kernel imports, and finds what each imported name stands for.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use percell_core::{Error, ErrorKind, Result, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::imported::{self, TopLevel};
use super::links::{DEFAULT, Export, Import, Links};
use super::{Name, Unit};
use crate::limits;

/// The number of the kernel's own file among the modules.
pub const ENTRY: usize = 0;

type Load = dyn Fn(&str, &str) -> Result<SourceFile> + Send + Sync;

/// Finds the files that a kernel imports, and keeps them for its errors to point into.
#[derive(Clone)]
pub struct Loader {
    load: Arc<Load>,
    files: Arc<Mutex<Vec<Arc<SourceFile>>>>,
}

impl Loader {
    /// `load` takes a specifier and the name of the file that has it. Files of one name are one module.
    ///
    /// In an imported file, an error of the kind `Unsupported` waits for a kernel that uses the import.
    pub fn new(load: impl Fn(&str, &str) -> Result<SourceFile> + Send + Sync + 'static) -> Self {
        Self { load: Arc::new(load), files: Arc::default() }
    }

    /// Those that it has loaded.
    pub fn files(&self) -> Vec<Arc<SourceFile>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Loader")
    }
}

/// The kernel's file and all that it imports. It has none if that is nothing.
#[derive(Debug, Default)]
pub struct Modules {
    pub each: Vec<Module>,
    /// The order in which the imported ones run.
    pub order: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Module {
    /// This and the statements are empty for [`ENTRY`], as the program has them.
    pub unit: Unit,
    pub statements: Vec<TopLevel>,
    pub imports: Vec<(Name, Target)>,
    pub exports: Vec<(String, Target)>,
    /// Whether it exports through `module.exports`.
    pub is_common: bool,
}

/// What an import stands for.
#[derive(Clone, Debug)]
pub enum Target {
    /// A module's top-level variable.
    Variable(usize, String),
    /// The object of a module's exports.
    Whole(usize),
    /// A property of a `module.exports`, as it is once that module has run.
    Property(usize, Name),
    Refused(Error),
}

/// A file, while it is linked.
struct Linked {
    name: String,
    links: Links,
    /// The module that each request led to.
    found: Vec<Result<usize>>,
    declared: FxHashSet<String>,
    is_common: bool,
}

impl Linked {
    fn new(name: &str, unit: &Unit, links: Links) -> Result<Self> {
        let declared: FxHashSet<_> = unit.names().map(String::from).collect();
        let mut seen = FxHashSet::default();
        let mut locals = links.imports.iter().map(|it| &it.0);
        if let Some(it) = locals.find(|it| declared.contains(&it.text) || !seen.insert(&it.text)) {
            return Err(super::names::declared_twice(it));
        }
        let mentions = |name| unit.open_names.iter().any(|it| it.name.text == name);
        let is_common = !links.is_standard && (mentions("module") || mentions("exports"));
        Ok(Self { name: name.into(), links, found: Vec::new(), declared, is_common })
    }
}

/// Loads what the kernel's `file` imports, and takes those names from the ones that `unit` leaves open.
pub fn load(file: &SourceFile, unit: &mut Unit, links: Links, loader: &Loader) -> Result<Modules> {
    if links.requests.is_empty() {
        return Ok(Modules::default());
    }
    let entry = Linked { is_common: false, ..Linked::new(file.name(), unit, links)? };
    let (mut files, mut each) = (Files(vec![entry]), vec![Module::default()]);
    let mut numbers = FxHashMap::from_iter([(file.name().to_owned(), ENTRY)]);
    let mut at = ENTRY;
    while at < each.len() {
        for Name { text, span } in files.0[at].links.requests.clone() {
            let found = match (loader.load)(&text, &files.0[at].name) {
                Err(error) if error.location().is_some() => return Err(error),
                Err(error) if at != ENTRY && error.kind() == ErrorKind::Unsupported => {
                    Err(error.at(span))
                }
                Err(error) => return Err(error.at(span)),
                Ok(file) if let Some(&known) = numbers.get(file.name()) => Ok(known),
                Ok(_) if each.len() > limits::MODULES => {
                    let message = format!("the kernel imports more than {} files", limits::MODULES);
                    return Err(Error::new(ErrorKind::Limit, message).at(span));
                }
                Ok(file) => {
                    let file = Arc::new(file);
                    loader.files.lock().unwrap_or_else(PoisonError::into_inner).push(file.clone());
                    let (unit, statements, links) = imported::read(&file)?;
                    files.0.push(Linked::new(file.name(), &unit, links)?);
                    numbers.insert(file.name().to_owned(), each.len());
                    each.push(Module { unit, statements, ..Module::default() });
                    Ok(each.len() - 1)
                }
            };
            files.0[at].found.push(found);
        }
        at += 1;
    }
    for (at, (module, file)) in each.iter_mut().zip(&files.0).enumerate() {
        let import =
            |(local, it): &(Name, _)| (local.clone(), files.import(at, it, &mut Seen::default()));
        let export =
            |name: &str| Some((name.into(), files.export(at, name, &mut Seen::default())?));
        module.imports = file.links.imports.iter().map(import).collect();
        module.exports = files.export_names(at).into_iter().filter_map(export).collect();
        module.is_common = file.is_common;
    }
    // An import that nothing uses may be a type's, which TypeScript drops.
    for (local, target) in &each[ENTRY].imports {
        let before = unit.open_names.len();
        unit.open_names.retain(|it| it.name.text != local.text);
        if let (Target::Refused(error), true) = (target, unit.open_names.len() < before) {
            return Err(error.clone());
        }
    }
    let mut order = Vec::new();
    files.visit(ENTRY, &mut FxHashSet::default(), &mut order);
    order.pop();
    Ok(Modules { each, order })
}

struct Files(Vec<Linked>);

/// The exports that a search has passed, as they may lead in a circle.
type Seen<'a> = FxHashSet<(usize, &'a str)>;

impl Files {
    /// Lists a module after those that it needs. In a cycle, the one that was reached first runs last.
    fn visit(&self, at: usize, seen: &mut FxHashSet<usize>, order: &mut Vec<usize>) {
        if seen.insert(at) {
            self.0[at].found.iter().flatten().for_each(|&it| self.visit(it, seen, order));
            order.push(at);
        }
    }

    fn stars(&self, at: usize) -> impl Iterator<Item = usize> {
        self.0[at].links.stars.iter().flat_map(move |&it| &self.0[at].found[it]).copied()
    }

    fn export_names(&self, at: usize) -> BTreeSet<&str> {
        let (mut names, mut seen, mut pending) = (BTreeSet::new(), FxHashSet::default(), vec![at]);
        while let Some(at) = pending.pop() {
            if seen.insert(at) {
                names.extend(self.0[at].links.exports.iter().map(|it| it.0.as_str()));
                pending.extend(self.stars(at));
            }
        }
        names
    }

    fn import<'a>(&'a self, importer: usize, import: &'a Import, seen: &mut Seen<'a>) -> Target {
        let (at, name) = match (&self.0[importer].found[import.request], &import.name) {
            (Err(error), _) => return Target::Refused(error.clone()),
            (&Ok(at), None) => return Target::Whole(at),
            (&Ok(at), Some(name)) => (at, name),
        };
        match (self.0[at].is_common, name.text.as_str()) {
            (true, DEFAULT) => Target::Whole(at),
            (true, _) => Target::Property(at, name.clone()),
            (false, text) => self.export(at, text, seen).unwrap_or_else(|| self.missing(at, name)),
        }
    }

    fn export<'a>(&'a self, at: usize, name: &'a str, seen: &mut Seen<'a>) -> Option<Target> {
        if seen.len() > limits::MODULES || !seen.insert((at, name)) {
            return None;
        }
        let Linked { links, declared, .. } = &self.0[at];
        match links.exports.iter().find(|it| it.0 == name).map(|it| &it.1) {
            Some(Export::From(import)) => Some(self.import(at, import, seen)),
            Some(Export::Local(local)) if declared.contains(local) => {
                Some(Target::Variable(at, local.clone()))
            }
            Some(Export::Local(local)) => {
                let (_, import) = links.imports.iter().find(|it| it.0.text == *local)?;
                Some(self.import(at, import, seen))
            }
            None if name == DEFAULT => None,
            None => self.stars(at).find_map(|it| self.export(it, name, seen)),
        }
    }

    fn missing(&self, at: usize, name: &Name) -> Target {
        const LISTED: usize = 12;
        let names = Vec::from_iter(self.export_names(at).into_iter().filter(|it| *it != name.text));
        let help = match names.len() {
            0 => "it exports nothing else".into(),
            1..=LISTED => format!("it has `{}`", names.join("`, `")),
            _ => "check the spelling".into(),
        };
        let message = format!("{} has no export `{}`", self.0[at].name, name.text);
        Target::Refused(crate::refusal(name.span, message).with_help(help))
    }
}
