//! `suites`.
