//! Real sockets, locks and processes.

mod probe;
mod registry;
