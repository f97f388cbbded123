use super::Manager;
use crate::Files;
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
    // Its shims in `.bin` hold absolute paths.
    survives_move: false,
    in_members: Some("pnpm --recursive run SCRIPT"),
};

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
