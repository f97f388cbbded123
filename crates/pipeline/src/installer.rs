//! Running a worktree's install commands in a scope, with a log.

use std::collections::BTreeMap;
use std::time::Duration;

use ibni_process::{Cancel, Command, Env, Exit, Log, Scope};
use ibni_worktree::{BoxError, Install, Installer};

use crate::stage::with_ports;

const INSTALL_LIMIT: Duration = Duration::from_secs(3600);

/// What a shell exits with when it cannot find a program.
pub(crate) const NOT_FOUND: Exit = Exit::Code(127);

pub(crate) struct ScopedInstaller<'a> {
    pub(crate) env: &'a Env,
    pub(crate) scope: &'a Scope,
    pub(crate) log: &'a Log,
    pub(crate) cancel: &'a Cancel,
    /// Names for offsets in the block of ports.
    pub(crate) names: &'a BTreeMap<String, u8>,
}

impl Installer for ScopedInstaller<'_> {
    fn env(&self) -> &Env {
        self.env
    }

    fn run(&self, install: &Install<'_>) -> Result<(), BoxError> {
        self.log.note(format!("$ {}", install.command));
        let env = with_ports(install.env, install.ports, self.names);
        let command = Command::shell(install.command, install.dir, &env).timeout(INSTALL_LIMIT);
        match self.scope.run(&command, self.log, self.cancel)?.exit {
            NOT_FOUND => Err("a program that it needs is not installed, or not on PATH".into()),
            exit if exit.success() => Ok(()),
            exit => Err(exit.to_string().into()),
        }
    }
}
