use super::Manager;

/// `--include=dev` overrides an inherited `NODE_ENV=production`.
pub(super) const NPM: Manager = Manager {
    name: "npm",
    program: "npm",
    lockfiles: "package-lock.json npm-shrinkwrap.json",
    settings: "",
    frozen_install: "npm ci --include=dev --no-audit --no-fund",
    loose_install: "npm install --no-package-lock --include=dev --no-audit --no-fund",
    also_installs: "",
    survives_move: true,
    in_members: Some("npm run SCRIPT --workspaces --if-present"),
};
