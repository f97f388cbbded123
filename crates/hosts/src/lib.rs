//! What ibni knows of Claude Code, Codex and OpenCode.

pub mod hook;
mod id;

pub use id::{HostId, UnknownHost};
