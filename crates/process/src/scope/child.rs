use std::collections::BTreeSet;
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
    /// The system does not show whose the socket is.
    Unknown,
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
        let sockets = sys::listening_sockets(&self.0.pids());
        let held: Vec<_> = sockets
            .iter()
            .filter(|socket| socket.port == port)
            .map(|socket| socket.is_held)
            .collect();
        match held.as_slice() {
            [] => Listener::Nobody,
            held if held.contains(&Some(false)) => Listener::Stranger,
            held if held.contains(&None) => Listener::Unknown,
            _ => Listener::Ours,
        }
    }

    /// The TCP ports that this command listens on.
    pub fn ports(&self) -> BTreeSet<u16> {
        let sockets = sys::listening_sockets(&self.0.pids());
        sockets
            .iter()
            .filter(|socket| socket.is_held == Some(true))
            .map(|socket| socket.port)
            .collect()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}
