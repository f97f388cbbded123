//! The reporters that are lent to a runner for one run. All write the same thing: a [`Case`] as
//! JSON on each line, then `end`.

use std::io;
use std::path::PathBuf;

use ibni_evidence::case::Case;

use super::{Invocation, Unreadable};
use crate::Cases;
use crate::text::each_line;

/// Puts a JavaScript reporter in the invocation's folder.
pub(super) fn lend(invocation: &Invocation, source: &str) -> io::Result<PathBuf> {
    let shared = include_str!("../../reporters/report.mjs");
    fs_err::write(invocation.folder.join("report.mjs"), shared)?;
    let path = invocation.folder.join("reporter.mjs");
    fs_err::write(&path, source)?;
    Ok(path)
}

pub(super) fn read(invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
    let (mut ended, mut malformed) = (false, None);
    each_line(&invocation.folder.join("cases.jsonl"), |line| {
        ended = line == "end";
        match serde_json::from_str::<Case>(line) {
            Ok(mut case) => {
                if let ([only], None, true) = (
                    &invocation.chosen.files[..],
                    &case.file,
                    case.did_not_load(),
                ) {
                    case.name = only.display().to_string();
                    case.file = Some(case.name.clone());
                }
                cases.push(case);
            }
            // The error's own text could quote a secret.
            Err(_) if !ended => malformed = Some("a line in it is not a test's result".to_owned()),
            Err(_) => {}
        }
    })?;
    match (ended, malformed) {
        (false, _) => Err(Unreadable::Unfinished),
        (true, Some(reason)) => Err(Unreadable::Malformed(reason)),
        (true, None) => Ok(()),
    }
}
