//! Keeps a checkout's commands away from other checkouts' dependencies and build output.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Detected, Lookup, Unit, cargo, node};

/// Inherited variables that point at one checkout's environment or build folder.
const FOREIGN: [&str; 8] = [
    "VIRTUAL_ENV",
    "UV_PROJECT_ENVIRONMENT",
    "UV_PROJECT",
    "POETRY_ACTIVE",
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
    "GOWORK",
];

impl Detected {
    /// The variables to set, or with `None` to remove, for commands in the checkout at `root`.
    pub fn environment(&self, root: &Path, inherited: Lookup) -> Vec<(String, Option<OsString>)> {
        let mut changes: Vec<_> = FOREIGN
            .iter()
            .map(|name| ((*name).to_owned(), None))
            .collect();
        let mut change = |name: &str, value: Option<OsString>| {
            changes.retain(|(known, _)| known != name);
            changes.push((name.to_owned(), value));
        };
        if let Some(path) = self.search_path(root, inherited) {
            change("PATH", Some(path));
        }
        for unit in &self.units {
            for (name, path) in node::cache_variables(unit) {
                change(name, Some(path.into()));
            }
            match unit.ecosystem.as_str() {
                "cargo" if cargo::shares_build_folder(inherited) => {
                    let target = root.join(&unit.folder).join("target");
                    change("CARGO_TARGET_DIR", Some(target.clone().into()));
                    change("CARGO_BUILD_BUILD_DIR", Some(target.into()));
                }
                _ if is_python(unit) => {
                    change("PYTHONPATH", relative_entries(inherited("PYTHONPATH")));
                    // Poetry installs into an active Conda environment.
                    change("CONDA_PREFIX", None);
                    change("POETRY_VIRTUALENVS_CREATE", Some("true".into()));
                    change("POETRY_VIRTUALENVS_IN_PROJECT", Some("true".into()));
                    // A hard link would let an edit here reach every other checkout.
                    change(
                        "UV_LINK_MODE",
                        Some(
                            if cfg!(target_os = "macos") {
                                "clone"
                            } else {
                                "copy"
                            }
                            .into(),
                        ),
                    );
                }
                _ => {}
            }
        }
        changes
    }

    /// The folders that must lead `PYTHONPATH` in the ready checkout at `root`. A project with no
    /// `.venv` runs on the user's own Python, where an editable install names another checkout.
    pub fn import_roots(&self, root: &Path) -> Vec<PathBuf> {
        let lacks_venv = |unit: &&Unit| !root.join(&unit.folder).join(".venv").exists();
        let units = self.units.iter().filter(|unit| is_python(unit));
        let packages = units.filter(lacks_venv).flat_map(Unit::packages);
        let import_root = |package: PathBuf| {
            let src = package.join("src");
            let holds_packages = src.is_dir() && !src.join("__init__.py").exists();
            if holds_packages { src } else { package }
        };
        packages
            .map(|package| import_root(root.join(package)))
            .collect()
    }

    fn search_path(&self, root: &Path, inherited: Lookup) -> Option<OsString> {
        let own = self
            .units
            .iter()
            .flat_map(|unit| &unit.programs)
            .map(|folder| root.join(folder));
        join_paths(own.chain(inherited_path(inherited))).ok()
    }
}

fn is_python(unit: &Unit) -> bool {
    matches!(unit.ecosystem.as_str(), "uv" | "poetry" | "pip")
}

/// `PATH` without an active virtual environment's programs.
pub(crate) fn inherited_path(inherited: Lookup) -> Vec<PathBuf> {
    let active = inherited("VIRTUAL_ENV").map(|venv| Path::new(&venv).join("bin"));
    let path = inherited("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    split_paths(&path)
        .filter(|folder| Some(folder) != active.as_ref())
        .collect()
}

fn relative_entries(list: Option<OsString>) -> Option<OsString> {
    let kept = join_paths(split_paths(&list?).filter(|entry| entry.is_relative())).ok()?;
    (!kept.is_empty()).then_some(kept)
}
