//! A project's `.mexxi.json`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::fault::{Fault, Invalid, Key};
use crate::rules::{self, Folder};
use crate::{Qa, Service, Tests, service};

/// The name of a project's settings file.
pub const PROJECT_FILE: &str = ".mexxi.json";

/// A project's settings. Paths are relative to the folder that holds the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Project {
    /// Where an editor finds this file's schema. ibni does not read it.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// The shell command that must pass before a push. Default: the `verify` script, else the
    /// ecosystem's usual checks.
    pub verify: Option<String>,
    /// The shell command that installs dependencies. Default: the lockfile's frozen install.
    pub setup: Option<String>,
    /// The CI check whose pass may stand in for a baseline.
    pub ci_check: Option<String>,
    /// The kind of forge. Default: from the remote's address.
    pub forge: Option<Forge>,
    /// Run verify in the task's own folder, not on a clean copy. The evidence says so.
    pub verify_in_place: bool,
    /// Seconds that verify may take, not counting its wait for a slot.
    #[schemars(range(min = 1, max = rules::MAX_SECONDS))]
    pub timeout: u64,
    /// Ignored build or test caches to keep warm, besides the ones that ibni knows.
    pub caches: Vec<String>,
    /// Environment variable names for offsets, 0 to 9, in the block of ports.
    pub ports: BTreeMap<String, u8>,
    /// What suites and QA run against, by name.
    pub services: BTreeMap<String, Service>,
    /// The managed test suites.
    pub tests: Tests,
    /// Showing that new tests can fail.
    pub prove: Prove,
    /// Rendered QA.
    pub qa: Qa,
    /// When a change needs a second agent's review.
    pub review: Review,
}

/// A kind of forge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Forge {
    /// GitHub, or GitHub Enterprise.
    Github,
    /// GitLab.
    Gitlab,
    /// Gitea or Forgejo.
    Gitea,
}

/// Settings for `ibni prove`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prove {
    /// Seconds to spend on breaking the changed lines.
    #[schemars(range(min = 1, max = rules::MAX_SECONDS))]
    pub budget: u64,
}

/// When a change needs a review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    /// A change of more lines than this needs one, not counting test files, docs, lockfiles and
    /// generated files.
    pub lines: u32,
    /// Globs of sensitive paths, where any change needs one.
    pub paths: Vec<String>,
}

impl Default for Project {
    fn default() -> Self {
        Self {
            schema: None,
            verify: None,
            setup: None,
            ci_check: None,
            forge: None,
            verify_in_place: false,
            timeout: rules::DEFAULT_TIMEOUT,
            caches: Vec::new(),
            ports: BTreeMap::new(),
            services: BTreeMap::new(),
            tests: Tests::default(),
            prove: Prove::default(),
            qa: Qa::default(),
            review: Review::default(),
        }
    }
}

impl Default for Prove {
    fn default() -> Self {
        Self { budget: 120 }
    }
}

impl Default for Review {
    fn default() -> Self {
        Self {
            lines: 40,
            paths: Vec::new(),
        }
    }
}

impl Project {
    /// Reads the settings of a project at its repository's root. Errors call the file `origin`.
    pub fn parse(bytes: &[u8], origin: &str) -> Result<Self, Invalid> {
        Self::parse_in(bytes, origin, "")
    }

    /// Reads the settings of a project in `folder` of its repository, such as `apps/shop`, whose
    /// paths may climb as far as the root.
    pub fn parse_in(bytes: &[u8], origin: &str, folder: &str) -> Result<Self, Invalid> {
        Self::read(&Document::parse(bytes, origin)?, folder)
    }

    pub(crate) fn read(document: &Document, folder: &str) -> Result<Self, Invalid> {
        document.read(|project: &Self| project.check(Folder::new(folder)))
    }

    fn check(&self, folder: Folder) -> Result<(), Fault> {
        rules::filled(&Key::top("verify"), self.verify.as_deref())?;
        rules::filled(&Key::top("setup"), self.setup.as_deref())?;
        rules::filled(&Key::top("ciCheck"), self.ci_check.as_deref())?;
        rules::seconds(&Key::top("timeout"), self.timeout)?;
        rules::seconds(&Key::top("prove").child("budget"), self.prove.budget)?;
        rules::each(&Key::top("caches"), &self.caches, |key, path| {
            folder.below(key, path)
        })?;
        rules::each(
            &Key::top("review").child("paths"),
            &self.review.paths,
            |key, glob| folder.glob(key, glob),
        )?;
        for (name, &offset) in &self.ports {
            let key = Key::top("ports").child(name);
            rules::variable(&key, name)?;
            if offset > 9 {
                let fix = "Write an offset from 0 to 9; ibni picks the port itself.";
                return Err(key.fault("is outside the block of ten ports", fix));
            }
        }
        service::check_all(&self.services, folder)?;
        self.tests.check(&self.services, folder)?;
        self.qa.check(&self.services, folder)
    }
}
