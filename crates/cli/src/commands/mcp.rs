//! `mcp`, which agent hosts call.

use clap::Subcommand;
use ibni_pipeline::Result;

use crate::context::Context;
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Serve ibni's operations as Model Context Protocol tools, on standard input and output
    Mcp,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        ibni_mcp::serve(context.ibni()?.reopen()?, context.dir())?;
        Ok(Reply::silent(0))
    }
}
