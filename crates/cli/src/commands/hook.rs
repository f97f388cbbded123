//! `hook`.

use clap::Subcommand;
use ibni_pipeline::Result;

use crate::context::Context;
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {}

impl Command {
    pub(crate) fn run(self, _context: &Context) -> Result<Reply> {
        match self {}
    }
}

/// Answers a host's call without the parser, which would double its time.
pub(crate) fn fast_path(_args: &[std::ffi::OsString]) -> Option<std::process::ExitCode> {
    None
}
