//! What every page is drawn with: links, pictures and the frame. A page is drawn the same way for
//! the server and for an export, which has no links and holds its pictures itself.

use base64::Engine;
use ibni_evidence::{Run, RunId};
use ibni_pipeline::Ibni;
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub(crate) const STYLE: &str = include_str!("../page/style.css");

/// The page of a task or checkout, after the token.
pub fn task_page(work: &str) -> String {
    with_query("task", &[("work", work)])
}

fn with_query(page: &str, fields: &[(&str, &str)]) -> String {
    let set = fields.iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new())
        .extend_pairs(set)
        .finish()
    {
        query if query.is_empty() => page.to_owned(),
        query => format!("{page}?{query}"),
    }
}

/// The type of a file that a browser can show without running anything.
pub(crate) fn media_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1 {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webm" => "video/webm",
        _ => return None,
    })
}

pub(crate) struct View<'a> {
    pub(crate) ibni: &'a Ibni,
    /// What every link starts with; none in an export.
    pub(crate) root: Option<&'a str>,
}

impl View<'_> {
    pub(crate) fn is_export(&self) -> bool {
        self.root.is_none()
    }

    pub(crate) fn link(&self, page: &str, fields: &[(&str, &str)]) -> Option<String> {
        Some(format!("{}{}", self.root?, with_query(page, fields)))
    }

    /// A link to a run's page, or with `below` such as `/log`, to one under it.
    pub(crate) fn run_link(
        &self,
        id: &RunId,
        below: &str,
        fields: &[(&str, &str)],
    ) -> Option<String> {
        self.link(&format!("runs/{id}{below}"), fields)
    }

    pub(crate) fn source_link(&self, id: &RunId, path: &str, line: Option<u32>) -> Option<String> {
        let line = line.map(|line| line.to_string()).unwrap_or_default();
        Some(format!(
            "{}#L{line}",
            self.run_link(id, "/source", &[("path", path), ("line", &line)])?
        ))
    }

    /// Where an `img` finds one of a run's pictures.
    pub(crate) fn picture(&self, run: &Run, path: &str) -> Option<String> {
        let kind = media_type(path).filter(|kind| kind.starts_with("image/"))?;
        self.run_link(&run.id, "/file", &[("path", path)])
            .or_else(|| {
                let bytes = std::fs::read(self.ibni.run_file(run, path).ok()?).ok()?;
                Some(format!(
                    "data:{kind};base64,{}",
                    base64::prelude::BASE64_STANDARD.encode(bytes)
                ))
            })
    }

    /// A whole document.
    pub(crate) fn page(&self, title: &str, main: Markup) -> Markup {
        let link = |page| self.link(page, &[]);
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · ibni" }
                    @if self.is_export() {
                        meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                        style { (PreEscaped(STYLE)) }
                    } @else {
                        link rel="icon" href=[link("icon.svg")];
                        link rel="stylesheet" href=[link("style.css")];
                        script src=[link("app.js")] defer {}
                    }
                }
                body data-root=[self.root] {
                    header.top {
                        nav aria-label="Main" {
                            a.brand href=[link("")] { "ibni" }
                            @if !self.is_export() {
                                a href=[link("")] { "Tasks" }
                                a href=[link("machine")] { "Machine" }
                                a href=[link("settings")] { "Settings" }
                            }
                        }
                    }
                    main { (main) }
                }
            }
        }
    }
}
