//! The hosts, by name.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// An agent host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HostId {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// OpenCode.
    Opencode,
}

/// A name that is no host's.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not one of claude, codex, opencode")]
pub struct UnknownHost(String);

impl HostId {
    /// Every host, in order of preference.
    pub const ALL: [Self; 3] = [Self::Claude, Self::Codex, Self::Opencode];

    /// Its name in settings and on the command line, which is also its program's name.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Opencode => "opencode",
        }
    }

    /// Its name in prose.
    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Opencode => "OpenCode",
        }
    }
}

impl fmt::Display for HostId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for HostId {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let host = Self::ALL.into_iter().find(|host| host.as_str() == name);
        host.ok_or_else(|| UnknownHost(name.to_owned()))
    }
}
