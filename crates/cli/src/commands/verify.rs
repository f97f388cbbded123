//! `verify`.

use clap::Subcommand;
use ibni_pipeline::Result;
use ibni_pipeline::verify::VerifyOptions;

use crate::context::{Context, WaitArgs};
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run the project's verify command on a clean copy of what is on disk
    ///
    /// The command comes from the target branch: its .mexxi.json, its `verify` script, or the
    /// ecosystem's usual checks. The copy has no ignored files except env files, so a pass means
    /// that a clone passes. You can go on editing while it runs, and committing the same files keeps
    /// the result. On an untouched task this is the baseline.
    Verify {
        /// Run on the base instead, to see whether it was already failing
        #[arg(long)]
        base: bool,
        /// Run even if a pass with the same inputs could be reused
        #[arg(long)]
        rerun: bool,
        #[command(flatten)]
        wait: WaitArgs,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let Self::Verify { base, rerun, wait } = self;
        context.follow(wait, || {
            context.checkout()?.verify(VerifyOptions { base, rerun })
        })
    }
}
