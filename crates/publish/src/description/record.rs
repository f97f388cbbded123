//! What ibni keeps in a description for its own next visit, and which part of one is its own.

use std::collections::{BTreeMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

const BEGIN: &str = "<!-- ibni:begin -->";
const END: &str = "<!-- ibni:end ";
const VERSION: u32 = 1;

/// What the author declared to `prove`. ibni passes it on and does not vouch for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Declared {
    /// Patches that break the code on purpose.
    pub breaks: Vec<String>,
    /// Tests that may stay unproven, each with its reason.
    pub unproven: Vec<(String, String)>,
}

/// What a description carries for another machine. Anyone who can edit the pull request can edit
/// this, so it holds no result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub(super) version: u32,
    /// The commit that ibni last published.
    pub commit: Option<ibni_evidence::CommitId>,
    /// The title that the author last gave.
    pub title: String,
    /// The summary that the author last gave.
    pub summary: String,
    /// What done means.
    pub criteria: Vec<ibni_evidence::Criterion>,
    /// What the author declared to `prove`.
    pub declared: Declared,
    /// Where each picture is, by its name.
    pub(crate) pictures: BTreeMap<String, String>,
    /// A digest of each line that ibni wrote, to tell them from a person's.
    pub(super) lines: String,
    /// A digest of the template as ibni filled it in.
    pub(super) template: String,
}

impl Record {
    /// The record in a description, if ibni wrote one there.
    pub fn of(description: &str) -> Option<Self> {
        Parts::of(description).record
    }

    /// `block` between its markers, the second of which holds this record.
    pub(super) fn around(mut self, block: &str) -> String {
        self.version = VERSION;
        let lines = block.lines().filter(|line| !line.trim().is_empty());
        self.lines = lines.map(digest).collect();
        let json = serde_json::to_vec(&self).expect("a record is plain data");
        format!(
            "{BEGIN}\n\n{block}\n\n{END}{} -->",
            BASE64_STANDARD.encode(json)
        )
    }

    fn decode(marker: &str) -> Option<Self> {
        let text = marker.strip_prefix(END)?.trim_end().strip_suffix(" -->")?;
        let record: Self = serde_json::from_slice(&BASE64_STANDARD.decode(text).ok()?).ok()?;
        (record.version == VERSION).then_some(record)
    }
}

const DIGEST_LENGTH: usize = 8;

pub(super) fn digest(text: &str) -> String {
    blake3::hash(text.trim().as_bytes()).to_hex()[..DIGEST_LENGTH].to_owned()
}

/// A description, parted into what people wrote and what ibni did.
#[derive(Debug, Default)]
pub(super) struct Parts {
    pub(super) above: String,
    pub(super) below: String,
    /// Lines inside ibni's block that it did not write.
    pub(super) edits: Vec<String>,
    pub(super) record: Option<Record>,
}

impl Parts {
    pub(super) fn of(description: &str) -> Self {
        let lines: Vec<&str> = description.lines().collect();
        let text = |lines: &[&str]| lines.join("\n").trim_matches('\n').to_owned();
        let end = lines.iter().position(|line| line.starts_with(END));
        let Some(end) = end else {
            let theirs = lines.into_iter().filter(|line| line.trim_end() != BEGIN);
            return Self {
                below: text(&theirs.collect::<Vec<_>>()),
                ..Self::default()
            };
        };
        let begin = lines[..end]
            .iter()
            .position(|line| line.trim_end() == BEGIN);
        let record = Record::decode(lines[end]);
        let ours = record
            .iter()
            .flat_map(|record| record.lines.as_bytes().chunks(DIGEST_LENGTH));
        let ours: HashSet<_> = ours.collect();
        let inside = lines[begin.map_or(0, |begin| begin + 1)..end].iter();
        let theirs =
            |line: &&&str| !line.trim().is_empty() && !ours.contains(digest(line).as_bytes());
        Self {
            above: text(&lines[..begin.unwrap_or(0)]),
            below: text(&lines[end + 1..]),
            edits: inside.filter(theirs).map(|line| line.to_string()).collect(),
            record,
        }
    }
}
