//! Files as they were in a run's snapshot.

use std::path::{Component, Path};

use ibni_evidence::{Run, RunId, TreeId};
use serde::Serialize;

use crate::browse::SourceFile;
use crate::{Checkout, Error, Ibni, Result};

const LINES_AROUND: u32 = 2;
const LONGEST_LINE: usize = 120;

/// A file of a run's snapshot.
#[derive(Clone, Debug, Serialize)]
pub struct RunSource {
    /// The run.
    pub id: RunId,
    /// Its snapshot.
    pub tree: TreeId,
    /// The file, from the repository's root.
    pub file: String,
    /// What it held, with secrets masked.
    pub content: String,
}

/// The lines around a failure, as the run saw them.
#[derive(Clone, Debug, Serialize)]
pub struct Excerpt {
    /// The file, from the repository's root.
    pub file: String,
    /// The line that failed.
    pub line: u32,
    /// The number of the first of `lines`.
    pub first_line: u32,
    /// The lines, cut to a readable width.
    pub lines: Vec<String>,
}

/// Reads one run's snapshot.
pub(super) struct Reader<'a> {
    run: &'a Run,
    checkout: Checkout<'a>,
}

impl Ibni {
    /// A file as a run saw it. `file` is a path from the project or from the repository's root, or
    /// the end of a test file's path.
    pub fn run_source(&self, id: &RunId, file: &str) -> Result<RunSource> {
        let run = self.runs.get(id)?;
        let reader = self.reader(&run)?;
        let found = match reader.find(file)? {
            Some(path) => Some(path),
            None => self.only_test_file_ending(&run, file)?,
        };
        let file = found.ok_or_else(|| {
            Error::input(
                "no_such_file",
                format!("the snapshot of run {id} has no file {file:?}"),
            )
            .hint("give its path from the project's folder; ignored files are in no snapshot")
        })?;
        Ok(RunSource {
            id: run.id.clone(),
            tree: run.subject.tree.clone(),
            content: reader.text(&file)?,
            file,
        })
    }

    pub(super) fn reader<'a>(&'a self, run: &'a Run) -> Result<Reader<'a>> {
        let checkout = self.repository_of(run)?;
        Ok(Reader { run, checkout })
    }

    fn only_test_file_ending(&self, run: &Run, ending: &str) -> Result<Option<String>> {
        let files = self
            .cases_of(run)?
            .into_iter()
            .flatten()
            .filter_map(|case| case.file);
        let mut files = files.filter(|file| Path::new(file).ends_with(ending));
        Ok(files
            .next()
            .filter(|first| files.all(|other| other == *first)))
    }
}

impl Reader<'_> {
    /// The lines around `line`, if the snapshot has them.
    pub(super) fn excerpt(&self, file: &str, line: u32) -> Option<Excerpt> {
        let text = self.text(file).ok()?;
        let first_line = line.saturating_sub(LINES_AROUND).max(1);
        let lines = text
            .lines()
            .take(line.saturating_add(LINES_AROUND) as usize)
            .skip(first_line as usize - 1);
        let lines: Vec<String> = lines
            .map(|line| ibni_verify::clip(line, LONGEST_LINE))
            .collect();
        (!lines.is_empty()).then(|| Excerpt {
            file: file.into(),
            line,
            first_line,
            lines,
        })
    }

    /// The path from the root of the file that someone in the project's folder calls `file`.
    pub(super) fn find(&self, file: &str) -> Result<Option<String>> {
        let subject = &self.run.subject;
        let candidates = match Path::new(file).strip_prefix(&subject.checkout) {
            Ok(from_root) => vec![from_root.to_owned()],
            Err(_) => vec![Path::new(&subject.project).join(file), file.into()],
        };
        for path in candidates.iter().filter_map(|path| within_root(path)) {
            if self.checkout.repo.has_file(&subject.tree, &path)? {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    fn text(&self, path: &str) -> Result<String> {
        match self.checkout.captured(&self.run.subject.tree, path) {
            SourceFile::Text(text) => Ok(text),
            SourceFile::Unavailable(why) => Err(Error::input(
                "unreadable_source",
                format!("cannot show {path}. {why}"),
            )),
        }
    }
}

/// `path` without `.` and `..`, unless it leaves the root.
fn within_root(path: &Path) -> Option<String> {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name.to_str()?),
            Component::ParentDir => drop(names.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    (!names.is_empty()).then(|| names.join("/"))
}
