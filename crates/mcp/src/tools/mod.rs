//! The tools. A tool's doc comment is its description, and its fields are its arguments.

mod checks;
mod follow_up;
mod pictures;
mod runs;
mod steps;
mod tasks;

use ibni_pipeline::{Error, Result};
use rmcp::model::{self, CallToolResult, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::call::Call;

pub(crate) const ALL: &[Listed] = &[
    listed::<tasks::Prepare>(),
    listed::<tasks::List>(),
    listed::<tasks::Status>(),
    listed::<tasks::Done>(),
    listed::<checks::Verify>(),
    listed::<steps::Tests>(),
    listed::<steps::Prove>(),
    listed::<steps::Qa>(),
    listed::<checks::Check>(),
    listed::<steps::Decline>(),
    listed::<tasks::Publish>(),
    listed::<follow_up::CiWait>(),
    listed::<follow_up::Sync>(),
    listed::<follow_up::Resume>(),
    listed::<runs::Run>(),
    listed::<runs::Log>(),
    listed::<runs::Cancel>(),
    listed::<pictures::Screenshot>(),
    listed::<pictures::Open>(),
];

trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const ONLY_READS: bool = false;
    /// It is no run, and may take longer than a host waits. So no cancellation stops it, and the
    /// same call joins it.
    const GOES_ON: bool = false;

    fn call(self, call: &Call) -> Result<CallToolResult>;
}

pub(crate) struct Listed {
    pub(crate) name: &'static str,
    pub(crate) goes_on: bool,
    pub(crate) describe: fn() -> model::Tool,
    pub(crate) call: fn(JsonObject, &Call) -> Result<CallToolResult>,
}

const fn listed<T: Tool>() -> Listed {
    Listed {
        name: T::NAME,
        goes_on: T::GOES_ON,
        describe: describe::<T>,
        call: |arguments, call| read::<T>(arguments)?.call(call),
    }
}

fn describe<T: Tool>() -> model::Tool {
    let mut schema = std::mem::take(schemars::schema_for!(T).ensure_object());
    schema.remove("title");
    schema.insert("additionalProperties".into(), false.into());
    let description = schema.remove("description").unwrap_or_default();
    let hints = ToolAnnotations::new()
        .read_only(T::ONLY_READS)
        .destructive(false);
    model::Tool::new(
        T::NAME,
        description.as_str().unwrap_or_default().replace('\n', " "),
        schema,
    )
    .with_annotations(hints)
}

/// A misspelt `task` would otherwise be ignored, and the call would act on another checkout.
fn read<T: Tool>(arguments: JsonObject) -> Result<T> {
    let schema = describe::<T>().input_schema;
    let known: Vec<&str> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .collect();
    let bad = |cause: String| {
        Error::input("usage", cause).hint(format!("`{}` takes {}", T::NAME, known.join(", ")))
    };
    if let Some(name) = arguments
        .keys()
        .find(|name| !known.contains(&name.as_str()))
    {
        return Err(bad(format!("there is no argument `{name}`")));
    }
    serde_json::from_value(arguments.into()).map_err(|error| bad(error.to_string()))
}
