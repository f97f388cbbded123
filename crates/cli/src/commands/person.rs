//! A person's acts, which take an answer typed at a terminal.

use clap::Subcommand;
use ibni_evidence::Step;
use ibni_pipeline::Result;

use crate::context::Context;
use crate::render;
use crate::reply::Reply;
use crate::terminal::AtTerminal;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// For a person: let one step go, for this tree only. Verify cannot be waived
    Waive {
        /// done, baseline, tests, prove, qa or review
        step: Step,
        /// The reason, which the pull request shows
        #[arg(long, value_name = "TEXT", default_value = "no reason given")]
        why: String,
    },
    /// For a person: judge this branch by its own verify command
    Approve {
        /// What to approve
        #[arg(value_parser = ["verify-command"])]
        id: String,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let checkout = context.checkout()?;
        render::status(&match self {
            Self::Waive { step, why } => checkout.waive(step, &why, &AtTerminal)?,
            Self::Approve { .. } => checkout.approve_verify_command(&AtTerminal)?,
        })
    }
}
