//! Suites, run with the real runners.

mod commands;
mod fixture;
mod javascript;
mod junit;
mod native;
mod node;
mod reading;
