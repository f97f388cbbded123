//! The guard's tests. Commands are judged, never run; only the oracle pushes, to a local folder.

mod commands;
mod limits;
mod loops;
mod oracle;
mod shop;
