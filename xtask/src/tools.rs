//! Programs that the chores need, and how to get those that are missing.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use ibni_process::Env;

use crate::project::{command, run, target_dir};

/// Where a program comes from. All but `System` install below `target/tools`.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    /// Debian's packages, and Homebrew's.
    System(&'static str, &'static str),
    Npm(&'static str),
    PyPi(&'static str),
    CondaForge(&'static str),
    CratesIo(&'static str),
}

/// A program's name, or several of which any will do, and where to get it.
pub(crate) type Tool = (&'static str, Source);

/// What the demo and the default tests need.
pub(crate) const BASIC: &[Tool] = &[
    ("git", Source::System("git", "git")),
    ("ps", Source::System("procps", "")),
    ("npm", Source::System("nodejs npm", "node")),
    (
        "chromium-headless-shell chromium chromium-browser google-chrome",
        Source::System("chromium-headless-shell", "chromium"),
    ),
];

/// A shelf of programs: those on `PATH`, and those installed for this checkout.
pub(crate) struct Tools {
    dir: PathBuf,
    env: Env,
}

impl Tools {
    pub(crate) fn new() -> Self {
        let dir = std::env::var_os("IBNI_TOOLS")
            .map_or_else(|| target_dir().join("tools"), PathBuf::from);
        let mut env: Env = std::env::vars_os().collect();
        let own = [
            "npm/node_modules/.bin",
            "python/bin",
            "conda/bin",
            "cargo/bin",
        ]
        .map(|bin| dir.join(bin));
        let path = std::env::split_paths(env.get("PATH").unwrap_or_default())
            .chain(own)
            .collect::<Vec<_>>();
        env.set("PATH", std::env::join_paths(path).unwrap_or_default());
        Self { dir, env }
    }

    /// `PATH`, with the installed programs on it.
    pub(crate) fn path(&self) -> OsString {
        self.env.get("PATH").unwrap_or_default().to_owned()
    }

    /// Installs whichever of `tools` are missing.
    pub(crate) fn ensure(&self, tools: &[Tool]) -> Result<()> {
        let is_missing =
            |(names, _): &&Tool| names.split(' ').all(|name| self.env.which(name).is_none());
        let missing: Vec<&Tool> = tools.iter().filter(is_missing).collect();
        if !missing.is_empty() {
            ask(&missing
                .iter()
                .map(|(names, _)| names.replace(' ', " or "))
                .collect::<Vec<_>>()
                .join(", "))?;
        }
        for tool in missing {
            // An earlier package may have brought this one along.
            if is_missing(&tool) {
                self.install(tool.1)?;
            }
        }
        Ok(())
    }

    /// A folder whose `node_modules` has these packages. Their programs stay off `PATH`.
    pub(crate) fn npm_prefix(&self, name: &str, packages: &str) -> Result<PathBuf> {
        let prefix = self.dir.join(name);
        let receipt = prefix.join("installed");
        if std::fs::read_to_string(&receipt).ok().as_deref() != Some(packages) {
            ask(packages)?;
            run(command(&format!(
                "npm install --no-audit --no-fund {packages} --prefix"
            ))
            .arg(&prefix))?;
            fs_err::write(receipt, packages)?;
        }
        Ok(prefix)
    }

    /// A folder with this package from conda-forge. Its programs stay off `PATH`.
    pub(crate) fn conda_prefix(&self, name: &str, package: &str) -> Result<PathBuf> {
        let prefix = self.dir.join(name);
        if !prefix.join("bin").join(name).exists() {
            ask(package)?;
            self.conda_install(package, &prefix)?;
        }
        Ok(prefix)
    }

    fn conda_install(&self, package: &str, prefix: &Path) -> Result<()> {
        ensure!(
            self.env.which("micromamba").is_some(),
            "this needs {package}; install micromamba, so that it can be had from conda-forge"
        );
        let verb = if prefix.exists() { "install" } else { "create" };
        run(command(&format!("micromamba {verb} --yes --quiet --override-channels --channel conda-forge {package} --prefix")).arg(prefix))
    }

    fn install(&self, source: Source) -> Result<()> {
        match source {
            Source::System(debian, _) if self.env.which("apt-get").is_some() => {
                let apt = format!(
                    "{} env DEBIAN_FRONTEND=noninteractive apt-get -qq",
                    if is_root() { "" } else { "sudo" }
                );
                run(&mut command(&format!("{apt} update")))?;
                run(&mut command(&format!(
                    "{apt} install --yes --no-install-recommends {debian}"
                )))
            }
            Source::System(_, brew) if self.env.which("brew").is_some() => {
                run(&mut command(&format!("brew install {brew}")))
            }
            Source::System(debian, _) => {
                bail!("install {debian} with your system's package manager, then try again")
            }
            Source::Npm(package) => run(command(&format!(
                "npm install --no-audit --no-fund {package} --prefix"
            ))
            .arg(self.dir.join("npm"))),
            Source::PyPi(package) => {
                let venv = self.dir.join("python");
                if !venv.join("bin/pip").exists() {
                    run(command("python3 -m venv").arg(&venv))?;
                }
                run(std::process::Command::new(venv.join("bin/pip"))
                    .args(["install", "--quiet", package]))
            }
            Source::CratesIo(package) => run(command(&format!(
                "cargo install --locked --ignore-rust-version {package} --root"
            ))
            .arg(self.dir.join("cargo"))),
            Source::CondaForge(package) => self.conda_install(package, &self.dir.join("conda")),
        }
    }
}

fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

fn ask(what: &str) -> Result<()> {
    if is_root() || std::env::var_os("CI").is_some() {
        return Ok(());
    }
    ensure!(
        std::io::stdin().is_terminal(),
        "this needs {what}; run it at a terminal or with CI=true to have them installed"
    );
    eprint!("This needs {what}. Install now? [y/N] ");
    let answer = std::io::stdin()
        .lines()
        .next()
        .transpose()?
        .unwrap_or_default();
    ensure!(
        answer.trim().to_lowercase().starts_with('y'),
        "install {what}, then try again"
    );
    Ok(())
}
