//! Finds a project's units and its verify command.

use serde::{Deserialize, Serialize};

use crate::paths::{among, ancestors, below, join};
use crate::{Cache, Files, Unit, cargo, go, makefile, node, python, shell};

/// What to tell a user when [`Detected::verify`] finds nothing.
pub const NO_CHECK_HINT: &str = r#"write the command that checks this project into .mexxi.json, as in {"verify": "make test"}, or add a "verify" or "test" script to package.json"#;

/// Folders whose packages are not part of the product.
const ASIDE: &str = "node_modules vendor third_party third-party external target dist build out venv env \
    example examples sample samples demo demos template templates playground sandbox fixtures __fixtures__ \
    testdata test tests __tests__ doc docs website site bench benches benchmark benchmarks fuzz";

/// Folders that usually hold a package in each sub-folder.
const CONTAINERS: &str = "apps packages services crates libs modules projects components";

/// Files in which a repository chooses its tools' versions.
const VERSION_PINS: [&str; 3] = [".tool-versions", "mise.toml", ".mise.toml"];

/// A language's packaging: how to recognise a package, install it and check it.
pub trait Ecosystem {
    /// The names of the files that mark a package's folder.
    fn manifests(&self) -> &[&str];

    /// The package in `folder`, which holds one of those files; `None` if it only holds settings.
    fn describe(&self, files: &dyn Files, folder: &str) -> Option<Found>;
}

/// One package, as its ecosystem sees it.
#[derive(Clone, Debug)]
pub struct Found {
    /// The unit that installs it, whose folder may be above the package's.
    pub unit: Unit,
    /// The command that runs its own `verify` script, in its folder.
    pub verify_script: Option<String>,
    /// Its usual checks, to be run in its folder.
    pub checks: Vec<String>,
}

/// A verify command.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// One shell command, to be run in the project's folder.
    pub command: String,
    /// Where it came from, in words: "the verify script".
    pub source: String,
}

/// What was found in a project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Detected {
    /// The project's folder.
    pub project: String,
    /// What there is to install, the project's own folder first.
    pub units: Vec<Unit>,
    check: Option<Check>,
}

impl Detected {
    /// The `verify` script, else the usual checks of every unit.
    pub fn verify(&self) -> Option<Check> {
        self.check.clone()
    }

    /// The programs whose version matters, for [`crate::toolchain_fingerprint`].
    pub fn tools(&self) -> Vec<String> {
        self.gather(|unit| &unit.tools)
    }

    /// The files and folders that decide what gets installed. Some may not exist.
    pub fn inputs(&self) -> Vec<String> {
        self.gather(|unit| &unit.inputs)
    }

    /// The folders and files that the installs make.
    pub fn installed(&self) -> Vec<String> {
        self.gather(|unit| &unit.installed)
    }

    /// Every unit's caches.
    pub fn caches(&self) -> impl Iterator<Item = &Cache> {
        self.units.iter().flat_map(|unit| &unit.caches)
    }

    fn gather(&self, field: impl Fn(&Unit) -> &Vec<String>) -> Vec<String> {
        let mut all: Vec<_> = self.units.iter().flat_map(field).cloned().collect();
        all.sort();
        all.dedup();
        all
    }
}

/// Detects the project in the folder `project`, with every ecosystem that this crate knows.
pub fn detect(files: &dyn Files, project: &str) -> Detected {
    detect_with(
        &[&node::Node, &cargo::Cargo, &python::Python, &go::Go],
        files,
        project,
    )
}

/// Detects with the given ecosystems.
///
/// It looks in the project's folder, its sub-folders and the sub-folders of `apps`, `packages`
/// and the like; failing that, above it. It never walks the whole tree.
pub fn detect_with(ecosystems: &[&dyn Ecosystem], files: &dyn Files, project: &str) -> Detected {
    let project = join("", project);
    let find = |folder: &str, known: &[(String, Found)]| -> Vec<(String, Found)> {
        let found = ecosystems.iter().filter_map(|ecosystem| {
            let manifest = ecosystem
                .manifests()
                .iter()
                .map(|name| join(folder, name))
                .find(|path| files.has(path))?;
            let is_member = known
                .iter()
                .any(|(_, found)| found.unit.inputs.contains(&manifest));
            (!is_member).then(|| ecosystem.describe(files, folder))?
        });
        found.map(|found| (folder.to_owned(), found)).collect()
    };
    let mut packages = find(&project, &[]);
    let has_main_package = packages
        .iter()
        .any(|(_, found)| found.verify_script.is_some() || !found.checks.is_empty());
    for folder in nested_folders(files, &project) {
        let mut nested = find(&folder, &packages);
        // Beside a main package, a manifest with no lockfile is rarely a package of its own.
        nested.retain(|(_, found)| !has_main_package || found.unit.locked);
        packages.extend(nested);
    }
    if packages.is_empty() {
        let mut above = ancestors(&project).skip(1).map(|folder| find(folder, &[]));
        packages = above.find(|found| !found.is_empty()).unwrap_or_default();
    }
    let check = choose_check(files, &project, &packages);
    let mut units: Vec<Unit> = Vec::new();
    for (_, Found { mut unit, .. }) in packages {
        let pins = ancestors(&unit.folder).flat_map(|dir| VERSION_PINS.map(|name| join(dir, name)));
        unit.inputs.extend(pins);
        if !units
            .iter()
            .any(|known| known.folder == unit.folder && known.ecosystem == unit.ecosystem)
        {
            units.push(unit);
        }
    }
    Detected {
        project,
        units,
        check,
    }
}

fn nested_folders(files: &dyn Files, project: &str) -> Vec<String> {
    let children = |dir: &str| {
        let mut names = files.names(dir, true);
        names.retain(|name| !name.starts_with(['.', '_']) && !among(ASIDE, name));
        names
    };
    let mut folders = Vec::new();
    for name in children(project) {
        let folder = join(project, &name);
        folders.push(folder.clone());
        if among(CONTAINERS, &name) {
            folders.extend(children(&folder).iter().map(|name| join(&folder, name)));
        }
    }
    folders
}

fn choose_check(files: &dyn Files, project: &str, packages: &[(String, Found)]) -> Option<Check> {
    let check = |command: String, source: &str| Check {
        command,
        source: source.to_owned(),
    };
    let here = packages
        .iter()
        .filter(|(folder, _)| below(folder, project).is_some());
    if let Some(command) = here
        .filter_map(|(_, found)| found.verify_script.clone())
        .next()
    {
        return Some(check(command, "the verify script"));
    }
    let rules = files.text(&join(project, "Makefile"));
    let make = |target: &str| {
        let source = format!("the Makefile's {target} target");
        makefile::text_of(&rules, target).map(|_| check(format!("make {target}"), &source))
    };
    let usual = || {
        usual_checks(project, packages)
            .or_else(|| make("check"))
            .or_else(|| make("test"))
    };
    // In many projects `verify` only lints.
    let has_tests =
        makefile::text_of(&rules, "verify").is_some_and(|text| makefile::runs_tests(&text));
    match (make("verify"), (!has_tests).then(usual).flatten()) {
        (Some(first), Some(then)) => Some(check(
            format!("{} && {}", first.command, then.command),
            &format!("{}, then {}", first.source, then.source),
        )),
        (verify, usual) => verify.or(usual),
    }
}

fn usual_checks(project: &str, packages: &[(String, Found)]) -> Option<Check> {
    let mut commands = Vec::new();
    let mut names = Vec::new();
    for (folder, found) in packages {
        let command = found
            .verify_script
            .clone()
            .unwrap_or_else(|| found.checks.join(" && "));
        if command.is_empty() {
            continue;
        }
        // A package manager finds a manifest above the current folder by itself.
        commands.push(shell::inside(
            below(project, folder).unwrap_or_default(),
            &command,
        ));
        if !names.contains(&found.unit.ecosystem) {
            names.push(found.unit.ecosystem.clone());
        }
    }
    let source = format!("the usual checks for {}", names.join(", "));
    (!commands.is_empty()).then(|| Check {
        command: commands.join(" && "),
        source,
    })
}
