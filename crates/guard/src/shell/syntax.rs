//! The part of a shell script's structure that decides what it runs.

use std::rc::Rc;

pub(super) enum Script {
    Command {
        assignments: Vec<(String, Word)>,
        words: Vec<Word>,
    },
    Sequence(Vec<Script>),
    Pipeline(Vec<Stage>),
    /// A branch that may or may not be taken.
    Maybe(Box<Script>),
    Subshell(Box<Script>),
    For {
        name: String,
        values: Vec<Word>,
        body: Box<Script>,
    },
    Function {
        name: String,
        body: Rc<Script>,
    },
    /// Text that the parser could not read, or that is nested too deeply.
    Unreadable(String),
}

pub(super) struct Stage {
    pub(super) script: Script,
    pub(super) redirects: Vec<Redirect>,
}

pub(super) enum Redirect {
    Write(Word),
    Read(Word),
    /// A here-document or here-string.
    Text(Word),
}

pub(super) type Word = Vec<Part>;

pub(super) enum Part {
    /// Text outside quotes, in which braces expand.
    Bare(String),
    Text(String),
    Quoted(Word),
    Variable(String),
    /// `${name:-default}`.
    VariableOr(String, Word),
    /// `$(…)`.
    Output(Script),
    /// `<(…)`.
    Pipe(Script),
    /// Any other expansion, with the commands inside it.
    Unknown(Script),
}
