//! The repository's template for pull requests.

use ibni_evidence::TreeId;
use ibni_git::{GitError, Repo};
use pulldown_cmark::{Event, Parser, Tag};

use super::summary::{self, Summary, key};
use crate::markdown::Pen;

const PLACES: [(&str, &str); 6] = [
    (".gitlab/merge_request_templates", "default.md"),
    (".forgejo", NAME),
    (".gitea", NAME),
    (".github", NAME),
    ("", NAME),
    ("docs", NAME),
];
const NAME: &str = "pull_request_template.md";

/// The template that a tree has for pull requests, wherever a forge would look for it.
pub fn template_in(repo: &Repo, tree: &TreeId) -> Result<Option<String>, GitError> {
    for (folder, name) in PLACES {
        let entries = repo.list(tree, folder)?;
        if let Some(entry) = entries.iter().find(|e| e.name.eq_ignore_ascii_case(name)) {
            let path = format!("{folder}/{}", entry.name);
            let bytes = repo.read(tree, path.trim_start_matches('/'))?;
            return Ok(bytes.map(|bytes| normal(&String::from_utf8_lossy(&bytes))));
        }
    }
    Ok(None)
}

/// The text without a byte-order mark, carriage returns or Gitea's front matter.
fn normal(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let matter = (text.strip_prefix("---\n")).and_then(|rest| rest.split_once("\n---\n"));
    let body = matter.filter(|(matter, _)| matter.lines().any(|line| line.starts_with("name:")));
    body.map_or(&*text, |(_, body)| body).trim().to_owned()
}

/// Each heading's key, and where it ends.
pub(super) fn headings(template: &str) -> Vec<(String, usize)> {
    let events = Parser::new(template).into_offset_iter();
    let found = events.filter(|(event, _)| matches!(event, Event::Start(Tag::Heading { .. })));
    found
        .map(|(_, at)| (key(&template[at.clone()]), at.end))
        .filter(|(key, _)| !key.is_empty())
        .collect()
}

/// The whole template, with the author's answer under each heading that the summary shares.
pub(super) fn fill(template: &str, summary: &Summary, pen: Pen<'_>, bytes: usize) -> String {
    let headings = headings(template);
    let (mut filled, mut from) = (String::new(), 0);
    for (heading, end) in &headings {
        filled += &template[from..*end];
        from = *end;
        let sections = summary.sections.iter();
        let answers = sections.filter(|section| key(&section.heading) == *heading);
        let answer = summary::write(answers.flat_map(|s| &s.blocks), pen, bytes / headings.len());
        if !answer.is_empty() {
            filled = format!("{}\n{answer}\n", filled.trim_end());
        }
    }
    filled + &template[from..]
}
