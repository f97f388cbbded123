use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::Access;

/// Where programs are looked for when there is no `PATH`, as `execvp` does.
const DEFAULT_PATH: &str = "/usr/bin:/bin";

/// A complete environment. A child inherits nothing else.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Env(BTreeMap<OsString, OsString>);

impl Env {
    /// An empty environment.
    pub fn new() -> Self {
        Self::default()
    }

    /// A variable's value.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.0.get(name.as_ref()).map(OsString::as_os_str)
    }

    /// A variable's value, if it is text.
    pub fn get_str(&self, name: impl AsRef<OsStr>) -> Option<&str> {
        self.get(name)?.to_str()
    }

    /// Sets a variable.
    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        self.0.insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    /// Removes a variable.
    pub fn remove(&mut self, name: impl AsRef<OsStr>) -> &mut Self {
        self.0.remove(name.as_ref());
        self
    }

    /// Every variable, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Puts a folder first on `PATH`.
    pub fn prepend_path(&mut self, dir: impl AsRef<Path>) -> &mut Self {
        let mut path = dir.as_ref().as_os_str().to_owned();
        path.push(":");
        path.push(self.search_path());
        self.set("PATH", path)
    }

    /// Finds a program on this environment's `PATH`. Relative entries are passed over, since
    /// they mean something only in a command's folder.
    pub fn which(&self, program: impl AsRef<OsStr>) -> Option<PathBuf> {
        self.candidates(program.as_ref())
            .find(|path| path.is_absolute() && is_executable(path))
    }

    pub(crate) fn which_in(&self, program: &OsStr, dir: &Path) -> Option<PathBuf> {
        self.candidates(program)
            .map(|path| dir.join(path))
            .find(|path| is_executable(path))
    }

    fn candidates(&self, program: &OsStr) -> impl Iterator<Item = PathBuf> {
        let names_a_file = program.as_bytes().contains(&b'/');
        let folders = if names_a_file {
            OsStr::new("")
        } else {
            self.search_path()
        };
        std::env::split_paths(folders).map(move |folder| folder.join(program))
    }

    fn search_path(&self) -> &OsStr {
        self.get("PATH")
            .filter(|path| !path.is_empty())
            .unwrap_or(DEFAULT_PATH.as_ref())
    }
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

impl<N: AsRef<OsStr>, V: AsRef<OsStr>> Extend<(N, V)> for Env {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, variables: I) {
        for (name, value) in variables {
            self.set(name, value);
        }
    }
}

impl<N: AsRef<OsStr>, V: AsRef<OsStr>> FromIterator<(N, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let mut env = Self::new();
        env.extend(variables);
        env
    }
}

/// Names only: values may be secret.
impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
