//! `review`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use ibni_pipeline::{Checkout, Result};

use crate::context::{Context, WaitArgs, read_input};
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Have a second agent review the change, read-only and with a fresh context
    ///
    /// The first pass reads the whole change; later ones read the open findings and what you have
    /// edited since. The same code is never asked about twice. After two passes that leave a
    /// blocker open, the review goes to a person.
    Review(Review),
}

#[derive(Args)]
pub(crate) struct Review {
    #[command(subcommand)]
    act: Option<Act>,
    #[command(flatten)]
    wait: WaitArgs,
}

#[derive(Subcommand)]
enum Act {
    /// Leave a finding as it is; a declined blocker or major needs a person's decision
    Decline {
        /// The finding, such as R1
        id: String,
        /// Your reason, for the pull request
        #[arg(long, value_name = "TEXT")]
        why: String,
    },
    /// Print the brief, for a read-only subagent where ibni cannot start a reviewer
    Brief,
    /// Hand in that subagent's answer; the evidence says that ibni did not run it
    Submit {
        /// The answer to each part of the brief, in order; - is standard input
        #[arg(required = true, value_name = "FILE")]
        answers: Vec<PathBuf>,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let Self::Review(Review { act, wait }) = self;
        let checkout = context.checkout()?;
        match act {
            Some(Act::Brief) => brief(&checkout),
            Some(Act::Decline { id, why }) => {
                context.follow(wait, || checkout.decline_finding(&id, &why))
            }
            Some(Act::Submit { answers }) => {
                let answers = answers
                    .iter()
                    .map(|file| read_input(file))
                    .collect::<Result<Vec<_>>>()?;
                context.follow(wait, || checkout.submit_review(&answers))
            }
            None => context.follow(wait, || checkout.review()),
        }
    }
}

fn brief(checkout: &Checkout<'_>) -> Result<Reply> {
    let briefs = checkout.review_briefs()?;
    let reply = Reply::new(&briefs, |text| {
        text.put(briefs.briefs.join("\n"));
    })?;
    let next = match briefs.briefs.len() {
        1 => "give this to a fresh read-only subagent, and its answer to `ibni review submit -`"
            .to_owned(),
        parts => format!(
            "give each of these {parts} briefs to a fresh read-only subagent, and their answers to `ibni review submit`"
        ),
    };
    Ok(reply.next(Some(next)))
}
