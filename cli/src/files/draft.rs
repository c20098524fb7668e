//! A file that is written beside its target, and replaces it only once it is whole.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;

use super::interrupt;

/// It is removed if it is dropped, or if a signal ends the program.
pub struct Draft {
    file: NamedTempFile,
    /// As the user wrote it.
    path: PathBuf,
    /// With its links followed.
    target: PathBuf,
}

pub fn cant_write(path: &Path) -> String {
    format!("can't write {}", path.display())
}

impl Draft {
    /// An empty draft with the permissions of the file at `path`, if that can be replaced.
    pub fn new(path: &Path) -> Result<Self> {
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let file = create(&target).with_context(|| cant_write(path))?;
        Ok(Self { file, path: path.to_owned(), target })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// Has each draft replace its target, in order. A signal waits until all have.
    pub fn persist_all(mut drafts: impl Iterator<Item = Self>) -> Result<()> {
        let _uninterrupted = interrupt::leftovers();
        drafts.try_for_each(|Self { file, path, target }| {
            file.persist(target).map(drop).map_err(|it| it.error).with_context(|| cant_write(&path))
        })
    }
}

fn create(target: &Path) -> Result<NamedTempFile> {
    let folder = target.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(".".as_ref());
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    let name = target.file_name().unwrap_or_default().as_encoded_bytes();
    ensure!(target.as_os_str().as_encoded_bytes().ends_with(name), "it names a folder");
    let permissions = match fs::metadata(target) {
        Ok(old) if !old.is_file() => bail!("it is not a plain file"),
        Ok(old) if old.permissions().readonly() => bail!("it is read-only"),
        Ok(old) => Some(old.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };

    interrupt::watch()?;
    let mut leftovers = interrupt::leftovers();
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(".percell").make_in(folder, create)?;
    leftovers.push(file.path().to_owned());
    permissions.map(|it| file.as_file().set_permissions(it)).transpose()?;
    Ok(file)
}
