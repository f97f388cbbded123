//! A scope's marks on disk, for the day its owner is killed: a locked file of JSON lines.

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::Path;
use std::thread;

use serde::{Deserialize, Serialize};

use super::marks::{Marks, Stamp};
use super::stop::{Stopped, Survivor, stop};
use crate::command::DEFAULT_GRACE;
use crate::lockfile::HeldFile;
use crate::{ProcessError, sys};

const FORMAT: u32 = 1;
const EXTENSION: &str = "scope";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Entry {
    Opened {
        format: u32,
        boot: String,
    },
    /// Replaces any earlier entry with the same stamp.
    Running(Marks),
    Ended(Stamp),
}

impl Entry {
    fn line(&self) -> io::Result<Vec<u8>> {
        // The newline comes first, so a line that a full disk cut short spoils no other.
        Ok([b"\n".as_slice(), &serde_json::to_vec(self)?].concat())
    }
}

#[derive(Debug)]
pub(super) struct Ledger(HeldFile);

impl Ledger {
    pub(super) fn create(dir: &Path) -> io::Result<Self> {
        let header = Entry::Opened {
            format: FORMAT,
            boot: sys::boot_id(),
        };
        HeldFile::create(
            dir,
            &std::process::id().to_string(),
            EXTENSION,
            &header.line()?,
        )
        .map(Self)
    }

    pub(super) fn record(&self, entry: &Entry) -> io::Result<()> {
        (&self.0.file).write_all(&entry.line()?)
    }

    pub(super) fn remove(&self) {
        self.0.remove();
    }
}

/// What [`sweep_abandoned`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Swept {
    /// How many scopes had lost their owner.
    pub scopes: usize,
    /// How many of their processes were stopped.
    pub stopped: usize,
    /// Those that could not be.
    pub survivors: Vec<Survivor>,
}

/// Stops the processes of every scope whose owner died without closing it.
///
/// With no scope open this reads one empty folder; each open one adds a try at its lock.
pub fn sweep_abandoned(ledger_dir: impl AsRef<Path>) -> Result<Swept, ProcessError> {
    let mut swept = Swept::default();
    for (ledger, contents) in
        HeldFile::abandoned(ledger_dir.as_ref(), EXTENSION).map_err(ProcessError::Ledger)?
    {
        let Some(commands) = unfinished_commands(&contents) else {
            continue;
        };
        let stopped = stop_all(commands);
        ledger.remove();
        swept.scopes += 1;
        swept.stopped += stopped.count;
        swept.survivors.extend(stopped.survivors);
    }
    Ok(swept)
}

/// `None` for a format that is another version's to sweep.
fn unfinished_commands(ledger: &[u8]) -> Option<Vec<Marks>> {
    let mut commands = HashMap::new();
    for line in ledger.split(|&byte| byte == b'\n') {
        match serde_json::from_slice(line) {
            Ok(Entry::Opened { format, .. }) if format != FORMAT => return None,
            Ok(Entry::Opened { boot, .. }) if boot != sys::boot_id() => break,
            Ok(Entry::Running(marks)) => drop(commands.insert(marks.stamp, marks)),
            Ok(Entry::Ended(stamp)) => drop(commands.remove(&stamp)),
            Ok(Entry::Opened { .. }) | Err(_) => {}
        }
    }
    Some(commands.into_values().collect())
}

fn stop_all(commands: Vec<Marks>) -> Stopped {
    let mut total = Stopped::default();
    thread::scope(|threads| {
        let start = |mut marks| {
            threads.spawn(move || stop(&mut marks, None, DEFAULT_GRACE, Marks::find_anywhere))
        };
        let stopping: Vec<_> = commands.into_iter().map(start).collect();
        stopping
            .into_iter()
            .filter_map(|thread| thread.join().ok())
            .for_each(|stopped| total.add(stopped));
    });
    total
}
