//! The commands, in groups.

pub(crate) mod agents;
pub(crate) mod exec;
pub(crate) mod gate;
pub(crate) mod hook;
pub(crate) mod mcp;
pub(crate) mod person;
pub(crate) mod prove;
pub(crate) mod publish;
pub(crate) mod qa;
pub(crate) mod retro;
pub(crate) mod review;
pub(crate) mod runs;
pub(crate) mod settings;
pub(crate) mod setup;
pub(crate) mod suites;
pub(crate) mod tasks;
pub(crate) mod verify;
pub(crate) mod viewer;
