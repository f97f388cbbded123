//! `tests` and `serve`.

use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ibni_evidence::{Kind, counted};
use ibni_pipeline::Result;
use ibni_pipeline::suites::{KINDS, Server, SuiteList, TestOptions};

use crate::context::{Context, WaitArgs, WaitLimit};
use crate::reply::Reply;
use crate::terminal::Ticker;
use crate::text::{Text, Tone};

/// `--json` has them all.
const FILES_SHOWN: usize = 20;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a test suite in a fresh environment, or list the suites
    #[command(subcommand)]
    Tests(Tests),
    /// Start the app from this checkout, and return when it answers
    ///
    /// It stays up in the background, with the services that it needs. After an edit, run this again
    /// to restart it. Nothing is recorded: this is for looking, and is not evidence.
    Serve {
        /// Stop it instead
        #[arg(long)]
        stop: bool,
    },
}

#[derive(Subcommand)]
pub(crate) enum Tests {
    /// Run a suite on a clean copy of what is on disk, and record each test's result
    ///
    /// The services that it needs are started on their own ports with empty data, and stopped
    /// afterwards. It always runs: no earlier result is reused. Only a whole suite counts for the
    /// gate.
    Run {
        /// The suite
        #[arg(long, default_value = "unit", value_parser = suite_kind())]
        kind: Kind,
        /// Only this test file, from the suite's directory; may be repeated
        #[arg(long = "test", value_name = "FILE")]
        files: Vec<String>,
        /// Only the test files that differ from the base, or are named after a file that does
        #[arg(long)]
        changed: bool,
        #[command(flatten)]
        wait: WaitArgs,
    },
    /// List the suites, with their services and test files
    List {
        /// Only this suite
        #[arg(long, value_parser = suite_kind())]
        kind: Option<Kind>,
    },
}

fn suite_kind() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(KINDS.map(Kind::as_str)).try_map(|word| word.parse::<Kind>())
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Tests(Tests::Run {
                kind,
                files,
                changed,
                wait,
            }) => context.follow(wait, || {
                context.checkout()?.run_tests(&TestOptions {
                    kind,
                    files,
                    changed,
                })
            }),
            Self::Tests(Tests::List { kind }) => {
                let mut list = context.checkout()?.list_tests()?;
                list.suites
                    .retain(|suite| kind.is_none_or(|kind| suite.kind == kind));
                let next = list
                    .suites
                    .first()
                    .map(|suite| format!("`ibni tests run --kind {}`", suite.kind));
                Ok(Reply::new(&list, |text| write_suites(text, &list))?.next(next))
            }
            Self::Serve { stop: true } => {
                let stopped = context.checkout()?.stop_serving()?;
                Reply::new(&stopped, |text| {
                    text.line(if stopped.stopped {
                        "Stopped the app."
                    } else {
                        "The app was not running."
                    });
                })
            }
            Self::Serve { stop: false } => {
                let (waiting, ticker) = (WaitLimit { timeout: None }.waiting()?, Ticker::start());
                ticker.show("starting the app");
                let server = context.checkout()?.serve(&waiting.cancel)?;
                let next =
                    "`ibni serve` again after an edit; `ibni serve --stop` when you have finished";
                Ok(Reply::new(&server, |text| write_server(text, &server))?.next(Some(next)))
            }
        }
    }
}

fn write_suites(text: &mut Text, list: &SuiteList) {
    if list.suites.is_empty() {
        text.line("No suite is set or detected. Name one under `tests` in .mexxi.json.");
    }
    for suite in &list.suites {
        text.toned(Tone::Strong, suite.kind)
            .line(if suite.required { " (required)" } else { "" });
        text.field(
            "command",
            format!("{}  (from {})", suite.command, suite.command_source),
        );
        if !suite.services.is_empty() {
            let services = suite
                .services
                .iter()
                .map(|(name, mode)| format!("{name} ({mode})"));
            text.field("services", Vec::from_iter(services).join(", "));
        }
        let folder = if suite.directory.is_empty() {
            "."
        } else {
            &suite.directory
        };
        text.field(
            "files",
            format!("{} in {folder}/", counted(suite.files.len(), "test file")),
        );
        for file in suite.files.iter().take(FILES_SHOWN) {
            text.line(format!("    {file}"));
        }
        if suite.files.len() > FILES_SHOWN {
            text.line("    (--json lists the rest)");
        }
    }
}

fn write_server(text: &mut Text, server: &Server) {
    text.toned(Tone::Good, &server.url).line("");
    for (name, url) in server
        .services
        .iter()
        .filter(|(_, url)| **url != server.url)
    {
        text.field(name, url);
    }
    text.field("logs", server.logs.display());
}
