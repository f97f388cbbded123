use serde::{Deserialize, Serialize};

use crate::Files;
use crate::paths::join;

/// A folder that one package manager installs as a whole: a package, or a workspace's root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// `npm`, `pnpm`, `yarn`, `yarn-berry`, `bun`, `cargo`, `uv`, `poetry`, `pip` or `go`.
    pub ecosystem: String,
    /// Where its commands run.
    pub folder: String,
    /// The folders of its workspace's other packages.
    pub members: Vec<String>,
    /// Whether a lockfile pins what gets installed.
    pub locked: bool,
    /// The frozen install, as a shell command; `None` when there is nothing to install.
    pub install: Option<String>,
    /// The project's own install scripts. They may build or generate code, so they must run
    /// again whenever an install is reused for other source.
    pub own_scripts: Option<String>,
    /// The files and folders that decide what gets installed. Some may not exist.
    pub inputs: Vec<String>,
    /// The folders and files that the install makes.
    pub installed: Vec<String>,
    /// Whether what is installed still works when copied to another checkout, once the files that
    /// [`crate::names_own_folder`] picks out are rewritten.
    pub survives_move: bool,
    /// Build and test caches that cannot make a check pass on the wrong code.
    pub caches: Vec<Cache>,
    /// The programs whose version matters.
    pub tools: Vec<String>,
    /// Folders of installed programs, for the front of `PATH`.
    pub programs: Vec<String>,
}

/// A file or folder that only makes a build or check faster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cache {
    /// Where it is.
    pub path: String,
    /// How its tool tells that an entry is out of date.
    pub kind: CacheKind,
}

/// What must be done for a cache to be safe in another checkout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CacheKind {
    /// Nothing in it can change a result, so it can be copied as it is.
    Content,
    /// It holds results, or absolute paths, so it is only of use in the checkout that wrote it.
    Local,
    /// It trusts a file whose size and time, in whole seconds, are unchanged.
    Seconds,
    /// A folder in which TypeScript's `.tsbuildinfo` files are looked for.
    TypeScript,
    /// A Cargo target folder: only what was built from downloaded crates may be copied.
    CargoTarget,
}

impl Unit {
    pub(crate) fn new(ecosystem: &str, folder: &str, tools: &[&str]) -> Self {
        Self {
            ecosystem: ecosystem.to_owned(),
            folder: folder.to_owned(),
            tools: tools.iter().map(|tool| (*tool).to_owned()).collect(),
            ..Self::default()
        }
    }

    /// Its folder and its members' folders.
    pub fn packages(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.folder)
            .chain(&self.members)
            .map(String::as_str)
    }

    /// The paths of the space-separated `names` in its folder.
    pub(crate) fn paths(&self, names: &str) -> Vec<String> {
        names
            .split_ascii_whitespace()
            .map(|name| join(&self.folder, name))
            .collect()
    }

    /// The paths of `name` in each of its packages.
    pub(crate) fn in_packages(&self, name: &str) -> Vec<String> {
        self.packages().map(|package| join(package, name)).collect()
    }

    pub(crate) fn has(&self, files: &dyn Files, name: &str) -> bool {
        files.has(&join(&self.folder, name))
    }

    pub(crate) fn add_inputs(&mut self, names: &str) {
        self.inputs.extend(self.paths(names));
    }

    pub(crate) fn add_cache(&mut self, path: String, kind: CacheKind) {
        let cache = Cache { path, kind };
        if !self.caches.contains(&cache) {
            self.caches.push(cache);
        }
    }
}
