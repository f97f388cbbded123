//! A Python project's usual checks.

use super::Package;
use crate::Unit;
use crate::paths::{among, below, join};

/// How many test files are read to tell unittest's style from pytest's.
const SAMPLE: usize = 50;

pub(super) struct Checks {
    pub(super) commands: Vec<String>,
    /// The tests need pytest, and nothing says to install it.
    pub(super) lacks_pytest: bool,
}

pub(super) fn usual(package: &Package, unit: &Unit) -> Checks {
    let depth = below(&unit.folder, package.folder)
        .unwrap_or_default()
        .split_terminator('/')
        .count();
    let python = format!("{}.venv/bin/python -m", "../".repeat(depth));
    let tool = &package.pyproject["tool"];
    let installs = |name: &str| installs(package, unit, name);
    let mut commands = Vec::new();
    if (tool["ruff"].is_object() || package.has("ruff.toml") || package.has(".ruff.toml"))
        && installs("ruff")
    {
        commands.push(format!("{python} ruff check --no-fix"));
    }
    if (!tool["mypy"]["files"].is_null() || !tool["mypy"]["packages"].is_null()) && installs("mypy")
    {
        commands.push(format!("{python} mypy"));
    }
    let tests = test_files(package);
    let has_pytest = installs("pytest");
    let wants_pytest = has_pytest || tool["pytest"].is_object() || package.has("pytest.ini");
    let mut lacks_pytest = false;
    if package.has("manage.py") && !wants_pytest {
        commands.push(format!("{} manage.py test", python.trim_end_matches(" -m")));
    } else if let Some(start) = unittest_start(package, &tests).filter(|_| !wants_pytest) {
        commands.push(format!("{python} unittest discover{start}"));
    } else if wants_pytest || !tests.is_empty() {
        commands.push(format!("{python} pytest"));
        lacks_pytest = !has_pytest;
    }
    Checks {
        commands,
        lacks_pytest,
    }
}

/// Whether the install brings `name`, going by the lists that it installs from.
fn installs(package: &Package, unit: &Unit, name: &str) -> bool {
    let project = &package.pyproject["project"];
    let mut lists = vec![
        unit.install.clone().unwrap_or_default(),
        project["dependencies"].to_string(),
    ];
    lists.extend(
        package
            .test_extras()
            .iter()
            .map(|extra| project["optional-dependencies"][extra].to_string()),
    );
    lists.extend(
        unit.inputs
            .iter()
            .filter(|path| path.ends_with(".txt"))
            .map(|path| package.files.text(path)),
    );
    if unit.ecosystem != "pip" {
        let root = package.files.toml(&join(&unit.folder, "pyproject.toml"));
        for pyproject in [&package.pyproject, &root] {
            let groups = &pyproject["dependency-groups"];
            lists.extend(
                super::test_groups(groups)
                    .iter()
                    .map(|group| groups[group].to_string()),
            );
            lists.extend(
                [
                    &pyproject["tool"]["poetry"],
                    &pyproject["tool"]["uv"]["dev-dependencies"],
                ]
                .map(ToString::to_string),
            );
        }
    }
    let lines = lists
        .iter()
        .flat_map(|list| list.lines())
        .filter(|line| !line.trim_start().starts_with('#'));
    let mut words =
        lines.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_'));
    words.any(|word| word == name || (name == "pytest" && word.starts_with("pytest-")))
}

/// Test files in the project's folder and up to two levels below, from the project's folder.
fn test_files(package: &Package) -> Vec<String> {
    let mut found = Vec::new();
    let mut folders = vec![(String::new(), 0)];
    while let Some((folder, depth)) = folders.pop().filter(|_| found.len() < SAMPLE) {
        for entry in package.files.list(&join(package.folder, &folder)) {
            let name = entry.name.as_str();
            let holds_tests = among("test tests", name) || folder.starts_with("test");
            let is_package = || depth == 0 && package.has(&join(name, "__init__.py"));
            if entry.is_dir && depth < 3 && (holds_tests || is_package()) {
                folders.push((join(&folder, name), depth + 1));
            } else if (name.starts_with("test") && name.ends_with(".py"))
                || name.ends_with("_test.py")
            {
                found.push(join(&folder, name));
            }
        }
    }
    found
}

/// unittest's arguments, if it would find every test; it passes over others without a word.
fn unittest_start(package: &Package, tests: &[String]) -> Option<String> {
    let folder = crate::paths::split(tests.first()?).0;
    let fits = |path: &String| {
        let (dir, name) = crate::paths::split(path);
        let text = package.text(path);
        dir == folder
            && name.starts_with("test")
            && text.contains("TestCase")
            && !text.contains("pytest")
            && !text.contains("\ndef test")
    };
    if tests.len() >= SAMPLE || !tests.iter().all(fits) {
        return None;
    }
    let is_importable = folder.is_empty() || package.has(&join(folder, "__init__.py"));
    Some(if is_importable {
        String::new()
    } else {
        format!(" -s {}", crate::shell::quote(folder))
    })
}
