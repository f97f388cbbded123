//! `ci`: waiting for a pull request's checks, and being one.

use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use ibni_pipeline::publish::{CheckState, CiOptions, CiState, Reported};
use ibni_pipeline::{Error, Result};

use crate::commands::gate::{check_progress, write_checked};
use crate::context::{Context, WaitLimit, read_input};
use crate::reply::{FAILED, Reply, STILL_RUNNING};
use crate::terminal::Ticker;
use crate::text::{Text, Tone};

const USUAL_LIMIT: Duration = Duration::from_secs(3600);
const SHOWN: usize = 20;

#[derive(Subcommand)]
pub(crate) enum Ci {
    /// Follow the published commit's checks until they are green, failed or cancelled
    ///
    /// Only green exits with 0: no checks is not green. It waits an hour unless told otherwise.
    Wait {
        #[command(flatten)]
        limit: WaitLimit,
        /// How many seconds checks get to appear
        #[arg(long, value_name = "SECONDS", default_value_t = 60)]
        grace: u64,
    },
    /// On a CI runner: run verify, tests, prove and qa, and write their evidence as Markdown
    Check {
        /// Compare with this revision, and take the rules from it
        #[arg(long, value_name = "REF")]
        base: Option<String>,
        /// What `ibni ci declared` printed, or - for standard input
        #[arg(long, value_name = "FILE")]
        declared: Option<PathBuf>,
        /// Add the evidence to this file, such as $GITHUB_STEP_SUMMARY
        #[arg(long, value_name = "FILE")]
        summary: Option<PathBuf>,
    },
    /// Print, as JSON, the breaks and reasons that a pull request's author gave to `prove`
    Declared {
        /// The pull request
        url: String,
    },
}

impl Ci {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Wait { limit, grace } => wait(context, limit, Duration::from_secs(grace)),
            Self::Check {
                base,
                declared,
                summary,
            } => check(context, base.as_deref(), declared, summary),
            Self::Declared { url } => {
                let declared = context.checkout()?.declared_in(&url)?;
                let json = serde_json::to_string(&declared)?;
                Reply::new(&declared, |text| {
                    text.line(json);
                })
            }
        }
    }
}

fn wait(context: &Context, limit: WaitLimit, grace: Duration) -> Result<Reply> {
    let options = CiOptions {
        timeout: limit.timeout.unwrap_or(USUAL_LIMIT),
        grace,
        cancel: limit.waiting()?.cancel,
    };
    let ticker = Ticker::start();
    let view = context
        .checkout()?
        .ci_wait(&options, &mut |progress| ticker.show(progress))?;
    let (verdict, exit, next) = match view.report.state {
        CiState::Green => ("is green", 0, "nothing: a person reviews and merges it"),
        CiState::Failed => (
            "failed",
            FAILED,
            "fix it, commit, `ibni check`, then `ibni publish`",
        ),
        CiState::Cancelled => (
            "was cancelled",
            FAILED,
            "have a person run it again, then `ibni ci wait`",
        ),
        CiState::None => (
            "ran no checks",
            FAILED,
            "tell the person that no CI ran, which is not green",
        ),
        CiState::Pending => ("is still running", STILL_RUNNING, "`ibni ci wait`"),
    };
    let reply = Reply::new(&view, |text| {
        let tone = if exit == 0 { Tone::Good } else { Tone::Bad };
        text.toned(tone, format!("CI {verdict}"))
            .line(format!(" on {}", view.commit.short()));
        write_checks(text, &view.report.checks);
    })?;
    Ok(reply.exit(exit).next(Some(next)))
}

fn check(
    context: &Context,
    base: Option<&str>,
    declared: Option<PathBuf>,
    summary: Option<PathBuf>,
) -> Result<Reply> {
    let unusable = |error| {
        Error::input("bad_file", format!("--declared cannot be used: {error}"))
            .hint("give it what `ibni ci declared URL` prints")
    };
    let declared = match declared {
        Some(file) => serde_json::from_str(&read_input(&file)?).map_err(unusable)?,
        None => Default::default(),
    };
    let unwritable = |error| {
        Error::input("bad_file", format!("--summary cannot be written: {error}"))
            .hint("name a file in a folder that exists")
    };
    let summary = summary
        .map(|file| {
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(file)
        })
        .transpose()
        .map_err(unwritable)?;
    let checkout = context.checkout()?.compared_with(base)?;
    let ticker = Ticker::start();
    let result = checkout.check_in_ci(
        &declared,
        &WaitLimit { timeout: None }.waiting()?,
        &mut check_progress(&ticker),
    )?;
    if let Some(mut file) = summary {
        std::io::Write::write_all(&mut file, result.body.as_bytes())?;
    }
    let reply = Reply::new(&result, |text| write_checked(text, &result.checked))?;
    Ok(reply
        .exit(if result.checked.passed { 0 } else { FAILED })
        .notes(&result.checked.status.notes))
}

/// The checks that did not pass, and a count of the others.
pub(super) fn write_checks(text: &mut Text, checks: &[Reported]) {
    let count = |state| checks.iter().filter(|one| one.check.state == state).count();
    let wanting = checks
        .iter()
        .filter(|one| !matches!(one.check.state, CheckState::Passed | CheckState::Skipped));
    for Reported { check, log_tail } in wanting.take(SHOWN) {
        let details = [&check.summary, &check.url]
            .into_iter()
            .flatten()
            .map(|detail| format!("  {detail}"));
        text.toned(
            Tone::Strong,
            format!(
                "\n{} {}",
                format!("{:?}", check.state).to_lowercase(),
                check.name
            ),
        )
        .line(details.collect::<String>());
        for line in log_tail.iter().flat_map(|tail| tail.lines()) {
            text.line(format!("  | {line}"));
        }
    }
    text.line(format!(
        "\nChecks: {} passed, {} skipped, of {}",
        count(CheckState::Passed),
        count(CheckState::Skipped),
        checks.len()
    ));
}
