mod shapes;
mod stream;
mod values;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use memchr::memmem::Finder;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use stream::RedactStream;
use values::Source;

use crate::{Env, plain};

/// What stands in the place of a secret.
pub const MASK: &str = "[redacted]";

const URL_RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

/// Masks secrets in text: values it was given, URL passwords, known token shapes and private keys.
///
/// The default knows no values, and masks the rest.
#[derive(Clone, Default)]
#[must_use]
pub struct Redactor {
    literals: Arc<BTreeMap<String, Literal>>,
}

#[derive(Clone)]
struct Literal {
    finder: Finder<'static>,
    /// `None` for a secret.
    replacement: Option<String>,
}

/// A stretch of text that has to be seen whole to be recognised.
struct Match<'a> {
    whole: Range<usize>,
    /// The part that is replaced.
    hidden: Range<usize>,
    replacement: Option<&'a str>,
}

impl Redactor {
    /// Masks the long values of the variables whose names look secret.
    pub fn new(env: &Env) -> Self {
        Self::default().env(env)
    }

    /// Does the same for one more environment.
    pub fn env(self, env: &Env) -> Self {
        let secrets = env.iter().flat_map(|(name, value)| {
            values::secrets(
                &name.to_string_lossy(),
                &value.to_string_lossy(),
                Source::Environment,
            )
        });
        secrets.fold(self, Self::secret)
    }

    /// Also masks each long value in an env file that is not plainly harmless.
    pub fn dotenv(self, contents: impl AsRef<[u8]>) -> Self {
        let assignments = values::assignments(&String::from_utf8_lossy(contents.as_ref()));
        let secrets = assignments
            .iter()
            .flat_map(|(name, value)| values::secrets(name, value, Source::EnvFile));
        secrets.fold(self, Self::secret)
    }

    /// Also masks this value: as it is, as JSON or a URL would spell it, and line by line.
    pub fn secret(mut self, value: impl AsRef<str>) -> Self {
        let value = value.as_ref().trim();
        let json = serde_json::Value::from(value).to_string();
        self.insert(value, None);
        self.insert(&json[1..json.len() - 1], None);
        self.insert(&utf8_percent_encode(value, URL_RESERVED).to_string(), None);
        for line in value
            .lines()
            .map(str::trim)
            .filter(|line| values::is_telling_line(line))
        {
            self.insert(line, None);
        }
        self
    }

    /// Also replaces `from` with `to`, except where it overlaps a secret.
    pub fn rewrite(mut self, from: impl AsRef<str>, to: impl AsRef<str>) -> Self {
        self.insert(from.as_ref(), Some(to.as_ref().into()));
        self
    }

    /// The text with its secrets masked.
    pub fn redact(&self, text: &str) -> String {
        // Colour codes inside a secret would hide it here, but not from whoever reads it.
        if text.contains('\x1b') {
            let uncoloured = plain(text);
            if self
                .matches(uncoloured.as_bytes())
                .iter()
                .any(|found| found.replacement.is_none())
            {
                return self.redact(&uncoloured);
            }
        }
        let mut redacted = Vec::with_capacity(text.len());
        render(
            text.as_bytes(),
            &self.matches(text.as_bytes()),
            0..text.len(),
            &mut redacted,
        );
        String::from_utf8_lossy(&redacted).into_owned()
    }

    /// A redactor for text that arrives in pieces.
    pub fn stream(&self) -> RedactStream {
        RedactStream::new(self.clone())
    }

    fn insert(&mut self, text: &str, replacement: Option<String>) {
        let is_secret_already = self
            .literals
            .get(text)
            .is_some_and(|known| known.replacement.is_none());
        if !text.is_empty() && !is_secret_already {
            let finder = Finder::new(text).into_owned();
            Arc::make_mut(&mut self.literals).insert(
                text.into(),
                Literal {
                    finder,
                    replacement,
                },
            );
        }
    }

    /// Sorted by where they hide, and the longest first. They may overlap.
    fn matches(&self, text: &[u8]) -> Vec<Match<'_>> {
        let mut matches = shapes::find(text);
        for (
            literal,
            Literal {
                finder,
                replacement,
            },
        ) in self.literals.iter()
        {
            matches.extend(finder.find_iter(text).map(|start| Match {
                whole: start..start + literal.len(),
                hidden: start..start + literal.len(),
                replacement: replacement.as_deref(),
            }));
        }
        matches.sort_by_key(|found| (found.hidden.start, std::cmp::Reverse(found.hidden.end)));
        matches
    }
}

/// Writes `text[range]` with the matches replaced. Overlapping secrets become one mask.
fn render(text: &[u8], matches: &[Match<'_>], range: Range<usize>, out: &mut Vec<u8>) {
    let (mut done, mut masked_until) = (range.start, 0);
    let mut secrets = matches
        .iter()
        .filter(|found| found.replacement.is_none())
        .peekable();
    for Match {
        hidden,
        replacement,
        ..
    } in matches
        .iter()
        .take_while(|found| found.hidden.start < range.end)
    {
        while secrets
            .next_if(|secret| secret.hidden.end <= hidden.start)
            .is_some()
        {}
        let touches_secret = secrets
            .peek()
            .is_some_and(|secret| secret.hidden.start < hidden.end);
        if hidden.end <= done || (replacement.is_some() && (touches_secret || hidden.start < done))
        {
            continue;
        }
        if hidden.start >= masked_until {
            out.extend_from_slice(&text[done..hidden.start.max(done)]);
            out.extend_from_slice(replacement.unwrap_or(MASK).as_bytes());
        }
        (done, masked_until) = (hidden.end, hidden.end);
    }
    out.extend_from_slice(&text[done.min(range.end)..range.end]);
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}
