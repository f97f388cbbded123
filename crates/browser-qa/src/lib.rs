//! Looks at a running web app in a real browser: pages × viewports → findings and pictures.
//!
//! A [`Plan`] names the pages and flows. A [`Surveyor`] visits them in a [`Browser`], runs every
//! check on each view and returns a [`Survey`], which can be kept. [`report`] turns one survey,
//! or one and its base's, into findings that are new or old, with cropped pictures.
//!
//! ```no_run
//! use ibni_browser_qa::{Axe, DevTools, Pages, Plan, Surveyor, find_browser, report};
//! use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope};
//! use std::path::Path;
//!
//! let (env, cancel) = (Env::from_iter(std::env::vars_os()), Cancel::new());
//! let dir = Path::new("qa");
//! let scope = Scope::open(dir.join("scopes"), Containment::ProcessGroup)?;
//! let log = Log::create(dir.join("browser.log"), Redactor::new(&env))?;
//! let browser = DevTools::launch(&find_browser(&env)?, dir, &env, &scope, &log, &cancel)?;
//! let surveyor = Surveyor {
//!     browser: &browser,
//!     axe: &Axe::obtain(&dir.join("cache"), &env, &scope, &cancel),
//!     env: &env,
//!     redactor: log.redactor(),
//!     cancel: &cancel,
//!     on_view: &|view| println!("{view}"),
//! };
//! let plan = Plan::new("http://127.0.0.1:5173".parse()?, Pages::named(["/"]));
//! let survey = surveyor.survey(&plan, &dir.join("survey"))?;
//! for finding in report(&survey, None, &dir.join("pictures"))?.blocking() {
//!     println!("{} {}: {}", finding.page, finding.check, finding.message);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod axe;
pub mod browser;
mod compare;
mod crawl;
mod error;
mod fault;
pub mod flow;
mod picture;
mod plan;
mod report;
mod survey;
mod surveyor;
mod visit;

pub use axe::{AXE_VERSION, Axe, AxeError};
pub use browser::{Browser, BrowserError, DevTools, WebDriver, find_browser};
pub use error::QaError;
pub use plan::{Pages, Plan};
pub use report::report;
pub use survey::Survey;
pub use surveyor::Surveyor;
pub use url::Url;

const PAGE_SCRIPT: &str = include_str!("../page/bundle.js");

/// Changes whenever the checks do, so that a kept [`Survey`] is compared only with its like.
pub fn checks_version() -> String {
    let script = blake3::hash(PAGE_SCRIPT.as_bytes()).to_hex();
    format!("{} {AXE_VERSION} {script}", env!("CARGO_PKG_VERSION"))
}
