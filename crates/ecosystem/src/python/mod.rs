//! Python packages. Each gets its own `.venv`, which cannot be moved or copied.

mod checks;
mod pip;
mod poetry;
mod uv;

use serde_json::Value;

use crate::files::entries;
use crate::paths::{among, join};
use crate::{CacheKind, Ecosystem, Files, Found, Unit};

pub(crate) const MAKE_VENV: &str = "python3 -m venv .venv";

/// The usual names of extras and groups that hold what tests need.
const TEST_GROUPS: &str = "dev develop development test tests testing";

/// Signs that installing the project compiles or generates some of it.
const BUILD_SIGNS: [&str; 8] = [
    "maturin",
    "scikit_build",
    "mesonpy",
    "setuptools-rust",
    "ext_modules",
    "ext-modules",
    "cythonize",
    "hooks.custom",
];

pub(crate) struct Python;

impl Ecosystem for Python {
    fn manifests(&self) -> &[&str] {
        &[
            "pyproject.toml",
            "setup.py",
            "requirements.txt",
            "requirements-dev.txt",
            "requirements/dev.txt",
            "pytest.ini",
        ]
    }

    fn describe(&self, files: &dyn Files, folder: &str) -> Option<Found> {
        let package = Package::read(files, folder);
        let (mut unit, add_package) = uv::unit(&package)
            .or_else(|| poetry::unit(&package))
            .or_else(|| pip::unit(&package))?;
        unit.inputs.extend(unit.in_packages("pyproject.toml"));
        unit.add_inputs("setup.py setup.cfg .python-version");
        unit.installed = unit.paths(".venv");
        unit.programs = unit.paths(".venv/bin");
        unit.add_cache(join(folder, ".mypy_cache"), CacheKind::Seconds);
        unit.add_cache(join(folder, ".ruff_cache"), CacheKind::Local);

        let checks = checks::usual(&package, &unit);
        if checks.lacks_pytest {
            unit.install = unit
                .install
                .map(|install| format!("{install} && {add_package} pytest"));
        }
        Some(Found {
            unit,
            verify_script: None,
            checks: checks.commands,
        })
    }
}

/// A unit, and the command that adds a package to its `.venv` alone.
type Installer = (Unit, &'static str);

struct Package<'a> {
    files: &'a dyn Files,
    folder: &'a str,
    pyproject: Value,
}

impl<'a> Package<'a> {
    fn read(files: &'a dyn Files, folder: &'a str) -> Self {
        Self {
            files,
            folder,
            pyproject: files.toml(&join(folder, "pyproject.toml")),
        }
    }

    fn has(&self, name: &str) -> bool {
        self.files.has(&join(self.folder, name))
    }

    fn text(&self, name: &str) -> String {
        self.files.text(&join(self.folder, name))
    }

    fn is_built(&self) -> bool {
        let recipe = self.text("pyproject.toml") + &self.text("setup.py");
        BUILD_SIGNS.iter().any(|sign| recipe.contains(sign))
    }

    fn test_extras(&self) -> Vec<&str> {
        test_groups(&self.pyproject["project"]["optional-dependencies"])
    }

    /// The dependencies in `table` that are copied from a path, not linked to it.
    fn copied_paths(&self, table: &Value) -> Vec<String> {
        let copied = entries(table)
            .filter(|(_, source)| source["editable"] != true && source["develop"] != true);
        copied
            .filter_map(|(_, source)| Some(join(self.folder, source["path"].as_str()?)))
            .collect()
    }
}

fn test_groups(table: &Value) -> Vec<&str> {
    entries(table)
        .map(|(name, _)| name.as_str())
        .filter(|name| among(TEST_GROUPS, name))
        .collect()
}

/// ` --switch name` for each name.
fn switches(switch: &str, names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!(" {switch} {name}"))
        .collect()
}
