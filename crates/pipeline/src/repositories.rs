//! The repositories that ibni has worked in, found again from the state folder alone.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use ibni_git::Repo;

use crate::digest::digest;
use crate::{Checkout, Error, Ibni, Result};

/// Holds the path of the repository's shared git folder.
const LOCATION: &str = "location";

/// Its folder's name, for people, and a digest of where it is.
fn repository_id(repo: &Repo) -> String {
    let common = repo.common_dir();
    let name = main_folder(common)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    let name: String = name
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || *c == '-')
        .take(24)
        .collect();
    format!(
        "{name}-{}",
        &digest(&common.as_os_str().as_encoded_bytes())[..8]
    )
}

fn main_folder(git_dir: &Path) -> &Path {
    ibni_git::checkout_around(git_dir).unwrap_or(git_dir)
}

impl Ibni {
    /// A repository's id and its own part of the state folder, which is made on first sight.
    pub(crate) fn enrol(&self, repo: &Repo) -> Result<(String, PathBuf)> {
        let id = repository_id(repo);
        let state = self.home.state.join("repositories").join(&id);
        if !state
            .join(LOCATION)
            .metadata()
            .is_ok_and(|file| file.len() > 0)
        {
            fs_err::create_dir_all(&state)?;
            fs_err::write(
                state.join(LOCATION),
                repo.common_dir().as_os_str().as_encoded_bytes(),
            )?;
        }
        Ok((id, state))
    }

    /// A repository's main checkout. It can read every snapshot, whatever became of the worktree.
    pub fn repository(&self, id: &str) -> Result<Checkout<'_>> {
        let gone = || {
            Error::input(
                "repository_gone",
                format!("the repository {id} has been moved or deleted"),
            )
        };
        let location = std::fs::read(self.home.state.join("repositories").join(id).join(LOCATION))
            .map_err(|_| gone())?;
        self.checkout(main_folder(Path::new(&OsString::from_vec(location))), None)
            .map_err(|_| gone())
    }

    /// Every repository that is still there, by id.
    pub(crate) fn repositories(&self) -> Vec<Checkout<'_>> {
        let entries = std::fs::read_dir(self.home.state.join("repositories"))
            .into_iter()
            .flatten()
            .flatten();
        let mut ids: Vec<_> = entries
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        ids.sort();
        ids.iter()
            .filter_map(|id| self.repository(id).ok())
            .collect()
    }
}
