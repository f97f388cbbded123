//! `prove`.
