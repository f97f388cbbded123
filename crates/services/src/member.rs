//! One service of an environment.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use ibni_process::{Cancel, Child, Env, Listener, Log, Redactor, Scope, plain, tail};

use crate::ready::Waiter;
use crate::variables::{DATA_DIR_VARIABLE, address_variables, apply_variables};
use crate::{Backend, Failure, Launch, Problem, Service, ServiceReport, Site, Start, State, probe};

const TAIL_BYTES: usize = 2_000;
/// How long a port may be closed before that counts, since a development server restarts itself.
const RESTART_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug)]
pub(crate) struct Member {
    pub(crate) service: Service,
    pub(crate) port: u16,
    pub(crate) backend: Arc<dyn Backend>,
    /// Set just before the launch.
    log: OnceLock<Log>,
    child: OnceLock<Child>,
    pub(crate) answering: OnceLock<Answering>,
}

#[derive(Debug)]
pub(crate) struct Answering {
    pub(crate) url: String,
    pub(crate) after: Duration,
    listener: Listener,
}

impl Member {
    pub(crate) fn new(service: Service, port: u16, backend: Arc<dyn Backend>) -> Self {
        Self {
            service,
            port,
            backend,
            log: OnceLock::new(),
            child: OnceLock::new(),
            answering: OnceLock::new(),
        }
    }

    /// `env` already has the addresses of its needs.
    pub(crate) fn bring_up(
        &self,
        mut env: Env,
        data_root: &Path,
        site: &Site,
        scope: &Scope,
        cancel: &Cancel,
    ) -> Result<&Answering, Problem> {
        let (service, port, began) = (&self.service, self.port, Instant::now());
        let could_not_start = |reason: String| Problem::CouldNotStart { reason };
        let data_dir = data_root.join(&service.name);
        DirBuilder::new()
            .mode(0o700)
            .create(&data_dir)
            .map_err(|error| could_not_start(error.to_string()))?;
        env.set("PORT", port.to_string())
            .set(DATA_DIR_VARIABLE, data_dir);
        env.extend(address_variables(
            &service.name,
            &format!("http://127.0.0.1:{port}"),
        ));
        apply_variables(&mut env, &service.env);

        let log = Log::create(
            site.log_dir.join(format!("{}.log", service.name)),
            site.redactor.clone().env(&env),
        );
        let log = log.map_err(|error| could_not_start(error.to_string()))?;
        let log = self.log.get_or_init(|| log);
        // Compose may have started it already, as another container's dependency.
        if !matches!(service.start, Start::Compose(_)) && probe::connect(port).is_some() {
            return Err(Problem::PortTaken { port });
        }

        let dir = site.dir.join(&service.directory);
        let launch = Launch {
            service,
            port,
            dir,
            env,
            log,
            scope,
            cancel,
            timeout: service.timeout,
        };
        let child = self
            .backend
            .launch(&launch)
            .map_err(|error| could_not_start(error.to_string()))?;
        let child = self.child.get_or_init(|| child);
        let listener = Waiter {
            launch: &launch,
            backend: &*self.backend,
            child,
            began,
        }
        .wait()?;
        Ok(self.answering.get_or_init(|| Answering {
            url: probe::url(port),
            after: began.elapsed(),
            listener,
        }))
    }

    pub(crate) fn death(&self) -> Option<Problem> {
        self.answering.get()?;
        self.child
            .get()?
            .try_wait()
            .map(|exit| Problem::Died { exit })
    }

    /// Finds a server that has died under a wrapper that lives on, such as a file watcher.
    pub(crate) fn loss_of_port(&self) -> Option<Problem> {
        let (listener, child, began) = (
            self.answering.get()?.listener,
            self.child.get()?,
            Instant::now(),
        );
        let is_gone = || match listener {
            Listener::Nobody => false,
            // The socket of a process that is exiting still takes connections for a moment.
            Listener::Ours => matches!(
                self.backend.listener(child, self.port),
                Listener::Nobody | Listener::Stranger
            ),
            _ => probe::connect(self.port).is_none(),
        };
        while is_gone() {
            if child.wait_timeout(Duration::from_millis(20)).is_some() {
                break;
            } else if began.elapsed() > RESTART_PATIENCE {
                return Some(Problem::StoppedListening { port: self.port });
            }
        }
        self.death()
    }

    /// Stops it first, so that the log has its last words.
    pub(crate) fn failure(&self, mut problem: Problem, fallback: &Redactor) -> Failure {
        self.stop();
        let log = self.log.get();
        if let Problem::CouldNotStart { reason: text }
        | Problem::NeverReady {
            last_seen: text, ..
        } = &mut problem
        {
            *text = log.map_or(fallback, Log::redactor).redact(text);
        }
        let path = log.map(|log| log.path().to_owned()).unwrap_or_default();
        let log_tail = plain(&tail(&path, TAIL_BYTES).unwrap_or_default());
        Failure {
            service: self.service.name.clone(),
            problem,
            log: path,
            log_tail,
        }
    }

    pub(crate) fn stop(&self) {
        self.child.get().inspect(|child| child.stop());
    }

    pub(crate) fn was_launched(&self) -> bool {
        self.log.get().is_some()
    }

    pub(crate) fn finish_log(&self) -> Result<(), ibni_process::LogError> {
        self.log.get().map_or(Ok(()), Log::finish)
    }

    pub(crate) fn report(&self, has_failed: bool) -> ServiceReport {
        let answering = self.answering.get();
        ServiceReport {
            name: self.service.name.clone(),
            mode: self.service.mode,
            state: match answering {
                _ if has_failed => State::Failed,
                Some(_) => State::Ready,
                None => State::NotReady,
            },
            url: answering.map(|answering| answering.url.clone()),
            ready_ms: answering.map(|answering| answering.after.as_millis() as u64),
            listener_checked: answering
                .is_some_and(|answering| answering.listener == Listener::Ours),
            log: self.log.get().map(|log| log.path().into()),
        }
    }
}
