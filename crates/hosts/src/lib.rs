//! What ibni knows of Claude Code, Codex and OpenCode.
//!
//! A [`HostId`] names a host, and its [`Host`] knows that host's ways. It turns a [`Question`]
//! into a command that starts the host headless and read-only, and what that prints into an
//! [`Answer`]. [`install`] puts the [`prompts`] and the hook into a host, and [`hook`] reads and
//! writes each host's hook format.
//!
//! ```
//! use ibni_hosts::HostId;
//!
//! let printed = r#"{"subtype": "error_max_turns", "is_error": true, "total_cost_usd": 0.5}"#;
//! let answer = HostId::Claude.host().answer(printed);
//! assert!(answer.text.is_err());
//! assert_eq!(answer.usage.cost_usd, Some(0.5));
//! ```

mod claude;
mod codex;
mod headless;
pub mod hook;
mod host;
mod id;
pub mod install;
mod opencode;
pub mod prompts;
pub mod transcripts;

pub use headless::{Answer, NoAnswer, Question};
pub use host::{Host, installed, preferred};
pub use id::{HostId, UnknownHost};
