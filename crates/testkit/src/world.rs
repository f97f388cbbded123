//! The temporary home and the environment that goes with it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Folder;

/// What a test needs from the host to find its tools and reach their package registries.
const INHERITED: &[&str] = &[
    "PATH",
    "COREPACK_NPM_REGISTRY",
    "CURL_CA_BUNDLE",
    "GOPROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "PIP_CERT",
    "PIP_INDEX_URL",
    "REQUESTS_CA_BUNDLE",
    "RUSTUP_TOOLCHAIN",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "UV_DEFAULT_INDEX",
    "npm_config_registry",
];

/// Toolchains that live in the real home, with the folder each defaults to.
const TOOLCHAIN_HOMES: &[(&str, &str)] = &[("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")];

const GIT_CONFIG: &str = "\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[protocol \"file\"]
allow = always
[maintenance]
auto = false
";

/// A temporary folder with its own home. It is deleted when the last [`Folder`] in it is dropped.
#[derive(Clone, Debug)]
pub struct World {
    _guard: Arc<tempfile::TempDir>,
    root: PathBuf,
    vars: BTreeMap<String, OsString>,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// An empty world.
    pub fn new() -> Self {
        let guard = tempfile::Builder::new()
            .prefix("ibni-test-")
            .tempdir()
            .unwrap();
        let root = guard.path().canonicalize().unwrap();
        let mut vars: BTreeMap<String, OsString> = (INHERITED.iter())
            .filter_map(|name| Some((name.to_string(), std::env::var_os(name)?)))
            .collect();
        for (name, folder) in TOOLCHAIN_HOMES {
            let usual = std::env::home_dir().map(|home| home.join(folder).into());
            vars.extend(
                std::env::var_os(name)
                    .or(usual)
                    .map(|path| (name.to_string(), path)),
            );
        }
        let world = Self {
            _guard: Arc::new(guard),
            root: root.clone(),
            vars,
        }
        .with_var("HOME", root.join("home"))
        .with_var("IBNI_HOME", root.join("state"))
        .with_var("GIT_CEILING_DIRECTORIES", &root)
        .with_var("GIT_CONFIG_NOSYSTEM", "1")
        .with_var("npm_config_update_notifier", "false")
        .with_var("LANG", "C.UTF-8");
        world.folder("home").write(".gitconfig", GIT_CONFIG);
        world
    }

    /// The same world, with one more variable for what runs in it.
    pub fn with_var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.vars.insert(name.to_owned(), value.into());
        self
    }

    /// The whole environment of what runs in it.
    pub fn vars(&self) -> impl Iterator<Item = (OsString, OsString)> + '_ {
        self.vars
            .iter()
            .map(|(name, value)| (name.into(), value.clone()))
    }

    /// A path in the world.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// A folder, made if need be. An absolute path is taken as it is.
    pub fn folder(&self, name: impl AsRef<Path>) -> Folder {
        let path = self.path(name);
        std::fs::create_dir_all(&path).unwrap();
        Folder {
            world: self.clone(),
            path,
        }
    }

    /// A repository with one commit on `main`, and no remote.
    pub fn repository(&self, name: &str, files: &[(&str, &str)]) -> Folder {
        let repository = self.folder(name);
        repository.git(&["init", "--quiet"]);
        for (path, text) in files {
            repository.write(path, text);
        }
        repository.commit("Start");
        repository
    }

    /// A repository whose `main` is pushed to `origin`, a bare repository at `NAME.git`.
    pub fn project(&self, name: &str, files: &[(&str, &str)]) -> Folder {
        let project = self.repository(name, files);
        let origin = self.folder(format!("{name}.git"));
        origin.git(&["init", "--quiet", "--bare"]);
        project.git(&["remote", "add", "origin", origin.path().to_str().unwrap()]);
        project.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
        project
    }
}
