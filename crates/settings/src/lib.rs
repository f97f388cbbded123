//! ibni's settings: a project's `.mexxi.json` and the machine's `settings.json`.
//!
//! Both are JSON with comments and trailing commas, and every key is optional. Parsing turns
//! bytes into a [`Project`] or a [`Machine`] that is known to be consistent, or into an
//! [`Invalid`] that gives the line and the fix. A [`SettingsFile`] describes and patches one on
//! disk. Nothing is detected here: a key that is `None` is for the caller to detect.
//!
//! ```
//! use ibni_settings::Project;
//!
//! let project = Project::parse(br#"{ "verify": "make check", /* minutes */ }"#, ".mexxi.json")?;
//! assert_eq!(project.verify.as_deref(), Some("make check"));
//! assert_eq!(project.timeout, 1800);
//!
//! let typo = Project::parse(b"{\n  \"verfy\": \"make check\"\n}", ".mexxi.json").unwrap_err();
//! assert_eq!(typo.to_string(), r#".mexxi.json:2: unknown key "verfy". Did you mean "verify"?"#);
//! # Ok::<(), ibni_settings::Invalid>(())
//! ```

mod decode;
mod describe;
mod document;
mod edit;
mod fault;
mod file;
mod machine;
mod project;
mod qa;
mod rules;
mod service;
mod suite;
mod word_or_command;

pub use describe::{Description, Entry, Source};
pub use fault::Invalid;
pub use file::{Actor, FileError, Patched, Scope, SettingsFile};
pub use ibni_evidence::flow::{Fill, Step, Target};
pub use machine::{Approval, MACHINE_FILE, Machine, PERSONAL_KEYS, Reviewer};
pub use project::{Forge, PROJECT_FILE, Project, Prove, Review};
pub use qa::Qa;
pub use service::{Compose, Mode, Ready, Service};
pub use suite::{Runner, Suite, Tests};
