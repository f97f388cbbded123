//! Detection, plans, environments and classification, on files in memory and on disk.

mod check_edits;
mod detect;
mod environment;
