//! Reviews of real repositories.

mod answers;
mod briefs;
mod hosts;
mod passes;
mod support;
