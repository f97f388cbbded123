//! The list of commands, and the options that they all take.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use ibni_pipeline::Result;

use crate::commands;
use crate::context::Context;
use crate::reply::Reply;

const WORKFLOW: &str = "\
From a request to a pull request:
  ibni prepare NAME --done \"what must be true\"   a worktree of its own; work in the path it prints
  ibni verify                                    before any edit: does the base pass?
  (write the tests and the code, then commit)
  ibni check                                     run every step that this change needs
  ibni publish                                   push exactly the commit that passed

`ibni status` always names the next step, and runs nothing.

Exit status: 0 done and passed; 1 a check failed or the gate refused; 2 bad usage, input or
settings; 3 ibni or its environment could not do the job; 4 waiting for a person; 5 still running.";

/// Takes a change from a request to a pull request, with proof that ibni saw for itself.
#[derive(Parser)]
#[command(name = "ibni", version, after_help = WORKFLOW)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Options for every command")]
pub(crate) struct Global {
    /// The checkout, at any depth [default: the current folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) path: Option<PathBuf>,
    /// A task of this repository, instead of the checkout itself
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) task: Option<String>,
    /// Print exactly one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

/// Declares the groups of commands, each a module with a `Command` that can `run`.
macro_rules! groups {
    ($($group:ident => $module:ident,)+) => {
        #[derive(Subcommand)]
        pub(crate) enum Command {
            $(#[command(flatten)] $group(commands::$module::Command),)+
        }

        impl Command {
            pub(crate) fn run(self, context: &Context) -> Result<Reply> {
                match self {
                    $(Self::$group(command) => command.run(context),)+
                }
            }
        }
    };
}

groups! {
    Tasks => tasks,
    Gate => gate,
    Verify => verify,
    Suites => suites,
    Prove => prove,
    Qa => qa,
    Review => review,
    Publish => publish,
    Runs => runs,
    Exec => exec,
    Viewer => viewer,
    Person => person,
    Retro => retro,
    Setup => setup,
    Settings => settings,
    Agents => agents,
    Hook => hook,
    Mcp => mcp,
}
