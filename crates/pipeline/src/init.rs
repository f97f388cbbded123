//! Writing a project's first settings file.

use std::io::Write;
use std::path::PathBuf;

use ibni_ecosystem::{Disk, NO_CHECK_HINT, detect};
use ibni_settings::{PROJECT_FILE, Project};
use serde::Serialize;
use serde_json::json;

use crate::machine::read_if_present;
use crate::{Checkout, Result};

/// A project's settings file, new or found.
#[derive(Clone, Debug, Serialize)]
pub struct Initialised {
    /// The file.
    pub path: PathBuf,
    /// Whether it was written now. One that exists is never touched.
    pub created: bool,
    /// The ecosystems that were found.
    pub ecosystems: Vec<String>,
    /// The verify command.
    pub verify: Option<String>,
    /// The next thing to do.
    pub next: String,
}

impl Checkout<'_> {
    /// Detects the project and writes `.mexxi.json`: in the folder that was named if that is a
    /// project of its own, else in the enclosing project.
    pub fn init(&self) -> Result<Initialised> {
        let disk = Disk::new(self.repo.root());
        let is_own_project = detect(&disk, &self.opened_at)
            .units
            .iter()
            .any(|unit| unit.packages().any(|package| package == self.opened_at));
        let project = if is_own_project {
            &self.opened_at
        } else {
            &self.project
        };
        let detected = detect(&disk, project);
        let mut verify = detected.verify().map(|check| check.command);

        let dir = self.repo.root().join(project);
        let path = dir.join(PROJECT_FILE);
        let existing = read_if_present(&path)?;
        match &existing {
            Some(bytes) => {
                verify = Project::parse_in(bytes, &path.display().to_string(), project)?
                    .verify
                    .or(verify)
            }
            None => {
                let mut file = tempfile::Builder::new()
                    .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
                    .tempfile_in(&dir)?;
                writeln!(file, "{:#}", json!({ "verify": verify, "setup": null }))?;
                file.persist_noclobber(&path)
                    .map_err(|failure| failure.error)?;
            }
        }
        let next = match verify {
            Some(_) => {
                "commit it to the default branch when you are ready; `ibni prepare NAME` works already"
            }
            None => NO_CHECK_HINT,
        };
        let ecosystems = detected
            .units
            .iter()
            .map(|unit| unit.ecosystem.clone())
            .collect();
        Ok(Initialised {
            path,
            created: existing.is_none(),
            ecosystems,
            verify,
            next: next.into(),
        })
    }
}
