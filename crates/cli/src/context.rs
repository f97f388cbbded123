//! What every command starts from: the machine, the checkout, and a way to wait.

use std::cell::OnceCell;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use ibni_pipeline::links::Opening;
use ibni_pipeline::runs::{RunView, Waiting};
use ibni_pipeline::{Checkout, Error, Home, Ibni, Result};
use ibni_process::Env;

use crate::cli::Global;
use crate::reply::Reply;
use crate::terminal::Ticker;
use crate::{VIEWER, WORKER, render};

/// No file that a command reads has any reason to be larger.
const LARGEST_INPUT: u64 = 16 << 20;

pub(crate) struct Context {
    pub(crate) global: Global,
    ibni: OnceCell<Ibni>,
}

/// How a command that starts a run waits for it.
#[derive(Args, Clone, Copy)]
pub(crate) struct WaitArgs {
    /// Return the run at once and let it go on; follow it with `ibni runs wait`
    #[arg(long, conflicts_with = "timeout")]
    pub(crate) detach: bool,
    #[command(flatten)]
    pub(crate) limit: WaitLimit,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct WaitLimit {
    /// Stop waiting after this long and exit with 5; the run goes on
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(crate) timeout: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let plain = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let with_unit = || text.parse::<jiff::SignedDuration>().ok()?.try_into().ok();
    plain
        .or_else(with_unit)
        .ok_or_else(|| "give seconds, such as 90, or a time such as 5m".into())
}

impl WaitLimit {
    /// From here on Ctrl-C cancels the run. Any other signal ends only this watcher.
    pub(crate) fn waiting(self) -> Result<Waiting> {
        let waiting = Waiting {
            timeout: self.timeout,
            ..Waiting::default()
        };
        signal_hook::flag::register(signal_hook::consts::SIGINT, waiting.cancel.flag())?;
        Ok(waiting)
    }
}

impl Context {
    pub(crate) fn new(global: Global) -> Self {
        Self {
            global,
            ibni: OnceCell::new(),
        }
    }

    pub(crate) fn ibni(&self) -> Result<&Ibni> {
        if let Some(ibni) = self.ibni.get() {
            return Ok(ibni);
        }
        let env: Env = std::env::vars_os().collect();
        let (program, opening) = (std::env::current_exe()?, opening(&env));
        let ibni = Ibni::open(Home::from_env(&env)?, env)?
            .with_worker(&program, &[WORKER])
            .with_viewer(program, &[VIEWER], opening);
        Ok(self.ibni.get_or_init(|| ibni))
    }

    /// The folder that `--path` names, or the current one.
    pub(crate) fn dir(&self) -> PathBuf {
        self.global.path.clone().unwrap_or_else(|| ".".into())
    }

    pub(crate) fn checkout(&self) -> Result<Checkout<'_>> {
        self.ibni()?
            .checkout(&self.dir(), self.global.task.as_deref())
    }

    /// Starts a run, waits for it as `wait` says, and shows it.
    pub(crate) fn follow(
        &self,
        wait: WaitArgs,
        start: impl FnOnce() -> Result<RunView>,
    ) -> Result<Reply> {
        let waiting = wait.limit.waiting()?;
        let mut view = start()?;
        if !wait.detach && !view.run.is_finished() {
            let ticker = Ticker::start();
            ticker.show(&format!(
                "{} {} is {}",
                view.run.kind,
                view.run.id,
                view.run.standing()
            ));
            view = self.ibni()?.wait(&view.run.id, &waiting, &mut |progress| {
                ticker.show(&progress.to_string())
            })?;
        }
        let exit = if wait.detach && !view.run.is_finished() {
            0
        } else {
            render::exit_for(&view.run)
        };
        Ok(render::run(&view)?.exit(exit))
    }
}

/// A link should work when a person may click it: at a terminal, or in an agent's conversation. A
/// script's commands leave nothing running.
fn opening(env: &Env) -> Opening {
    let in_an_agent = ["CLAUDECODE", "CODEX_THREAD_ID", "OPENCODE"]
        .iter()
        .any(|name| env.get(name).is_some());
    let is_mcp = std::env::args_os().skip(1).any(|arg| arg == "mcp");
    match env.get("CI").is_none() && (std::io::stdout().is_terminal() || in_an_agent || is_mcp) {
        true => Opening::WithEveryLink,
        false => Opening::OnRequest,
    }
}

/// The text of a file argument, where `-` is standard input.
pub(crate) fn read_input(file: &Path) -> Result<String> {
    let unreadable = |error| {
        Error::input(
            "bad_file",
            format!("cannot read {}: {error}", file.display()),
        )
        .hint("name a UTF-8 text file, or - for standard input")
    };
    let source: Box<dyn Read> = match file == Path::new("-") {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(file).map_err(unreadable)?),
    };
    let text = std::io::read_to_string(source.take(LARGEST_INPUT + 1)).map_err(unreadable)?;
    if text.len() as u64 > LARGEST_INPUT {
        return Err(Error::input(
            "bad_file",
            format!("{} is over the limit of 16 MiB; shorten it", file.display()),
        ));
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
