//! Tells when a tool has changed, without running it.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::Lookup;
use crate::environment::inherited_path;

/// A version manager, whose shim stays the same while the program behind it changes.
struct Manager {
    /// The variable that names its folder.
    home_variable: &'static str,
    /// Its folder otherwise, below the user's home.
    home: &'static str,
    /// The files in its folder that choose a version.
    choices: &'static [&'static str],
    /// The installed programs in its folder; `*` is any name, and `TOOL` the tool's.
    programs: &'static str,
}

const MANAGERS: [Manager; 5] = [
    Manager {
        home_variable: "RUSTUP_HOME",
        home: ".rustup",
        choices: &["settings.toml"],
        programs: "toolchains/*/bin/TOOL",
    },
    Manager {
        home_variable: "PYENV_ROOT",
        home: ".pyenv",
        choices: &["version"],
        programs: "versions/*/bin/TOOL",
    },
    Manager {
        home_variable: "ASDF_DATA_DIR",
        home: ".asdf",
        choices: &[],
        programs: "installs/*/*/bin/TOOL",
    },
    Manager {
        home_variable: "MISE_DATA_DIR",
        home: ".local/share/mise",
        choices: &[],
        programs: "installs/*/*/bin/TOOL",
    },
    Manager {
        home_variable: "VOLTA_HOME",
        home: ".volta",
        choices: &["tools/user/platform.json"],
        programs: "tools/image/*/*/bin/TOOL",
    },
];

/// Files below the user's home that choose versions.
const HOME_CHOICES: [&str; 4] = [
    ".tool-versions",
    ".python-version",
    ".config/mise/config.toml",
    ".mise.toml",
];

/// Variables that choose versions.
const CHOOSERS: &str = "RUSTUP_TOOLCHAIN PYENV_VERSION GOTOOLCHAIN UV_PYTHON MISE_ENV \
    ASDF_NODEJS_VERSION ASDF_PYTHON_VERSION ASDF_GOLANG_VERSION ASDF_RUST_VERSION \
    MISE_NODE_VERSION MISE_PYTHON_VERSION MISE_GO_VERSION MISE_RUST_VERSION";

/// A digest that changes when any of `tools` is replaced, upgraded or switched, also behind a
/// shim of rustup, pyenv, asdf, mise or Volta. It reads only file metadata.
///
/// A version that the repository itself pins is in [`crate::Unit::inputs`] instead.
pub fn toolchain_fingerprint(tools: &[impl AsRef<str>], inherited: Lookup) -> String {
    let home = PathBuf::from(inherited("HOME").unwrap_or_default());
    let path = inherited_path(inherited);
    let mut files: Vec<_> = HOME_CHOICES.iter().map(|name| home.join(name)).collect();
    for tool in tools.iter().map(AsRef::as_ref) {
        let mut candidates = path.iter().map(|folder| folder.join(tool));
        files.extend(candidates.find(|program| program.is_file()));
        for manager in &MANAGERS {
            let folder = inherited(manager.home_variable)
                .map_or_else(|| home.join(manager.home), PathBuf::from);
            let programs = expand(&folder, &manager.programs.replace("TOOL", tool));
            if programs.iter().any(|program| program.exists()) {
                files.extend(
                    manager
                        .choices
                        .iter()
                        .map(|name| folder.join(name))
                        .chain(programs),
                );
            }
        }
    }
    let mut digest = blake3::Hasher::new();
    for file in files {
        if let Ok(about) = file.metadata() {
            let stamp = (about.ino(), about.len(), about.mtime(), about.mtime_nsec());
            digest.update(format!("{stamp:?}").as_bytes());
        }
    }
    for name in CHOOSERS.split_ascii_whitespace() {
        digest
            .update(inherited(name).unwrap_or_default().as_bytes())
            .update(b"\0");
    }
    digest.finalize().to_hex()[..32].to_owned()
}

fn expand(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    pattern
        .split('/')
        .fold(vec![folder.to_owned()], |found, part| {
            if part != "*" {
                return found.iter().map(|path| path.join(part)).collect();
            }
            let entries = found
                .iter()
                .filter_map(|path| path.read_dir().ok())
                .flatten()
                .flatten();
            let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
            paths.sort();
            paths
        })
}
