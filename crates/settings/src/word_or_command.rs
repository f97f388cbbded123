//! The shape that `ready` and `reviewer` share: a word, or `{"run": command}`.

use std::fmt;

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, Visitor};
use serde::{Deserialize, Serialize};

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum WordOrCommand {
    Word(String),
    Command(Command),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Command {
    /// A shell command.
    pub(crate) run: String,
}

// By hand, since a derived untagged enum reports only that nothing matched.
impl<'de> Deserialize<'de> for WordOrCommand {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Either)
    }
}

struct Either;

impl<'de> Visitor<'de> for Either {
    type Value = WordOrCommand;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"text in double quotes, or { "run": "a command" }"#)
    }

    fn visit_str<E: de::Error>(self, word: &str) -> Result<Self::Value, E> {
        Ok(WordOrCommand::Word(word.into()))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Command::deserialize(MapAccessDeserializer::new(map)).map(WordOrCommand::Command)
    }
}
