//! ibni's command line: parse, call [`ibni_pipeline`], render. It holds no rules.
//!
//! This is a library only so that the manual and the tests can read the real parser. To embed
//! ibni, use `ibni-pipeline` or a step's own crate.

mod cli;
mod commands;
mod context;
mod render;
mod reply;
mod terminal;
mod text;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use ibni_pipeline::Error;

use crate::cli::Cli;
use crate::context::Context;
use crate::reply::Reply;

/// The argument that makes this program a worker.
const WORKER: &str = "__worker";
/// The argument that makes it serve the viewer.
const VIEWER: &str = "__viewer";

/// The parser, with every command and its help.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs one command line, the program's name included.
pub fn run(args: Vec<OsString>) -> ExitCode {
    if let Some(exit) = commands::hook::fast_path(&args) {
        return exit;
    }
    ibni_git::allow_partial_clones();
    if args.get(1).is_some_and(|first| first == WORKER) {
        let done = ibni_pipeline::worker::main().map(|()| Reply::silent(0));
        return reply::deliver(done, false);
    }
    if args.get(1).is_some_and(|first| first == VIEWER) {
        return reply::deliver(commands::viewer::serve(), false);
    }
    match Cli::try_parse_from(&args) {
        Ok(cli) => {
            let json = cli.global.json;
            reply::deliver(cli.command.run(&Context::new(cli.global)), json)
        }
        Err(error)
            if error.use_stderr()
                && args
                    .iter()
                    .take_while(|arg| *arg != "--")
                    .any(|arg| arg == "--json") =>
        {
            let said = error.to_string();
            let cause = said
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            reply::deliver(
                Err(Error::input("usage", cause).hint("see `ibni --help`")),
                true,
            )
        }
        Err(error) => error.exit(),
    }
}
