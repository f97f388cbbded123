use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

use ibni_process::{Cancel, Child, Command, Env, Listener, Log, Scope};

use crate::Service;

/// Why a backend could not start a service, with the fix.
pub type LaunchError = Box<dyn std::error::Error + Send + Sync>;

/// All that a backend needs to start one service.
#[derive(Debug)]
pub struct Launch<'a> {
    /// The service.
    pub service: &'a Service,
    /// The loopback port on which it must be reachable.
    pub port: u16,
    /// Its folder.
    pub dir: PathBuf,
    /// Its whole environment: `PORT`, its data folder and its needs' addresses included.
    pub env: Env,
    /// Where its output goes.
    pub log: &'a Log,
    /// Where its commands run.
    pub scope: &'a Scope,
    /// Raised when there is no point in going on.
    pub cancel: &'a Cancel,
    /// How long it has to get ready.
    pub timeout: Duration,
}

/// One way of starting a service.
pub trait Backend: Debug + Send + Sync {
    /// Starts the service. The child it returns must live exactly as long as the service does.
    fn launch(&self, launch: &Launch<'_>) -> Result<Child, LaunchError>;

    /// Whose listener is on the service's port. [`Listener::Nobody`] means "not yet".
    fn listener(&self, child: &Child, port: u16) -> Listener {
        child.listener(port)
    }

    /// Removes what stopping the child did not. It is called for each service that was launched,
    /// with success or not. An error says what is left.
    fn take_down(&self, _scope: &Scope) -> Result<(), String> {
        Ok(())
    }
}

/// The default backend: a shell command.
#[derive(Debug)]
pub(crate) struct Process(pub(crate) String);

impl Backend for Process {
    fn launch(&self, launch: &Launch<'_>) -> Result<Child, LaunchError> {
        Ok(launch.scope.spawn(
            &Command::shell(&self.0, &launch.dir, &launch.env),
            launch.log,
        )?)
    }
}
