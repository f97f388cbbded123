//! What ran, on which code, with what result.

pub mod case;
