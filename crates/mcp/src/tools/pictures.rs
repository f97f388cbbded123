//! Tools that show a run: to the agent as images, and to a person in the viewer.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use ibni_evidence::qa::Screenshot as Picture;
use ibni_pipeline::{Error, Result};
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Tool;
use crate::call::Call;
use crate::reply;

const PICTURES_AT_ONCE: usize = 4;

/// Look at a qa run's screenshots, four at a time, the changed views first.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Screenshot {
    /// The qa run's id.
    id: String,
    /// Only this page's, such as `/orders`.
    page: Option<String>,
    /// How many pictures to pass over.
    #[serde(default)]
    skip: usize,
}

impl Tool for Screenshot {
    const NAME: &str = "screenshot";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let mut report = call.ibni.run(&self.id.into())?.report;
        let mut views: Vec<Picture> =
            serde_json::from_value(report.remove("screenshots").unwrap_or(json!([])))?;
        views.retain(|view| self.page.as_ref().is_none_or(|page| *page == view.page));
        views.sort_by_key(|view| view.changes.is_empty() && view.before.is_some());
        let pictures: Vec<_> = views
            .iter()
            .flat_map(|view| {
                [&view.path]
                    .into_iter()
                    .chain(&view.slices)
                    .map(move |file| (view, file))
            })
            .collect();
        let folder = report.get("pictures").and_then(|folder| folder.as_str());
        let Some(folder) = folder.filter(|_| self.skip < pictures.len()) else {
            return Err(
                Error::input("no_screenshot", "that run has no such screenshot")
                    .hint("name a finished qa run, and one of its pages"),
            );
        };
        let mut content = Vec::new();
        for (index, (view, file)) in pictures
            .iter()
            .enumerate()
            .skip(self.skip)
            .take(PICTURES_AT_ONCE)
        {
            let state = view
                .state
                .as_ref()
                .map(|state| format!(" ({state})"))
                .unwrap_or_default();
            let caption = format!(
                "{} of {}: {}{state}, {} px wide",
                index + 1,
                pictures.len(),
                view.page,
                view.measured.0
            );
            let png = fs_err::read(Path::new(folder).join(file))?;
            content.extend([
                ContentBlock::text(caption),
                ContentBlock::image(BASE64_STANDARD.encode(png), "image/png"),
            ]);
        }
        Ok(CallToolResult::success(content))
    }
}

/// Start the viewer, and return a link for the user. The link only reads.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Open {
    /// A run's id, to link to its page.
    id: Option<String>,
}

impl Tool for Open {
    const NAME: &str = "open";
    const ONLY_READS: bool = true;

    fn call(self, call: &Call) -> Result<CallToolResult> {
        let run = self.id.map(|id| call.ibni.run(&id.into())).transpose()?;
        let page = run
            .map(|view| format!("runs/{}", view.run.id))
            .unwrap_or_default();
        reply::object(&json!({ "url": call.ibni.open_viewer()?.url(&page) }))
    }
}
