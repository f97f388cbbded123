//! From a path to a page.

use std::collections::HashMap;

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use ibni_evidence::Run;
use ibni_pipeline::{Error, Fault, Ibni, Result};
use maud::{Markup, html};

use crate::pages::{catalog, compare, log, machine, overview, run, settings, source, task};
use crate::view::{STYLE, View, media_type};
use crate::{acts, pairing};

const SCRIPT: &str = include_str!("../page/bundle.js");
const ICON: &str = include_str!("../page/icon.svg");

/// A request that carried the token.
pub(crate) struct Asked {
    pub(crate) is_post: bool,
    /// The path after the token.
    pub(crate) page: String,
    /// The query, or the posted form.
    pub(crate) fields: HashMap<String, String>,
    /// The secret of a paired browser.
    pub(crate) pairing: Option<String>,
}

impl Asked {
    pub(crate) fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }

    pub(crate) fn number(&self, name: &str) -> usize {
        self.field(name).parse().unwrap_or_default()
    }
}

pub(crate) fn respond(ibni: &Ibni, root: &str, asked: &Asked) -> Response {
    let view = View {
        ibni,
        root: Some(root),
    };
    let answer = if asked.is_post {
        post(&view, asked)
    } else {
        get(&view, asked)
    };
    answer.unwrap_or_else(|error| {
        let status = match error.fault {
            Fault::Input if asked.is_post => StatusCode::BAD_REQUEST,
            Fault::Input => StatusCode::NOT_FOUND,
            Fault::Refused => StatusCode::CONFLICT,
            Fault::NeedsPerson => StatusCode::FORBIDDEN,
            Fault::Environment => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let said = [Some(error.message), error.hint]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("; ");
        match asked.is_post {
            true => (status, said).into_response(),
            false => (
                status,
                page(view.page(
                    "Nothing here",
                    html! { h1 { "Nothing here" } p.empty { (said) } },
                )),
            )
                .into_response(),
        }
    })
}

fn page(markup: Markup) -> Response {
    Html(markup.into_string()).into_response()
}

fn unknown() -> Error {
    Error::input("no_page", "there is no such page")
}

fn post(view: &View<'_>, asked: &Asked) -> Result<Response> {
    match asked.page.as_str() {
        "pair" => Ok(pairing::redeem(view.ibni, asked.field("code"))?.into_response()),
        "act" => acts::perform(view.ibni, asked).map(|()| StatusCode::NO_CONTENT.into_response()),
        _ => Err(unknown()),
    }
}

fn get(view: &View<'_>, asked: &Asked) -> Result<Response> {
    let asset = |kind: &'static str, text: &'static str| {
        Ok(([(header::CONTENT_TYPE, kind)], text).into_response())
    };
    let work = || view.ibni.work(asked.field("work"));
    let parts: Vec<&str> = asked.page.split('/').collect();
    Ok(page(match parts[..] {
        ["style.css"] => return asset("text/css; charset=utf-8", STYLE),
        ["app.js"] => return asset("text/javascript; charset=utf-8", SCRIPT),
        ["icon.svg"] => return asset("image/svg+xml", ICON),
        [""] => overview::page(view)?,
        ["gate"] => overview::gate(view, &work()?),
        ["task"] => task::page(view, &work()?)?,
        ["tests"] => catalog::page(view, &work()?, asked.field("q"))?,
        ["settings"] => settings::page(view, work().ok().as_ref())?,
        ["machine"] => machine::page(view)?,
        ["retro"] => {
            crate::pages::retro::page(view, asked.field("repository"), asked.field("split"))?
        }
        ["compare"] => compare::page(
            view,
            &view.ibni.record(&asked.field("from").into())?,
            &view.ibni.record(&asked.field("to").into())?,
        )?,
        ["acts"] => acts::forms(view, asked)?,
        ["runs", id, ref rest @ ..] => {
            return of_run(view, &view.ibni.record(&id.into())?, rest, asked);
        }
        _ => return Err(unknown()),
    }))
}

fn of_run(view: &View<'_>, run: &Run, rest: &[&str], asked: &Asked) -> Result<Response> {
    Ok(page(match rest {
        [] => run::page(view, run, asked.field("q"), asked.number("skip"))?,
        ["log"] => log::page(view, run, asked.field("file"), asked.field("q"))?,
        // This status tells the page's script to load the whole page again.
        ["live"] if asked.field("state") != run.state.as_str() => {
            return Ok(StatusCode::RESET_CONTENT.into_response());
        }
        ["live"] => log::lines(view, run, "", asked.field("q"), asked.number("last"))?,
        ["source"] => source::page(view, run, asked.field("path"), asked.number("line"))?,
        ["file"] => return file(view, run, asked.field("path")),
        _ => return Err(unknown()),
    }))
}

/// Anything but a plain picture or video is a download, so captured HTML or SVG never runs here.
fn file(view: &View<'_>, run: &Run, path: &str) -> Result<Response> {
    let file = view.ibni.run_file(run, path)?;
    let name: String = file
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .chars()
        .filter(|c| c.is_ascii_alphanumeric() || "._-".contains(*c))
        .collect();
    let (kind, disposition) = match media_type(path) {
        Some(kind) => (kind, "inline".to_owned()),
        None => (
            "application/octet-stream",
            format!("attachment; filename=\"{name}\""),
        ),
    };
    Ok((
        [
            (header::CONTENT_TYPE, kind.to_owned()),
            (header::CONTENT_DISPOSITION, disposition),
        ],
        fs_err::read(file)?,
    )
        .into_response())
}
