//! The default backend: the user's own Chrome, Chromium or Edge, with no driver in between.

mod find;
mod pipe;
mod tab;

use std::path::Path;
use std::time::Duration;

use ibni_process::{Cancel, Child, Command, Env, Log, Scope};
use serde_json::json;
use tempfile::TempDir;

pub use find::find_browser;

use super::{Browser, BrowserError, Tab, chromium};
use pipe::Pipe;

/// Chromium reads commands on descriptor 3, answers on 4, and exits when they close. So it ends
/// with this process however that ends, and opens no port that another program could reach.
const ON_PIPES: &str = r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >&2"#;

/// Each process that is not started saves its start-up, and a hop for every request and picture.
const FEWER_PROCESSES: &[&str] = if cfg!(target_os = "linux") {
    &[
        "--in-process-gpu",
        "--enable-features=NetworkServiceInProcess2",
        "--disable-software-rasterizer",
        "--disable-gpu-compositing",
    ]
} else {
    &[]
};

/// A Chromium that this process started, with a profile of its own. Dropping it stops it.
pub struct DevTools {
    name: String,
    pipe: Pipe,
    // Dropped in this order: the profile goes once nothing writes to it.
    _child: Child,
    _profile: TempDir,
}

impl DevTools {
    /// Starts `program` in `scope`, with a temporary profile under `dir` and its output in `log`.
    pub fn launch(
        program: &Path,
        dir: &Path,
        env: &Env,
        scope: &Scope,
        log: &Log,
        cancel: &Cancel,
    ) -> Result<Self, BrowserError> {
        let profile = fs_err::create_dir_all(dir)
            .and_then(|()| TempDir::with_prefix_in("profile-", std::path::absolute(dir)?))
            .map_err(|error| {
                BrowserError::Gone(format!("its profile could not be made: {error}"))
            })?;
        let command = Command::shell(ON_PIPES, profile.path(), env)
            .arg(program)
            .args(chromium::flags())
            .args(["--remote-debugging-pipe", "--no-startup-window"])
            .args(FEWER_PROCESSES)
            .arg(format!("--user-data-dir={}", profile.path().display()));
        let (child, stdin, stdout) = scope.spawn_piped(&command, log)?;
        let pipe = Pipe::new(stdin, stdout, cancel);
        let version = match pipe.call(("Browser.getVersion", json!({}))) {
            Err(BrowserError::Gone(why)) => {
                child.stop();
                let output = ibni_process::read_log(log.path()).unwrap_or_default();
                let last = output.lines().next_back().unwrap_or_default();
                let fix = "set IBNI_BROWSER to one that starts";
                return Err(BrowserError::Gone(format!(
                    "{why} ({}: {last}); {fix}",
                    program.display()
                )));
            }
            version => version?,
        };
        Ok(Self {
            name: chromium::text(&version["product"]),
            pipe,
            _child: child,
            _profile: profile,
        })
    }
}

impl Browser for DevTools {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn open(&self, script: &str, timeout: Duration) -> Result<Box<dyn Tab + '_>, BrowserError> {
        Ok(Box::new(tab::DevToolsTab::open(
            &self.pipe, script, timeout,
        )?))
    }
}
