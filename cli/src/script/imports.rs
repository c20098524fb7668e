//! Finds the file that an import means, as Node, TypeScript and bundlers would.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use percell::javascript::Loader;
use percell::{Error, ErrorKind, Result};

use super::Script;

const EXTENSIONS: [&str; 7] = ["ts", "js", "mts", "mjs", "cts", "cjs", "json"];

/// The paths that were tried for imports, whether or not a file was there. Clones share them.
#[derive(Clone, Default)]
pub struct Imported(Arc<Mutex<BTreeSet<PathBuf>>>);

impl Imported {
    pub fn paths(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn loader(entry: &Script) -> Loader {
    let imported = entry.imported.clone();
    // By its real path, a file is one module however it is reached.
    let own = Path::new(&entry.name).canonicalize().map(|it| (it, entry.clone()));
    let scripts = Mutex::new(BTreeMap::from_iter(own));
    Loader::new(move |specifier, importer| {
        let path = resolve(specifier, importer.as_ref(), &imported)?;
        let mut scripts = scripts.lock().unwrap_or_else(PoisonError::into_inner);
        if !scripts.contains_key(&path) {
            let script = Script::read(&shown(&path)).map_err(|error| {
                error
                    .downcast()
                    .unwrap_or_else(|it| Error::new(ErrorKind::Kernel, format!("{it:#}")))
            })?;
            scripts.insert(path.clone(), script);
        }
        Ok(scripts[&path].file())
    })
}

/// A real path, from the working folder if it lies in that.
fn shown(path: &Path) -> PathBuf {
    let here = Path::new(".").canonicalize();
    here.ok().and_then(|it| path.strip_prefix(it).ok()).unwrap_or(path).to_owned()
}

fn resolve(specifier: &str, importer: &Path, imported: &Imported) -> Result<PathBuf> {
    let is_relative = matches!(specifier.split('/').next(), Some("." | ".."));
    if !is_relative && !Path::new(specifier).is_absolute() {
        let message = format!("`{specifier}` is a package, and only files can be imported");
        return Err(Error::new(ErrorKind::Unsupported, message).with_help(
            "start a path with `./` or `../`, as in `./node_modules/gl-matrix/esm/vec3.js`",
        ));
    }
    let importer = importer.canonicalize().unwrap_or_else(|_| importer.to_owned());
    let path = importer.parent().unwrap_or(&importer).join(specifier);
    for candidate in candidates(&path, crate::files::extension(&importer).ends_with("ts")) {
        imported.paths().insert(candidate.clone());
        if let Some(real) = candidate.canonicalize().ok().filter(|it| it.is_file()) {
            return Ok(real);
        }
    }
    Err(Error::new(ErrorKind::Kernel, format!("there is no file `{specifier}` to import"))
        .with_help("the path starts at the folder of the file that imports it"))
}

/// The files that a path may mean, best first.
fn candidates(path: &Path, is_from_typescript: bool) -> Vec<PathBuf> {
    let mut files = vec![path.to_owned()];
    if let Some(kind @ ("js" | "mjs" | "cjs")) = path.extension().and_then(|it| it.to_str()) {
        // To TypeScript, a `.js` beside the source is only its output, and may be stale.
        files.insert(usize::from(!is_from_typescript), path.with_extension(kind.replace('j', "t")));
    }
    for stem in [path.to_owned(), path.join("index")] {
        files.extend(EXTENSIONS.map(|it| stem.with_added_extension(it)));
    }
    files
}
