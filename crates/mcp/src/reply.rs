//! Results: the objects that `ibni --json` prints, cut to a size that an agent can read.

use ibni_pipeline::runs::RunView;
use ibni_pipeline::{Error, Result};
use rmcp::model::CallToolResult;
use serde::Serialize;
use serde_json::{Value, json};

const LONGEST_LIST: usize = 50;

pub(crate) fn object(value: &impl Serialize) -> Result<CallToolResult> {
    let mut value = serde_json::to_value(value)?;
    shorten(&mut value);
    value["schema"] = 1.into();
    Ok(CallToolResult::structured(value))
}

/// A failed check is a result like any other. This is for a call that could not be carried out.
pub(crate) fn failure(error: &Error) -> CallToolResult {
    CallToolResult::structured_error(json!({ "schema": 1, "error": error }))
}

/// A run, with its passing cases counted instead of listed.
pub(crate) fn run(mut view: RunView) -> Result<CallToolResult> {
    if let Some(cases) = &mut view.cases {
        let all = cases.len();
        cases.retain(|case| case.outcome != ibni_evidence::case::CaseOutcome::Passed);
        view.report
            .insert("cases_passed".into(), (all - cases.len()).into());
    }
    object(&view)
}

/// Cuts each long list, and says beside it how many entries were left out.
fn shorten(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(fields) => {
            let mut counts = Vec::new();
            for (name, field) in fields.iter_mut() {
                if let Some(items) = field
                    .as_array_mut()
                    .filter(|items| items.len() > LONGEST_LIST)
                {
                    counts.push((
                        format!("{name}_left_out"),
                        items.drain(LONGEST_LIST..).count().into(),
                    ));
                }
                shorten(field);
            }
            fields.extend(counts);
        }
        _ => {}
    }
}
