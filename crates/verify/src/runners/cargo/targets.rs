//! Which package, target and module a Rust file belongs to, by Cargo's conventions.

use std::path::{Path, PathBuf};

use crate::checkout::normalise;
use crate::runners::read_source;

pub(super) struct Home {
    pub(super) manifest: PathBuf,
    pub(super) package: String,
    /// Cargo's options for its target.
    pub(super) target: Vec<String>,
    /// Its path in that target, such as `orders::tests`; empty for the root, or when unknown.
    pub(super) module: String,
}

impl Home {
    pub(super) fn of(file: &Path) -> Option<Self> {
        let dir = file
            .ancestors()
            .find(|dir| dir.join("Cargo.toml").is_file())?;
        let manifest = dir.join("Cargo.toml");
        let table: toml::Table = toml::from_str(&read_source(&manifest)).ok()?;
        let (target, module) = declared(&table, dir, file).or_else(|| conventional(dir, file))?;
        Some(Self {
            manifest,
            package: table.get("package")?.get("name")?.as_str()?.to_owned(),
            target,
            module,
        })
    }
}

/// The target whose `path` in the manifest is `file`.
fn declared(manifest: &toml::Table, dir: &Path, file: &Path) -> Option<(Vec<String>, String)> {
    ["test", "bin", "example", "bench"]
        .into_iter()
        .find_map(|kind| {
            manifest.get(kind)?.as_array()?.iter().find_map(|target| {
                let option = format!("--{kind}={}", target.get("name")?.as_str()?);
                let path = normalise(&dir.join(target.get("path")?.as_str()?));
                (path == file).then(|| (vec![option], String::new()))
            })
        })
}

fn conventional(dir: &Path, file: &Path) -> Option<(Vec<String>, String)> {
    let path = file.strip_prefix(dir).ok()?.with_extension("");
    let parts: Vec<&str> = path.to_str()?.split('/').collect();
    let has_main = |folder: &str, name: &str| dir.join(folder).join(name).join("main.rs").is_file();
    let (target, module): (Vec<String>, &[&str]) = match parts.as_slice() {
        ["tests", name, module @ ..] if module.is_empty() || has_main("tests", name) => {
            (vec![format!("--test={name}")], module)
        }
        ["src", "bin", name, module @ ..] => (vec![format!("--bin={name}")], module),
        ["src", "main"] => (vec!["--bins".into()], &[]),
        ["src", module @ ..] => {
            let roots = [("src/lib.rs", "--lib"), ("src/main.rs", "--bins")];
            let present = roots
                .into_iter()
                .filter(|(root, _)| dir.join(root).is_file());
            (present.map(|(_, option)| option.into()).collect(), module)
        }
        ["examples", name] => (vec![format!("--example={name}")], &[]),
        _ => (vec!["--tests".into()], &[]),
    };
    let module = match module {
        [parents @ .., "mod"] => parents,
        ["lib" | "main"] => &[],
        whole => whole,
    };
    Some((target, module.join("::")))
}
