//! Real servers on leased ports.

mod compose;
mod engine;
mod failures;
mod plan;
mod real_servers;
mod starting;
mod support;
