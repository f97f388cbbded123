//! Follows a shell command without running it, and puts each program it would start to the rules.

mod builtins;
mod expand;
mod parse;
mod skim;
mod syntax;
mod walk;
mod words;
mod wrappers;

pub(crate) use walk::judge;
