//! A command's result, and the one place that prints it and picks the exit status.

use std::io::{BufWriter, Write};
use std::process::ExitCode;

use ibni_pipeline::{Error, Fault, Result};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::text::{Text, Tone};

pub(crate) const FAILED: u8 = 1;
pub(crate) const BAD_INPUT: u8 = 2;
pub(crate) const COULD_NOT: u8 = 3;
pub(crate) const NEEDS_PERSON: u8 = 4;
pub(crate) const STILL_RUNNING: u8 = 5;

/// One result, for programs and for people.
#[must_use]
pub(crate) struct Reply {
    json: Option<Box<RawValue>>,
    text: Text,
    notes: Vec<String>,
    next: Option<String>,
    exit: u8,
}

#[derive(Serialize)]
struct Versioned<T> {
    schema: u32,
    #[serde(flatten)]
    value: T,
}

impl Reply {
    /// `value` must be written as a JSON object.
    pub(crate) fn new(value: &impl Serialize, write: impl FnOnce(&mut Text)) -> Result<Self> {
        let mut reply = Self {
            json: Some(to_raw_value(&Versioned { schema: 1, value })?),
            ..Self::silent(0)
        };
        write(&mut reply.text);
        Ok(reply)
    }

    /// For a command whose output is not ibni's.
    pub(crate) fn silent(exit: u8) -> Self {
        Self {
            json: None,
            text: Text::default(),
            notes: Vec::new(),
            next: None,
            exit,
        }
    }

    pub(crate) fn exit(self, exit: u8) -> Self {
        Self { exit, ..self }
    }

    /// Remarks for standard error.
    pub(crate) fn notes(mut self, notes: &[String]) -> Self {
        self.notes.extend_from_slice(notes);
        self
    }

    /// The last line, which names the next step.
    pub(crate) fn next<T: Into<String>>(self, next: Option<T>) -> Self {
        Self {
            next: next.map(Into::into),
            ..self
        }
    }
}

/// Prints a result. A closed pipe is the reader's choice, so a failure to write is not reported.
pub(crate) fn deliver(result: Result<Reply>, json: bool) -> ExitCode {
    let mut remarks = Text::default();
    let reply = result.unwrap_or_else(|error| {
        remarks.toned(Tone::Bad, "error: ").line(&error.message);
        if let Some(hint) = &error.hint {
            remarks.toned(Tone::Strong, "hint: ").line(hint);
        }
        failure(&error)
    });
    for note in &reply.notes {
        remarks.toned(Tone::Wary, "note: ").line(note);
    }
    if let Some(next) = &reply.next {
        remarks.toned(Tone::Strong, "next: ").line(next);
    }
    if let Some(object) = reply.json.filter(|_| json) {
        let _ = writeln!(BufWriter::new(std::io::stdout().lock()), "{object}");
    } else {
        let _ = anstream::stdout().write_all(reply.text.as_str().as_bytes());
        let _ = anstream::stderr().write_all(remarks.as_str().as_bytes());
    }
    ExitCode::from(reply.exit)
}

fn failure(error: &Error) -> Reply {
    let exit = match error.fault {
        Fault::Refused => FAILED,
        Fault::Input => BAD_INPUT,
        Fault::Environment => COULD_NOT,
        Fault::NeedsPerson => NEEDS_PERSON,
    };
    let object = Reply::new(&serde_json::json!({ "error": error }), |_| ());
    object.unwrap_or_else(|_| Reply::silent(exit)).exit(exit)
}
