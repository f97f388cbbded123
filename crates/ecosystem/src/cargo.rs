//! Cargo.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::files::strings;
use crate::paths::{ancestors, join};
use crate::{CacheKind, Disk, Ecosystem, Files, Found, Lookup, Unit, workspace};

pub(crate) struct Cargo;

impl Ecosystem for Cargo {
    fn manifests(&self) -> &[&str] {
        &["Cargo.toml"]
    }

    fn describe(&self, files: &dyn Files, folder: &str) -> Option<Found> {
        let (root, members) = workspace_of(files, folder).unwrap_or((folder, Vec::new()));
        let mut unit = Unit {
            members,
            ..Unit::new("cargo", root, &["cargo", "rustc"])
        };
        unit.locked = unit.has(files, "Cargo.lock");
        let locked = if unit.locked { " --locked" } else { "" };
        unit.install = Some(format!("cargo fetch{locked}"));
        if !unit.locked {
            unit.installed = unit.paths("Cargo.lock");
        }
        unit.inputs = unit.in_packages("Cargo.toml");
        unit.add_inputs(
            "Cargo.lock .cargo/config.toml .cargo/config rust-toolchain.toml rust-toolchain",
        );
        unit.add_cache(join(root, "target"), CacheKind::CargoTarget);
        let scope = if root == folder { " --workspace" } else { "" };
        Some(Found {
            unit,
            verify_script: None,
            checks: vec![format!("cargo test{scope}{locked}")],
        })
    }
}

/// The root and members of the workspace that holds `folder`.
fn workspace_of<'a>(files: &dyn Files, folder: &'a str) -> Option<(&'a str, Vec<String>)> {
    let manifests = ancestors(folder).map(|dir| (dir, files.toml(&join(dir, "Cargo.toml"))));
    let (root, manifest) = { manifests }.find(|(_, manifest)| manifest["workspace"].is_object())?;
    let table = &manifest["workspace"];
    let excluded = strings(&table["exclude"]).map(|path| format!("!{path}"));
    let patterns: Vec<_> = strings(&table["members"])
        .map(str::to_owned)
        .chain(excluded)
        .collect();
    let members = workspace::members(files, root, &patterns, "Cargo.toml");
    // A path dependency is a member without being listed, and has no lockfile of its own.
    let is_apart = files.has(&join(folder, "Cargo.lock"))
        || strings(&table["exclude"]).any(|path| join(root, path) == folder);
    (root == folder || members.iter().any(|member| member == folder) || !is_apart)
        .then_some((root, members))
}

/// The packages in a Cargo.lock that only ever come from a registry or git, never from a path.
pub fn downloaded_crates(files: &dyn Files, lockfile: &str) -> HashSet<String> {
    let lock = files.toml(lockfile);
    let names = |downloaded: bool| -> HashSet<String> {
        let packages = lock["package"].as_array().into_iter().flatten();
        let chosen = packages.filter(|package| package["source"].is_string() == downloaded);
        chosen
            .filter_map(|package| Some(package["name"].as_str()?.to_owned()))
            .collect()
    };
    &names(true) - &names(false)
}

/// Whether the user's own Cargo settings send every checkout's output to one folder.
pub(crate) fn shares_build_folder(inherited: Lookup) -> bool {
    let in_home = || Some(PathBuf::from(inherited("HOME")?).join(".cargo"));
    let Some(home) = inherited("CARGO_HOME").map(PathBuf::from).or_else(in_home) else {
        return false;
    };
    let files: &dyn Files = &Disk::new(home);
    ["config.toml", "config"].iter().any(|name| {
        let build = &files.toml(name)["build"];
        build["target-dir"].is_string() || build["build-dir"].is_string()
    })
}
