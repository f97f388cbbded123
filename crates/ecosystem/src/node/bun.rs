use super::Manager;

/// On Linux, Bun hard-links its cache by default, so an edit would reach every checkout.
const INSTALLS: [&str; 2] = if cfg!(target_os = "macos") {
    ["bun install --frozen-lockfile", "bun install --no-save"]
} else {
    [
        "bun install --frozen-lockfile --backend=copyfile",
        "bun install --no-save --backend=copyfile",
    ]
};

pub(super) const BUN: Manager = Manager {
    name: "bun",
    program: "bun",
    lockfiles: "bun.lock bun.lockb",
    settings: "bunfig.toml",
    frozen_install: INSTALLS[0],
    loose_install: INSTALLS[1],
    also_installs: "",
    survives_move: true,
    in_members: None,
};
