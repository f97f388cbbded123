//! The description of a pull request. The author gives the prose; every fact comes from the record.

mod first_screen;
mod folds;
mod pictures;
mod record;
mod review;
mod summary;
mod template;

use std::collections::BTreeMap;

use ibni_evidence::proof::Proof;
use ibni_evidence::qa::QaReport;
use ibni_evidence::{CommitId, Facts, Gate};
use ibni_process::Redactor;

pub use record::{Declared, Record};
pub use summary::Summary;
pub use template::template_in;

use crate::forge::ForgeKind;
use crate::markdown::{Pen, one_line};
use record::{Parts, digest};

/// Titles may have 255 characters everywhere, a draft's prefix included.
const TITLE: usize = 240;

/// The reports of the runs that decided the gate.
#[derive(Clone, Debug, Default)]
pub struct Reports {
    /// What `prove` found.
    pub proof: Option<Proof>,
    /// What the author declared to it.
    pub declared: Declared,
    /// What `qa` saw.
    pub qa: Option<QaReport>,
    /// What the reviewer found.
    pub review: Option<ibni_evidence::review::Report>,
}

/// Everything that a description is written from.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    /// The author's title.
    pub title: &'a str,
    /// The author's prose.
    pub summary: &'a Summary,
    /// The commit that the evidence is about.
    pub commit: &'a CommitId,
    /// The verdict on its tree.
    pub gate: &'a Gate,
    /// What the verdict rests on.
    pub facts: &'a Facts,
    /// What the runs found.
    pub reports: &'a Reports,
    /// The repository's template.
    pub template: Option<&'a str>,
    /// Masks secrets and local paths.
    pub redactor: &'a Redactor,
}

/// The pictures that a forge holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hosted {
    /// Addresses, by a picture's path in the QA report.
    pub(crate) by_path: BTreeMap<String, String>,
    /// Addresses, by a picture's name.
    pub(crate) by_name: BTreeMap<String, String>,
}

/// What people wrote leaves no room for the evidence.
#[derive(Debug, thiserror::Error)]
#[error(
    "the pull request's own text, or its template, leaves no room for the evidence in {limit} bytes; shorten it by {over} bytes"
)]
pub struct TooLong {
    limit: usize,
    over: usize,
}

/// How much of each kind of detail is written.
#[derive(Clone, Copy)]
struct Room {
    /// Lines of each list.
    items: usize,
    /// Bytes of the author's further prose.
    prose: usize,
    /// Bytes of declared patches.
    patches: usize,
}

/// Each is tried in turn. The first screen is whole in all of them.
const ROOMS: [Room; 5] = [
    Room {
        items: 100,
        prose: 16_000,
        patches: 16_000,
    },
    Room {
        items: 30,
        prose: 6_000,
        patches: 16_000,
    },
    Room {
        items: 10,
        prose: 2_000,
        patches: 8_000,
    },
    Room {
        items: 3,
        prose: 1_000,
        patches: 0,
    },
    Room {
        items: 0,
        prose: 0,
        patches: 0,
    },
];

impl Description<'_> {
    /// The description with no pictures and no record, for when there is no pull request. It is
    /// cut to fit any forge, unless the template alone is too long for that.
    pub fn markdown(&self) -> String {
        let write = |room: Room| {
            let fill = |template| template::fill(template, self.summary, self.pen(), room.prose);
            let below = self.template.map(fill).unwrap_or_default();
            paragraphs([self.block(&Hosted::default(), room), below]) + "\n"
        };
        let limit = ForgeKind::GitHub.description_limit();
        let fitting = ROOMS
            .into_iter()
            .map(write)
            .find(|text| text.len() <= limit);
        fitting.unwrap_or_else(|| write(ROOMS[0]))
    }

    /// The steps and their detail with no merge call, for a check that leaves some steps out.
    pub fn evidence(&self) -> String {
        let folds = folds::write(self, &Hosted::default(), ROOMS[0]);
        paragraphs([first_screen::evidence(self), folds, self.footer()]) + "\n"
    }

    /// Whether the template has headings, and the summary answers none of them.
    pub fn leaves_template_blank(&self) -> bool {
        self.template.is_some_and(|template| {
            !template::headings(template).is_empty()
                && template::fill(template, self.summary, self.pen(), ROOMS[0].prose) == template
        })
    }

    /// The title as it is sent.
    pub fn title(&self) -> String {
        let title = one_line(&self.redactor.redact(self.title), TITLE);
        // A title is no Markdown, but forges find mentions in it.
        title.replace('\u{2060}', "").replace('@', "@\u{2060}")
    }

    /// The whole description in at most `limit` bytes, with what people wrote in the `existing` one.
    pub fn fitted(&self, existing: &str, limit: usize) -> Result<String, TooLong> {
        self.with_pictures(existing, &Hosted::default(), limit)
    }

    pub(crate) fn with_pictures(
        &self,
        existing: &str,
        hosted: &Hosted,
        limit: usize,
    ) -> Result<String, TooLong> {
        let parts = Parts::of(existing);
        let mut over = 0;
        for room in ROOMS {
            let whole = self.whole(&parts, hosted, room);
            if whole.len() <= limit {
                return Ok(whole);
            }
            over = whole.len() - limit;
        }
        Err(TooLong { limit, over })
    }

    fn pen(&self) -> Pen<'_> {
        Pen(self.redactor)
    }

    fn whole(&self, parts: &Parts, hosted: &Hosted, room: Room) -> String {
        let mut record = self.record(hosted, room);
        // The template is ibni's to fill in until a person touches it.
        let untouched = match &parts.record {
            Some(earlier) => earlier.template == digest(&parts.below),
            None => parts.below.trim().is_empty(),
        };
        let template = self.template.filter(|_| untouched);
        let below = template.map_or(parts.below.clone(), |template| {
            let filled = template::fill(template, self.summary, self.pen(), room.prose);
            record.template = digest(&filled);
            filled
        });
        let block = Description { template, ..*self }.block(hosted, room);
        let edits: String = parts
            .edits
            .iter()
            .map(|line| format!("\n> {line}  "))
            .collect();
        let edits = match edits.is_empty() {
            true => edits,
            false => format!("_Kept from an edit to the text above:_\n{edits}"),
        };
        paragraphs([parts.above.clone(), record.around(&block), edits, below])
    }

    fn block(&self, hosted: &Hosted, room: Room) -> String {
        paragraphs([
            first_screen::write(self),
            pictures::table(self, hosted, room),
            folds::write(self, hosted, room),
            self.footer(),
        ])
    }

    fn footer(&self) -> String {
        let commit = self.commit.short();
        format!("<sub>Written by ibni from its own runs on commit {commit}.</sub>")
    }

    fn record(&self, hosted: &Hosted, room: Room) -> Record {
        let redact = |text: &str| self.redactor.redact(text);
        let summary = match self.summary.lead() {
            Some(lead) if self.summary.source.len() > room.prose => {
                one_line(&redact(lead.text()), summary::LEAD)
            }
            _ => redact(&self.summary.source),
        };
        let mut criteria = self.facts.journal.criteria().to_vec();
        criteria.truncate(room.items);
        for criterion in &mut criteria {
            criterion.text = redact(&criterion.text);
        }
        let unproven = self.reports.declared.unproven.iter().take(room.items);
        Record {
            commit: Some(self.commit.clone()),
            title: self.title(),
            summary,
            criteria,
            declared: Declared {
                breaks: self.patches(room).map(redact).collect(),
                unproven: unproven
                    .map(|(test, why)| (redact(test), redact(why)))
                    .collect(),
            },
            pictures: hosted.by_name.clone(),
            ..Record::default()
        }
    }

    /// The declared patches that there is room for.
    fn patches(&self, room: Room) -> impl Iterator<Item = &str> {
        let patches = self.reports.declared.breaks.iter();
        patches.scan(room.patches, |left, patch| {
            *left = left.checked_sub(patch.len())?;
            Some(patch.as_str())
        })
    }
}

/// The parts that are not empty, with a blank line between each two.
fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    let parts = parts.into_iter().filter(|part| !part.trim().is_empty());
    let parts: Vec<_> = parts.map(|p| p.trim_matches('\n').to_owned()).collect();
    parts.join("\n\n")
}

/// A list of at most `most` items, and how many more there are.
fn bullets(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| format!("- {item}\n"));
    let list: String = shown.collect();
    match items.count() {
        0 => list,
        more => format!("{list}- _and {more} more_\n"),
    }
}
