//! JavaScript packages. What differs between package managers is in a file each.

mod bun;
mod caches;
mod npm;
mod pnpm;
mod scripts;
mod yarn;

use serde_json::Value;

use crate::files::{entries, strings};
use crate::paths::{ancestors, join, split};
use crate::{Ecosystem, Files, Found, Unit, workspace};

pub(crate) use caches::cache_variables;
pub use pnpm::{is_install_memo, names_own_folder};
pub(crate) use scripts::INSTALL_SCRIPTS;

pub(crate) const DEPENDENCY_TABLES: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];

/// What one package manager does in its own way.
struct Manager {
    name: &'static str,
    program: &'static str,
    lockfiles: &'static str,
    /// Other files that affect its install.
    settings: &'static str,
    frozen_install: &'static str,
    /// The install without a lockfile.
    loose_install: &'static str,
    /// What it installs beside `node_modules`.
    also_installs: &'static str,
    survives_move: bool,
    /// Runs `SCRIPT` in each member of a workspace that has it.
    in_members: Option<&'static str>,
}

/// Whether a file is often committed although every build writes it anew, and holds no code.
pub fn is_rewritten_by_builds(path: &str) -> bool {
    split(path).1 == "next-env.d.ts"
}

pub(crate) struct Node;

impl Ecosystem for Node {
    fn manifests(&self) -> &[&str] {
        &["package.json"]
    }

    fn describe(&self, files: &dyn Files, folder: &str) -> Option<Found> {
        let (root, members) = workspace_of(files, folder).unwrap_or((folder, Vec::new()));
        let manager = manager_of(files, root);
        let mut unit = Unit {
            members,
            ..Unit::new(manager.name, root, &["node", manager.program])
        };
        let packages: Vec<_> = unit
            .packages()
            .map(|dir| Package::read(files, dir))
            .collect();

        unit.locked = unit
            .paths(manager.lockfiles)
            .iter()
            .any(|path| files.has(path));
        unit.own_scripts = scripts::own_install_scripts(manager, &packages);
        if unit.locked {
            unit.install = Some(manager.frozen_install.to_owned());
        } else if packages.len() > 1 || packages[0].has_dependencies() || unit.own_scripts.is_some()
        {
            unit.install = Some(manager.loose_install.to_owned());
        }
        unit.inputs = unit.in_packages("package.json");
        for names in [
            manager.lockfiles,
            manager.settings,
            ".npmrc patches .nvmrc .node-version",
        ] {
            unit.add_inputs(names);
        }
        unit.inputs.extend(
            packages
                .iter()
                .flat_map(|package| package.local_inputs(manager)),
        );
        if pnpm::injects_members(files, root, &packages) {
            unit.inputs.extend(unit.members.clone());
        }
        unit.installed = [
            unit.in_packages("node_modules"),
            unit.paths(manager.also_installs),
        ]
        .concat();
        if packages[0].depends_on("husky") {
            unit.installed.extend(unit.paths(".husky/_"));
        }
        if manager.name == "yarn-berry" && !unit.locked {
            unit.installed.extend(unit.paths("yarn.lock"));
        }
        unit.survives_move = manager.survives_move;
        unit.programs = [folder, root]
            .map(|dir| join(dir, "node_modules/.bin"))
            .into();
        unit.programs.dedup();
        caches::add(&mut unit, &packages);

        let package = packages.iter().find(|package| package.folder == folder)?;
        let members = if root == folder { &packages[1..] } else { &[] };
        let verify_script = package
            .script("verify")
            .map(|_| format!("{} run verify", manager.program));
        Some(Found {
            unit,
            verify_script,
            checks: scripts::usual_checks(files, manager, package, members),
        })
    }
}

struct Package {
    folder: String,
    manifest: Value,
}

impl Package {
    fn read(files: &dyn Files, folder: &str) -> Self {
        Self {
            folder: folder.to_owned(),
            manifest: files.json(&join(folder, "package.json")),
        }
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name]
            .as_str()
            .filter(|body| !body.trim().is_empty())
    }

    fn dependencies(&self) -> impl Iterator<Item = (&String, &Value)> {
        DEPENDENCY_TABLES
            .iter()
            .flat_map(|table| entries(&self.manifest[table]))
    }

    fn has_dependencies(&self) -> bool {
        self.dependencies().next().is_some()
    }

    fn depends_on(&self, name: &str) -> bool {
        DEPENDENCY_TABLES
            .iter()
            .any(|table| self.manifest[table][name].is_string())
    }

    /// Patches, and dependencies that are copied from elsewhere in the repository.
    fn local_inputs(&self, manager: &Manager) -> Vec<String> {
        let copied = self
            .dependencies()
            .filter_map(|(_, version)| version.as_str()?.strip_prefix("file:"));
        // npm links a folder, so only its manifest matters.
        let is_linked =
            |path: &str| manager.name == "npm" && !path.ends_with("gz") && !path.ends_with(".tar");
        let copied = copied.map(|path| {
            if is_linked(path) {
                format!("{path}/package.json")
            } else {
                path.to_owned()
            }
        });
        let tables = [
            &self.manifest["patchedDependencies"],
            &self.manifest["pnpm"]["patchedDependencies"],
        ];
        let patches = tables
            .into_iter()
            .flat_map(entries)
            .filter_map(|(_, path)| Some(path.as_str()?.to_owned()));
        copied
            .chain(patches)
            .map(|path| join(&self.folder, &path))
            .collect()
    }
}

/// The root and members of the workspace that holds `folder`.
fn workspace_of<'a>(files: &dyn Files, folder: &'a str) -> Option<(&'a str, Vec<String>)> {
    ancestors(folder).find_map(|root| {
        let listed = &files.json(&join(root, "package.json"))["workspaces"];
        let mut patterns = pnpm::workspace_patterns(files, root);
        patterns.extend(
            strings(listed)
                .chain(strings(&listed["packages"]))
                .map(str::to_owned),
        );
        let members = workspace::members(files, root, &patterns, "package.json");
        let holds = root == folder || members.iter().any(|member| member == folder);
        (holds && !members.is_empty()).then_some((root, members))
    })
}

/// The manager that `packageManager` names, else the one whose lockfile or settings are there.
fn manager_of(files: &dyn Files, root: &str) -> &'static Manager {
    let manifest = files.json(&join(root, "package.json"));
    let declared = manifest["packageManager"].as_str().unwrap_or_default();
    let all = [
        &pnpm::PNPM,
        &bun::BUN,
        yarn::flavour(files, root, declared),
        &npm::NPM,
    ];
    let has_any = |names: &str| {
        names
            .split_ascii_whitespace()
            .any(|name| files.has(&join(root, name)))
    };
    let by = |test: &dyn Fn(&Manager) -> bool| all.into_iter().find(|manager| test(manager));
    by(&|manager| declared.split('@').next() == Some(manager.program))
        .or_else(|| by(&|manager| has_any(manager.lockfiles)))
        .or_else(|| by(&|manager| has_any(manager.settings)))
        .unwrap_or(&npm::NPM)
}
