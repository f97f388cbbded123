//! Real processes, pipes and files throughout.

mod abandoned;
mod attached;
mod commands;
mod detach;
mod leftovers;
mod logs;
mod redaction;
mod slots;
mod support;
