//! QA from a project's own test. Put your app where `Site` is.

use std::error::Error;
use std::path::Path;

use ibni_browser_qa::{Axe, DevTools, Pages, Plan, Surveyor, find_browser, report};
use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope};

use crate::site::Site;

#[test]
fn only_the_old_page_has_a_blocking_finding() -> Result<(), Box<dyn Error>> {
    let app = Site::serve(&[("/", "<p>Hello</p>"), ("/old", "<input>")]);

    let temporary = tempfile::tempdir()?;
    let (dir, cache) = (temporary.path(), Path::new(env!("CARGO_TARGET_TMPDIR")));
    let (env, cancel) = (Env::from_iter(std::env::vars_os()), Cancel::new());
    let scope = Scope::open(dir.join("scopes"), Containment::ProcessGroup)?;
    let log = Log::create(dir.join("browser.log"), Redactor::new(&env))?;
    let surveyor = Surveyor {
        browser: &DevTools::launch(&find_browser(&env)?, dir, &env, &scope, &log, &cancel)?,
        axe: &Axe::obtain(cache, &env, &scope, &cancel),
        env: &env,
        redactor: log.redactor(),
        cancel: &cancel,
        on_view: &|_| {},
    };
    let plan = Plan::new(app.url, Pages::named(["/", "/old"]));
    let survey = surveyor.survey(&plan, &dir.join("survey"))?;
    let report = report(&survey, None, &dir.join("pictures"))?;

    assert_eq!(report.not_run, []);
    let pages: Vec<_> = report.blocking().map(|finding| &finding.page).collect();
    assert_eq!(pages, ["/old"]);
    Ok(())
}
