//! Rendered QA: pages and flows.

use ibni_evidence::flow::{Step, Target};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fault::{Fault, Key};
use crate::rules::{self, Folder};
use crate::service::{self, Services};

const PAGE_FIX: &str = r#"Write a path that starts with "/", such as "/orders"."#;

/// Settings for `ibni qa`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Qa {
    /// The service that is the app. Default: detected.
    pub service: Option<String>,
    /// The paths to visit. Default: those found by following links from `/`.
    pub pages: Vec<String>,
    /// The most pages to find by following links.
    #[schemars(range(min = 1, max = 1000))]
    pub max_pages: u32,
    /// Globs of the files that affect what is rendered. Default: detected.
    pub paths: Vec<String>,
    /// The ignored env files that the app may see. It gets no others.
    pub env_files: Vec<String>,
    /// Also check each page in dark mode.
    pub dark: bool,
    /// Steps that run once, whose cookies and storage every page and flow gets.
    pub login: Vec<Step>,
    /// Steps that lead to states worth checking, by name.
    pub flows: IndexMap<String, Vec<Step>>,
}

impl Default for Qa {
    fn default() -> Self {
        Self {
            service: None,
            pages: Vec::new(),
            max_pages: 20,
            paths: Vec::new(),
            env_files: Vec::new(),
            dark: false,
            login: Vec::new(),
            flows: IndexMap::new(),
        }
    }
}

impl Qa {
    pub(crate) fn check(&self, services: &Services, folder: Folder) -> Result<(), Fault> {
        let qa = Key::top("qa");
        if let Some(name) = &self.service {
            service::exists(&qa.child("service"), name, services)?;
        }
        rules::within(&qa.child("maxPages"), self.max_pages.into(), 1..=1000)?;
        rules::each(&qa.child("pages"), &self.pages, |key, page| {
            rules::url_path(key, page, PAGE_FIX)
        })?;
        rules::each(&qa.child("paths"), &self.paths, |key, glob| {
            folder.glob(key, glob)
        })?;
        rules::each(&qa.child("envFiles"), &self.env_files, |key, path| {
            folder.below(key, path)
        })?;
        rules::each(&qa.child("login"), &self.login, check_step)?;
        self.flows.iter().try_for_each(|(name, steps)| {
            let key = qa.child("flows").child(name);
            if steps.is_empty() {
                return Err(key.fault("has no steps", "Add some, or remove the flow."));
            }
            rules::each(&key, steps, check_step)
        })
    }
}

fn check_step(key: &Key, step: &Step) -> Result<(), Fault> {
    match step {
        Step::Go(page) => rules::url_path(key, page, PAGE_FIX),
        Step::Press(text) | Step::Capture(text) => rules::filled(key, Some(text)),
        Step::Reload(true) => Ok(()),
        Step::Reload(false) => Err(key.fault("does nothing", "Write true, or remove the step.")),
        Step::Click(target) | Step::Expect(target) => one_element(key, target),
        Step::Fill(fill) => {
            one_element(key, &fill.target())?;
            if fill.value.is_some() == fill.env.is_some() {
                let fix = r#"Give exactly one of "value" and "env"."#;
                return Err(key.fault("does not say what to type", fix));
            }
            Ok(())
        }
    }
}

fn one_element(key: &Key, target: &Target) -> Result<(), Fault> {
    if target.has_empty_text() {
        return Err(key.fault("names an element by empty text", "Fill it in."));
    }
    if target.is_named_once() {
        return Ok(());
    }
    let fix = r#"Give exactly one of "role" (with "name" if you like), "label" and "text"."#;
    Err(key.fault("does not name one element", fix))
}
