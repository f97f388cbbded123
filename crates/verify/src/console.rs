//! The first failure in the console output of a command that wrote no report.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Deserialize, Serialize};

use crate::checkout::{is_dependency, places, without_file_urls};
use crate::text::clip;

/// How each tool starts to describe a failure. A pattern may capture `test`, `file`, `line` and
/// `message`; what it leaves out is looked for in the lines that follow.
const OPENINGS: &[&str] = &[
    // tsc, plain and pretty
    r"^(?<file>\S[^(\n]*)\((?<line>\d+),\d+\): error (?<message>TS\d+: .+)",
    r"^(?<file>\S[^:\n]*):(?<line>\d+):\d+ - error (?<message>TS\d+: .+)",
    // rustc and Clippy
    r"^error(?:\[E\d+\])?: (?<message>.+)\n *--> (?<file>.+?):(?<line>\d+):\d+",
    // cargo test, then nextest
    r"^---- (?<test>.+) stdout ----\n(?:(?:.*\n){0,200}?thread .* panicked at (?<file>.+?):(?<line>\d+):\d+:\n)?",
    r"^ +FAIL \[.*\] (?:\(.*\) )?\S+ (?<test>\S+)\n(?:.*\n){0,200}? *thread .* panicked at (?<file>.+?):(?<line>\d+):\d+:\n",
    // Go's compiler and vet, then go test
    r"^(?:vet: )?(?<file>\S+\.go):(?<line>\d+):\d+: (?<message>.+)",
    r"^(?: *--- FAIL: \S+ .*\n)*? *--- FAIL: (?<test>\S+) .*\n(?: +(?<file>\S+\.go):(?<line>\d+): (?<message>.*)|(?<panic>panic: .*))",
    r"^ *--- FAIL: (?<test>\S+) ",
    // node --test, as TAP and as spec
    r"^ *not ok \d+ - (?<test>[^#\n]+)\n(?:.*\n){0,10}? *error: (?:\|-\n)?",
    r"^test at .+\n✖ (?<test>.+?)(?: \([\d.]+ms\))?\n",
    // Vitest
    r"^ FAIL  (?:\|\S+\| +)?(?:[^>\n]+ > (?<test>.+)|.+ \[ .+ \])\n(?: FAIL .*\n)*",
    // Jest
    r"^  ● (?:Test suite failed to run|(?<test>.+))\n\n",
    // Playwright
    r"^ +1\) (?:\[.+?\] › )?\S+:\d+:\d+ › (?<test>.+?)[ ─]*\n",
    // pytest
    r"^_{3,} (?:ERROR collecting .+?|(?:ERROR at \w+ of )?(?<test>.+?)) _{3,}\n(?:.*\n){0,200}?E +(?<message>.+)",
    r"^(?:FAILED|ERROR) (?<file>\S+\.py)::(?<test>.+?) - (?<message>.+)",
];
const LINES_OF_DETAIL: usize = 60;

/// A failure as far as console output shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogFailure {
    /// The test, unless it is a compiler that failed.
    pub test: Option<String>,
    /// The file, as the tool printed it.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
    /// The first lines of the reason.
    pub message: String,
}

/// The first failure that a known test runner, tsc, rustc or Go's compiler printed in `text`.
///
/// This is a best effort, to point a reader at the cause. No outcome may rest on it.
pub fn failure_in_log(text: &str) -> Option<LogFailure> {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |pattern: &&str| {
            let ascii = pattern.replace(r"\d", "[0-9]").replace(r"\w", "[a-z]");
            Regex::new(&format!("(?m){ascii}")).expect("a valid pattern")
        };
        OPENINGS.iter().map(compile).collect()
    });
    let text = ibni_process::plain(text);
    let text = without_file_urls(&text);
    let openings = PATTERNS
        .iter()
        .filter_map(|pattern| pattern.captures(&text));
    let opening = openings.min_by_key(|opening| opening.get_match().start())?;
    Some(read_failure(&opening, &text))
}

fn read_failure(opening: &Captures<'_>, text: &str) -> LogFailure {
    let group = |name| opening.name(name).map(|found| found.as_str().trim());
    let whole = opening.get_match();
    let detail: Vec<&str> = text[whole.end()..].lines().take(LINES_OF_DETAIL).collect();
    let mut message = (group("message")
        .or(group("panic"))
        .filter(|message| !message.is_empty()))
    .map_or_else(|| first_lines(&detail), str::to_owned);
    let mut context = format!("{}\n{}", detail.join("\n"), whole.as_str());
    if message == "'test failed'" {
        // All that Node says of a file that crashed. The reason came earlier.
        let earlier = &text[..whole.start()];
        if let Some(reason) = regex!(r"(?m)\b[A-Za-z]*Error(?: \[[A-Z_]+\])?: .+").find(earlier) {
            message = reason.as_str().to_owned();
            context = whole.as_str().to_owned();
        }
    }
    let place = match group("file") {
        Some(file) => Some((file, group("line").and_then(|line| line.parse().ok()))),
        None => places(&context)
            .find(|(file, _)| is_own(file))
            .map(|(file, line)| (file, Some(line))),
    };
    LogFailure {
        test: group("test").map(|test| clip(&test.replace(" › ", " > "), 300)),
        file: place.map(|(file, _)| clip(file, 500)),
        line: place.and_then(|(_, line)| line),
        message: clip(&message, 600),
    }
}

fn is_own(file: &str) -> bool {
    !is_dependency(file)
        && !regex!(r"/lib/python[0-9]|/src/(testing|runtime)/|^/rustc/|^//").is_match(file)
}

/// The lines up to a stack trace or an excerpt of code.
fn first_lines(detail: &[&str]) -> String {
    let end =
        regex!(r"^(at |❯ |>? ?[0-9]+ ?\||code: |stack|note: |---|\.\.\.$|test at |⎯|failures:)");
    let lines = detail
        .iter()
        .map(|line| line.trim())
        .filter(|line| !line.is_empty());
    let lines = lines
        .enumerate()
        .take_while(|(at, line)| *at == 0 || !end.is_match(line));
    lines
        .map(|(_, line)| line)
        .take(6)
        .collect::<Vec<_>>()
        .join("\n")
}
