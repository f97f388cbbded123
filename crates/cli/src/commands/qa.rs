//! `qa`.

use std::path::PathBuf;

use clap::Subcommand;
use ibni_pipeline::qa::{QaOptions, SERVE_FILES, serve_files};
use ibni_pipeline::{Error, Result};

use crate::context::{Context, WaitArgs};
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Look at the app in a real browser, at phone, tablet and desktop size
    ///
    /// Starts the app from a clean copy, visits its pages and runs its flows, and does the same on the
    /// base. It checks the console, requests, overflow, touch targets, the keyboard, reduced motion,
    /// layout shift and accessibility. A blocker or major that the base does not have fails the run.
    Qa {
        /// Check these running pages instead; this needs no repository and counts for no gate
        #[arg(value_name = "URL", conflicts_with = "base")]
        urls: Vec<String>,
        /// Visit only this path; the run counts for the gate only if it covers every page
        #[arg(long = "page", value_name = "PATH")]
        pages: Vec<String>,
        /// Check the base now, so that later runs need not
        #[arg(long)]
        base: bool,
        /// Check each page in dark mode too
        #[arg(long)]
        dark: bool,
        /// Use this WebDriver endpoint instead of the installed Chrome, Chromium or Edge
        #[arg(long, value_name = "URL")]
        webdriver: Option<String>,
        #[command(flatten)]
        wait: WaitArgs,
    },
    /// Serve a folder on PORT, as the app of a project that has no server
    #[command(name = SERVE_FILES, hide = true)]
    ServeFiles { folder: PathBuf },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Qa {
                urls,
                pages,
                base,
                dark,
                webdriver,
                wait,
            } => {
                let options = QaOptions {
                    pages,
                    base,
                    dark,
                    webdriver,
                };
                context.follow(wait, || match urls.is_empty() {
                    true => context.checkout()?.qa(&options),
                    false => context.ibni()?.qa_of(&urls, &options),
                })
            }
            Self::ServeFiles { folder } => {
                let port = std::env::var("PORT")
                    .ok()
                    .and_then(|port| port.parse().ok());
                serve_files(
                    &folder,
                    port.ok_or_else(|| {
                        Error::input("no_port", "PORT is not a port number; set it")
                    })?,
                )?;
                Ok(Reply::silent(0))
            }
        }
    }
}
