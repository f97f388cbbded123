//! What a workshop needs from its caller.

use std::path::Path;

use ibni_process::Env;

/// A failure of the caller's own.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// One install command.
#[derive(Clone, Copy, Debug)]
pub struct Install<'a> {
    /// Where it runs.
    pub dir: &'a Path,
    /// A shell command.
    pub command: &'a str,
    /// [`Installer::env`], with the changes that this checkout needs.
    pub env: &'a Env,
    /// The task's ports; none in a scratch copy.
    pub ports: &'a [u16],
}

/// Runs install commands.
pub trait Installer {
    /// The environment that they inherit.
    fn env(&self) -> &Env;

    /// Runs one to its end. Anything but success is an error.
    fn run(&self, job: &Install<'_>) -> Result<(), BoxError>;
}

/// Hands out blocks of ports. A spare holds its task's block already, since `setup` may write a
/// port into a file.
pub trait Ports {
    /// The block of `owner`, which is a task's id.
    fn reserve(&self, owner: &str) -> Result<Vec<u16>, BoxError>;

    /// Frees the block of `owner`, if it has one.
    fn release(&self, owner: &str);
}

/// For tasks that need no ports.
#[derive(Clone, Copy, Debug)]
pub struct NoPorts;

impl Ports for NoPorts {
    fn reserve(&self, _: &str) -> Result<Vec<u16>, BoxError> {
        Ok(Vec::new())
    }

    fn release(&self, _: &str) {}
}
