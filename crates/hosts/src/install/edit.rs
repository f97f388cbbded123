//! A change to one file, worked out before it is made.

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde::Serialize;

/// What happens to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// It is made.
    Create,
    /// It is changed.
    Update,
    /// It is deleted.
    Remove,
    /// It is as it should be.
    Unchanged,
    /// It is left alone, because the user wrote or edited it.
    Kept,
}

/// A change to one file.
#[derive(Clone, Debug, Serialize)]
pub struct Edit {
    /// The file.
    pub path: PathBuf,
    /// What happens to it.
    pub action: Action,
    #[serde(skip)]
    text: String,
}

impl Edit {
    pub(super) fn new(path: PathBuf, before: Option<&str>, after: Option<String>) -> Self {
        let action = match (before, after.as_deref()) {
            (before, after) if before == after => Action::Unchanged,
            (None, _) => Action::Create,
            (_, None) => Action::Remove,
            _ => Action::Update,
        };
        let text = after.unwrap_or_default();
        Self { path, action, text }
    }

    pub(super) fn kept(path: PathBuf) -> Self {
        Self {
            action: Action::Kept,
            ..Self::new(path, None, None)
        }
    }

    /// Makes the change. A link is written through, and a file keeps its permissions.
    pub fn apply(&self) -> io::Result<()> {
        match self.action {
            Action::Unchanged | Action::Kept => Ok(()),
            Action::Create => {
                fs_err::create_dir_all(self.path.with_file_name(""))?;
                fs_err::write(&self.path, &self.text)
            }
            Action::Update => replace(&self.path, &self.text),
            Action::Remove if self.path.is_symlink() => replace(&self.path, emptied(&self.path)),
            Action::Remove => {
                fs_err::remove_file(&self.path)?;
                // Folders that this leaves empty go too.
                let mut folders = self.path.ancestors().skip(1);
                folders.find(|folder| fs_err::remove_dir(folder).is_err() || is_hosts(folder));
                Ok(())
            }
        }
    }
}

/// Whether this is the top of what an install makes: every host's folder is hidden.
fn is_hosts(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}

fn emptied(path: &Path) -> &'static str {
    match path.extension().is_some_and(|it| it == "json") {
        true => "{}\n",
        false => "",
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = fs_err::canonicalize(path)?;
    let mode = fs_err::metadata(&path)?.permissions().mode();
    let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    draft.write_all(text.as_bytes())?;
    draft
        .as_file()
        .set_permissions(PermissionsExt::from_mode(mode))?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A file's text with no BOM and with plain line ends; none if there is no such file.
pub(crate) fn read(path: &Path) -> io::Result<Option<String>> {
    match fs_err::read_to_string(path) {
        Ok(text) => Ok(Some(
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        )),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
