//! Runs commands so that nothing they start outlives them.
//!
//! A [`Command`] has an explicit folder and a complete [`Env`]. It runs in a [`Scope`], which
//! marks it, waits for it to exit, and stops whatever still carries its marks. The scope writes
//! those marks to a ledger first, so [`sweep_abandoned`] can finish the job if its owner is
//! killed. Output goes through a [`Redactor`] into a bounded [`Log`]. [`Slots`] queue heavy
//! commands across the machine.
//!
//! ```
//! use ibni_process::{Cancel, Command, Containment, Env, Exit, Log, Redactor, Scope, read_log};
//!
//! let dir = tempfile::tempdir()?;
//! let env = Env::from_iter([("PATH", "/usr/bin:/bin"), ("API_TOKEN", "s3cr3t-value")]);
//! let log = Log::create(dir.path().join("run.log"), Redactor::new(&env))?;
//! let scope = Scope::open(dir.path().join("scopes"), Containment::ProcessGroup)?;
//!
//! let command = Command::shell("sleep 300 & echo token $API_TOKEN", dir.path(), &env);
//! assert_eq!(scope.run(&command, &log, &Cancel::new())?.exit, Exit::Code(0));
//! assert_eq!(scope.close().stopped, 1);
//! log.finish()?;
//! assert_eq!(read_log(log.path())?, "token [redacted]\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cancel;
mod command;
mod detach;
mod env;
mod identity;
mod lockfile;
mod log;
mod redact;
mod scope;
mod slots;
mod sys;

pub use cancel::Cancel;
pub use command::{Command, ProcessError};
pub use detach::spawn_detached;
pub use env::Env;
pub use identity::{Identity, processes_using};
pub use lockfile::HeldFile;
pub use log::{Log, LogError, LogLimits, LogWriter, plain, read_log, tail};
pub use redact::{MASK, RedactStream, Redactor};
pub use scope::{
    Captured, Child, Cleanup, Containment, Exit, Finished, Listener, Scope, Survivor, Swept,
    become_subreaper, sweep_abandoned,
};
pub use slots::{Slot, SlotError, Slots, SlotsView, Ticket, Waiting, is_nested};

/// The variables that this crate adds to a child's environment. They differ on every run and say
/// nothing of its result, so a cache key should leave them out.
pub const MARKER_VARIABLES: [&str; 2] = [scope::MARKER_VARIABLE, slots::SLOT_VARIABLE];
