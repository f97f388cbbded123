//! The machine's `settings.json`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::document::Document;
use crate::fault::{Fault, Invalid, Key};
use crate::rules;
use crate::word_or_command::{Command, WordOrCommand};

/// The name of the machine's settings file.
pub const MACHINE_FILE: &str = "settings.json";

/// The machine settings that only a person may change.
pub const PERSONAL_KEYS: [&str; 2] = ["approval", "reviewer"];

/// Settings for every project on this machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Machine {
    /// Where an editor finds this file's schema. ibni does not read it.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// How many heavy commands may run at once. Default: from the number of cores.
    #[schemars(range(min = 1, max = 1024))]
    pub slots: Option<u32>,
    /// How many ready worktrees to keep for each repository; 0 keeps none.
    #[schemars(range(max = 16))]
    pub spares: u32,
    /// Whether runs wait for a person.
    pub approval: Approval,
    /// Who reviews a change. Default: an agent host that is installed.
    pub reviewer: Option<Reviewer>,
}

/// Whether runs wait for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// They start at once.
    #[default]
    Auto,
    /// They wait until a person approves.
    Ask,
}

/// Who reviews a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reviewer {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// OpenCode.
    Opencode,
    /// A shell command that reads its brief on stdin and prints findings.
    Run(String),
}

const HOSTS: &[&str] = &["claude", "codex", "opencode"];

impl<'de> Deserialize<'de> for Reviewer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match WordOrCommand::deserialize(deserializer)? {
            WordOrCommand::Command(Command { run }) => Ok(Self::Run(run)),
            WordOrCommand::Word(word) => match word.as_str() {
                "claude" => Ok(Self::Claude),
                "codex" => Ok(Self::Codex),
                "opencode" => Ok(Self::Opencode),
                _ => Err(de::Error::unknown_variant(&word, HOSTS)),
            },
        }
    }
}

impl JsonSchema for Reviewer {
    fn schema_name() -> Cow<'static, str> {
        "Reviewer".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "enum": HOSTS }, generator.subschema_for::<Command>()] })
    }
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            schema: None,
            slots: None,
            spares: 1,
            approval: Approval::default(),
            reviewer: None,
        }
    }
}

impl Machine {
    /// Reads the machine's settings. Errors call the file `origin`.
    pub fn parse(bytes: &[u8], origin: &str) -> Result<Self, Invalid> {
        Self::read(&Document::parse(bytes, origin)?)
    }

    pub(crate) fn read(document: &Document) -> Result<Self, Invalid> {
        document.read(Self::check)
    }

    fn check(&self) -> Result<(), Fault> {
        if let Some(slots) = self.slots {
            rules::within(&Key::top("slots"), slots.into(), 1..=1024)?;
        }
        if let Some(Reviewer::Run(run)) = &self.reviewer {
            rules::filled(&Key::top("reviewer").child("run"), Some(run))?;
        }
        rules::within(&Key::top("spares"), self.spares.into(), 0..=16)
    }
}
