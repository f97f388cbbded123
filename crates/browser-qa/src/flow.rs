//! Named steps that take the app into a state worth checking.

pub use ibni_evidence::flow::{Fill, Step, Target};
use ibni_process::Env;
use serde::{Deserialize, Serialize};
use serde_json::json;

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

/// What a `fill` types.
pub(crate) fn text_of<'a>(fill: &'a Fill, env: &'a Env) -> Result<&'a str, String> {
    match (&fill.value, &fill.env) {
        (Some(value), None) => Ok(value),
        (None, Some(name)) => env
            .get_str(name)
            .filter(|value| !value.is_empty())
            .ok_or_else(|| format!("the variable {name} is not set; export it and run again")),
        _ => Err("give exactly one of `value` and `env`".into()),
    }
}

/// A step as settings write it.
pub(crate) fn written(step: &Step) -> String {
    json!(step).to_string()
}

fn validate_target(target: &Target) -> Result<(), String> {
    if target.is_named_once() && !target.has_empty_text() {
        return Ok(());
    }
    Err("name the element by exactly one of `role` (with `name`), `label` and `text`".into())
}

fn validate_step(step: &Step, plan: &Plan, env: &Env) -> Result<(), String> {
    match step {
        Step::Go(page) => plan
            .url_of(page)
            .map(drop)
            .map_err(|error| error.to_string()),
        Step::Click(target) | Step::Expect(target) => validate_target(target),
        Step::Fill(fill) => validate_target(&fill.target()).and(text_of(fill, env).map(drop)),
        Step::Press(key) => key.parse::<Key>().map(drop),
        Step::Reload(_) | Step::Capture(_) => Ok(()),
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
                    "step {} of the flow `{name}`, {}: {problem}",
                    index + 1,
                    written(step)
                ))
            };
            validate_step(step, plan, env).map_err(refuse)?;
            if matches!(step, Step::Capture(_)) && steps[..index].contains(step) {
                return Err(refuse(
                    "an earlier capture has that name; choose another".into(),
                ));
            }
            if let Step::Fill(fill @ Fill { env: Some(_), .. }) = step {
                secrets.push(text_of(fill, env).map_err(refuse)?.to_owned());
            }
        }
    }
    Ok(secrets)
}
