//! What the hook keeps between calls. None of it holds a command or its output, and a failure to
//! keep it never changes a verdict.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ibni_evidence::TreeId;
use ibni_guard::{Failures, Rule};
use ibni_hosts::HostId;
use ibni_hosts::hook::Input;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::machine::read_if_present;
use crate::{Home, Result};

const FORMAT: u32 = 1;
const CONVERSATIONS: &str = "hooks/conversations";
const INCIDENTS: &str = "hooks/incidents.jsonl";
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const TREES_REMEMBERED: usize = 32;

/// A time that the hook had to step in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Incident {
    /// When.
    pub at: Timestamp,
    /// The agent host.
    pub host: String,
    /// The host's id for the conversation.
    pub session: String,
    /// Where the agent was.
    pub cwd: PathBuf,
    /// The task that it was working on.
    pub task: Option<String>,
    /// What happened.
    pub trouble: Trouble,
}

/// Why the hook stepped in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Trouble {
    /// The guard refused a call.
    Refusal {
        /// The line that it would have crossed.
        rule: Rule,
    },
    /// A command kept failing in one way.
    Loop {
        /// How many times running.
        failures: u32,
    },
}

/// Every incident on this machine, oldest first.
pub fn incidents(home: &Home) -> Result<Vec<Incident>> {
    let lines = read_if_present(&home.state.join(INCIDENTS))?.unwrap_or_default();
    Ok(lines
        .split(|byte| *byte == b'\n')
        .filter_map(decode)
        .collect())
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Conversation {
    pub(super) failures: Failures,
    /// The task that the agent has worked in during this turn.
    pub(super) worktree: Option<PathBuf>,
    reminded: Vec<TreeId>,
}

impl Conversation {
    /// Whether this is the first reminder about `tree`.
    pub(super) fn remind(&mut self, tree: &TreeId) -> bool {
        let is_first = !self.reminded.contains(tree);
        if is_first {
            self.reminded.insert(0, tree.clone());
            self.reminded.truncate(TREES_REMEMBERED);
        }
        is_first
    }
}

pub(super) struct Memory<'a> {
    home: Option<&'a Home>,
    host: HostId,
    input: &'a Input,
}

impl<'a> Memory<'a> {
    pub(super) fn of(home: Option<&'a Home>, host: HostId, input: &'a Input) -> Self {
        Self { home, host, input }
    }

    /// Each subagent has its own, since they fail independently.
    fn file(&self) -> Option<PathBuf> {
        Some(
            self.home?
                .state
                .join(CONVERSATIONS)
                .join(digest(&(&self.input.session, &self.input.agent))),
        )
    }

    pub(super) fn recall(&self) -> Conversation {
        self.file()
            .and_then(|file| decode(&fs::read(file).ok()?))
            .unwrap_or_default()
    }

    /// Applies `change`, writing only if it makes a difference. `None` if it could not be kept.
    pub(super) fn update<T>(&self, change: impl Fn(&mut Conversation) -> T) -> Option<T> {
        let before = self.recall();
        let mut after = before.clone();
        let value = change(&mut after);
        if after == before {
            return Some(value);
        }
        // Hosts run tools side by side, so the change is made again under a lock.
        let file = self.open(&self.file()?, File::options().write(true))?;
        file.lock().ok()?;
        let mut conversation = self.recall();
        let value = change(&mut conversation);
        let bytes = encode(&conversation).ok()?;
        file.write_all_at(&bytes, 0)
            .and_then(|()| file.set_len(bytes.len() as u64))
            .ok()?;
        Some(value)
    }

    pub(super) fn record(&self, trouble: Trouble, cwd: &Path, task: Option<String>) {
        // A call from no conversation is a trial, such as `ibni doctor` makes.
        let Some(home) = self.home.filter(|_| !self.input.session.is_empty()) else {
            return;
        };
        let session = self.input.session.clone();
        let incident = Incident {
            at: Timestamp::now(),
            host: self.host.as_str().into(),
            session,
            cwd: cwd.into(),
            task,
            trouble,
        };
        if let Some(mut file) = self.open(&home.state.join(INCIDENTS), File::options().append(true))
        {
            let _ = encode(&incident).and_then(|line| file.write_all(&line));
        }
    }

    pub(super) fn forget_old_conversations(&self) {
        let files = self
            .home
            .and_then(|home| home.state.join(CONVERSATIONS).read_dir().ok());
        for file in files.into_iter().flatten().flatten() {
            let age = file
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
                .and_then(|at| at.elapsed().ok());
            if age > Some(KEPT_FOR) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    fn open(&self, file: &Path, options: &mut fs::OpenOptions) -> Option<File> {
        self.home?.clone().establish().ok()?;
        fs::create_dir_all(file.parent()?).ok()?;
        options.create(true).open(file).ok()
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    record: T,
}

fn encode(record: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(&Versioned {
        format: FORMAT,
        record,
    })?;
    line.push(b'\n');
    Ok(line)
}

fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let stored: Versioned<T> = serde_json::from_slice(bytes).ok()?;
    (stored.format == FORMAT).then_some(stored.record)
}
