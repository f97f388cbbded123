//! The Docker Compose backend. Each Compose file becomes one project for the length of a run.

mod engine;
mod isolate;

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ibni_process::{Child, HeldFile, Listener, Scope};

pub(crate) use engine::Engine;
use engine::output_of;
use isolate::{HOST, Published, isolate};

use crate::leftover::Leftover;
use crate::variables::{address_variables, apply_variables};
use crate::{Backend, ComposeService, Launch, LaunchError, Service, Site, Start};

/// The projects of one environment, by file.
#[derive(Default)]
pub(crate) struct Projects(HashMap<Option<PathBuf>, Arc<Project>>);

impl Projects {
    /// `started` is every service of the environment, with its port.
    pub(crate) fn backend(
        &mut self,
        container: &ComposeService,
        started: &[(&Service, u16)],
        site: &Site,
    ) -> Arc<dyn Backend> {
        let file = &container.file;
        let project = self
            .0
            .entry(file.clone())
            .or_insert_with(|| Arc::new(Project::new(file, started, site)));
        Arc::new(Container {
            project: Arc::clone(project),
            service: container.service.clone(),
        })
    }
}

#[derive(Debug)]
struct Project {
    name: String,
    file: Option<PathBuf>,
    site: Site,
    published: Vec<Published>,
    /// Also makes containers start one at a time, since two would race to create the network.
    created: Mutex<Option<Created>>,
}

#[derive(Debug)]
struct Created {
    engine: Engine,
    /// It holds the values of env files, so it is never written to disk.
    model: Vec<u8>,
    note: HeldFile,
}

impl Project {
    fn new(file: &Option<PathBuf>, started: &[(&Service, u16)], site: &Site) -> Self {
        let in_file = |service: &'_ Service| match &service.start {
            Start::Compose(container) if container.file == *file => Some(container.clone()),
            _ => None,
        };
        let from_inside = |&(service, port): &(&Service, u16)| {
            let (host, port) = in_file(service).map_or((HOST.into(), port), |container| {
                (container.service, container.port)
            });
            address_variables(&service.name, &format!("http://{host}:{port}"))
        };
        let publish = |&(service, outside): &(&Service, u16)| {
            let container = in_file(service)?;
            let needs = started
                .iter()
                .filter(|(other, _)| service.needs.contains(&other.name));
            let mut variables: Vec<_> = needs.flat_map(from_inside).collect();
            let mut env = site.env.clone();
            env.extend(variables.iter().cloned());
            apply_variables(&mut env, &service.env);
            variables.extend(
                service
                    .env
                    .keys()
                    .filter_map(|name| Some((name.clone(), env.get_str(name)?.into()))),
            );
            Some(Published {
                service: container.service,
                inside: container.port,
                outside,
                variables,
            })
        };
        Self {
            name: format!(
                "ibni-{:016x}",
                RandomState::new().hash_one(std::process::id())
            ),
            file: file.clone(),
            site: site.clone(),
            published: started.iter().filter_map(publish).collect(),
            created: Mutex::new(None),
        }
    }

    fn create(&self, Launch { scope, cancel, .. }: &Launch<'_>) -> Result<Created, LaunchError> {
        let engine = Engine::find(&self.site.env, scope, cancel)?;
        let compose = || {
            engine
                .command(&self.site.dir, &self.site.env)
                .args(["--project-name", &self.name])
        };
        let file = self
            .file
            .iter()
            .flat_map(|file| ["--file".as_ref(), file.as_os_str()]);
        let services = self.published.iter().map(|port| &port.service);
        let config = compose()
            .args(file)
            .args(["config", "--format", "json", "--"])
            .args(services);
        let mut model = serde_json::from_slice(&output_of(config, scope, cancel)?)?;
        isolate(&mut model, &self.name, &self.published)?;

        output_of(compose().arg("ls"), scope, cancel).map_err(|reason| {
            format!(
                "no container engine answers ({reason}); start one, or start the service with `run`"
            )
        })?;
        let note = Leftover::Containers {
            engine: engine.clone(),
            project: self.name.clone(),
        }
        .note(&self.site.ledger_dir)?;
        Ok(Created {
            engine,
            model: serde_json::to_vec(&model)?,
            note,
        })
    }

    fn created(&self) -> MutexGuard<'_, Option<Created>> {
        self.created.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug)]
struct Container {
    project: Arc<Project>,
    service: String,
}

impl Backend for Container {
    fn launch(&self, launch: &Launch<'_>) -> Result<Child, LaunchError> {
        let Launch {
            scope,
            log,
            cancel,
            timeout,
            ..
        } = *launch;
        let (Project { name, site, .. }, service) = (&*self.project, self.service.as_str());
        let mut created = self.project.created();
        let Created { engine, model, .. } = match &mut *created {
            Some(created) => created,
            none => none.insert(self.project.create(launch)?),
        };
        let env = &site.env;
        let compose = || {
            engine
                .command(&site.dir, env)
                .args(["--project-name", name])
                .timeout(timeout)
        };
        let up = compose()
            .args([
                "--file",
                "-",
                "up",
                "--wait",
                "--no-recreate",
                "--",
                service,
            ])
            .stdin(&*model);
        let exit = scope.run(&up, log, cancel)?.exit;
        if !exit.success() {
            scope.run(
                &compose().args(["logs", "--no-color", "--tail", "200"]),
                log,
                cancel,
            )?;
            return Err(format!("`compose up` {exit}").into());
        }
        Ok(scope.spawn(&engine.follower(name, service, env), log)?)
    }

    /// The listener is the engine's. Had the port been taken, `up` would have failed.
    fn listener(&self, _child: &Child, _port: u16) -> Listener {
        Listener::Unknown
    }

    fn take_down(&self, scope: &Scope) -> Result<(), String> {
        let Some(Created { engine, note, .. }) = self.project.created().take() else {
            return Ok(());
        };
        engine
            .remove(&self.project.name, &self.project.site.env, scope)
            .inspect(|()| note.remove())
    }
}
