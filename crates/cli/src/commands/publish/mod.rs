//! `record-evidence` and `publish`.

mod ci;
mod follow_up;

use std::path::PathBuf;

use clap::{Args, Subcommand};
pub(crate) use follow_up::resume;
use ibni_evidence::{Concern, listed};
use ibni_pipeline::Result;
use ibni_pipeline::publish::{PublishOptions, Sealed};

use crate::context::{Context, read_input};
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Seal the gate's verdict on this commit; `publish` does it if needed
    RecordEvidence,
    /// Push exactly the commit that passed, and open or update its pull request
    ///
    /// It judges HEAD by the rules on the remote's target branch. It never forces, never pushes to
    /// the default branch, and runs your pre-push hook. After a failure, run it again. With no
    /// forge it pushes and prints the evidence.
    Publish(Publish),
    /// Merge in the target branch and whatever others pushed to this one; rewrites nothing
    Sync,
    /// Follow the pull request's CI, or run ibni's checks as part of it
    #[command(subcommand)]
    Ci(ci::Ci),
}

#[derive(Args)]
pub(crate) struct Publish {
    /// Go ahead with only verify passed, and list what is missing
    #[arg(long)]
    draft: bool,
    /// The title [default: the last one given, else the first commit's subject]
    #[arg(long)]
    title: Option<String>,
    /// Markdown that says what changed and why, or - for standard input
    ///
    /// Open with one short paragraph. `## Try` gives one thing to try and `## Later` what is left;
    /// `## Decide` and `## Before merging` lower the merge call. A heading of the repository's
    /// template fills that part in. State no results: ibni writes those.
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Something that the person must do before merging, in words that follow "Safe once you"
    #[arg(long, value_name = "TEXT")]
    safe_once: Vec<String>,
    /// Something that the person must decide
    #[arg(long, value_name = "TEXT")]
    decision: Vec<String>,
    /// Make every check and show the body, but send nothing
    #[arg(long)]
    dry_run: bool,
    /// Push and print the body, but leave the forge alone
    #[arg(long)]
    no_pr: bool,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::RecordEvidence => {
                let sealed = context.checkout()?.record_evidence()?;
                let reply = Reply::new(&sealed, |text| {
                    text.line(format!(
                        "Sealed commit {}, tree {}: {}",
                        sealed.commit.short(),
                        sealed.tree.short(),
                        sealed.merge_call.label()
                    ));
                })?;
                Ok(reply.notes(&left_out(&sealed)).next(Some("`ibni publish`")))
            }
            Self::Publish(publish) => publish.run(context),
            Self::Sync => follow_up::sync(context),
            Self::Ci(ci) => ci.run(context),
        }
    }
}

impl Publish {
    fn run(self, context: &Context) -> Result<Reply> {
        let steps = self.safe_once.into_iter().map(Concern::safe_once);
        let options = PublishOptions {
            draft: self.draft,
            title: self.title,
            summary: self.summary.as_deref().map(read_input).transpose()?,
            concerns: steps
                .chain(self.decision.into_iter().map(Concern::decision))
                .collect(),
            dry_run: self.dry_run,
            no_pull_request: self.no_pr,
        };
        let published = context.checkout()?.publish(&options)?;
        let place = format!(
            "{} to {}/{}",
            published.sealed.commit.short(),
            published.remote,
            published.branch
        );
        let next = match (&published.url, published.pushed) {
            (Some(_), _) => "`ibni ci wait`".into(),
            (None, true) => format!("pushed {place}; a person reviews and merges it"),
            (None, false) => format!("nothing was sent; `ibni publish` pushes {place}"),
        };
        let reply = Reply::new(&published, |text| {
            let Some(url) = &published.url else {
                text.line(format!("Title: {}", published.title)).line("");
                text.put(&published.body);
                return;
            };
            let draft = if published.draft { ", as a draft" } else { "" };
            text.line(url).field("pushed", format!("{place}{draft}"));
            text.field("call", published.sealed.merge_call.label());
        })?;
        let notes = [left_out(&published.sealed), published.notes].concat();
        Ok(reply.notes(&notes).next(Some(next)))
    }
}

fn left_out(sealed: &Sealed) -> Vec<String> {
    let files = Some(&sealed.uncommitted).filter(|files| !files.is_empty());
    files
        .map(|files| format!("not committed, so not included: {}", listed(files)))
        .into_iter()
        .collect()
}
