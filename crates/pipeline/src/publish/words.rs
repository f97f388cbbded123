//! The author's title and summary, which are kept so that a later publish need not repeat them.

use std::path::PathBuf;

use ibni_publish::Record;
use serde::{Deserialize, Serialize};

use super::PublishOptions;
use crate::digest::digest;
use crate::machine::read_if_present;
use crate::{Checkout, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "format", rename = "1")]
pub(super) struct Words {
    pub(super) title: String,
    pub(super) summary: String,
}

impl From<Record> for Words {
    fn from(Record { title, summary, .. }: Record) -> Self {
        Self { title, summary }
    }
}

impl Checkout<'_> {
    /// What was given now, else last time, else what the pull request or the last commit says.
    pub(super) fn words(
        &self,
        branch: &str,
        options: &PublishOptions,
        record: Option<Record>,
    ) -> Result<Words> {
        if options
            .title
            .as_ref()
            .is_some_and(|title| title.trim().is_empty())
        {
            return Err(Error::input(
                "bad_title",
                "the title is empty; say in a line what changed",
            ));
        }
        let kept = read_if_present(&self.words_file(branch))?
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let earlier = kept
            .or(record.map(Words::from))
            .map_or_else(|| self.last_message(), Ok)?;
        Ok(Words {
            title: options.title.clone().unwrap_or(earlier.title),
            summary: options.summary.clone().unwrap_or(earlier.summary),
        })
    }

    pub(super) fn keep_words(&self, branch: &str, words: &Words) -> Result<()> {
        fs_err::create_dir_all(self.state.join("words"))?;
        Ok(fs_err::write(
            self.words_file(branch),
            serde_json::to_vec(words)?,
        )?)
    }

    fn words_file(&self, branch: &str) -> PathBuf {
        self.state
            .join("words")
            .join(digest(&(self.work(), branch)))
    }

    /// The message of the newest commit that is no merge, without its trailers.
    fn last_message(&self) -> Result<Words> {
        let log = [
            "log",
            "-1",
            "--first-parent",
            "--no-merges",
            "--no-show-signature",
        ];
        let parts = self
            .repo
            .git(log)
            .arg("--format=%s%x00%b%x00%(trailers)")
            .text()?;
        let mut parts = parts.split('\0').map(str::trim);
        let [subject, body, trailers] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let body = body.strip_suffix(trailers).unwrap_or(body);
        let summary = if body.is_empty() { subject } else { body };
        Ok(Words {
            title: subject.to_owned(),
            summary: summary.to_owned(),
        })
    }
}
