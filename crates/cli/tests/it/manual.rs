//! `manual`.
