//! Rendered QA.

mod app;
mod bases;
mod files;
mod job;
mod look;
mod record;

use ibni_browser_qa::flow::{Flow, Step};
use ibni_browser_qa::{Pages, QaError, Url, find_browser};
use ibni_evidence::{Kind, Run, Subject, TreeId};
use ibni_runs::Sharing;
use ibni_settings::Project;
use serde::{Deserialize, Serialize};

pub use files::serve_files;
pub(crate) use job::QaJob;

use crate::digest::digest;
use crate::doctor::{Diagnosis, Health};
use crate::rules::{Rules, Trees, VerifyPlan};
use crate::runs::RunView;
use crate::situation::Situation;
use crate::stage::{EnvFiles, Inputs};
use crate::{Checkout, Error, Ibni, Result};
use app::{App, Start};
use job::{Side, Target};

/// The hidden command that calls [`serve_files`].
pub const SERVE_FILES: &str = "serve-files";

/// What to look at, and through what.
#[derive(Clone, Debug, Default)]
pub struct QaOptions {
    /// Only these paths, and no flows. Unless they cover every page, the run does not count for the gate.
    pub pages: Vec<String>,
    /// The base alone, so that a later run finds its results ready.
    pub base: bool,
    /// Dark mode too.
    pub dark: bool,
    /// A WebDriver endpoint, instead of the installed browser.
    pub webdriver: Option<String>,
}

/// What is visited, wherever the app turns out to listen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Tour {
    pages: Pages,
    login: Vec<Step>,
    flows: Vec<Flow>,
    dark: bool,
}

/// A project's app as each tree has it.
struct Apps {
    target: Option<App>,
    own: Option<App>,
    /// Whether the target has an app that the branch's first settings could otherwise narrow.
    was_detected: bool,
}

impl Apps {
    fn either(&self) -> Option<&App> {
        self.own.as_ref().or(self.target.as_ref())
    }
}

impl From<QaError> for Error {
    fn from(error: QaError) -> Self {
        match error {
            QaError::Plan(_) => Self::input("bad_settings", error),
            _ => Self::environment("qa", error),
        }
    }
}

impl Checkout<'_> {
    /// Starts rendered QA of this checkout's app, or joins it.
    pub fn qa(&self, options: &QaOptions) -> Result<RunView> {
        let situation = self.situation()?;
        self.view(self.start_qa(&situation, options)?, &situation)
    }

    pub(crate) fn start_needed_qa(&self, situation: &Situation) -> Result<Vec<Run>> {
        Ok(vec![self.start_qa(situation, &QaOptions::default())?])
    }

    /// Adds this step's rule to `rules.policy`.
    pub(crate) fn require_qa(&self, rules: &mut Rules, trees: Trees<'_>) -> Result<()> {
        let apps = self.apps(rules, trees)?;
        if let Some(app) = apps.either() {
            rules.policy.qa = Some(self.qa_recipe(app, &rules.settings, &tour(rules, &apps))?);
        }
        Ok(())
    }

    /// Tells whether a path from the root can change how the app looks.
    pub(crate) fn ui_paths(
        &self,
        rules: &Rules,
        trees: Trees<'_>,
    ) -> Result<impl Fn(&str) -> bool + use<>> {
        let apps = self.apps(rules, trees)?;
        let on_branch = rules.branch.iter().flat_map(|branch| &branch.qa.paths);
        let patterns: Vec<_> = rules
            .settings
            .qa
            .paths
            .iter()
            .chain(on_branch)
            .cloned()
            .collect();
        let named = self.globs(&patterns)?;
        let detects = rules.settings.qa.paths.is_empty() || apps.was_detected;
        let has_app = apps.either().is_some();
        let project = self.in_project("");
        Ok(move |path: &str| {
            let shapes = |path| {
                apps.own
                    .iter()
                    .chain(&apps.target)
                    .any(|app| app.is_shaped_by(path))
            };
            has_app
                && (named.is_match(path)
                    || (detects && path.strip_prefix(&project).is_some_and(shapes)))
        })
    }

    fn apps(&self, rules: &Rules, trees: Trees<'_>) -> Result<Apps> {
        let settings = rules.target.clone().unwrap_or_default();
        let target = trees
            .target
            .map(|tree| self.find_app(&settings, tree))
            .transpose()?
            .flatten();
        Ok(Apps {
            was_detected: rules.target.is_none() && target.is_some(),
            own: self.find_app(&rules.settings, trees.own)?,
            target,
        })
    }

    fn qa_recipe(&self, app: &App, settings: &Project, tour: &Tour) -> Result<String> {
        let services = matches!(app.start, Start::Service(_))
            .then(|| self.needs_of(app, settings))
            .transpose()?;
        Ok(digest(&(
            &app.start,
            services,
            &settings.setup,
            &settings.qa.env_files,
            tour,
        )))
    }

    fn start_qa(&self, situation: &Situation, options: &QaOptions) -> Result<Run> {
        let Situation {
            rules, position, ..
        } = situation;
        let settings = &rules.settings;
        let target_tree = position
            .tip
            .as_ref()
            .map(|tip| self.repo.tree_of(tip))
            .transpose()?;
        let apps = self.apps(
            rules,
            Trees {
                target: target_tree.as_ref(),
                own: &situation.subject().tree,
            },
        )?;
        let no_app = || {
            Error::input("no_app", "no web app was found: there is no `dev` or `start` script, and no index.html")
                .hint("describe how it starts under `services` in .mexxi.json and name it as `qa.service`, or give a running app's URL")
        };
        let app = apps.either().ok_or_else(no_app)?;
        let mut tour = tour(rules, &apps);
        let recipe = self.qa_recipe(app, settings, &tour)?;
        let whole = tour.narrow(&options.pages)?;
        tour.dark |= options.dark;

        let side = |app: &App, tree: &TreeId| {
            let (service, needs) = self.needs_of(app, settings)?;
            Ok::<_, Error>(Side {
                tree: tree.clone(),
                service,
                needs,
            })
        };
        let base_app = position
            .base
            .as_ref()
            .map(|_| self.find_app(settings, &position.base_tree))
            .transpose()?
            .flatten();
        let base = base_app
            .map(|app| side(&app, &position.base_tree))
            .transpose()?;
        let (subject, own) = match options.base {
            true => (situation.base_subject()?, base.clone().ok_or_else(no_app)?),
            false => (
                situation.subject().clone(),
                side(app, &situation.subject().tree)?,
            ),
        };
        let job = QaJob {
            inputs: self.inputs(&subject, settings, EnvFiles::Named(&settings.qa.env_files))?,
            target: Target::Project {
                own,
                base,
                base_key: self.base_key(situation)?,
                reuse: options.base,
            },
            tour,
            webdriver: options.webdriver.clone(),
        };
        let key = digest(&(
            &subject.tree,
            &subject.base,
            &job.inputs.files,
            &job.target,
            &job.tour,
            &job.webdriver,
        ));
        let run = Run {
            whole: whole && !options.base,
            key: Some(key),
            command: Some(app.start.to_string()),
            ..Run::new(Kind::Qa, subject, recipe)
        };
        self.launch(situation, run, Sharing::Join, job)
    }

    /// An app depends on the same things as a verify of its tree does, apart from the command.
    fn base_key(&self, situation: &Situation) -> Result<String> {
        let settings = &situation.rules.settings;
        let subject = Subject {
            tree: situation.position.base_tree.clone(),
            ..situation.subject().clone()
        };
        let inputs = self.inputs(&subject, settings, EnvFiles::Named(&settings.qa.env_files))?;
        let plan = VerifyPlan {
            command: String::new(),
            source: String::new(),
            setup: settings.setup.clone(),
            in_place: false,
        };
        self.verify_key(&inputs, &plan)
    }
}

fn tour(rules: &Rules, apps: &Apps) -> Tour {
    let qa = &rules.settings.qa;
    let crawls = qa.pages.is_empty() || apps.was_detected;
    let front = crawls.then(|| "/".to_owned());
    let on_branch = rules
        .branch
        .iter()
        .flat_map(|branch| &branch.qa.pages)
        .filter(|page| !qa.pages.contains(page));
    let mut pages = Pages::named(front.iter().chain(&qa.pages).chain(on_branch));
    if crawls {
        pages.crawl_up_to = qa.max_pages as usize + pages.named.len() - 1;
    }
    let flows = qa.flows.iter().map(|(name, steps)| Flow {
        name: name.clone(),
        steps: steps.clone(),
    });
    Tour {
        pages,
        login: qa.login.clone(),
        flows: flows.collect(),
        dark: qa.dark,
    }
}

impl Tour {
    /// Visits `pages` instead, if any are given. Returns whether it still covers all that it did.
    fn narrow(&mut self, pages: &[String]) -> Result<bool> {
        if let Some(page) = pages
            .iter()
            .find(|page| !page.starts_with('/') || page[1..].starts_with(['/', '\\']))
        {
            return Err(Error::input(
                "bad_page",
                format!("`{page}` is not a path of the app; write one such as /orders"),
            ));
        }
        if pages.is_empty() {
            return Ok(true);
        }
        let whole =
            self.pages.crawl_up_to == 0 && self.pages.named.iter().all(|page| pages.contains(page));
        self.pages = Pages::named(pages);
        if !whole {
            self.flows.clear();
        }
        Ok(whole)
    }
}

impl Ibni {
    /// Starts rendered QA of pages that are already being served. It counts for no gate.
    pub fn qa_of(&self, urls: &[String], options: &QaOptions) -> Result<RunView> {
        let parse = |url: &String| {
            let parsed = Url::parse(url)
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https"));
            parsed.ok_or_else(|| {
                Error::input("bad_url", format!("`{url}` is not a web address"))
                    .hint("write one such as http://localhost:3000/, or use --page for a path of this project's app")
            })
        };
        let parsed = urls.iter().map(parse).collect::<Result<Vec<_>>>()?;
        let app = parsed
            .first()
            .ok_or_else(|| Error::input("bad_url", "no address was given; give one"))?;
        let subject = Subject {
            work: "urls".into(),
            ..Subject::new("", &self.home.state, "0".repeat(40).into())
        };
        let pages = Pages::named(urls.iter().chain(&options.pages));
        let job = QaJob {
            inputs: Inputs::without_checkout(&self.home, &subject),
            target: Target::Running(app.to_string()),
            tour: Tour {
                pages,
                dark: options.dark,
                ..Tour::default()
            },
            webdriver: options.webdriver.clone(),
        };
        let run = Run {
            whole: false,
            ..Run::new(Kind::Qa, subject, "urls")
        };
        self.view_against(self.launch(run, Sharing::Alone, job.into())?, None)
    }

    pub(crate) fn diagnose_qa(&self) -> Vec<Diagnosis> {
        let found = find_browser(&self.env).map(|program| program.display().to_string());
        vec![Diagnosis::of(
            "browser",
            Health::Warning,
            found.map_err(|error| Error::environment("no_browser", error)),
        )]
    }
}
