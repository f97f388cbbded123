//! `sync` and `prepare --pr`: going on with a pull request.

use ibni_pipeline::Result;
use ibni_pipeline::publish::Comment;
use ibni_pipeline::tasks::PrepareOptions;

use super::ci::write_checks;
use crate::commands::tasks::write_prepared;
use crate::context::Context;
use crate::reply::Reply;
use crate::terminal::Ticker;
use crate::text::{Text, Tone};

const SHOWN: usize = 20;
const SHOWN_OF_COMMENT: usize = 600;

pub(crate) fn sync(context: &Context) -> Result<Reply> {
    let synced = context.checkout()?.sync()?;
    let reply = Reply::new(&synced, |text| {
        match synced.merged.as_slice() {
            [] => text.line("Already up to date"),
            merged => text.line(format!("Merged {}", merged.join(" and "))),
        };
    })?;
    Ok(reply.next(Some(synced.next)))
}

pub(crate) fn resume(context: &Context, url: &str, options: &PrepareOptions) -> Result<Reply> {
    let ticker = Ticker::start();
    let resumed = context
        .checkout()?
        .resume(url, options, &mut |progress| ticker.show(progress))?;
    let reply = Reply::new(&resumed, |text| {
        write_prepared(text, &resumed.task);
        text.field("for", &resumed.url);
        write_checks(text, &resumed.checks);
        write_comments(text, &resumed.comments);
    })?;
    Ok(reply
        .notes(&resumed.task.notes)
        .next(Some(resumed.task.next)))
}

fn write_comments(text: &mut Text, comments: &[Comment]) {
    let open: Vec<_> = comments
        .iter()
        .filter(|comment| !comment.resolved)
        .collect();
    let shown = &open[open.len().saturating_sub(SHOWN)..];
    text.line(format!(
        "Comments: {} open, of {}; --json has each in full",
        open.len(),
        comments.len()
    ));
    for comment in shown {
        let line = comment
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let place = comment
            .file
            .as_ref()
            .map(|file| format!(" on {file}{line}"))
            .unwrap_or_default();
        let verb = if comment.requests_changes {
            "asks for changes"
        } else {
            "wrote"
        };
        text.toned(Tone::Strong, format!("\n{} {verb}{place}", comment.author))
            .line("");
        for line in comment
            .body
            .chars()
            .take(SHOWN_OF_COMMENT)
            .collect::<String>()
            .lines()
        {
            text.line(format!("  > {line}"));
        }
    }
}
