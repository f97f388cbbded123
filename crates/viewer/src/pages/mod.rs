//! A module to a page.

pub(crate) mod catalog;
pub(crate) mod compare;
pub(crate) mod log;
pub(crate) mod machine;
pub(crate) mod overview;
pub(crate) mod retro;
pub(crate) mod run;
pub(crate) mod settings;
pub(crate) mod source;
pub(crate) mod task;
