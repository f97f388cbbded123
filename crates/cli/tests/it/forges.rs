//! `forges`.
