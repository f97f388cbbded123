use std::sync::Arc;
use std::time::Duration;

use super::Exit;
use super::running::Running;
use crate::sys;

/// Who listens on a port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Listener {
    /// No socket does.
    Nobody,
    /// Only the command's own processes.
    Ours,
    /// Some other process, on at least one address.
    Stranger,
}

/// A command that runs until it is stopped or dropped, or its scope closes.
#[derive(Debug)]
pub struct Child(pub(super) Arc<Running>);

impl Child {
    /// The pid of the command itself.
    pub fn pid(&self) -> u32 {
        self.0.pid
    }

    /// How the command ended, if it has.
    pub fn try_wait(&self) -> Option<Exit> {
        self.wait_timeout(Duration::ZERO)
    }

    /// Waits at most `limit` for the command to end.
    pub fn wait_timeout(&self, limit: Duration) -> Option<Exit> {
        self.0.exit_within(limit)
    }

    /// Stops the command and all it started, and writes the last of its output to its log.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Whether a pid is the command or something it started, however far removed.
    pub fn owns(&self, pid: u32) -> bool {
        self.0.pids().contains(&pid)
    }

    /// Whether a TCP port is served by this command.
    pub fn listener(&self, port: u16) -> Listener {
        match sys::listeners_held_by(port, &self.0.pids()).as_slice() {
            [] => Listener::Nobody,
            held if held.contains(&false) => Listener::Stranger,
            _ => Listener::Ours,
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}
