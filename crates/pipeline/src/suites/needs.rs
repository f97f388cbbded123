//! The services that a piece of work needs, from settings to a running environment.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use ibni_evidence::{Cleanup, CleanupState};
use ibni_ports::Lease;
use ibni_process::{Cancel, Containment, Env, Redactor, Scope, Slot, Slots};
use ibni_runs::Site;
use ibni_services::{
    ComposeService, Environment, Event, Failure, Mode, Plan, Ready, Report, Service, Start,
};
use ibni_settings as settings;
use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::stage::{Inputs, Stage};
use crate::{Error, Ibni, Result};

/// Lists the shared services whose turn an enclosing run holds, so that a nested one does not wait.
const TURNS: &str = "IBNI_TURNS";

/// Some services, and all that those need.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Needs(BTreeMap<String, settings::Service>);

/// What work is given while its services are up.
pub(crate) struct Up<'a> {
    /// The environment, with each service's address.
    pub(crate) env: Env,
    /// Raised when the run is cancelled or a service dies.
    pub(crate) cancel: &'a Cancel,
    environment: &'a Environment<'a>,
}

/// What came of work that needed services.
pub(crate) struct Served<T> {
    /// What it returned; none if a service never got ready.
    pub(crate) value: Option<T>,
    /// The service that failed, before the work or during it.
    pub(crate) failure: Option<Failure>,
    pub(crate) report: Report,
}

impl Needs {
    pub(crate) fn of(
        known: &BTreeMap<String, settings::Service>,
        wanted: &[impl AsRef<str>],
    ) -> Result<Self> {
        let plan = plan(known, wanted)?;
        let picked = plan
            .services()
            .iter()
            .map(|service| (service.name.clone(), known[&service.name].clone()));
        Ok(Self(picked.collect()))
    }

    pub(crate) fn modes(&self) -> impl Iterator<Item = (&str, Mode)> {
        self.0
            .iter()
            .map(|(name, service)| (name.as_str(), mode(service.mode)))
    }

    /// Whether any of them is shared or remote, and so keeps what a run does to it.
    pub(crate) fn is_shared(&self) -> bool {
        !self.turns().is_empty()
    }

    /// Names each that is not the real thing started afresh, for a run's labels.
    pub(crate) fn labels(&self) -> Vec<String> {
        let label = |(name, mode)| match mode {
            Mode::Isolated => None,
            Mode::Mock => Some(format!("{name} is a mock")),
            Mode::Shared => Some(format!("{name} is shared, not started for this run")),
            Mode::Remote => Some(format!("{name} is remote, not started for this run")),
        };
        self.modes().filter_map(label).collect()
    }

    /// Adds the secrets that their settings hold.
    pub(crate) fn redactor(&self, redactor: Redactor) -> Redactor {
        self.0.values().fold(redactor, |redactor, service| {
            let mut env = Env::from_iter(&service.env);
            env.extend(service.url.iter().map(|url| ("URL", url)));
            redactor.env(&env)
        })
    }

    /// Waits until no other run is using any of the shared or remote ones. Call it once in a job.
    pub(crate) fn take_turn(&self, inputs: &Inputs, site: &Site<'_>) -> Result<Vec<Slot>> {
        let held_already = site.env.get_str(TURNS).unwrap_or_default();
        let label = format!("{} {}", site.run.kind, site.run.id);
        let mut turns = Vec::new();
        // Every run takes them in the same order, so no two wait for each other.
        for turn in self
            .turns()
            .iter()
            .filter(|turn| !held_already.contains(*turn))
        {
            let queue = Slots::new(inputs.open(site)?.home.state.join("turns").join(turn), 1);
            turns.extend(queue.acquire(&label, &Env::new(), site.cancel, |waiting| {
                let user = waiting
                    .holders
                    .first()
                    .map_or("another run", |holder| &holder.label);
                site.doing(format!(
                    "waiting for {user}, which uses the same shared service"
                ));
            })?);
        }
        Ok(turns)
    }

    /// Starts them on a stage, does `work`, and stops them. Their logs go to `services/SIDE` in the
    /// run's folder.
    pub(crate) fn around<T>(
        &self,
        inputs: &Inputs,
        site: &Site<'_>,
        stage: &Stage,
        side: &str,
        work: impl FnOnce(&Up<'_>) -> T,
    ) -> Result<Served<T>> {
        let place = Place {
            dir: stage.dir.clone(),
            env: stage.env.clone(),
            log_dir: site.folder.path().join("services").join(side),
            redactor: stage.log.redactor().clone(),
            fixed_port: None,
        };
        let tell = |event: Event<'_>| match event {
            Event::Starting { service } => site.doing(format!("starting {service}")),
            Event::Ready {
                service,
                url,
                after,
            } => stage.log.note(format!(
                "{service} is ready at {url} after {} ms",
                after.as_millis()
            )),
        };
        self.at(&inputs.open(site)?, place, site.cancel, tell, work)
    }

    pub(super) fn at<T>(
        &self,
        ibni: &Ibni,
        place: Place,
        cancel: &Cancel,
        on_event: impl Fn(Event<'_>) + Sync,
        work: impl FnOnce(&Up<'_>) -> T,
    ) -> Result<Served<T>> {
        let plan = plan(&self.0, &Vec::from_iter(self.0.keys()))?;
        let (ports, _leases) = ports(ibni, &plan, place.fixed_port)?;
        let site = ibni_services::Site {
            data_dir: temporary_dir(&place.env),
            ledger_dir: ibni.runs.scope_ledger(),
            dir: place.dir,
            env: place.env,
            log_dir: place.log_dir,
            redactor: place.redactor,
            ports,
        };
        // A scope of their own, so that stopping them is not counted as the work's leftovers.
        let scope = Scope::open(&site.ledger_dir, Containment::ProcessGroup)?;
        let environment = Environment::start(&plan, &site, &scope, cancel, on_event)
            .map_err(|error| Error::environment("services", error))?;
        let mut value = None;
        let supervised = environment.supervise(cancel, |cancel| {
            let mut env = site.env.clone();
            env.extend(environment.variables());
            if self.is_shared() {
                let enclosing = site.env.get_str(TURNS).map(str::to_owned);
                env.set(
                    TURNS,
                    Vec::from_iter(enclosing.into_iter().chain(self.turns())).join(" "),
                );
            }
            value = Some(work(&Up {
                env,
                cancel,
                environment: &environment,
            }));
        });
        let mut report = environment.stop();
        let survivors = scope.close().survivors.into_iter();
        report.leftovers.extend(survivors.map(|process| {
            format!(
                "process {} ({}) could not be stopped",
                process.pid, process.name
            )
        }));
        Ok(Served {
            value,
            failure: supervised.err(),
            report,
        })
    }

    fn turns(&self) -> BTreeSet<String> {
        self.0
            .values()
            .filter_map(|service| service.url.as_ref())
            .map(digest)
            .collect()
    }
}

/// Where services are started.
pub(super) struct Place {
    pub(super) dir: PathBuf,
    pub(super) env: Env,
    pub(super) log_dir: PathBuf,
    pub(super) redactor: Redactor,
    /// A service that must have a given port, instead of a leased one.
    pub(super) fixed_port: Option<(String, u16)>,
}

impl Up<'_> {
    pub(crate) fn url(&self, service: &str) -> Option<&str> {
        self.environment.url(service)
    }
}

impl<T> Served<T> {
    /// For a verdict.
    pub(crate) fn cleanup(&self) -> Cleanup {
        let state = if self.report.leftovers.is_empty() {
            CleanupState::Done
        } else {
            CleanupState::Failed
        };
        Cleanup { state, stopped: 0 }
    }

    /// The end of a failed service's log, and whatever could not be removed.
    pub(crate) fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(failure) = self
            .failure
            .as_ref()
            .filter(|failure| !failure.log_tail.trim().is_empty())
        {
            lines.push(format!(
                "The log of `{}` ends as follows; the rest is in {}",
                failure.service,
                failure.log.display()
            ));
            lines.extend(
                failure
                    .log_tail
                    .trim()
                    .lines()
                    .map(|line| format!("  {line}")),
            );
        }
        lines.extend(
            self.report
                .leftovers
                .iter()
                .map(|leftover| format!("Clean-up failed: {leftover}")),
        );
        lines
    }
}

/// Unlike the state folder, this has a path short enough for a socket, and a database that runs as
/// another user can reach it.
pub(super) fn temporary_dir(env: &Env) -> PathBuf {
    env.get("TMPDIR")
        .map(PathBuf::from)
        .filter(|dir| dir.is_absolute())
        .unwrap_or_else(|| "/tmp".into())
}

/// A port for each service that is started, in the plan's order, and the leases that hold them.
fn ports(ibni: &Ibni, plan: &Plan, fixed: Option<(String, u16)>) -> Result<(Vec<u16>, Vec<Lease>)> {
    let (mut ports, mut leases) = (Vec::new(), Vec::new());
    while ports.len() < plan.ports_needed() {
        let lease = ibni.ports()?.lease()?;
        ports.extend(lease.ports());
        leases.push(lease);
    }
    if let Some((name, port)) = fixed {
        let mut started = plan
            .services()
            .iter()
            .filter(|service| !matches!(service.start, Start::Named(_)));
        if let Some(position) = started.position(|service| service.name == name) {
            ports[position] = port;
        }
    }
    Ok((ports, leases))
}

fn plan(known: &BTreeMap<String, settings::Service>, wanted: &[impl AsRef<str>]) -> Result<Plan> {
    Plan::new(
        known.iter().map(|(name, written)| service(name, written)),
        wanted,
    )
    .map_err(|error| Error::input("bad_settings", error))
}

fn service(name: &str, written: &settings::Service) -> Service {
    let start = match (&written.url, &written.compose) {
        (Some(url), _) => Start::Named(url.clone()),
        (None, Some(compose)) => Start::Compose(ComposeService {
            file: compose.file.as_ref().map(PathBuf::from),
            service: compose.service.clone().unwrap_or_else(|| name.into()),
            port: compose.port,
        }),
        (None, None) => Start::Process(written.run.clone().unwrap_or_default()),
    };
    Service {
        name: name.into(),
        start,
        mode: mode(written.mode),
        ready: match &written.ready {
            None => Ready::Tcp,
            Some(settings::Ready::Path(path)) => Ready::Http(path.clone()),
            Some(settings::Ready::Run(command)) => Ready::Command(command.clone()),
        },
        needs: written.needs.clone(),
        directory: written.directory.clone().unwrap_or_default().into(),
        env: written.env.clone(),
        timeout: Duration::from_secs(written.timeout),
    }
}

fn mode(written: settings::Mode) -> Mode {
    match written {
        settings::Mode::Isolated => Mode::Isolated,
        settings::Mode::Mock => Mode::Mock,
        settings::Mode::Shared => Mode::Shared,
        settings::Mode::Remote => Mode::Remote,
    }
}
