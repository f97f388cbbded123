//! The services that suites and QA run against.

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fault::{Fault, Key, quote};
use crate::rules::{self, Folder};
use crate::word_or_command::{Command, WordOrCommand};

const MAX_SERVICES: usize = 64;

pub(crate) type Services = BTreeMap<String, Service>;

/// Something that tests talk to. It gets `PORT` and an empty `IBNI_DATA_DIR`; whatever needs it
/// gets `<NAME>_URL` and `<NAME>_PORT`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Service {
    /// The shell command that starts it and stays in the foreground.
    pub run: Option<String>,
    /// When it is ready: a path that must answer, such as `"/health"`, or `{"run": command}`.
    /// Default: when its port accepts a connection.
    pub ready: Option<Ready>,
    /// The services that must be ready first.
    pub needs: Vec<String>,
    /// Whose it is, and whether it is the real thing.
    pub mode: Mode,
    /// The folder to start it in. Default: the project's.
    pub directory: Option<String>,
    /// Extra environment variables.
    pub env: BTreeMap<String, String>,
    /// Seconds that it may take to get ready.
    #[schemars(range(min = 1, max = rules::MAX_SECONDS))]
    pub timeout: u64,
    /// The address of a `shared` or `remote` service.
    pub url: Option<String>,
    /// Start it from a Docker Compose file, instead of with `run`.
    pub compose: Option<Compose>,
}

/// Whose a service is, and whether it is the real thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// The real thing, started afresh for each run.
    #[default]
    Isolated,
    /// A stand-in, started afresh for each run. The evidence says so.
    Mock,
    /// Already running on this machine. ibni never starts or stops it.
    Shared,
    /// Running elsewhere. ibni never starts or stops it.
    Remote,
}

/// How to tell that a service is ready.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "WordOrCommand", into = "WordOrCommand")]
pub enum Ready {
    /// An HTTP request for this path succeeds.
    Path(String),
    /// This shell command exits 0.
    Run(String),
}

/// A service in a Docker Compose file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Compose {
    /// The Compose file. Default: the one that Compose finds.
    #[serde(default)]
    pub file: Option<String>,
    /// Its name in that file. Default: its name here.
    #[serde(default)]
    pub service: Option<String>,
    /// The port that it listens on inside its container.
    #[schemars(range(min = 1))]
    pub port: u16,
}

impl Default for Service {
    fn default() -> Self {
        Self {
            run: None,
            ready: None,
            needs: Vec::new(),
            mode: Mode::default(),
            directory: None,
            env: BTreeMap::new(),
            timeout: 60,
            url: None,
            compose: None,
        }
    }
}

impl From<WordOrCommand> for Ready {
    fn from(written: WordOrCommand) -> Self {
        match written {
            WordOrCommand::Word(path) => Self::Path(path),
            WordOrCommand::Command(Command { run }) => Self::Run(run),
        }
    }
}

impl From<Ready> for WordOrCommand {
    fn from(ready: Ready) -> Self {
        match ready {
            Ready::Path(path) => Self::Word(path),
            Ready::Run(run) => Self::Command(Command { run }),
        }
    }
}

impl Service {
    fn check(&self, key: &Key, all: &Services, folder: Folder) -> Result<(), Fault> {
        rules::filled(&key.child("run"), self.run.as_deref())?;
        rules::seconds(&key.child("timeout"), self.timeout)?;
        rules::environment(&key.child("env"), &self.env)?;
        rules::each(&key.child("needs"), &self.needs, |key, name| {
            exists(key, name, all)
        })?;
        folder.path(&key.child("directory"), self.directory.as_deref())?;
        match &self.ready {
            Some(Ready::Path(path)) => {
                let fix = r#"Write a path such as "/health", or { "run": "a command" }."#;
                rules::url_path(&key.child("ready"), path, fix)?;
            }
            Some(Ready::Run(run)) => rules::filled(&key.child("ready").child("run"), Some(run))?,
            None => {}
        }
        if let Some(compose) = &self.compose {
            let key = key.child("compose");
            folder.path(&key.child("file"), compose.file.as_deref())?;
            rules::filled(&key.child("service"), compose.service.as_deref())?;
            rules::within(&key.child("port"), compose.port.into(), 1..=65535)?;
        }
        match self.mode {
            Mode::Isolated | Mode::Mock => self.check_started(key),
            Mode::Shared | Mode::Remote => self.check_named(key),
        }
    }

    fn check_started(&self, key: &Key) -> Result<(), Fault> {
        if self.url.is_some() {
            let fix = r#"Remove it, or set "mode" to "shared" or "remote"."#;
            return Err(key
                .child("url")
                .fault("is for a service that ibni does not start", fix));
        }
        match (&self.run, &self.compose) {
            (None, None) => Err(key.fault("has no way to start", r#"Add "run" or "compose"."#)),
            (Some(_), Some(_)) => Err(key.fault(r#"has both "run" and "compose""#, "Keep one.")),
            _ => Ok(()),
        }
    }

    fn check_named(&self, key: &Key) -> Result<(), Fault> {
        if self.run.is_some() || self.compose.is_some() {
            let fix = r#"Remove "run" and "compose", or set "mode" to "isolated"."#;
            return Err(key.fault("is shared or remote, so ibni never starts it", fix));
        }
        let fix = r#"Set "url" to an address such as "http://localhost:4000"."#;
        match &self.url {
            None => Err(key.fault("is shared or remote, but has no address", fix)),
            // The value stays out of the message: it may hold a password.
            Some(url) if !url.contains("://") => Err(key.child("url").fault("has no scheme", fix)),
            Some(_) => Ok(()),
        }
    }
}

pub(crate) fn exists(key: &Key, name: &str, all: &Services) -> Result<(), Fault> {
    if all.contains_key(name) {
        return Ok(());
    }
    let known: Vec<&str> = all.keys().map(String::as_str).collect();
    Err(Fault::unknown("service", name, &known).at(key))
}

pub(crate) fn check_all(all: &Services, folder: Folder) -> Result<(), Fault> {
    let services = Key::top("services");
    if all.len() > MAX_SERVICES {
        let problem = format!("has over {MAX_SERVICES} entries");
        return Err(services.fault(problem, "Keep the ones that tests need."));
    }
    let mut prefixes = HashMap::new();
    for name in all.keys() {
        let key = services.child(name);
        let prefix = name.to_ascii_uppercase().replace('-', "_");
        rules::variable(&key, &prefix).map_err(|_| {
            let fix = "Start with a letter, and use letters, digits, - and _.";
            key.fault("is not a name for a service", fix)
        })?;
        if let Some(other) = prefixes.insert(prefix.clone(), name) {
            let problem = format!("and {} would both set {prefix}_URL", quote(other));
            return Err(key.fault(problem, "Rename one of them."));
        }
    }
    for (name, service) in all {
        service.check(&services.child(name), all, folder)?;
    }
    let mut cleared = HashSet::new();
    all.keys()
        .try_for_each(|name| no_cycle(name, all, &mut Vec::new(), &mut cleared))
}

fn no_cycle<'a>(
    name: &'a str,
    all: &'a Services,
    trail: &mut Vec<&'a str>,
    cleared: &mut HashSet<&'a str>,
) -> Result<(), Fault> {
    if let Some(start) = trail.iter().position(|&earlier| earlier == name) {
        let problem = format!("goes in a circle: {} → {name}", trail[start..].join(" → "));
        let key = Key::top("services").child(name).child("needs");
        return Err(key.fault(
            problem,
            "Remove one of these needs, so that one can start first.",
        ));
    }
    if !cleared.contains(name) {
        trail.push(name);
        for need in &all[name].needs {
            no_cycle(need, all, trail, cleared)?;
        }
        trail.pop();
        cleared.insert(name);
    }
    Ok(())
}
