//! Where every runner's cases end up, masked, bounded and with paths from the repository's root.

use std::io;
use std::path::{Path, PathBuf};

use ibni_evidence::case::{Attachment, Case, CaseOutcome, Failure};
use ibni_process::{Redactor, plain};

use crate::checkout::{Checkout, normalise};
use crate::text::clip;

/// Later failures keep only a short message and their place, so that memory stays bounded.
const DETAILED_FAILURES: usize = 1000;
const MOST_STEPS: usize = 500;

/// The cases of a run, as they are read.
pub struct Cases<'a> {
    pub(crate) list: Vec<Case>,
    /// Where the runner that is being read ran.
    pub(crate) dir: PathBuf,
    checkout: Checkout,
    redactor: &'a Redactor,
    failures: usize,
}

impl<'a> Cases<'a> {
    pub(crate) fn new(root: &Path, redactor: &'a Redactor) -> Self {
        Self {
            list: Vec::new(),
            dir: root.to_owned(),
            checkout: Checkout::new(root),
            redactor,
            failures: 0,
        }
    }

    /// Adds a case as its runner gave it. Paths may be absolute, or from where the runner ran.
    /// A failure with no frames gets those that its trace names.
    pub fn push(&mut self, mut case: Case) {
        case.name = self.clean(&case.name, 1000);
        case.file = case.file.map(|file| {
            self.locate(&file)
                .unwrap_or_else(|| self.clean(&file, 1000))
        });
        if let Some(failure) = &mut case.failure {
            self.place(failure);
            self.tidy(failure);
            if case.outcome == CaseOutcome::Errored && is_unmet_expectation(failure) {
                case.outcome = CaseOutcome::AssertionFailed;
            }
        }
        case.steps.truncate(MOST_STEPS);
        for step in &mut case.steps {
            step.title = self.clean(&step.title, 300);
        }
        self.list.push(case);
    }

    /// The repository's file that `path` names, if there is one.
    pub fn locate(&mut self, path: &str) -> Option<String> {
        self.checkout.locate(path, &self.dir)
    }

    /// Moves the attachments that were left in `from` into `to`, and forgets any others.
    pub(crate) fn keep_attachments(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let mut list = std::mem::take(&mut self.list);
        for case in &mut list {
            case.attachments
                .retain(|attachment| normalise(Path::new(&attachment.path)).starts_with(from));
            for attachment in &mut case.attachments {
                self.keep(attachment, from, to)?;
            }
        }
        self.list = list;
        Ok(())
    }

    fn keep(&self, attachment: &mut Attachment, from: &Path, to: &Path) -> io::Result<()> {
        let source = normalise(Path::new(&attachment.path));
        let below = source.strip_prefix(from).unwrap_or(&source);
        attachment.path = below.to_string_lossy().replace('/', "-");
        attachment.name = self.clean(&attachment.name, 300);
        let target = to.join(&attachment.path);
        fs_err::create_dir_all(to)?;
        if regex!("^text/|json|xml").is_match(&attachment.content_type) {
            let text = fs_err::read(source)?;
            fs_err::write(
                target,
                self.redactor.redact(&String::from_utf8_lossy(&text)),
            )
        } else {
            fs_err::copy(source, target).map(drop)
        }
    }

    fn place(&mut self, failure: &mut Failure) {
        failure.frames = if failure.frames.is_empty() {
            self.checkout.frames(&plain(&failure.trace), &self.dir)
        } else {
            self.checkout.own(&failure.frames, &self.dir)
        };
        failure.frames.dedup();
        failure.file = failure.frames.first().map(|frame| frame.file.clone());
        failure.line = failure.frames.first().map(|frame| frame.line);
    }

    fn tidy(&mut self, failure: &mut Failure) {
        self.failures += 1;
        let detailed = self.failures <= DETAILED_FAILURES;
        if !detailed {
            failure.frames.truncate(1);
            failure.frames.shrink_to_fit();
            (failure.trace, failure.expected, failure.actual) = (String::new(), None, None);
        }
        failure.message = self.clean(&failure.message, if detailed { 4000 } else { 200 });
        failure.trace = self.clean(&failure.trace, 8000);
        if detailed && failure.expected.is_none() {
            (failure.expected, failure.actual) = compared_in(&failure.message).unzip();
        }
        let short = [
            &mut failure.exception,
            &mut failure.expected,
            &mut failure.actual,
        ];
        for text in short.into_iter().flatten() {
            *text = self.clean(text, 2000);
        }
    }

    /// Masking comes before cutting, which could leave half a secret.
    fn clean(&self, text: &str, limit: usize) -> String {
        let masked = self.redactor.redact(&self.checkout.relative(&plain(text)));
        clip(masked.trim(), limit)
    }
}

/// Some libraries state what a test expects by throwing an ordinary error, under any runner.
fn is_unmet_expectation(failure: &Failure) -> bool {
    let openings = [
        // Testing Library, whose waiting queries can lose the error's name.
        regex!(
            r"^(Unable to find (an? (accessible |visible )?(element|label)|role=)|Found multiple elements)"
        ),
        // Vue Test Utils.
        regex!(r"^Unable to get .+ within: "),
        // Playwright's `expect`, in older releases.
        regex!(r"^Timed out \d+ms waiting for expect\("),
        // SuperTest.
        regex!(
            r#"^expected (\d{3} ".*", got \d{3}|.+ response body, got |".+" (of|matching) .+, got |".+" header field)"#
        ),
    ];
    let words = failure.message.trim_start_matches("Error: ");
    let name = failure.exception.as_deref().unwrap_or_default();
    [name, words]
        .iter()
        .any(|it| it.starts_with("TestingLibraryElementError"))
        || openings.iter().any(|opening| opening.is_match(words))
}

/// What was expected and what was found, where a message spells them out.
fn compared_in(message: &str) -> Option<(String, String)> {
    let patterns = [
        regex!(
            r"(?mi)^\s*expected[a-z ]*:\s+(?<expected>.+)\n\s*(?:received|actual)[a-z ]*:\s+(?<actual>.+)"
        ),
        regex!(r"(?m)^\s*left: (?<actual>.+)\n\s*right: (?<expected>.+)"),
        regex!(r"expected: ?<(?<expected>.*)> but was: ?<(?<actual>.*)>"),
        regex!(r"(?:\bgot:?| =) (?<actual>.+?)[,;] want:? (?<expected>.+)"),
    ];
    let found = patterns
        .iter()
        .find_map(|pattern| pattern.captures(message))?;
    Some((found["expected"].to_owned(), found["actual"].to_owned()))
}
