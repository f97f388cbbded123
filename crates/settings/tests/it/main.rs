//! Settings, through the crate's public interface.

mod parse;
mod patch;
mod reference;
