//! `retro`.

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
