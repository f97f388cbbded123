//! A person's acts, which take an answer typed at a terminal.

use clap::Subcommand;
use ibni_evidence::{Acceptance, Step};
use ibni_pipeline::Result;

use crate::context::Context;
use crate::render;
use crate::reply::Reply;
use crate::terminal::AtTerminal;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// For a person: let a waiting run start, with the others of its check
    ///
    /// With `verify-command` in place of an id: judge this branch by its own verify command.
    Approve {
        /// The run, or `verify-command`
        id: String,
    },
    /// For a person: end a waiting run without starting it
    Reject {
        /// The run
        id: String,
        /// The reason, which the agent sees
        #[arg(long, value_name = "TEXT", default_value = "no reason given")]
        why: String,
    },
    /// For a person: let one step go, for this tree only. Verify cannot be waived
    Waive {
        /// done, baseline, tests, prove, qa or review
        step: Step,
        /// The reason, which the pull request shows
        #[arg(long, value_name = "TEXT", default_value = "no reason given")]
        why: String,
    },
    /// For a person: accept this tree; the pull request says so
    Accept {
        /// Anything to add
        #[arg(default_value = "", hide_default_value = true)]
        comment: String,
    },
    /// For a person: ask for changes to this tree; the agent sees the comment in `status`
    RequestChanges {
        /// What should change
        comment: String,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let judge = |acceptance, comment: &str| {
            context
                .checkout()?
                .judge(acceptance, comment, None, &AtTerminal)
        };
        match self {
            Self::Approve { id } if id == "verify-command" => {
                render::status(&context.checkout()?.approve_verify_command(&AtTerminal)?)
            }
            Self::Approve { id } => render::run(&context.ibni()?.approve(&id.into(), &AtTerminal)?),
            Self::Reject { id, why } => {
                render::run(&context.ibni()?.reject(&id.into(), &why, &AtTerminal)?)
            }
            Self::Waive { step, why } => {
                render::status(&context.checkout()?.waive(step, &why, None, &AtTerminal)?)
            }
            Self::Accept { comment } => render::status(&judge(Acceptance::Accepted, &comment)?),
            Self::RequestChanges { comment } => {
                render::status(&judge(Acceptance::ChangesRequested, &comment)?)
            }
        }
    }
}
