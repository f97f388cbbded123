//! All that differs between systems, and all unsafe code.

#![allow(unsafe_code)]

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;
mod unix;

pub(crate) use platform::*;
pub(crate) use unix::*;

#[derive(Clone, Debug)]
pub(crate) struct Process {
    pub(crate) pid: u32,
    pub(crate) parent: u32,
    pub(crate) session: u32,
    /// In the system's own unit; comparable within one boot.
    pub(crate) started: u64,
    /// It has ended and waits to be reaped.
    pub(crate) exited: bool,
    pub(crate) name: String,
}

pub(crate) struct ListeningSocket {
    pub(crate) port: u16,
    /// Whether one of the given processes holds it; `None` if one of them hides its descriptors.
    pub(crate) is_held: Option<bool>,
}
