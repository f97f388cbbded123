//! The loop breaker: notices one command failing in one way again and again.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

const FAILURES_IN_A_LOOP: u32 = 3;
const COMMANDS_REMEMBERED: usize = 64;

/// What differs between two runs that failed for the same reason.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"\b\d+(\.\d+)? ?(ns|us|µs|ms|s|secs?|seconds?|m|min)\b",
        r"\b\d+m\d+(\.\d+)?s\b",
        r"duration\w*\W+[\d.]+",
        r"(\d{4}-\d\d-\d\d[T ])?\d\d[:_]\d\d[:_]\d\d([._]\d+)?",
        r"0x[0-9a-f]{6,}",
        r"(/tmp|/var/folders)/[\w./-]+",
        r"\b(pid|PID|process|port|line|[Ss]eed)[ :=]+\d+",
        r"' \(\d+\) panicked",
        // Ports, process ids, and places in a file, which move when it is edited.
        r"[\w\]]:\d+(:\d+)?",
        r"\(\d+,\d+\)",
        r"(?m)^[ >]*\d+ ?\|",
        // ibni's run ids, and git's object ids.
        r"\b(r[0-9a-f]{9}|(tree|commit) [0-9a-f]{7,})\b",
    ];
    let pattern = kinds
        .join("|")
        .replace('µ', "(?u:µ)")
        .replace(r"\W", "[ :=\"]");
    Regex::new(&format!("(?-u){pattern}")).expect("the pattern is valid")
});

/// The failing commands of one conversation. It holds digests, never a command or its output.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failures(Vec<Streak>);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Streak {
    command: String,
    error: String,
    count: u32,
}

/// A command has failed in the same way too often. Displays as advice to the agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loop {
    /// How many times running.
    pub failures: u32,
}

impl Failures {
    /// Notes a pass, which starts that command's count again.
    pub fn passed(&mut self, command: &str) {
        self.take(&digest(command));
    }

    /// Notes a failure. Other commands and edits in between make no difference.
    pub fn failed(&mut self, command: &str, output: &str) -> Option<Loop> {
        let (command, error) = (digest(command), digest(&NOISE.replace_all(output, "")));
        let same = self.take(&command).filter(|streak| streak.error == error);
        let count = same.map_or(1, |streak| streak.count.saturating_add(1));
        self.0.insert(
            0,
            Streak {
                command,
                error,
                count,
            },
        );
        self.0.truncate(COMMANDS_REMEMBERED);
        (count >= FAILURES_IN_A_LOOP).then_some(Loop { failures: count })
    }

    fn take(&mut self, command: &str) -> Option<Streak> {
        let at = self.0.iter().position(|streak| streak.command == command)?;
        Some(self.0.remove(at))
    }
}

fn digest(text: &str) -> String {
    let mut hasher = blake3::Hasher::new();
    for word in text.split_whitespace() {
        hasher.update(word.as_bytes()).update(b" ");
    }
    hasher.finalize().to_hex()[..16].to_owned()
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "ibni: this command has now failed {} times with the same error. Stop and diagnose \
             again: read the whole error, say what you assumed about its cause, and test that \
             assumption before you edit or retry. If you find no new cause, tell the user.",
            self.failures
        )
    }
}
