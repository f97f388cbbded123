//! Installs into real folders.

mod install;
mod loaded;
