//! `prove`.

use std::path::PathBuf;

use clap::Subcommand;
use ibni_pipeline::prove::ProveOptions;
use ibni_pipeline::{Error, Result};

use crate::context::{Context, WaitArgs, read_input};
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Show that each new test can fail, and name the break that it catches
    ///
    /// Each test that the change adds or alters must pass, and fail an assertion on other code: an
    /// earlier run's, the base's source, or a small break in the changed lines. All of it happens on
    /// clean copies, so your files are never touched. Breaks and reasons that you give are kept for
    /// later runs of `prove` and `check`.
    Prove {
        /// A unified diff that breaks the source and touches no test, or - for standard input
        #[arg(long = "break", value_name = "PATCH")]
        breaks: Vec<PathBuf>,
        /// Let this test through though it never failed; the pull request says so
        #[arg(
            long,
            value_name = "TEST",
            requires = "why",
            allow_hyphen_values = true
        )]
        unproven: Vec<String>,
        /// Why it cannot be seen to fail: one for each --unproven, or one for all
        #[arg(
            long,
            value_name = "TEXT",
            requires = "unproven",
            allow_hyphen_values = true
        )]
        why: Vec<String>,
        /// Go on once every test is proven, to list more breaks that no test catches
        #[arg(long)]
        every_break: bool,
        #[command(flatten)]
        wait: WaitArgs,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let Self::Prove {
            breaks,
            unproven,
            why,
            every_break,
            wait,
        } = self;
        if why.len() != unproven.len() && why.len() != 1 {
            return Err(Error::input(
                "no_reason",
                "the tests and the reasons do not pair up; give one --why for each --unproven, or one for all",
            ));
        }
        let read = |file: &PathBuf| Ok((file.display().to_string(), read_input(file)?));
        let options = ProveOptions {
            breaks: breaks.iter().map(read).collect::<Result<_>>()?,
            unproven: unproven.into_iter().zip(why.into_iter().cycle()).collect(),
            every_break,
        };
        context.follow(wait, || context.checkout()?.prove(&options))
    }
}
