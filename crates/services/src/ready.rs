//! Waits until a started service is ready.

use std::time::{Duration, Instant};

use ibni_process::{Child, Command, Exit, Listener, plain};

use crate::{Backend, Launch, Problem, Ready, probe};

pub(crate) struct Waiter<'a> {
    pub(crate) launch: &'a Launch<'a>,
    pub(crate) backend: &'a dyn Backend,
    pub(crate) child: &'a Child,
    pub(crate) began: Instant,
}

/// What one look at a service found.
enum Look {
    Ready,
    NotYet(String),
    /// Time ran out in the middle of it, so an earlier look says more.
    CutShort(String),
}

impl Waiter<'_> {
    /// Returns who listens on its port, which is never a stranger.
    pub(crate) fn wait(&self) -> Result<Listener, Problem> {
        let (mut listener, mut last_seen) = (Listener::Nobody, None);
        loop {
            match self.look(&mut listener)? {
                Look::Ready => return self.check_alive().map(|()| listener),
                Look::NotYet(seen) => last_seen = Some(seen),
                Look::CutShort(seen)
                    if last_seen
                        .as_deref()
                        .is_none_or(|last| last == self.no_listener()) =>
                {
                    last_seen = Some(seen)
                }
                Look::CutShort(_) => {}
            }
            // Quick services are noticed at once, and slow ones are not pestered.
            let pause = (self.began.elapsed() / 20)
                .clamp(Duration::from_millis(5), Duration::from_millis(100));
            self.child.wait_timeout(pause);
            self.check_alive()?;
            if self.time_left().is_zero() {
                return Err(self.never_ready(last_seen.unwrap_or_default()));
            }
        }
    }

    fn look(&self, listener: &mut Listener) -> Result<Look, Problem> {
        let port = self.launch.port;
        if let Ready::Command(script) = &self.launch.service.ready {
            let look = self.run(script)?;
            if matches!(look, Look::Ready) && probe::connect(port).is_some() {
                *listener = self.listener()?;
            }
            return Ok(look);
        }
        let Some(stream) = probe::connect(port) else {
            return Ok(Look::NotYet(self.no_listener()));
        };
        if *listener == Listener::Nobody {
            *listener = self.listener()?;
        }
        Ok(match &self.launch.service.ready {
            Ready::Http(path) => match probe::http_status(stream, path, || self.is_worth_waiting())
            {
                Ok(200..400) => Look::Ready,
                Ok(status) => Look::NotYet(format!("GET {path} answered {status}")),
                Err(error) if self.is_worth_waiting() => {
                    Look::NotYet(format!("GET {path}: {error}"))
                }
                Err(error) => Look::CutShort(format!("GET {path}: {error}")),
            },
            _ if *listener == Listener::Ours || probe::stays_open(port) => Look::Ready,
            _ => Look::NotYet(format!("port {port} closes every connection")),
        })
    }

    fn run(&self, script: &str) -> Result<Look, Problem> {
        let Launch {
            scope,
            dir,
            env,
            cancel,
            log,
            ..
        } = self.launch;
        let command = Command::shell(script, dir, env).timeout(self.time_left());
        let ran = scope
            .capture(&command, cancel)
            .map_err(|error| Problem::CouldNotStart {
                reason: error.to_string(),
            })?;
        let output = log.redactor().redact(&plain(&String::from_utf8_lossy(
            &[ran.stdout, ran.stderr].concat(),
        )));
        let last_line: String = output
            .trim_end()
            .lines()
            .last()
            .unwrap_or("no output")
            .chars()
            .take(200)
            .collect();
        let seen = format!("its check {} ({last_line})", ran.exit);
        Ok(match ran.exit {
            Exit::Code(0) => Look::Ready,
            Exit::TimedOut => Look::CutShort(seen),
            _ => Look::NotYet(seen),
        })
    }

    /// Whose listener took the connection just made.
    fn listener(&self) -> Result<Listener, Problem> {
        let port = self.launch.port;
        // A socket that is handed to a new process while the table is read looks foreign once.
        match (0..3)
            .map(|_| self.backend.listener(self.child, port))
            .find(|&listener| listener != Listener::Stranger)
        {
            Some(Listener::Nobody) => Ok(Listener::Unknown),
            Some(listener) => Ok(listener),
            None => Err(Problem::PortTaken { port }),
        }
    }

    fn check_alive(&self) -> Result<(), Problem> {
        match self.child.try_wait() {
            _ if self.launch.cancel.is_cancelled() => Err(Problem::Cancelled),
            Some(exit) => Err(Problem::EndedEarly { exit }),
            None => Ok(()),
        }
    }

    fn is_worth_waiting(&self) -> bool {
        self.check_alive().is_ok() && !self.time_left().is_zero()
    }

    fn time_left(&self) -> Duration {
        self.launch.timeout.saturating_sub(self.began.elapsed())
    }

    fn no_listener(&self) -> String {
        format!("nothing listens on port {}", self.launch.port)
    }

    fn never_ready(&self, mut last_seen: String) -> Problem {
        let ports = self.child.ports();
        if let Some(other) = ports.first().filter(|_| !ports.contains(&self.launch.port)) {
            last_seen += &format!("; it listens on port {other} instead, so make it use $PORT");
        }
        Problem::NeverReady {
            seconds: self.launch.timeout.as_secs(),
            last_seen,
        }
    }
}
