//! A command's words, which can be edited without changing how the shell expands the rest.

use std::fmt::{self, Display};

/// One word of a shell command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    raw: String,
    text: String,
}

impl Word {
    /// A word that reaches the program exactly as given.
    pub fn literal(text: impl Display) -> Self {
        let text = text.to_string();
        let quoted = shlex::Quoter::new().allow_nul(true).quote(&text);
        Self {
            raw: quoted.unwrap_or_default().into_owned(),
            text,
        }
    }

    /// A word as it was written in a script.
    pub(crate) fn written(raw: &str) -> Self {
        let text = shlex::split(raw).filter(|words| words.len() == 1);
        Self {
            raw: raw.to_owned(),
            text: text.map_or_else(|| raw.to_owned(), |mut words| words.remove(0)),
        }
    }

    /// The word without its quotes. Variables and globs are not expanded.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The program that the word names: `jest` for `node_modules/jest/bin/jest.js` or `jest@30`.
    pub fn program(&self) -> &str {
        let name = self.text.rsplit('/').next().unwrap_or_default();
        name.split(['.', '@']).next().unwrap_or_default()
    }

    pub(crate) fn is_assignment(&self) -> bool {
        regex!(r"^[A-Za-z_][A-Za-z0-9_]*=").is_match(&self.raw)
    }

    /// Whether `list`, of words with spaces between, has this one.
    pub(crate) fn is_among(&self, list: &str) -> bool {
        list.split_whitespace().any(|listed| listed == self.text)
    }

    /// Whether this is one of `options`, alone or with `=value`.
    fn is_option(&self, options: &str) -> bool {
        let name = self.text.split('=').next();
        options
            .split_whitespace()
            .any(|option| Some(option) == name)
    }
}

/// The word as the shell must be given it.
impl Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.raw)
    }
}

/// Words in order. Lists of options are given as one string, with spaces between.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Args(pub Vec<Word>);

impl Args {
    /// How many of the words are one of `options`.
    pub fn count(&self, options: &str) -> usize {
        self.0.iter().filter(|word| word.is_option(options)).count()
    }

    /// Removes options that take no separate value.
    pub fn remove(&mut self, options: &str) {
        self.0.retain(|word| !word.is_option(options));
    }

    /// Removes options that take a value, and returns the last value.
    pub fn take(&mut self, options: &str) -> Option<String> {
        let mut value = None;
        while let Some(at) = self.0.iter().position(|word| word.is_option(options)) {
            value = match self.0.remove(at).text.split_once('=') {
                Some((_, value)) => Some(value.to_owned()),
                None => (at < self.0.len()).then(|| self.0.remove(at).text),
            };
        }
        value
    }

    /// Adds words at the start.
    pub fn prepend(&mut self, words: impl IntoIterator<Item = impl Display>) {
        self.0.splice(..0, words.into_iter().map(Word::literal));
    }

    /// Adds words at the end, but before any `--`.
    pub fn append(&mut self, words: impl IntoIterator<Item = impl Display>) {
        let at = self.dashes().unwrap_or(self.0.len());
        self.0.splice(at..at, words.into_iter().map(Word::literal));
    }

    /// Adds words after `--`.
    pub fn pass_on(&mut self, words: impl IntoIterator<Item = impl Display>) {
        if self.dashes().is_none() {
            self.0.push(Word::literal("--"));
        }
        self.0.extend(words.into_iter().map(Word::literal));
    }

    /// Removes and returns the words that are neither options nor their values.
    ///
    /// A word after an option is taken for its value unless the option is among `switches`. When
    /// that is wrong, more tests run than were chosen, and never fewer.
    pub fn take_operands(&mut self, switches: &str) -> Vec<Word> {
        let mut is_value = false;
        let operands = self.0.extract_if(.., |word| {
            let is_option = word.text.starts_with('-');
            let is_operand = !is_option && !is_value;
            is_value = is_option
                && !word.text.contains('=')
                && !word.text.starts_with("--no-")
                && word.text != "--"
                && !word.is_among(switches);
            is_operand
        });
        operands.collect()
    }

    fn dashes(&self) -> Option<usize> {
        self.0.iter().position(|word| word.text == "--")
    }
}

impl From<&[Word]> for Args {
    fn from(words: &[Word]) -> Self {
        Self(words.to_vec())
    }
}

impl Display for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words: Vec<&str> = self.0.iter().map(|word| word.raw.as_str()).collect();
        f.write_str(&words.join(" "))
    }
}
