//! `hook`, which agent hosts call.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::ExitCode;

use clap::Subcommand;
use ibni_hosts::HostId;
use ibni_pipeline::{Error, Result};

use crate::context::Context;
use crate::reply::{Reply, deliver};

/// Far more than any host lets a model write, or read back.
const LARGEST_EVENT: u64 = 64 << 20;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Answer an agent host's hook: the guard, the loop breaker and reminders
    ///
    /// It reads one event from standard input, and prints nothing when it has nothing to say.
    /// `ibni install` sets it up.
    Hook {
        /// The host that is calling: claude, codex or opencode
        #[arg(long)]
        host: HostId,
    },
}

impl Command {
    pub(crate) fn run(self, _: &Context) -> Result<Reply> {
        let Self::Hook { host } = self;
        answer(host)
    }
}

/// Answers the command line that `install` writes. Building the parser would cost more than the
/// hook itself, which runs before every tool call.
pub(crate) fn fast_path(args: &[OsString]) -> Option<ExitCode> {
    match args {
        [_, command, option, host] if command == "hook" && option == "--host" => {
            Some(deliver(answer(host.to_str()?.parse().ok()?), false))
        }
        _ => None,
    }
}

fn answer(host: HostId) -> Result<Reply> {
    let mut sent = Vec::new();
    if std::io::stdin()
        .take(LARGEST_EVENT + 1)
        .read_to_end(&mut sent)? as u64
        > LARGEST_EVENT
    {
        return Err(Error::input(
            "bad_hook_input",
            "this tool call is over the limit of 64 MiB; split it up",
        ));
    }
    if let Some(answer) = ibni_pipeline::hook::answer(
        host,
        &sent,
        &std::env::vars_os().collect(),
        ibni_git::allow_partial_clones,
    )? {
        writeln!(std::io::stdout(), "{answer}")?;
    }
    Ok(Reply::silent(0))
}
