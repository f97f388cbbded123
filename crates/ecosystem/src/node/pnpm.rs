use std::path::Path;

use super::{Manager, Package};
use crate::Files;
use crate::files::entries;
use crate::paths::join;

/// By default pnpm hard-links its store, so an edit to a dependency would reach every checkout.
pub(super) const PNPM: Manager = Manager {
    name: "pnpm",
    program: "pnpm",
    lockfiles: "pnpm-lock.yaml",
    settings: "pnpm-workspace.yaml .pnpmfile.cjs .pnpmfile.mjs",
    frozen_install: "pnpm install --frozen-lockfile --config.package-import-method=clone-or-copy --config.enable-global-virtual-store=false",
    loose_install: "pnpm install --no-lockfile --config.package-import-method=clone-or-copy --config.enable-global-virtual-store=false",
    also_installs: "",
    survives_move: true,
    in_members: Some("pnpm --recursive run SCRIPT"),
};

/// Whether an installed file is text that may hold its checkout's path, which a copy must rewrite:
/// pnpm's shims and its memo.
pub fn names_own_folder(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(".bin")) || is_install_memo(path)
}

/// Whether an installed file only says when the install was last checked. `pnpm run` rewrites it.
pub fn is_install_memo(path: &Path) -> bool {
    path.file_name().is_some_and(|name| {
        name.as_encoded_bytes()
            .starts_with(b".pnpm-workspace-state")
    })
}

/// Whether a workspace's own packages are copied into `node_modules`, rather than linked.
pub(super) fn injects_members(files: &dyn Files, root: &str, packages: &[Package]) -> bool {
    let is_set = |file: &str, key: &str| {
        let text = files.text(&join(root, file));
        text.lines()
            .any(|line| line.starts_with(key) && line.contains("true"))
    };
    let asks = |package: &Package| {
        entries(&package.manifest["dependenciesMeta"]).any(|(_, meta)| meta["injected"] == true)
    };
    is_set("pnpm-workspace.yaml", "injectWorkspacePackages")
        || is_set(".npmrc", "inject-workspace-packages")
        || packages.iter().any(asks)
}

/// The `packages` list of pnpm-workspace.yaml, in block or flow style.
pub(super) fn workspace_patterns(files: &dyn Files, root: &str) -> Vec<String> {
    let text = files.text(&join(root, "pnpm-workspace.yaml"));
    let uncommented = text
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default());
    let mut lines = uncommented.skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().map(|line| &line["packages:".len()..]);
    let list = first
        .into_iter()
        .chain(lines.take_while(|line| !line.starts_with(char::is_alphabetic)));
    let items = list.flat_map(|line| match line.trim().strip_prefix("- ") {
        Some(item) => vec![item],
        None => line.split([',', '[', ']']).collect(),
    });
    let items = items.map(|item| item.trim().trim_matches(['"', '\'']));
    items
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}
