use super::{Installer, Package, switches, test_groups};
use crate::files::strings;
use crate::paths::{ancestors, join};
use crate::shell::quote;
use crate::{Unit, workspace};

/// A project with a uv.lock, or a workspace that only uv can install. Any other works with pip.
pub(super) fn unit(package: &Package) -> Option<Installer> {
    let files = package.files;
    let (root, members) = workspace_of(package).unwrap_or((package.folder, Vec::new()));
    let mut unit = Unit {
        members,
        ..Unit::new("uv", root, &["uv", "python3"])
    };
    unit.locked = unit.has(files, "uv.lock");
    if !unit.locked
        && unit.members.is_empty()
        && !package.pyproject["tool"]["uv"]["sources"].is_object()
    {
        return None;
    }
    let mut sync = format!("uv sync{}", if unit.locked { " --locked" } else { "" });
    if !unit.members.is_empty() {
        sync += " --all-packages";
    }
    sync += &switches("--extra", &package.test_extras());
    sync += &switches(
        "--group",
        &test_groups(&package.pyproject["dependency-groups"]),
    );
    let tidy = if unit.locked { "" } else { " && rm uv.lock" };

    let packages: Vec<_> = unit
        .packages()
        .map(|folder| Package::read(files, folder))
        .collect();
    let built = packages.iter().filter(|package| package.is_built());
    let built = built.filter_map(|package| package.pyproject["project"]["name"].as_str());
    let rebuild: String = built
        .map(|name| format!(" --reinstall-package {}", quote(name)))
        .collect();
    let copied: Vec<_> = packages
        .iter()
        .flat_map(|package| package.copied_paths(&package.pyproject["tool"]["uv"]["sources"]))
        .collect();

    unit.install = Some(format!("{sync}{tidy}"));
    unit.own_scripts = (!rebuild.is_empty()).then(|| format!("{sync} --inexact{rebuild}{tidy}"));
    unit.inputs = copied;
    unit.add_inputs("uv.lock uv.toml");
    Some((unit, "uv pip install"))
}

fn workspace_of<'a>(package: &Package<'a>) -> Option<(&'a str, Vec<String>)> {
    ancestors(package.folder).find_map(|root| {
        let table = &package.files.toml(&join(root, "pyproject.toml"))["tool"]["uv"]["workspace"];
        let excluded = strings(&table["exclude"]).map(|path| format!("!{path}"));
        let patterns: Vec<_> = strings(&table["members"])
            .map(str::to_owned)
            .chain(excluded)
            .collect();
        let members = workspace::members(package.files, root, &patterns, "pyproject.toml");
        let holds = root == package.folder || members.iter().any(|member| member == package.folder);
        (holds && !members.is_empty()).then_some((root, members))
    })
}
