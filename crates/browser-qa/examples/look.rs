//! Checks running pages and prints the report: `cargo run --example look -- OUT_DIR URL…`.

use std::io::stdout;
use std::path::PathBuf;

use ibni_browser_qa::{Axe, DevTools, Pages, Plan, Surveyor, find_browser, report};
use ibni_process::{Cancel, Containment, Env, Log, Redactor, Scope};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let dir = PathBuf::from(arguments.next().ok_or("name a folder for the pictures")?);
    let urls: Vec<_> = arguments.collect();
    let app = urls.first().ok_or("name a URL")?.parse()?;

    let (env, cancel) = (Env::from_iter(std::env::vars_os()), Cancel::new());
    let scope = Scope::open(dir.join("scopes"), Containment::ProcessGroup)?;
    let log = Log::create(dir.join("browser.log"), Redactor::new(&env))?;
    let surveyor = Surveyor {
        browser: &DevTools::launch(&find_browser(&env)?, &dir, &env, &scope, &log, &cancel)?,
        axe: &Axe::obtain(&dir.join("cache"), &env, &scope, &cancel),
        env: &env,
        redactor: log.redactor(),
        cancel: &cancel,
        on_view: &|_| {},
    };
    let survey = surveyor.survey(&Plan::new(app, Pages::named(urls)), &dir.join("survey"))?;
    Ok(serde_json::to_writer_pretty(
        stdout(),
        &report(&survey, None, &dir)?,
    )?)
}
