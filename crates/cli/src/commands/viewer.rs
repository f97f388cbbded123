//! `open` and `export`.

use std::io::{IsTerminal, Write, stdin, stdout};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use clap::Subcommand;
use ibni_pipeline::{Error, Ibni, Result};
use serde_json::json;

use crate::context::Context;
use crate::reply::Reply;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Open the viewer: at a run, at this task, or at all tasks
    ///
    /// At a terminal this also pairs the browser, so that you can approve, accept and waive there.
    /// Anywhere else it prints a link that can only read.
    Open {
        /// A run
        id: Option<String>,
    },
    /// Write this task's page as one HTML file, with no uncommitted file's contents
    Export {
        /// The file, or - for standard output
        file: PathBuf,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Open { id } => open(context, id),
            Self::Export { file } => export(context, &file),
        }
    }
}

/// The whole of the viewer's process, which reads its home from standard input.
pub(crate) fn serve() -> Result<Reply> {
    let ibni = Ibni::open(
        serde_json::from_reader(stdin())?,
        std::env::vars_os().collect(),
    )?;
    ibni_viewer::serve(ibni).map(|()| Reply::silent(0))
}

fn open(context: &Context, id: Option<String>) -> Result<Reply> {
    let ibni = context.ibni()?;
    let page = match (id, context.checkout()) {
        (Some(id), _) => format!("runs/{}", ibni.record(&id.into())?.id),
        (None, Ok(checkout)) if checkout.is_task() => {
            ibni_viewer::task_page(&checkout.work_ref().id)
        }
        (None, Err(error)) if context.global.task.is_some() => return Err(error),
        (None, _) => String::new(),
    };
    let mut url = ibni.open_viewer()?.url(&page);
    let is_a_person = !context.global.json && stdin().is_terminal() && stdout().is_terminal();
    if is_a_person {
        url = format!("{url}#pair={}", ibni_viewer::pairing_code(ibni)?);
        launch_browser(ibni, &url)?;
    }
    let reply = Reply::new(&json!({ "url": url }), |text| {
        text.line(&url);
    })?;
    Ok(reply.next(
        is_a_person.then_some("open that link within ten minutes; it pairs one browser, once"),
    ))
}

/// Other users can read a command line, so the browser is given a private file that leads on.
fn launch_browser(ibni: &Ibni, url: &str) -> Result<()> {
    let opener = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    if opener == "open"
        || ["DISPLAY", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
    {
        let mut file = tempfile::Builder::new()
            .suffix(".html")
            .tempfile_in(ibni.viewer_folder()?)?;
        write!(
            file,
            "<!doctype html><meta http-equiv=\"refresh\" content=\"0; url={url}\">"
        )?;
        let mut browser = std::process::Command::new(opener);
        // With no opener there is still the printed link.
        if browser
            .arg(file.path())
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .is_ok()
        {
            file.keep().map_err(|failure| failure.error)?;
        }
    }
    Ok(())
}

fn export(context: &Context, file: &Path) -> Result<Reply> {
    let page = ibni_viewer::export(context.ibni()?, &context.checkout()?)?;
    if file == Path::new("-") {
        return Reply::new(&json!({ "html": page }), |text| {
            text.put(&page);
        });
    }
    let unwritable = |error| {
        Error::input(
            "bad_file",
            format!("cannot write {}: {error}", file.display()),
        )
        .hint("name a file in a folder that exists")
    };
    std::fs::write(file, page).map_err(unwritable)?;
    let file = std::fs::canonicalize(file)?;
    Reply::new(
        &json!({ "path": file, "url": format!("file://{}", file.display()) }),
        |text| {
            text.line(file.display());
        },
    )
}
