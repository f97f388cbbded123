//! The steps that lead an app to a state worth checking, as settings write them and a browser plays them.

use serde::{Deserialize, Serialize};

/// One step of a flow: an object with exactly one key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// Open this path.
    Go(String),
    /// Click this element.
    Click(Target),
    /// Type into a field.
    Fill(Fill),
    /// Press this key, such as `Enter`.
    Press(String),
    /// Wait for this element to show.
    Expect(Target),
    /// Load the page again.
    Reload(bool),
    /// Check and photograph the page, under this name.
    Capture(String),
}

/// An element, by one of `role`, `label` and `text`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Target {
    /// Its ARIA role, such as `button`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// Its accessible name, with `role`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The text that it shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A field, named as any other element is, and one of `value` and `env`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Fill {
    /// The field's ARIA role, such as `textbox`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The field's accessible name, with `role`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The field's label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// The text that the field shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// What to type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The environment variable that holds what to type. Its value stays out of the evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
}

impl Target {
    /// Whether it names an element in exactly one way.
    pub fn is_named_once(&self) -> bool {
        let ways = [&self.role, &self.label, &self.text];
        ways.into_iter().flatten().count() == 1 && (self.name.is_none() || self.role.is_some())
    }

    /// Whether any of its texts is empty, and so would match every element.
    pub fn has_empty_text(&self) -> bool {
        let texts = [&self.role, &self.name, &self.label, &self.text];
        texts
            .into_iter()
            .flatten()
            .any(|text| text.trim().is_empty())
    }
}

impl Fill {
    /// The field.
    pub fn target(&self) -> Target {
        Target {
            role: self.role.clone(),
            name: self.name.clone(),
            label: self.label.clone(),
            text: self.text.clone(),
        }
    }
}
