//! The `ibni` program, run as a user would run it.

mod agents;
mod errors;
mod forges;
mod gate;
mod hook;
mod inspect;
mod manual;
mod mcp;
mod prove;
mod push;
mod qa;
mod retro;
mod review;
mod scope;
mod sequences;
mod settings;
mod soak;
mod suites;
mod support;
mod tasks;
mod tutorial;
mod verify;
mod viewer;
mod worktrees;
