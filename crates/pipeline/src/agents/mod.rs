//! Installing ibni into agent hosts, and seeing that its guard works there.

use std::path::Path;

pub use ibni_hosts::HostId;
use ibni_hosts::install::{self, InstallError, Place};
pub use ibni_hosts::install::{Action, Edit};
use ibni_process::{Cancel, Containment, Scope};
use serde::Serialize;

use crate::doctor::{Diagnosis, Health};
use crate::{Checkout, Error, Ibni, Result};

/// What to install, or to take out.
#[derive(Clone, Debug, Default)]
pub struct InstallOptions {
    /// The hosts. If none, an install takes those on `PATH` and an uninstall takes all.
    pub hosts: Vec<HostId>,
    /// Take ibni out instead.
    pub remove: bool,
    /// Only say what would change.
    pub dry_run: bool,
}

/// What was done to each host, or would be.
#[derive(Clone, Debug, Serialize)]
pub struct Installed {
    /// Whether nothing was written.
    pub dry_run: bool,
    /// The hosts.
    pub hosts: Vec<HostEdits>,
    /// Things worth knowing.
    pub notes: Vec<String>,
}

/// One host's files.
#[derive(Clone, Debug, Serialize)]
pub struct HostEdits {
    /// The host.
    pub host: HostId,
    /// What happens to each.
    pub files: Vec<Edit>,
    /// How to begin, after an install.
    pub next: Option<&'static str>,
}

impl Ibni {
    /// Installs or uninstalls for a checkout's repository, or with none, for all the user's.
    pub fn install(
        &self,
        checkout: Option<&Checkout<'_>>,
        options: &InstallOptions,
    ) -> Result<Installed> {
        let plan = if options.remove {
            install::uninstall
        } else {
            install::install
        };
        let edits = |host: HostId| {
            let files = self.at_place(checkout, |place| plan(host, place))?;
            Ok(HostEdits {
                host,
                files,
                next: (!options.remove).then(|| host.host().first_use()),
            })
        };
        let hosts = self
            .hosts_for(options)?
            .into_iter()
            .map(edits)
            .collect::<Result<Vec<_>>>()?;
        for edit in hosts
            .iter()
            .flat_map(|host| &host.files)
            .filter(|_| !options.dry_run)
        {
            edit.apply().map_err(InstallError::Io)?;
        }
        let is_lost = !options.remove && self.env.which("ibni").is_none();
        let notes = Vec::from_iter(is_lost.then(|| {
            "`ibni` is not on PATH; until it is, the commands and the guard will not work".into()
        }));
        Ok(Installed {
            dry_run: options.dry_run,
            hosts,
            notes,
        })
    }

    fn hosts_for(&self, options: &InstallOptions) -> Result<Vec<HostId>> {
        let wanted = |host: &HostId| match options.hosts.as_slice() {
            [] => options.remove || self.env.which(host.as_str()).is_some(),
            named => named.contains(host),
        };
        let hosts: Vec<_> = HostId::ALL.into_iter().filter(wanted).collect();
        match hosts.is_empty() {
            true => Err(Error::input(
                "no_host",
                "no agent host is on PATH; name one with --host claude, codex or opencode",
            )),
            false => Ok(hosts),
        }
    }

    fn at_place<T>(
        &self,
        checkout: Option<&Checkout<'_>>,
        then: impl FnOnce(&Place<'_>) -> T,
    ) -> T {
        let state = &self.home.state;
        then(&Place {
            project: checkout.map(|checkout| checkout.repo.root()),
            worktrees: &state.join("repositories"),
            runs: &state.join("runs"),
            env: &self.env,
        })
    }

    pub(crate) fn diagnose_agents(&self, checkout: Option<&Checkout<'_>>) -> Vec<Diagnosis> {
        let diagnose = |place: &Place<'_>, host: HostId| {
            let (health, found) = match install::is_hooked(host, place) {
                true => (
                    Health::Failed,
                    self.guard_refuses(host, place.project.unwrap_or(&self.home.state)),
                ),
                false => {
                    self.env.which(host.as_str())?;
                    let message = format!(
                        "{} has no ibni hook here; run `ibni install --host {host}`",
                        host.title()
                    );
                    (Health::Warning, Err(Error::environment("no_hook", message)))
                }
            };
            Some(
                match host.host().obstacle(place).filter(|_| found.is_ok()) {
                    Some(it) => Diagnosis::of(
                        host.as_str(),
                        Health::Warning,
                        Err(Error::environment("hook_off", it.cause).hint(it.fix)),
                    ),
                    None => Diagnosis::of(host.as_str(), health, found),
                },
            )
        };
        self.at_place(checkout, |place| {
            HostId::ALL
                .into_iter()
                .filter_map(|host| diagnose(place, host))
                .collect()
        })
    }

    /// Hooks fail open, so only a refusal shows that one works.
    fn guard_refuses(&self, host: HostId, dir: &Path) -> Result<String> {
        let scope = Scope::open(self.runs.scope_ledger(), Containment::ProcessGroup)?;
        let ran = scope.capture(&install::probe(host, dir, &self.env), &Cancel::new())?;
        if ran.exit.success() && install::refuses(&ran.stdout) {
            return Ok("the hook refused a force push".into());
        }
        let message = format!(
            "`{}` {} and let a force push through",
            install::hook_command(host),
            ran.exit
        );
        Err(Error::environment("hook_fails", message)
            .hint("put this version of ibni first on PATH"))
    }
}

impl From<InstallError> for Error {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::Malformed { .. } => Self::input("bad_host_settings", error),
            _ => Self::environment("install", error),
        }
    }
}
