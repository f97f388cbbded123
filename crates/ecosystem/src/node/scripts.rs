//! Chooses among a package's scripts.

use super::{Manager, Package};
use crate::paths::{among, below, join};
use crate::{Files, shell};

/// The scripts that an install runs, in order.
pub(crate) const INSTALL_SCRIPTS: [&str; 7] = [
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "preprepare",
    "prepare",
    "postprepare",
];

/// Programs that an install script may call whose work does not depend on the source.
const SOURCE_BLIND: &str = "husky simple-git-hooks lefthook patch-package only-allow is-ci pinst playwright echo true exit";

/// Each kind of check, in running order, with the names it goes by, best first.
const CHECKS: [&str; 4] = [
    "lint:check lint",
    "typecheck type-check check-types check:types",
    "build",
    "test test:ci test:run test:unit",
];

/// Switches that make a tool wait for edits or rewrite files.
const UNRULY: &str = "--watch --watchAll --watch=true --watchAll=true --ui --fix --write --apply --update --updateSnapshot --update-snapshots";

/// The install scripts that may generate code, as one command for the workspace's root.
pub(super) fn own_install_scripts(manager: &Manager, packages: &[Package]) -> Option<String> {
    let (root, members) = packages.split_first()?;
    let mut commands = Vec::new();
    for package in members.iter().chain([root]) {
        for name in INSTALL_SCRIPTS {
            // Every manager runs `preX` and `postX` around `X`, and only npm and Yarn 1 run `prepublish`.
            let wrapped = name.strip_prefix("pre").or(name.strip_prefix("post"));
            let runs_anyway = wrapped
                .is_some_and(|main| main != "publish" && generates(package, main))
                && manager.name != "yarn-berry";
            let never_runs = match name {
                "prepublish" => !among("npm yarn", manager.name),
                _ => name.ends_with("prepare") && manager.name == "yarn-berry",
            };
            if generates(package, name) && !runs_anyway && !never_runs {
                let folder = below(&root.folder, &package.folder).unwrap_or_default();
                commands.push(shell::inside(
                    folder,
                    &format!("{} run {name}", manager.program),
                ));
            }
        }
    }
    (!commands.is_empty()).then(|| commands.join(" && "))
}

fn generates(package: &Package, script: &str) -> bool {
    shell::commands(package.script(script).unwrap_or_default()).any(|words| {
        let program = words.iter().find(|word| !among("npx -y --yes", word));
        program.is_some_and(|program| !among(SOURCE_BLIND, program))
    })
}

/// Lint, types, build and tests: the package's own script for each, else its members'.
pub(super) fn usual_checks(
    files: &dyn Files,
    manager: &Manager,
    package: &Package,
    members: &[Package],
) -> Vec<String> {
    let test = ["pretest", "test", "posttest"]
        .map(|name| package.script(name).unwrap_or_default())
        .join(";");
    let test_runs = |name: &str| {
        shell::commands(&test).any(|words| {
            words
                .windows(2)
                .any(|pair| among("run yarn pnpm", pair[0]) && pair[1] == name)
        })
    };
    let mut checks = Vec::new();
    for names in CHECKS {
        match choose(files, manager, package, names) {
            Some((name, _)) if !name.starts_with("test") && test_runs(name) => {}
            Some((_, command)) => checks.push(command),
            None => checks.extend(in_members(files, manager, package, members, names)),
        }
    }
    checks
}

fn in_members(
    files: &dyn Files,
    manager: &Manager,
    root: &Package,
    members: &[Package],
    names: &'static str,
) -> Vec<String> {
    let chosen: Vec<_> = members
        .iter()
        .filter_map(|member| Some((member, choose(files, manager, member, names)?)))
        .collect();
    let Some((_, (name, _))) = chosen.first() else {
        return Vec::new();
    };
    // One recursive command also covers members that a change adds, but only fits if all are alike.
    let plain = format!("{} run {name}", manager.program);
    let alike = chosen.iter().all(|(_, (_, command))| *command == plain)
        && members
            .iter()
            .filter(|member| member.script(name).is_some())
            .count()
            == chosen.len();
    if let Some(template) = manager.in_members.filter(|_| alike) {
        return vec![template.replace("SCRIPT", name)];
    }
    let each = chosen.iter().filter_map(|(member, (_, command))| {
        Some(shell::inside(below(&root.folder, &member.folder)?, command))
    });
    each.collect()
}

/// The first of `names` that ends by itself and rewrites nothing, with its command; else the
/// first that can be made to.
fn choose(
    files: &dyn Files,
    manager: &Manager,
    package: &Package,
    names: &'static str,
) -> Option<(&'static str, String)> {
    if names == "build" && files.has_dir(&join(&package.folder, "dist")) {
        return None;
    }
    let scripts = names
        .split(' ')
        .filter_map(|name| Some((name, package.script(name)?)));
    let scripts: Vec<_> = scripts.filter(|(_, body)| !is_placeholder(body)).collect();
    let is_tame = |body: &str| tame(body) == body && !calls_unruly(package, body);
    if let Some((name, body)) = scripts.iter().find(|(_, body)| is_tame(body)) {
        let prefix = if watches_outside_ci(body) {
            "CI=true "
        } else {
            ""
        };
        return Some((name, format!("{prefix}{} run {name}", manager.program)));
    }
    let (name, body) = scripts
        .iter()
        .find(|(_, body)| !calls_unruly(package, body))?;
    Some((
        name,
        format!(
            "(export CI=true PATH=\"$PWD/node_modules/.bin:$PATH\"; {})",
            tame(body)
        ),
    ))
}

fn is_placeholder(body: &str) -> bool {
    shell::commands(body).all(|words| {
        words
            .first()
            .is_none_or(|program| among("echo exit true :", program))
    }) || body.contains("no test specified")
}

fn watches_outside_ci(body: &str) -> bool {
    shell::commands(body).any(|words| match words[..] {
        [.., "vitest"] => true,
        ["vitest", next, ..] => next != "run" && !words.contains(&"--run"),
        ["react-scripts" | "craco" | "react-app-rewired", "test", ..] => true,
        _ => false,
    })
}

fn calls_unruly(package: &Package, body: &str) -> bool {
    let called = shell::commands(body).flat_map(|words| words.into_iter().skip(1));
    called
        .filter_map(|name| package.script(name))
        .any(|other| other != body && tame(other) != other)
}

/// `body` without the switches that watch or rewrite.
fn tame(body: &str) -> String {
    let mut words = Vec::new();
    let mut program = "";
    for word in body.split(' ') {
        if among("prettier jest vitest mocha tsc ng", word) || among("&& || ;", word) {
            program = word;
        }
        match (program, word) {
            ("prettier", "--write" | "-w") => words.push("--check"),
            ("vitest", "watch" | "dev") => words.push("run"),
            ("ng", "test") if !body.contains("watch") => words.push("test --watch=false"),
            ("jest" | "vitest", "-u") | ("vitest" | "mocha" | "tsc", "-w") => {}
            _ if among(UNRULY, word) => {}
            _ => words.push(word),
        }
    }
    words.join(" ")
}
