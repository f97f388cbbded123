//! Finding a project's web app, and the files that can change how it looks.

use std::collections::BTreeMap;
use std::fmt;

use ibni_ecosystem::{Files, PathKind, classify};
use ibni_evidence::TreeId;
use ibni_settings::{Project, Service};
use serde::Serialize;
use serde_json::Value;

use super::SERVE_FILES;
use crate::suites::Needs;
use crate::{Checkout, Error, Result};
use ibni_worktree::TreeFiles;

/// The service that is taken for the app where settings name none.
const DEFAULT_SERVICE: &str = "app";
/// Development servers that ignore `PORT`, or may have another written into their script.
const PORT_FLAGS: [(&str, &str); 3] = [
    ("vite", "--host 127.0.0.1 --port \"$PORT\" --strictPort"),
    ("next", "--hostname 127.0.0.1 --port \"$PORT\""),
    ("astro", "--host 127.0.0.1 --port \"$PORT\""),
];
const RUNNERS: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];
const STATIC_FOLDERS: [&str; 5] = ["", "public/", "site/", "www/", "static/"];
const PAGE_FOLDERS: [&str; 5] = ["public", "static", "views", "templates", "pages"];
const PAGE_ENDINGS: &str =
    "html htm css scss sass less jsx tsx vue svelte astro ejs hbs pug njk erb";

/// How an app is started.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(super) enum Start {
    /// As this service of the settings.
    Service(String),
    /// By a command that listens on `PORT`.
    Command(String),
    /// By serving this folder of the project.
    Folder(&'static str),
}

impl fmt::Display for Start {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Service(name) => write!(f, "the service {name}"),
            Self::Command(command) => f.write_str(command),
            Self::Folder(folder) => write!(f, "the files in ./{folder}"),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct App {
    pub(super) start: Start,
    /// False for a server that may be only an API.
    shows_pages: bool,
}

impl App {
    /// Whether a file, named from the project, can change what it shows.
    pub(super) fn is_shaped_by(&self, path: &str) -> bool {
        let ending = path.rsplit('.').next().unwrap_or_default();
        let is_page = PAGE_ENDINGS.split(' ').any(|known| known == ending);
        let is_hidden = path.split('/').any(|part| part.starts_with('.'));
        // Documentation counts where the app serves it.
        let is_served = path.split_once('/').is_some_and(|(top, _)| {
            PAGE_FOLDERS.contains(&top) || ["src", "app", "content"].contains(&top)
        });
        match (&self.start, classify(path)) {
            (_, PathKind::Test) => false,
            (Start::Folder(folder), kind) => {
                path.starts_with(folder)
                    && !is_hidden
                    && (kind != PathKind::Docs || !["md", "txt", path].contains(&ending))
            }
            (_, PathKind::Docs) => self.shows_pages && is_served,
            _ => !is_hidden && (self.shows_pages || is_page),
        }
    }
}

impl Checkout<'_> {
    /// The app's service and all that it needs, if `tree` has an app.
    pub(crate) fn app(&self, settings: &Project, tree: &TreeId) -> Result<Option<(String, Needs)>> {
        self.find_app(settings, tree)?
            .map(|app| self.needs_of(&app, settings))
            .transpose()
    }

    pub(super) fn find_app(&self, settings: &Project, tree: &TreeId) -> Result<Option<App>> {
        let qa = &settings.qa;
        let is_declared = qa.service.is_some() || !qa.pages.is_empty() || !qa.flows.is_empty();
        let default = || {
            settings
                .services
                .contains_key(DEFAULT_SERVICE)
                .then(|| DEFAULT_SERVICE.into())
        };
        let service = qa.service.clone().or_else(default).map(Start::Service);
        Ok(TreeFiles::with(&self.repo, tree, |files| {
            let here = Here {
                files,
                checkout: self,
            };
            let detected = here.detect();
            let shows_pages = is_declared
                || detected.as_ref().is_some_and(|app| app.shows_pages)
                || here.has_pages();
            let start = service.or(detected.map(|app| app.start))?;
            Some(App { start, shows_pages })
        })?)
    }

    pub(super) fn needs_of(&self, app: &App, settings: &Project) -> Result<(String, Needs)> {
        let run = match &app.start {
            Start::Service(name) => {
                return Ok((name.clone(), Needs::of(&settings.services, &[name])?));
            }
            Start::Command(command) => command.clone(),
            Start::Folder(folder) => {
                format!("exec {} {SERVE_FILES} ./{folder}", self.own_program()?)
            }
        };
        // Some development servers open the user's browser unless told not to.
        let env = BTreeMap::from([("BROWSER".into(), "none".into())]);
        let service = Service {
            run: Some(run),
            env,
            ..Service::default()
        };
        let services = BTreeMap::from([(DEFAULT_SERVICE.into(), service)]);
        Ok((
            DEFAULT_SERVICE.into(),
            Needs::of(&services, &[DEFAULT_SERVICE])?,
        ))
    }

    fn own_program(&self) -> Result<String> {
        let program = self
            .ibni
            .worker
            .as_ref()
            .map(|worker| worker.program.to_string_lossy());
        let quoted =
            program.and_then(|program| Some(shlex::try_quote(&program).ok()?.into_owned()));
        quoted.ok_or_else(|| {
            Error::input(
                "no_app",
                "a static folder is served only by the ibni program; name a server as `qa.service`",
            )
        })
    }
}

/// A project's files.
struct Here<'a> {
    files: &'a dyn Files,
    checkout: &'a Checkout<'a>,
}

impl Here<'_> {
    fn has(&self, path: &str) -> bool {
        self.files.has(&self.checkout.in_project(path))
    }

    fn has_pages(&self) -> bool {
        let is_for_pages = |entry: &ibni_ecosystem::Entry| {
            entry.name == "index.html" || (entry.is_dir && PAGE_FOLDERS.contains(&&*entry.name))
        };
        self.files
            .list(&self.checkout.project)
            .iter()
            .any(is_for_pages)
    }

    fn detect(&self) -> Option<App> {
        let bytes = self
            .files
            .read(&self.checkout.in_project("package.json"))
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let manifest: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
        let script = ["dev", "start"]
            .into_iter()
            .find_map(|name| Some((name, manifest["scripts"][name].as_str()?)));
        let runner = RUNNERS
            .iter()
            .find(|(lockfile, _)| self.has(lockfile) || self.files.has(lockfile));
        let runner = runner.map_or("npm", |(_, runner)| runner);
        let app = |start, shows_pages| Some(App { start, shows_pages });

        if let Some((name, flags)) = script.and_then(|(name, line)| Some((name, port_flags(line)?)))
        {
            let separator = if runner == "npm" { " --" } else { "" };
            return app(
                Start::Command(format!("{runner} run {name}{separator} {flags}")),
                true,
            );
        }
        let uses = |package| {
            ["dependencies", "devDependencies"]
                .iter()
                .any(|list| manifest[list].get(package).is_some())
        };
        let direct = [
            ("vite", self.has("index.html")),
            ("next dev", script.is_none()),
        ];
        if let Some((tool, _)) = direct
            .into_iter()
            .find(|(tool, fits)| *fits && uses(tool.trim_end_matches(" dev")))
        {
            return app(
                Start::Command(format!("npm exec --no -- {tool} {}", port_flags(tool)?)),
                true,
            );
        }
        match script {
            Some((name, _)) => app(
                Start::Command(format!("{runner} run {name}")),
                uses("react-scripts") || uses("nuxt"),
            ),
            None => app(
                Start::Folder(
                    STATIC_FOLDERS
                        .into_iter()
                        .find(|folder| self.has(&format!("{folder}index.html")))?,
                ),
                true,
            ),
        }
    }
}

/// The flags that move a script's server to `PORT`, if its last command is one that takes them.
fn port_flags(script: &str) -> Option<&'static str> {
    let last = script.rsplit(['&', ';', '|']).next()?;
    let mut words = last
        .split_whitespace()
        .filter(|word| !word.contains('=') && !["cross-env", "npx"].contains(word));
    let program = words.next()?;
    let builds = words.next() == Some("build");
    PORT_FLAGS
        .iter()
        .find(|(tool, _)| *tool == program && !builds)
        .map(|(_, flags)| *flags)
}
