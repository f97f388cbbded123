use std::io;
use std::path::PathBuf;

use crate::BrowserError;

/// Why QA could not be done. What is wrong with a page is a finding, never an error.
#[derive(Debug, thiserror::Error)]
pub enum QaError {
    /// The plan asks for something that cannot be done.
    #[error("{0}")]
    Plan(String),
    /// The browser failed, or the run was cancelled.
    #[error(transparent)]
    Browser(#[from] BrowserError),
    /// A picture or a survey could not be written or read.
    #[error("{0}; check that the disk has room and the folder is writable")]
    Io(#[from] io::Error),
    /// A kept survey is damaged, or from another version.
    #[error("the QA results in {} cannot be read; take them again", .0.display())]
    Unreadable(PathBuf),
}
