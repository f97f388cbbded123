//! Named steps that take the app into a state worth checking.

use std::fmt;

use ibni_process::Env;
use serde::{Deserialize, Serialize};

use crate::browser::Key;
use crate::{Plan, QaError};

/// Steps with a name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Flow {
    /// What the steps do, such as `save an order`.
    pub name: String,
    /// The steps. A flow starts on the front page unless its first step is `go`.
    pub steps: Vec<Step>,
}

/// One thing that a person would do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// Opens a path.
    Go(String),
    /// Clicks an element, with a real pointer.
    Click(Target),
    /// Replaces a field's value.
    Fill(Fill),
    /// Presses a key, such as `Enter` or `Shift+Tab`.
    Press(String),
    /// Waits until an element is visible.
    Expect(Target),
    /// Reloads the page.
    Reload(bool),
    /// Checks and pictures the page as it is now, under this name.
    Capture(String),
}

/// An element, by exactly one of its role, its label or its text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// Its ARIA role, explicit or implied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// With `role`: its accessible name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Its label.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Text that it shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// A field, and exactly one source for its value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    /// The field.
    #[serde(flatten)]
    pub target: Target,
    /// The value itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The variable that holds the value, which is then kept out of the evidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
}

impl Fill {
    pub(crate) fn text<'a>(&'a self, env: &'a Env) -> Result<&'a str, String> {
        match (&self.value, &self.env) {
            (Some(value), None) => Ok(value),
            (None, Some(name)) => env
                .get_str(name)
                .filter(|value| !value.is_empty())
                .ok_or_else(|| format!("the variable {name} is not set; export it and run again")),
            _ => Err("give exactly one of `value` and `env`".into()),
        }
    }
}

impl Target {
    fn validate(&self) -> Result<(), String> {
        let ways = [&self.role, &self.label, &self.text];
        let given = ways
            .into_iter()
            .flatten()
            .filter(|way| !way.trim().is_empty());
        if given.count() != 1 || (self.name.is_some() && self.role.is_none()) {
            return Err(
                "name the element by exactly one of `role` (with `name`), `label` and `text`"
                    .into(),
            );
        }
        Ok(())
    }
}

impl Step {
    fn validate(&self, plan: &Plan, env: &Env) -> Result<(), String> {
        match self {
            Self::Go(page) => plan
                .url_of(page)
                .map(drop)
                .map_err(|error| error.to_string()),
            Self::Click(target) | Self::Expect(target) => target.validate(),
            Self::Fill(fill) => fill.target.validate().and(fill.text(env).map(drop)),
            Self::Press(key) => key.parse::<Key>().map(drop),
            Self::Reload(_) | Self::Capture(_) => Ok(()),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}

/// Checks every step of a plan, and returns the values that must stay out of the evidence.
pub(crate) fn validate(plan: &Plan, env: &Env) -> Result<Vec<String>, QaError> {
    let flows = plan
        .flows
        .iter()
        .map(|flow| (flow.name.as_str(), &flow.steps));
    let mut secrets = Vec::new();
    for (name, steps) in flows.chain([("login", &plan.login)]) {
        for (index, step) in steps.iter().enumerate() {
            let refuse = |problem| {
                QaError::Plan(format!(
                    "step {} of the flow `{name}`, {step}: {problem}",
                    index + 1
                ))
            };
            step.validate(plan, env).map_err(refuse)?;
            if matches!(step, Step::Capture(_)) && steps[..index].contains(step) {
                return Err(refuse(
                    "an earlier capture has that name; choose another".into(),
                ));
            }
            if let Step::Fill(fill @ Fill { env: Some(_), .. }) = step {
                secrets.push(fill.text(env).map_err(refuse)?.to_owned());
            }
        }
    }
    Ok(secrets)
}
