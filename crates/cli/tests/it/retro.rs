//! `retro`.
