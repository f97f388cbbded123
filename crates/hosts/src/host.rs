//! The seam between ibni and one agent host.

use std::io;

use ibni_process::{Command, Env};

use crate::install::{InstallError, Piece, Place, Unguarded};
use crate::{Answer, HostId, Question, claude::Claude, codex::Codex, opencode::Opencode};

/// The ways of one agent host.
pub trait Host: Sync {
    /// A variable that the host sets for the commands that it runs.
    fn marker(&self) -> &'static str;

    /// The command that puts a question to a fresh agent. That agent can change nothing, and
    /// takes no hooks, MCP servers or settings from the code that it reads.
    fn ask(&self, question: &Question<'_>) -> io::Result<Command>;

    /// Reads what that command printed.
    fn answer(&self, stdout: &str) -> Answer;

    /// The files that an install writes or adds to.
    fn pieces(&self, place: &Place<'_>) -> Result<Vec<Piece>, InstallError>;

    /// What to tell the user after an install.
    fn first_use(&self) -> &'static str;

    /// Whether the hook is declared in exactly this place.
    fn is_hooked(&self, place: &Place<'_>) -> bool;

    /// What would keep the host from calling a hook that is declared.
    fn obstacle(&self, _place: &Place<'_>) -> Option<Unguarded> {
        None
    }
}

impl HostId {
    /// The host of this name.
    pub fn host(self) -> &'static dyn Host {
        match self {
            Self::Claude => &Claude,
            Self::Codex => &Codex,
            Self::Opencode => &Opencode,
        }
    }
}

/// The hosts on `env`'s `PATH`.
pub fn installed(env: &Env) -> Vec<HostId> {
    let all = HostId::ALL.into_iter();
    all.filter(|id| env.which(id.as_str()).is_some()).collect()
}

/// The installed host that `env` comes from, since that one is logged in; else the first.
pub fn preferred(env: &Env) -> Option<HostId> {
    let hosts = installed(env);
    let inside = hosts
        .iter()
        .find(|id| env.get(id.host().marker()).is_some());
    inside.or(hosts.first()).copied()
}
