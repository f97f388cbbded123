use std::path::{Path, PathBuf};

use ibni_process::{Env, Redactor};

/// What an environment is given to work with.
#[derive(Clone, Debug)]
pub struct Site {
    /// The project's folder.
    pub dir: PathBuf,
    /// What every service's variables are added to.
    pub env: Env,
    /// Free ports for the services alone: at least [`Plan::ports_needed`](crate::Plan::ports_needed).
    pub ports: Vec<u16>,
    /// Where `NAME.log` is written for each service. The logs outlive the environment.
    pub log_dir: PathBuf,
    /// Where data folders are made, and later removed. Runs may share it.
    pub data_dir: PathBuf,
    /// Where to note what [`sweep_abandoned`](crate::sweep_abandoned) must clear after a crash.
    pub ledger_dir: PathBuf,
    /// Masks the logs. The secrets among the services' own variables are added to it.
    pub redactor: Redactor,
}

impl Site {
    /// A site that keeps its logs, data and ledger under `state_dir`.
    pub fn new(
        dir: impl AsRef<Path>,
        state_dir: impl AsRef<Path>,
        env: Env,
        ports: impl Into<Vec<u16>>,
    ) -> Self {
        let state_dir = state_dir.as_ref();
        Self {
            dir: dir.as_ref().into(),
            redactor: Redactor::new(&env),
            env,
            ports: ports.into(),
            log_dir: state_dir.join("logs"),
            data_dir: state_dir.join("data"),
            ledger_dir: state_dir.join("ledger"),
        }
    }
}
