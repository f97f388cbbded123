//! Finds the changed files that define the checks, as opposed to those that are checked.

use serde_json::Value;

use crate::node::INSTALL_SCRIPTS;
use crate::paths::{among, below, split};
use crate::reach::Reach;
use crate::{Files, files::entries};

/// Files that configure a runner, linter, package manager, CI or git, wherever they are.
const SETTINGS: &str = ".mexxi.json .worktreeinclude .gitattributes .gitmodules .lfsconfig .ignore \
    .npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs .pnpmfile.mjs bunfig.toml turbo.json turbo.jsonc nx.json lerna.json \
    biome.json biome.jsonc .swcrc .nvmrc .node-version .tool-versions mise.toml .mise.toml \
    pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 .pylintrc .coveragerc \
    pyrightconfig.json uv.toml poetry.toml pip.conf .python-version sitecustomize.py \
    rust-toolchain rust-toolchain.toml clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml deny.toml nextest.toml go.work \
    .gitlab-ci.yml .travis.yml Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml .woodpecker.yml .drone.yml \
    .pre-commit-config.yaml lefthook.yml";

/// The starts of such files' names.
const SETTINGS_PREFIXES: &str = "jest.config. jest.setup. vitest.config. vitest.workspace. vitest.setup. playwright.config. cypress.config. \
    karma.conf. ava.config. eslint.config. prettier.config. stylelint.config. babel.config. tsconfig. jsconfig. \
    .eslintrc .prettierrc .stylelintrc .oxlintrc .mocharc .babelrc .nycrc .c8rc .taprc .golangci.";

/// Folders of such files.
const SETTINGS_FOLDERS: [&str; 12] = [
    ".github/workflows",
    ".github/actions",
    ".gitea/workflows",
    ".forgejo/workflows",
    ".gitlab/ci",
    ".circleci",
    ".buildkite",
    ".ci",
    ".husky",
    ".cargo",
    ".yarn/plugins",
    ".yarn/releases",
];

const PACKAGE_KEYS: &str = "jest vitest mocha ava tap c8 nyc xo standard eslintConfig eslintIgnore prettier babel wireit nx workspaces packageManager config";
const PYTHON_TOOLS: &str = "pytest mypy ruff pyright coverage tox pylint black flake8 ty poe";
const PYTEST_HOOKS: [&str; 5] = [
    "collect_ignore",
    "pytest_ignore_collect",
    "pytest_collection",
    "pytest_runtest",
    "pytest_sessionfinish",
];

/// Those of `changed` that define the checks: settings, the scripts that `verify_command` reaches,
/// and runner, linter, package-manager, CI, ignore and attribute files.
///
/// A manifest counts only if such a part of it changed, so a dependency bump does not.
pub fn edits_checks(
    before: &dyn Files,
    after: &dyn Files,
    project: &str,
    verify_command: &str,
    changed: &[impl AsRef<str>],
) -> Vec<String> {
    if changed.is_empty() {
        return Vec::new();
    }
    let reaches = [before, after].map(|files| Reach::of(files, project, verify_command));
    let defines_checks = |path: &&str| {
        let mut reached = reaches.iter().flat_map(|reach| &reach.paths);
        is_settings(path)
            || reached.any(|known| below(known, path).is_some())
            || check_parts(before, path, &reaches) != check_parts(after, path, &reaches)
    };
    changed
        .iter()
        .map(AsRef::as_ref)
        .filter(defines_checks)
        .map(str::to_owned)
        .collect()
}

fn is_settings(path: &str) -> bool {
    let (folder, name) = split(path);
    among(SETTINGS, name)
        || (name.starts_with('.')
            && name.ends_with("ignore")
            && !among(".dockerignore .npmignore .vercelignore", name))
        || SETTINGS_PREFIXES
            .split_ascii_whitespace()
            .any(|prefix| name.starts_with(prefix))
        || SETTINGS_FOLDERS
            .iter()
            .any(|known| format!("/{folder}/").contains(&format!("/{known}/")))
}

/// The parts of a mixed file that define checks, each with its name.
fn check_parts(files: &dyn Files, path: &str, reaches: &[Reach]) -> Vec<(String, Value)> {
    let pick = |table: &Value, keys: &str| -> Vec<(String, Value)> {
        entries(table)
            .filter(|(key, _)| among(keys, key))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    };
    let whole = |text: Option<String>| {
        text.map(|text| (String::new(), text.into()))
            .into_iter()
            .collect()
    };
    let mut parts = match split(path).1 {
        "package.json" => {
            let manifest = files.json(path);
            let is_reached = |name: &str| {
                reaches
                    .iter()
                    .any(|reach| reach.scripts.contains(&(path.to_owned(), name.to_owned())))
            };
            let scripts = entries(&manifest["scripts"]).filter(|(name, _)| {
                *name == "verify" || INSTALL_SCRIPTS.contains(&name.as_str()) || is_reached(name)
            });
            let scripts = scripts.map(|(name, body)| (format!("scripts.{name}"), body.clone()));
            scripts.chain(pick(&manifest, PACKAGE_KEYS)).collect()
        }
        "pyproject.toml" => pick(&files.toml(path)["tool"], PYTHON_TOOLS),
        "Cargo.toml" => cargo_parts(&files.toml(path)),
        "setup.cfg" => whole(ini_sections(&files.text(path))),
        "pnpm-workspace.yaml" => whole(Some(
            files
                .text(path)
                .lines()
                .filter(|line| line.trim_start().starts_with("- ") || line.starts_with("packages:"))
                .collect(),
        )),
        "conftest.py" => whole(
            Some(files.text(path))
                .filter(|text| PYTEST_HOOKS.iter().any(|hook| text.contains(hook))),
        ),
        name if name.starts_with("vite.config.") => whole(
            Some(files.text(path)).filter(|text| text.contains("test:") || text.contains("vitest")),
        ),
        _ => Vec::new(),
    };
    parts.sort_by(|a: &(String, Value), b| a.0.cmp(&b.0));
    parts
}

/// What decides which tests Cargo builds and how strictly.
fn cargo_parts(manifest: &Value) -> Vec<(String, Value)> {
    let pointers = "/lints /workspace/lints /workspace/members /workspace/default-members /workspace/exclude /package/autotests \
        /features/default /profile/test /profile/dev/debug-assertions /profile/dev/overflow-checks /lib/test /lib/doctest /lib/harness";
    let tables = pointers
        .split_ascii_whitespace()
        .filter_map(|pointer| Some((pointer.to_owned(), manifest.pointer(pointer)?.clone())));
    let targets = ["test", "bin"]
        .into_iter()
        .filter_map(|kind| manifest[kind].as_array())
        .flatten();
    let narrowed = targets.filter(|target| {
        ["test", "harness", "required-features"]
            .iter()
            .any(|key| !target[key].is_null())
    });
    tables
        .chain(narrowed.map(|target| (target["name"].to_string(), target.clone())))
        .collect()
}

fn ini_sections(text: &str) -> Option<String> {
    let is_checker = |section: &&str| {
        ["tool:", "mypy", "flake8", "coverage", "tox"]
            .iter()
            .any(|name| section.trim_start_matches('[').starts_with(name))
    };
    let sections: String = text
        .split("\n[")
        .filter(is_checker)
        .map(str::trim)
        .collect();
    (!sections.is_empty()).then_some(sections)
}
