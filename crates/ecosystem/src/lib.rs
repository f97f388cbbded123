//! What is known of each package manager. Nothing here runs a program.
//!
//! [`detect`] reads a repository through [`Files`] and finds its [`Unit`]s: folders that one
//! package manager installs as a whole. The result says how to install them
//! ([`Detected::plan`]), how to check them ([`Detected::verify`]) and which environment their
//! commands need. Every path is relative to the repository's root, with `/`; `""` is the root.
//!
//! ```
//! use ibni_ecosystem::{Memory, detect};
//!
//! let files = Memory::from([
//!     ("package.json", r#"{"scripts": {"lint": "eslint .", "test": "node --test"}}"#),
//!     ("pnpm-lock.yaml", ""),
//! ]);
//! let detected = detect(&files, "");
//! assert_eq!(detected.units[0].ecosystem, "pnpm");
//! assert_eq!(detected.verify().unwrap().command, "pnpm run lint && pnpm run test");
//! ```

mod cargo;
mod check_edits;
mod classify;
mod detect;
mod environment;
mod files;
mod go;
mod makefile;
mod node;
mod paths;
mod plan;
mod python;
mod reach;
mod shell;
mod toolchain;
mod unit;
mod workspace;

pub use cargo::downloaded_crates;
pub use check_edits::edits_checks;
pub use classify::{PathKind, classify};
pub use detect::{Check, Detected, Ecosystem, Found, NO_CHECK_HINT, detect, detect_with};
pub use files::{Disk, Entry, Files, Memory};
pub use node::{is_install_memo, is_rewritten_by_builds, names_own_folder};
pub use plan::Step;
pub use toolchain::toolchain_fingerprint;
pub use unit::{Cache, CacheKind, Unit};

/// Looks up a variable in the environment that commands would inherit.
pub type Lookup<'a> = &'a dyn Fn(&str) -> Option<std::ffi::OsString>;
