//! Real processes, pipes and files throughout.

#![cfg_attr(not(target_os = "linux"), allow(unused))]

mod abandoned;
mod attached;
mod commands;
mod detach;
mod leftovers;
mod logs;
mod redaction;
mod slots;
mod support;
