//! Why a Rust test failed, from what it printed.

use std::path::Path;

use ibni_evidence::case::{CaseOutcome, Failure, Frame};

use crate::checkout::places;
use crate::runners::read_source;

/// The folder that the compiler's paths start from.
pub(super) fn workspace_of(package: &Path) -> &Path {
    package
        .ancestors()
        .find(|dir| dir.join("Cargo.lock").is_file())
        .unwrap_or(package)
}

/// `fallback` is the message for a test that printed no reason.
pub(super) fn explain(output: &str, fallback: &str, package: &Path) -> (CaseOutcome, Failure) {
    let mut failure = Failure {
        trace: output.to_owned(),
        ..Failure::default()
    };
    let mut asserted = false;
    let opening = regex!(r"thread '.*' (?:\([0-9]+\) )?panicked at (.+?):([0-9]+):([0-9]+):\n");
    // Earlier panics were caught, or were another thread's.
    if let Some(panic) = opening.captures_iter(output).last() {
        let rest = &output[panic.get_match().end()..];
        let end = regex!(r"(?m)^(?:stack backtrace:|note: run with `RUST_BACKTRACE)").find(rest);
        let (message, backtrace) = rest.split_at(end.map_or(rest.len(), |end| end.start()));
        let (file, line) = (
            workspace_of(package).join(&panic[1]),
            panic[2].parse().unwrap_or(1),
        );
        // `assert!` with a message of its own prints only that message.
        asserted = message.starts_with("assertion")
            || asserts_at(&file, line, panic[3].parse().unwrap_or(1));
        let callers = places(backtrace).map(|(file, line)| (package.join(file), line));
        let frame = |(file, line): (std::path::PathBuf, u32)| Frame {
            file: file.display().to_string(),
            line,
        };
        failure.frames = std::iter::once((file, line))
            .chain(callers)
            .map(frame)
            .collect();
        failure.message = message.to_owned();
        failure.exception = Some("panic".into());
    }
    if let Some(note) =
        regex!(r"(?m)^note: ((?:test did not panic|panic did not contain)(?s:.*))").captures(output)
    {
        (asserted, failure.message) =
            (true, note[1].lines().take(3).collect::<Vec<_>>().join("\n"));
    } else if failure.message.is_empty() {
        let returned = regex!(r"(?m)^Error: .*|.*has overflowed its stack").find(output);
        failure.message = returned.map_or(fallback, |found| found.as_str()).to_owned();
    }
    (
        if asserted {
            CaseOutcome::AssertionFailed
        } else {
            CaseOutcome::Errored
        },
        failure,
    )
}

fn asserts_at(file: &Path, line: u32, column: usize) -> bool {
    let source = read_source(file);
    let text = source
        .lines()
        .nth(line.saturating_sub(1) as usize)
        .unwrap_or_default();
    // The column tells `assert!(…)` from an `unwrap` inside it.
    let called: String = text.chars().skip(column.saturating_sub(1)).collect();
    regex!(r"^[a-z_:]*assert[a-z_]*!").is_match(&called)
}
