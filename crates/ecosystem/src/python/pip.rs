use serde_json::Value;

use super::{Installer, MAKE_VENV, Package, TEST_GROUPS, test_groups};
use crate::paths::{join, split};
use crate::shell::quote;
use crate::{Files, Unit};

const PIP_INSTALL: &str = ".venv/bin/python -m pip install --disable-pip-version-check";

const REQUIREMENTS: &str = "requirements.txt requirements-dev.txt requirements_dev.txt dev-requirements.txt \
    requirements-test.txt requirements_test.txt requirements-tests.txt test-requirements.txt test_requirements.txt \
    requirements/base.txt requirements/dev.txt requirements/test.txt requirements/tests.txt tests/requirements.txt";

/// Requirements files, and the project itself, editable, if it is a package.
pub(super) fn unit(package: &Package) -> Option<Installer> {
    let mut unit = Unit::new("pip", package.folder, &["python3"]);
    let mut wanted = Vec::new();
    for name in REQUIREMENTS
        .split_ascii_whitespace()
        .filter(|name| package.has(name))
    {
        wanted.push(format!("-r {name}"));
        follow(
            package.files,
            package.folder,
            join(package.folder, name),
            &mut unit.inputs,
        );
    }
    // Pinned or not, a requirements file is all the lock that such a project has.
    unit.locked = !wanted.is_empty();
    let groups = &package.pyproject["dependency-groups"];
    let mut seen = Vec::new();
    for name in test_groups(groups) {
        expand_group(groups, name, &mut seen, &mut wanted);
    }
    if is_installable(package) {
        wanted.push(format!("-e {}", quote(&format!(".{}", extras(package)))));
        unit.own_scripts = package
            .is_built()
            .then(|| format!("{PIP_INSTALL} --no-deps -e ."));
    } else {
        wanted.extend(
            crate::files::strings(&package.pyproject["project"]["dependencies"]).map(quote),
        );
    }
    let is_project = package.pyproject["project"].is_object()
        || package.pyproject["tool"]["pytest"].is_object()
        || package.has("pytest.ini");
    unit.install = match wanted.is_empty() {
        true if !is_project => return None,
        true => Some(MAKE_VENV.to_owned()),
        false => Some(format!("{MAKE_VENV} && {PIP_INSTALL} {}", wanted.join(" "))),
    };
    Some((unit, PIP_INSTALL))
}

/// An application has a `[project]` but no build system, and setuptools may refuse its layout.
fn is_installable(package: &Package) -> bool {
    let has_src = package.files.has_dir(&join(package.folder, "src"));
    package.text("setup.py").contains("setup(")
        || package.pyproject["build-system"].is_object()
        || (package.pyproject["project"].is_object() && has_src)
}

fn extras(package: &Package) -> String {
    let mut names = package.test_extras();
    let recipe = package.text("setup.py") + &package.text("setup.cfg");
    if let Some((_, listed)) = recipe.split_once("extras_require") {
        let is_listed = |name: &&str| {
            [
                format!("\"{name}\""),
                format!("'{name}'"),
                format!("\n{name} ="),
            ]
            .iter()
            .any(|key| listed.contains(key))
        };
        names.extend(TEST_GROUPS.split(' ').filter(is_listed));
    }
    if names.is_empty() {
        String::new()
    } else {
        format!("[{}]", names.join(","))
    }
}

/// Spells a dependency group out, since pip before 25.1 has no `--group`.
fn expand_group<'a>(
    groups: &'a Value,
    name: &'a str,
    seen: &mut Vec<&'a str>,
    wanted: &mut Vec<String>,
) {
    if seen.contains(&name) {
        return;
    }
    seen.push(name);
    for item in groups[name].as_array().into_iter().flatten() {
        wanted.extend(item.as_str().map(quote));
        if let Some(included) = item["include-group"].as_str() {
            expand_group(groups, included, seen, wanted);
        }
    }
}

/// Adds a requirements file to `inputs`, with the files it includes and the paths it copies.
fn follow(files: &dyn Files, folder: &str, path: String, inputs: &mut Vec<String>) {
    if inputs.contains(&path) {
        return;
    }
    inputs.push(path.clone());
    for line in files.text(&path).lines() {
        match line
            .split([' ', '\t', '=', '['])
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()[..]
        {
            ["-r" | "-c" | "--requirement" | "--constraint", other, ..] => {
                follow(files, folder, join(split(&path).0, other), inputs)
            }
            ["-e" | "--editable", local, ..] if local.starts_with('.') => {
                inputs.extend(
                    ["pyproject.toml", "setup.py"].map(|name| join(&join(folder, local), name)),
                );
            }
            [local, ..] if local.starts_with('.') => inputs.push(join(folder, local)),
            _ => {}
        }
    }
}
