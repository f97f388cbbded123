//! The seam between ibni and a test runner, and the runners that it knows.

mod cargo;
mod go;
mod javascript;
mod lent;
mod pytest;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fmt, io};

use ibni_ecosystem::{PathKind, classify};

use crate::Cases;
use crate::args::{Args, Word};

pub(crate) const OUTPUT: &str = "output";

const KNOWN: [&dyn TestRunner; 8] = [
    &javascript::Vitest,
    &javascript::Jest,
    &javascript::Playwright,
    &javascript::Node,
    &pytest::Pytest,
    &cargo::CargoTest,
    &cargo::Nextest,
    &go::GoTest,
];

/// A test runner: how to recognise it, have it report, and read its report.
pub trait TestRunner: Sync {
    /// Its name in settings.
    fn name(&self) -> &'static str;

    /// If `words` start this runner, how many of them come before its arguments.
    fn recognise(&self, words: &[Word]) -> Option<usize>;

    /// Whether it can be asked to run this file.
    fn runs(&self, file: &Path) -> bool;

    /// Whether it would find tests in `file`, whose path from the root is `path`.
    fn holds_tests(&self, file: &Path, path: &str) -> bool {
        self.runs(file) && classify(path) == PathKind::Test
    }

    /// Removes and returns the arguments that say which files to run.
    fn take_files(&self, args: &mut Args) -> Vec<Word>;

    /// The chosen tests, divided among as many starts of the runner as they need.
    fn split(&self, chosen: &Chosen) -> Vec<Chosen> {
        vec![chosen.clone()]
    }

    /// Edits the call so that it runs the chosen tests once and reports into its folder.
    fn prepare(&self, invocation: &mut Invocation) -> io::Result<()>;

    /// If its stdout is the report, what the shell should do with its stderr: `2>&1`, or nothing.
    fn captures(&self) -> Option<&'static str> {
        None
    }

    /// What the log should show for a line of captured output.
    fn for_people<'a>(&self, line: &'a str) -> Cow<'a, str> {
        line.into()
    }

    /// Adds every case that was reported, even when the report is not whole.
    fn read(&self, invocation: &Invocation, cases: &mut Cases<'_>) -> Result<(), Unreadable>;
}

/// Which runner to look for in a command.
#[derive(Clone, Copy, Default)]
pub enum Runner {
    /// Any that ibni knows.
    #[default]
    Detect,
    /// This one. If it is not to be seen, the command is trusted to pass arguments on to it.
    Only(&'static dyn TestRunner),
    /// None: the command runs as it is.
    None,
}

impl Runner {
    /// The choice that a word in settings stands for: a runner's name, or `none`.
    pub fn named(name: &str) -> Option<Self> {
        let known = KNOWN.into_iter().find(|runner| runner.name() == name);
        known
            .map(Self::Only)
            .or((name == "none").then_some(Self::None))
    }

    pub(crate) fn recognise(self, words: &[Word]) -> Option<(&'static dyn TestRunner, usize)> {
        let recognise = |runner: &'static dyn TestRunner| Some((runner, runner.recognise(words)?));
        match self {
            Self::Detect => KNOWN.into_iter().find_map(recognise),
            Self::Only(runner) => recognise(runner),
            Self::None => None,
        }
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Detect => "detect",
            Self::Only(runner) => runner.name(),
            Self::None => "none",
        })
    }
}

/// A runner, as a command calls it.
#[derive(Clone, Debug)]
pub struct Call {
    /// The words that start it, such as `python -m pytest`.
    pub program: Args,
    /// The words after those.
    pub args: Args,
    /// The folder that it runs in.
    pub dir: PathBuf,
}

/// The tests that a runner is asked for. With no files and no names, that is all of them.
#[derive(Clone, Debug, Default)]
pub struct Chosen {
    /// Absolute paths of files that exist.
    pub files: Vec<PathBuf>,
    /// Titles, or whole names.
    pub names: Vec<String>,
    /// Whether a file that does not load must leave the others to run.
    pub isolate: bool,
}

impl Chosen {
    pub(crate) fn includes(&self, case: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|name| case.contains(name.as_str()))
    }

    fn paths(&self) -> impl Iterator<Item = std::path::Display<'_>> {
        self.files.iter().map(|file| file.display())
    }

    /// One part for each key that the files have.
    fn grouped<K: Ord>(&self, key: impl Fn(&Path) -> K) -> Vec<Self> {
        let mut groups = std::collections::BTreeMap::<K, Vec<PathBuf>>::new();
        for file in &self.files {
            groups.entry(key(file)).or_default().push(file.clone());
        }
        if groups.is_empty() {
            return vec![self.clone()];
        }
        let part = |files| Self {
            files,
            names: self.names.clone(),
            isolate: self.isolate,
        };
        groups.into_values().map(part).collect()
    }
}

/// One start of a runner.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The call.
    pub call: Call,
    /// The tests to run.
    pub chosen: Chosen,
    /// A new, empty folder for its report.
    pub folder: PathBuf,
}

impl Invocation {
    /// The file that holds its captured output.
    pub fn output(&self) -> PathBuf {
        self.folder.join(OUTPUT)
    }
}

/// Why a report cannot stand for a pass.
#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// There is none.
    #[error("it wrote no test report")]
    Missing,
    /// It stops before the end.
    #[error("its test report stops before the end")]
    Unfinished,
    /// It is not what the runner writes, or contradicts itself.
    #[error("its test report cannot be read: {0}")]
    Malformed(String),
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::Missing,
            _ => Self::Malformed(error.to_string()),
        }
    }
}

fn has_extension(file: &Path, extensions: &str) -> bool {
    extensions
        .split(' ')
        .any(|extension| file.extension().is_some_and(|own| own == extension))
}

/// `text` as a pattern for JavaScript or Go, which reject some of the escapes that Rust writes.
fn escape(text: &str) -> String {
    regex!(r"[\\^$.*+?()\[\]{}|/]")
        .replace_all(text, r"\$0")
        .into_owned()
}

fn read_source(file: &Path) -> String {
    String::from_utf8_lossy(&fs_err::read(file).unwrap_or_default()).into_owned()
}
