//! `env` and `exec`.

use std::ffi::OsString;

use clap::Subcommand;
use ibni_pipeline::Result;
use ibni_process::{Exit, become_subreaper};

use crate::context::Context;
use crate::reply::{COULD_NOT, Reply};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print the task's variables, for: eval "$(ibni env)"
    Env,
    /// Run a command with the task's variables, and stop whatever it leaves running
    ///
    /// It exits as the command does. Nothing is recorded: this is not evidence.
    Exec {
        /// The program
        program: OsString,
        /// Its arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let checkout = context.checkout()?;
        match self {
            Self::Env => {
                let variables = checkout.variables()?;
                Reply::new(&variables, |text| {
                    for name in &variables.unset {
                        text.line(format!("unset {name}"));
                    }
                    for (name, value) in &variables.env {
                        text.line(format!(
                            "export {name}={}",
                            shlex::try_quote(value).unwrap_or_default()
                        ));
                    }
                })
            }
            Self::Exec { program, args } => Ok(Reply::silent(
                match checkout.exec(&program, &args, become_subreaper())? {
                    Exit::Code(code) => code as u8,
                    Exit::Signal(signal) => 128 + signal as u8,
                    Exit::TimedOut | Exit::Cancelled => COULD_NOT,
                },
            )),
        }
    }
}
