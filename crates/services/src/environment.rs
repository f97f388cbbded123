use std::collections::BTreeMap;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use ibni_process::{Cancel, Env, Scope};

use crate::backend::Process;
use crate::leftover::DataRoot;
use crate::member::Member;
use crate::variables::address_variables;
use crate::{
    Backend, Event, Failure, Plan, Problem, Report, Service, ServiceReport, Site, Start, State,
    compose,
};

const WATCH_EVERY: Duration = Duration::from_millis(25);

/// Why an environment could not even be tried. A service that fails is a [`Failure`].
#[derive(Debug, thiserror::Error)]
pub enum ServicesError {
    /// The site has too few ports.
    #[error("the services need {needed} ports, but were given {given}")]
    TooFewPorts {
        /// How many the plan takes.
        needed: usize,
        /// How many the site has.
        given: usize,
    },
    /// A folder of the site cannot be used.
    #[error(
        "cannot keep the services' files: {0}; check that the disk has room and the folder is writable"
    )]
    Io(#[from] io::Error),
}

/// The services of one run. Dropping it takes them down.
#[derive(Debug)]
pub struct Environment<'scope> {
    plan: Plan,
    site: Site,
    scope: &'scope Scope,
    /// Those of the plan that are started.
    members: Vec<Member>,
    data: Option<DataRoot>,
    trouble: OnceLock<(String, Problem)>,
}

impl<'scope> Environment<'scope> {
    /// Starts the services in `scope`, side by side as far as their needs allow. Returns when all
    /// are ready or one has failed; [`supervise`](Self::supervise) tells which.
    pub fn start(
        plan: &Plan,
        site: &Site,
        scope: &'scope Scope,
        cancel: &Cancel,
        on_event: impl Fn(Event<'_>) + Sync,
    ) -> Result<Self, ServicesError> {
        let (needed, given) = (plan.ports_needed(), site.ports.len());
        if given < needed {
            return Err(ServicesError::TooFewPorts { needed, given });
        }
        let environment = Self {
            plan: plan.clone(),
            site: site.clone(),
            scope,
            members: members(plan, site),
            data: (needed > 0).then(|| DataRoot::create(site)).transpose()?,
            trouble: OnceLock::new(),
        };
        environment.watch(cancel, |give_up| {
            environment.bring_all_up(give_up, &on_event)
        });
        Ok(environment)
    }

    /// Runs `work` if every service is ready, and fails if one has died by its end. The flag that
    /// `work` is given is raised when `cancel` is, or as soon as a service dies.
    pub fn supervise<T>(
        &self,
        cancel: &Cancel,
        work: impl FnOnce(&Cancel) -> T,
    ) -> Result<T, Failure> {
        self.check()?;
        let result = self.watch(cancel, work);
        self.look_for(Member::loss_of_port);
        self.check().map(|()| result)
    }

    /// Whether every service got ready and still runs.
    pub fn check(&self) -> Result<(), Failure> {
        self.look_for(Member::death);
        match self
            .trouble
            .get()
            .and_then(|(name, problem)| Some((self.member(name)?, problem)))
        {
            Some((member, problem)) => Err(member.failure(problem.clone(), &self.site.redactor)),
            None => Ok(()),
        }
    }

    /// Where a service answers, once it is ready.
    pub fn url(&self, service: &str) -> Option<&str> {
        match &self
            .plan
            .services()
            .iter()
            .find(|known| known.name == service)?
            .start
        {
            Start::Named(url) => Some(url),
            _ => Some(&self.member(service)?.answering.get()?.url),
        }
    }

    /// `NAME_URL` and `NAME_PORT` for every service that is ready.
    pub fn variables(&self) -> BTreeMap<String, String> {
        self.plan
            .services()
            .iter()
            .flat_map(|service| self.address_of(service))
            .collect()
    }

    /// Takes everything down.
    pub fn stop(mut self) -> Report {
        let services = self
            .plan
            .services()
            .iter()
            .map(|service| self.report_on(service))
            .collect();
        Report {
            services,
            leftovers: self.take_down(),
        }
    }

    /// Starts each service as soon as the last of its needs is ready.
    fn bring_all_up(&self, give_up: &Cancel, on_event: &(impl Fn(Event<'_>) + Sync)) {
        let services = self.plan.services();
        let mut waiting: Vec<_> = (0..services.len())
            .filter(|&position| !services[position].is_named_only())
            .collect();
        let can_start = |position: &mut usize| {
            self.plan
                .needs_of(*position)
                .iter()
                .all(|&need| self.url(&services[need].name).is_some())
        };
        let (done, any_done) = mpsc::channel();
        thread::scope(|threads| {
            let mut starting = 0;
            loop {
                for position in waiting.extract_if(.., can_start) {
                    starting += 1;
                    let done = done.clone();
                    threads.spawn(move || {
                        let work = AssertUnwindSafe(|| self.bring_up(position, give_up, on_event));
                        done.send(catch_unwind(work))
                    });
                }
                if starting == 0 {
                    break;
                }
                starting -= 1;
                if let Ok(Err(panic)) = any_done.recv() {
                    resume_unwind(panic);
                }
            }
        });
    }

    fn bring_up(&self, position: usize, give_up: &Cancel, on_event: &impl Fn(Event<'_>)) {
        let services = self.plan.services();
        let service = services[position].name.as_str();
        let (Some(member), Some(data)) = (self.member(service), &self.data) else {
            return;
        };
        if give_up.is_cancelled() || self.trouble.get().is_some() {
            return self.note(member, Problem::Cancelled);
        }
        let mut env: Env = self.site.env.clone();
        env.extend(
            self.plan
                .needs_of(position)
                .into_iter()
                .flat_map(|need| self.address_of(&services[need])),
        );
        on_event(Event::Starting { service });
        match member.bring_up(env, data.path(), &self.site, self.scope, give_up) {
            Ok(answering) => on_event(Event::Ready {
                service,
                url: &answering.url,
                after: answering.after,
            }),
            Err(_) if give_up.is_cancelled() => self.note(member, Problem::Cancelled),
            Err(problem) => self.note(member, problem),
        }
    }

    /// Runs `work` with a flag that follows `cancel` and the services' health.
    fn watch<T>(&self, cancel: &Cancel, work: impl FnOnce(&Cancel) -> T) -> T {
        let give_up = &Cancel::new();
        let look = &|| {
            self.look_for(Member::death);
            if cancel.is_cancelled() || self.trouble.get().is_some() {
                give_up.cancel();
            }
        };
        look();
        thread::scope(|threads| {
            let (_working, ended) = mpsc::channel::<()>();
            threads.spawn(move || {
                while ended.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
                    look();
                }
            });
            work(give_up)
        })
    }

    /// In the order of needs, so that a service is blamed before those that fell with it.
    fn look_for(&self, trouble: fn(&Member) -> Option<Problem>) {
        for member in self
            .members
            .iter()
            .take_while(|_| self.trouble.get().is_none())
        {
            if let Some(problem) = trouble(member) {
                self.note(member, problem);
            }
        }
    }

    /// Only the first counts: the rest follow from it.
    fn note(&self, member: &Member, problem: Problem) {
        self.trouble
            .get_or_init(|| (member.service.name.clone(), problem));
    }

    fn member(&self, name: &str) -> Option<&Member> {
        self.members
            .iter()
            .find(|member| member.service.name == name)
    }

    fn address_of(&self, service: &Service) -> Vec<(String, String)> {
        self.url(&service.name)
            .into_iter()
            .flat_map(|url| address_variables(&service.name, url))
            .collect()
    }

    fn report_on(&self, service: &Service) -> ServiceReport {
        let has_failed = self
            .trouble
            .get()
            .is_some_and(|(name, problem)| *name == service.name && *problem != Problem::Cancelled);
        self.member(&service.name)
            .map(|member| member.report(has_failed))
            .unwrap_or_else(|| ServiceReport {
                name: service.name.clone(),
                mode: service.mode,
                state: State::Named,
                url: self
                    .url(&service.name)
                    .map(|url| self.site.redactor.redact(url)),
                ready_ms: None,
                listener_checked: false,
                log: None,
            })
    }

    fn take_down(&mut self) -> Vec<String> {
        let members = std::mem::take(&mut self.members);
        thread::scope(|threads| {
            members
                .iter()
                .for_each(|member| drop(threads.spawn(|| member.stop())))
        });
        let mut leftovers = Vec::new();
        for member in members.iter().rev().filter(|member| member.was_launched()) {
            leftovers.extend(member.backend.take_down(self.scope).err());
            leftovers.extend(member.finish_log().err().map(|error| error.to_string()));
        }
        leftovers.extend(self.data.take().and_then(|data| data.remove().err()));
        leftovers
            .iter()
            .map(|leftover| self.site.redactor.redact(leftover))
            .collect()
    }
}

impl Drop for Environment<'_> {
    fn drop(&mut self) {
        self.take_down();
    }
}

fn members(plan: &Plan, site: &Site) -> Vec<Member> {
    let started = plan
        .services()
        .iter()
        .filter(|service| !service.is_named_only());
    let with_ports: Vec<(&Service, u16)> = started.zip(site.ports.iter().copied()).collect();
    let mut projects = compose::Projects::default();
    let member = |&(service, port): &(&Service, u16)| {
        let backend: Arc<dyn Backend> = match &service.start {
            Start::Process(command) => Arc::new(Process(command.clone())),
            Start::Compose(container) => projects.backend(container, &with_ports, site),
            Start::Custom(backend) => Arc::clone(backend),
            Start::Named(_) => return None,
        };
        Some(Member::new(service.clone(), port, backend))
    };
    with_ports.iter().filter_map(member).collect()
}
