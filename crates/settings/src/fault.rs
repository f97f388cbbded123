//! What is wrong with a settings file, and how to put it right.

use std::fmt::{self, Display};

use serde::Serialize;
use serde::de::{self, Expected};

/// Settings that cannot be used as they are written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{origin}:{line}: {problem}. {fix}")]
pub struct Invalid {
    /// The name that the caller gave the file.
    pub origin: String,
    /// The line at fault, counted from 1.
    pub line: usize,
    /// What is wrong.
    pub problem: String,
    /// What to do about it, as a sentence.
    pub fix: String,
}

/// Where a value is: the keys and indices that lead to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Key(Vec<String>);

impl Key {
    pub(crate) fn top(name: &str) -> Self {
        Self::default().child(name)
    }

    pub(crate) fn child(&self, name: impl Display) -> Self {
        let mut key = self.clone();
        key.0.push(name.to_string());
        key
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.len()
    }

    /// This key as an RFC 6901 pointer.
    pub(crate) fn pointer(&self) -> String {
        json_patch::jsonptr::PointerBuf::from_tokens(&self.0).to_string()
    }

    pub(crate) fn fault(&self, problem: impl Display, fix: impl Display) -> Fault {
        Fault {
            key: Some(self.clone()),
            problem: format!("{self} {problem}"),
            fix: fix.to_string(),
        }
    }
}

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("the file");
        }
        f.write_str(&quote(&self.0.join(".")))
    }
}

/// An [`Invalid`] that does not know its file and line yet.
#[derive(Debug, thiserror::Error)]
#[error("{problem}")]
pub(crate) struct Fault {
    pub(crate) key: Option<Key>,
    pub(crate) problem: String,
    pub(crate) fix: String,
}

impl Fault {
    /// Places a fault that serde raised, which knows nothing of keys.
    pub(crate) fn at(mut self, key: &Key) -> Self {
        self.key.get_or_insert_with(|| key.clone());
        self
    }

    pub(crate) fn unknown(what: &str, given: &str, known: &[&str]) -> Self {
        Self {
            key: None,
            problem: format!("unknown {what} {}", quote(given)),
            fix: suggest(given, known),
        }
    }
}

impl de::Error for Fault {
    fn custom<T: Display>(message: T) -> Self {
        Self {
            key: None,
            problem: message.to_string(),
            fix: "Correct the value.".into(),
        }
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self {
            fix: format!("Write {expected}."),
            ..Self::custom(format_args!("unexpected {found}"))
        }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("key", field, known)
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::unknown("value", variant, known)
    }

    fn missing_field(field: &'static str) -> Self {
        Self {
            fix: "Add it.".into(),
            ..Self::custom(format_args!("the key {field:?} is missing"))
        }
    }
}

/// The user's text, made short and harmless for a terminal.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

fn suggest(given: &str, known: &[&str]) -> String {
    let given: String = given.to_lowercase().chars().take(80).collect();
    let likeness = |name: &str| strsim::jaro_winkler(&given, &name.to_lowercase());
    let Some(nearest) = known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    else {
        return "None is defined; add it, or remove the reference.".into();
    };
    if likeness(nearest) > 0.85 {
        return format!("Did you mean {nearest:?}?");
    }
    format!(
        "The nearest is {nearest:?}; use one of: {}.",
        known.join(", ")
    )
}
