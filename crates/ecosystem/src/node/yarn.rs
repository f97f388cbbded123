use super::Manager;
use crate::Files;
use crate::paths::join;

const CLASSIC: Manager = Manager {
    name: "yarn",
    program: "yarn",
    lockfiles: "yarn.lock",
    settings: ".yarnrc",
    frozen_install: "yarn install --frozen-lockfile --non-interactive --production=false",
    loose_install: "yarn install --no-lockfile --non-interactive --production=false",
    also_installs: "",
    survives_move: true,
    in_members: None,
};

/// Yarn 2 and later. It runs no script without a lockfile, so one that it writes must stay.
const BERRY: Manager = Manager {
    name: "yarn-berry",
    settings: ".yarnrc.yml .yarn/patches .yarn/plugins .yarn/releases",
    frozen_install: "yarn install --immutable",
    loose_install: "yarn install --no-immutable",
    also_installs: ".pnp.cjs .pnp.loader.mjs .pnp.data.json .yarn/cache .yarn/unplugged .yarn/install-state.gz",
    survives_move: false,
    in_members: None,
    ..CLASSIC
};

pub(super) fn flavour(files: &dyn Files, root: &str, declared: &str) -> &'static Manager {
    let is_berry = match declared.strip_prefix("yarn@") {
        Some(version) => !version.starts_with("1."),
        None => {
            files.has(&join(root, ".yarnrc.yml"))
                || files
                    .text(&join(root, "yarn.lock"))
                    .contains("\n__metadata:")
        }
    };
    if is_berry { &BERRY } else { &CLASSIC }
}
