//! Running the user's own commands in a checkout, with its ports and dependencies.

use std::collections::BTreeMap;
use std::ffi::OsString;

use ibni_process::{Command, Containment, Env, Exit, Scope};
use serde::Serialize;

use crate::stage::port_variables;
use crate::{Checkout, Error, Result};

/// How a checkout's environment differs from the caller's.
#[derive(Clone, Debug, Serialize)]
pub struct Variables {
    /// The variables to set.
    pub env: BTreeMap<String, String>,
    /// The variables to remove.
    pub unset: Vec<String>,
}

impl Checkout<'_> {
    /// The task's variables: its ports, and what makes commands use its own dependencies.
    pub fn variables(&self) -> Result<Variables> {
        let (before, after) = (&self.ibni.env, self.own_env());
        let text = |text: &std::ffi::OsStr| text.to_string_lossy().into_owned();
        let changed = after
            .iter()
            .filter(|(name, value)| before.get(name) != Some(value));
        Ok(Variables {
            env: changed
                .map(|(name, value)| (text(name), text(value)))
                .chain(self.task_ports()?)
                .collect(),
            unset: before
                .iter()
                .filter(|(name, _)| after.get(name).is_none())
                .map(|(name, _)| text(name))
                .collect(),
        })
    }

    /// Runs a command on the caller's terminal with those variables, in the folder that was named,
    /// and stops whatever it leaves behind.
    pub fn exec(
        &self,
        program: &OsString,
        args: &[OsString],
        containment: Containment,
    ) -> Result<Exit> {
        let mut env = self.own_env();
        env.extend(self.task_ports()?);
        let _in_use = self.task.as_ref().map(|task| task.hold()).transpose()?;
        let scope = Scope::open(self.ibni.runs.scope_ledger(), containment)?;
        let command =
            Command::new(program, self.repo.root().join(&self.opened_at), &env).args(args);
        Ok(scope.run_attached(&command)?.exit)
    }

    /// The caller's environment, kept away from other checkouts' dependencies and build folders.
    pub(crate) fn own_env(&self) -> Env {
        let mut env = self.ibni.env.clone();
        let inherited = |name: &str| self.ibni.env.get(name).map(ToOwned::to_owned);
        for (name, value) in self.detected().environment(self.repo.root(), &inherited) {
            match value {
                Some(value) => env.set(name, value),
                None => env.remove(name),
            };
        }
        env
    }

    fn task_ports(&self) -> Result<Vec<(String, String)>> {
        let not_a_task = || {
            Error::input(
                "not_a_task",
                "this checkout is not a task, so it has no ports; name one with --task, or make one with `ibni prepare NAME`",
            )
        };
        let task = self.task.as_ref().ok_or_else(not_a_task)?;
        Ok(port_variables(
            &task.ports,
            &self.settings_on_disk()?.unwrap_or_default().ports,
        ))
    }
}
