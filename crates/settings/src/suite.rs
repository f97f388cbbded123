//! The managed test suites.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fault::{Fault, Key};
use crate::rules::{self, Folder};
use crate::service::{self, Services};

/// A suite for each kind of managed run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tests {
    /// Unit tests. Default: detected.
    pub unit: Option<Suite>,
    /// Tests against running services.
    pub integration: Option<Suite>,
    /// Browser tests, with the project's own Playwright configuration.
    pub playwright: Option<Suite>,
}

/// One test suite.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Suite {
    /// The shell command that runs every test in it. Default: detected.
    pub run: Option<String>,
    /// The folder to run it in. Default: the project's.
    pub directory: Option<String>,
    /// The services that it runs against.
    pub needs: Vec<String>,
    /// Whether it must pass before a push.
    pub required: bool,
    /// The runner behind `run`, for when ibni cannot tell.
    pub runner: Option<Runner>,
    /// The JUnit report that `run` writes, relative to `directory`: a file, or a glob.
    pub junit: Option<String>,
    /// Extra environment variables.
    pub env: BTreeMap<String, String>,
    /// The ignored env files that it may see. It gets no others.
    pub env_files: Vec<String>,
    /// Seconds that it may take.
    #[schemars(range(min = 1, max = rules::MAX_SECONDS))]
    pub timeout: u64,
}

/// A test runner whose results ibni can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    /// Vitest.
    Vitest,
    /// Jest.
    Jest,
    /// `node --test`.
    Node,
    /// Playwright Test.
    Playwright,
    /// pytest.
    Pytest,
    /// `cargo test`.
    Cargo,
    /// `cargo nextest run`.
    Nextest,
    /// `go test`.
    Go,
    /// None of these: run the command as it is, and go by its exit code.
    None,
}

impl Runner {
    /// The word for it in settings.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Vitest => "vitest",
            Self::Jest => "jest",
            Self::Node => "node",
            Self::Playwright => "playwright",
            Self::Pytest => "pytest",
            Self::Cargo => "cargo",
            Self::Nextest => "nextest",
            Self::Go => "go",
            Self::None => "none",
        }
    }
}

impl Default for Suite {
    fn default() -> Self {
        Self {
            run: None,
            directory: None,
            needs: Vec::new(),
            required: false,
            runner: None,
            junit: None,
            env: BTreeMap::new(),
            env_files: Vec::new(),
            timeout: rules::DEFAULT_TIMEOUT,
        }
    }
}

impl Tests {
    /// The suites that are set, each with its key.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &Suite)> {
        [
            ("unit", &self.unit),
            ("integration", &self.integration),
            ("playwright", &self.playwright),
        ]
        .into_iter()
        .filter_map(|(kind, suite)| Some((kind, suite.as_ref()?)))
    }

    pub(crate) fn check(&self, services: &Services, folder: Folder) -> Result<(), Fault> {
        self.iter().try_for_each(|(kind, suite)| {
            suite.check(&Key::top("tests").child(kind), services, folder)
        })
    }
}

impl Suite {
    fn check(&self, key: &Key, services: &Services, folder: Folder) -> Result<(), Fault> {
        rules::filled(&key.child("run"), self.run.as_deref())?;
        rules::seconds(&key.child("timeout"), self.timeout)?;
        rules::environment(&key.child("env"), &self.env)?;
        rules::each(&key.child("needs"), &self.needs, |key, name| {
            service::exists(key, name, services)
        })?;
        rules::each(&key.child("envFiles"), &self.env_files, |key, path| {
            folder.below(key, path)
        })?;
        let directory = self.directory.as_deref().unwrap_or(".");
        let directory = folder.enter(&key.child("directory"), directory)?;
        match &self.junit {
            Some(report) => directory.glob(&key.child("junit"), report),
            None => Ok(()),
        }
    }
}
