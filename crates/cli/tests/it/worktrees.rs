//! `worktrees`.
