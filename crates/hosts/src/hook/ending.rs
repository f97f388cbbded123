//! How a shell command ended, which each host tells in its own way.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use serde_json::Value;

use super::Wire;
use crate::HostId;

/// The command's record is among the last, and holds its output up to three times.
const TRANSCRIPT_TAIL: u64 = 4 << 20;

/// How a shell command ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    /// With status 0.
    Passed,
    /// With another status, and this output.
    Failed(String),
}

impl Ending {
    /// `None` if the command was interrupted, is still running, or left no status.
    pub(super) fn read(host: HostId, wire: &Wire) -> Option<Self> {
        let response = &wire.tool_response;
        let (status, output) = match host {
            HostId::Claude
                if wire.is_interrupt == Some(true) || response["interrupted"] == true =>
            {
                return None;
            }
            HostId::Claude => return Some(wire.error.clone().map_or(Self::Passed, Self::Failed)),
            HostId::Codex => (codex_status(wire)?, response),
            HostId::Opencode => (response["exit"].as_i64()?, &response["output"]),
        };
        Some(match status {
            0 => Self::Passed,
            _ => Self::Failed(format!(
                "Exit code {status}\n{}",
                output.as_str().unwrap_or_default()
            )),
        })
    }
}

/// Codex gives the hook no exit status, but writes it to the conversation's file.
fn codex_status(wire: &Wire) -> Option<i64> {
    let call = wire.tool_use_id.as_deref()?;
    let mut file = File::open(wire.transcript_path.as_ref()?).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(TRANSCRIPT_TAIL);
    file.seek(SeekFrom::Start(start)).ok()?;
    let mut tail = Vec::new();
    file.read_to_end(&mut tail).ok()?;
    let tail = String::from_utf8_lossy(&tail);
    tail.lines()
        .rev()
        .filter(|line| line.contains(call))
        .find_map(|line| {
            let record: Value = serde_json::from_str(line).ok()?;
            let item = &record["payload"]["item"];
            item["exit_code"].as_i64().filter(|_| item["id"] == call)
        })
}
