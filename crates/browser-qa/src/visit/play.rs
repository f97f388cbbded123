//! Running a flow's steps, and the log-in.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ibni_evidence::qa::Viewport;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::page::Page;
use super::{Context, Source, Visitor, inspect};
use crate::QaError;
use crate::browser::{BrowserError, Key, Screen, Session};
use crate::fault::Fault;
use crate::flow::{Flow, Step, Target, text_of, written};
use crate::survey::{Place, View};

/// How long a step waits for its element, once the page has settled.
const STEP_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(untagged)]
enum Located {
    At { x: f64, y: f64 },
    Missing { problem: String },
}

/// One run through a flow, on one screen.
struct Take<'a> {
    name: &'a str,
    steps: Vec<Step>,
    screen: Screen,
    /// The path of the last `go`. It names the page, since a later address may hold a new id.
    page: String,
    views: Vec<View>,
    captured: HashSet<usize>,
}

enum Played {
    Finished,
    /// Tabbing through a capture changed the page, so the later steps need a fresh start.
    Disturbed,
    Failed(Box<View>),
}

impl<'a> Take<'a> {
    fn new(name: &'a str, steps: &[Step], viewport: Viewport) -> Self {
        let screen = Screen {
            viewport,
            dark: false,
        };
        Self {
            name,
            steps: steps.to_vec(),
            screen,
            page: String::new(),
            views: Vec::new(),
            captured: HashSet::new(),
        }
    }

    fn place(&self, state: &str) -> Place {
        let (flow, state) = (
            Some(self.name.into()),
            Some(format!("{}: {state}", self.name)),
        );
        Place {
            page: self.page.clone(),
            flow,
            state,
            viewport: self.screen.viewport,
        }
    }
}

impl Visitor<'_> {
    /// The session that the plan's log-in leaves, or the view of where it failed.
    pub(crate) fn log_in(&mut self) -> Result<Result<Session, Box<View>>, QaError> {
        let mut take = Take::new("login", &self.context.plan.login, Viewport::Desktop);
        take.steps.retain(|step| !matches!(step, Step::Capture(_)));
        if take.steps.is_empty() {
            return Ok(Ok(Session::default()));
        }
        if let Played::Failed(view) = self.play(&mut take, &Session::default())? {
            return Ok(Err(view));
        }
        let page = self.page.as_mut().expect("the tab that just logged in");
        let (address, stored): (String, Value) = page.call("storage", json!([]))?;
        let storage = Url::parse(&address).ok().map(|url| {
            let origin = json!(url.origin().ascii_serialization());
            let restore = "for (const [area, items] of Object.entries(stored)) for (const item of Object.entries(items)) window[area].setItem(...item)";
            (url, format!("if (location.origin === {origin}) {{ const stored = {stored}; {restore}; }}"))
        });
        Ok(Ok(Session {
            cookies: page.tab.cookies()?,
            storage,
        }))
    }

    pub(crate) fn run_flow(
        &mut self,
        flow: &Flow,
        session: &Session,
    ) -> Result<Vec<View>, QaError> {
        let mut views = Vec::new();
        for viewport in [Viewport::Phone, Viewport::Desktop] {
            let mut take = Take::new(&flow.name, &flow.steps, viewport);
            // Otherwise what the last steps break would go unseen.
            if !matches!(take.steps.last(), Some(Step::Capture(_))) {
                take.steps.push(Step::Capture("at its end".into()));
            }
            loop {
                match self.play(&mut take, session)? {
                    Played::Disturbed => continue,
                    Played::Failed(view) => take.views.push(*view),
                    Played::Finished => {}
                }
                break;
            }
            views.append(&mut take.views);
        }
        Ok(views)
    }

    fn play(&mut self, take: &mut Take, session: &Session) -> Result<Played, QaError> {
        let context = self.context;
        let played = self
            .fresh_page(take.screen, session)
            .and_then(|page| play_steps(context, page, take));
        played.or_else(|error| {
            Ok(Played::Failed(Box::new(self.failed(
                &take.place("failed"),
                error,
                Source::Named,
            )?)))
        })
    }
}

fn play_steps(context: &Context, page: &mut Page, take: &mut Take) -> Result<Played, QaError> {
    let steps = take.steps.clone();
    let front = (!matches!(steps.first(), Some(Step::Go(_))))
        .then(|| Step::Go(context.plan.app.to_string()));
    for (number, step) in front.iter().map(|step| (0, step)).chain((1..).zip(&steps)) {
        if let Step::Go(path) = step {
            take.page = context.name_of(&context.plan.url_of(path)?);
        }
        if let Step::Capture(name) = step {
            if take.captured.insert(number)
                && !capture(context, page, take, name)?
                && number < steps.len()
            {
                return Ok(Played::Disturbed);
            }
        } else if let Err(problem) = act(context, page, step)? {
            let mut view =
                inspect::inspect(context, page, &take.place("failed"), take.screen, None)?.view;
            let message = format!(
                "The flow `{}` stopped at step {number}, {}: {problem}.",
                take.name,
                written(step)
            );
            let fix = "Look at the picture of where it stopped, then fix the app or the step.";
            view.faults
                .push(Fault::unrendered("flow", message, fix).about(take.name.into()));
            return Ok(Played::Failed(Box::new(context.finish(view))));
        }
    }
    Ok(Played::Finished)
}

/// Checks the page, and returns whether the checks left it as it was.
fn capture(
    context: &Context,
    page: &mut Page,
    take: &mut Take,
    name: &str,
) -> Result<bool, QaError> {
    let before: String = page.call("structure", json!([]))?;
    let view = inspect::inspect(context, page, &take.place(name), take.screen, None)?.view;
    take.views.push(context.finish(view));
    page.run("release")?;
    Ok(page.call::<String>("structure", json!([]))? == before)
}

/// Does one step and lets the page settle. The inner error says why the step could not be done.
fn act(context: &Context, page: &mut Page, step: &Step) -> Result<Result<(), String>, QaError> {
    page.journal.navigations = 0;
    let point = match step {
        Step::Click(target) => locate(page, "aim", target)?,
        Step::Fill(fill) => locate(page, "aim", &fill.target())?,
        Step::Expect(target) => locate(page, "expect", target)?,
        _ => Ok((0.0, 0.0)),
    };
    let (x, y) = match point {
        Ok(point) => point,
        Err(problem) => return Ok(Err(problem)),
    };
    page.journal.acted |= matches!(step, Step::Click(_) | Step::Fill(_) | Step::Press(_));
    match step {
        Step::Go(path) => page.tab.go(&context.plan.url_of(path)?)?,
        Step::Reload(_) => page.tab.reload()?,
        Step::Click(_) => page.tab.click(x, y)?,
        Step::Press(key) => {
            page.run("noteInput")?;
            page.tab.press(&key.parse().map_err(QaError::Plan)?, 1)?;
        }
        Step::Fill(fill) => {
            let text = text_of(fill, context.surveyor.env).map_err(QaError::Plan)?;
            match page.call("readyField", json!([fill.target(), text])) {
                Ok(true) if text.is_empty() => page.tab.press(&Key::named("Delete"), 1)?,
                Ok(true) => page.tab.type_text(text)?,
                Ok(false) => {}
                Err(BrowserError::Refused(problem)) => return Ok(Err(problem)),
                Err(error) => return Err(error.into()),
            }
        }
        Step::Expect(_) | Step::Capture(_) => {}
    }
    page.settle()?;
    Ok(Ok(()))
}

fn locate(
    page: &mut Page,
    how: &str,
    target: &Target,
) -> Result<Result<(f64, f64), String>, BrowserError> {
    let deadline = Instant::now() + STEP_PATIENCE;
    loop {
        let overdue = Instant::now() > deadline;
        match page.call(how, json!([target])) {
            Ok(Located::At { x, y }) => return Ok(Ok((x, y))),
            Ok(Located::Missing { problem }) if overdue => return Ok(Err(problem)),
            Ok(Located::Missing { .. }) => {}
            Err(BrowserError::Navigated) if !overdue => {}
            Err(error) => return Err(error),
        }
        sleep(Duration::from_millis(50));
    }
}
