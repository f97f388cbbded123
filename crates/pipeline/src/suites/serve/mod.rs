//! Keeping a checkout's app up, for someone to look at.
//!
//! It runs in the checkout itself, in a worker that takes no slot. Nothing of it is evidence.

mod folder;
mod worker;

use std::collections::BTreeMap;
use std::net::TcpStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ibni_process::{Cancel, Identity};
use ibni_settings::{PROJECT_FILE, Project};
use serde::{Deserialize, Serialize};
pub(crate) use worker::Serving;

use super::{Needs, own_settings};
use crate::digest::digest;
use crate::stage::EnvFiles;
use crate::worker::Errand;
use crate::{Checkout, Error, Result};
use folder::{News, ServeFolder, Started};

const LOOK_EVERY: Duration = Duration::from_millis(10);
/// Taking containers down can be slow.
const STOP_PATIENCE: Duration = Duration::from_secs(60);

/// An app that answers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Server {
    /// Where.
    pub url: String,
    /// The address of each of its services.
    pub services: BTreeMap<String, String>,
    /// The folder with a log for each.
    pub logs: PathBuf,
    /// Whether it was up already, on the same code and settings.
    pub already_running: bool,
}

/// The answer to a request to stop.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Stopped {
    /// Whether anything was running.
    pub stopped: bool,
}

impl Checkout<'_> {
    /// Starts the app and what it needs, and returns when it answers. One that is up already is
    /// restarted if the code, its settings or an env file has changed.
    pub fn serve(&self, cancel: &Cancel) -> Result<Server> {
        let situation = self.situation()?;
        let settings = own_settings(&situation.rules);
        let (app, needs) = match self.app(settings, &situation.subject().tree)? {
            Some(app) => app,
            None => only_service(settings)?,
        };
        let inputs = self.inputs(situation.subject(), settings, EnvFiles::All)?;
        let key = digest(&(&inputs.subject.tree, &app, &needs, &inputs.files));

        let folder = self.serve_folder()?;
        let turn = folder.take_turn()?;
        let already_running = folder.is_served()?
            && folder.started().is_some_and(|started| started.key == key)
            && is_starting_or_answering(&folder);
        if !already_running {
            self.stop_worker(&folder)?;
            let errand = Errand::Serve(Box::new(Serving { inputs, app, needs }));
            let no_worker = || {
                Error::environment(
                    "no_worker",
                    "serving needs a worker program; name one with `Ibni::with_worker`",
                )
            };
            let pid = self
                .ibni
                .in_background(errand, folder.claim()?)?
                .ok_or_else(no_worker)?;
            folder.note_start(Started {
                key,
                worker: Identity::of(pid),
            })?;
        }
        drop(turn);
        Ok(Server {
            already_running,
            ..self.await_answer(&folder, cancel)?
        })
    }

    /// Stops what [`serve`](Self::serve) started, and returns when it is gone.
    pub fn stop_serving(&self) -> Result<Stopped> {
        let folder = self.serve_folder()?;
        let _turn = folder.take_turn()?;
        Ok(Stopped {
            stopped: self.stop_worker(&folder)?,
        })
    }

    fn await_answer(&self, folder: &ServeFolder, cancel: &Cancel) -> Result<Server> {
        while !cancel.is_cancelled() {
            // Read first: a worker writes its last news before it lets go.
            let is_served = folder.is_served()?;
            match folder.news() {
                Some(News::Answering(server)) if is_served => return Ok(server),
                Some(News::Ended(lines)) => {
                    let error = Error::environment("serve_failed", "the app did not start");
                    let fix = format!("the logs are in {}", folder.logs().display());
                    return Err(Error {
                        message: lines.join("\n"),
                        ..error.hint(fix)
                    });
                }
                _ if !is_served => {
                    return Err(Error::environment(
                        "serve_failed",
                        "the app was stopped before it answered; run `ibni serve` again",
                    ));
                }
                _ => std::thread::sleep(LOOK_EVERY),
            }
        }
        self.stop_serving()?;
        Err(Error::refused(
            "cancelled",
            "cancelled before the app answered",
        ))
    }

    fn stop_worker(&self, folder: &ServeFolder) -> Result<bool> {
        if !folder.is_served()? {
            return Ok(false);
        }
        let (worker, began) = (
            folder.started().and_then(|started| started.worker),
            Instant::now(),
        );
        folder.ask_to_stop()?;
        while folder.is_served()? {
            if began.elapsed() > STOP_PATIENCE
                && !worker.as_ref().is_some_and(Identity::kill)
                && folder.is_served()?
            {
                return Err(Error::environment(
                    "serve_stuck",
                    "the app's worker does not stop; end it by hand",
                ));
            }
            std::thread::sleep(LOOK_EVERY);
        }
        ibni_process::sweep_abandoned(self.ibni.runs.scope_ledger())?;
        Ok(true)
    }

    fn serve_folder(&self) -> Result<ServeFolder> {
        Ok(ServeFolder::open(
            self.state
                .join("serve")
                .join(digest(&(self.work(), &self.project))),
        )?)
    }
}

/// A worker outlives its app for a moment, and a file watcher for good.
fn is_starting_or_answering(folder: &ServeFolder) -> bool {
    match folder.news() {
        None => true,
        Some(News::Answering(server)) => server
            .url
            .strip_prefix("http://")
            .is_some_and(|host| TcpStream::connect(host).is_ok()),
        Some(News::Ended(_)) => false,
    }
}

fn only_service(settings: &Project) -> Result<(String, Needs)> {
    let only = settings
        .services
        .keys()
        .next()
        .filter(|_| settings.services.len() == 1);
    let app = only.ok_or_else(|| {
        Error::input("no_app", "there is no app to serve").hint(format!(
            r#"name it in {PROJECT_FILE}: "services": {{ "app": {{ "run": "its command" }} }}"#
        ))
    })?;
    Ok((app.clone(), Needs::of(&settings.services, &[app])?))
}
