//! The author's title and summary, which are kept so that a later publish need not repeat them.

use std::path::PathBuf;

use ibni_git::Target;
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

impl Words {
    /// A summary that opens with the title goes on doing so.
    fn retitled(self, title: &str) -> Self {
        let rest = self.summary.strip_prefix(&self.title);
        let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with("\n\n"));
        Self {
            summary: rest.map_or_else(|| self.summary.clone(), |rest| format!("{title}{rest}")),
            title: title.to_owned(),
        }
    }
}

impl Checkout<'_> {
    /// What was given now, else last time, else what the pull request or the first commit says.
    pub(super) fn words(
        &self,
        branch: &str,
        target: &Target,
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
        let mut words = kept
            .or(record.map(Words::from))
            .map_or_else(|| self.first_message(target), Ok)?;
        if let Some(title) = &options.title {
            words = words.retitled(title);
        }
        words.summary = options.summary.clone().unwrap_or(words.summary);
        Ok(words)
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

    /// The message of the branch's first commit that is no merge, without its trailers.
    fn first_message(&self, target: &Target) -> Result<Words> {
        let own = self
            .repo
            .git(["rev-list", "--first-parent", "--no-merges"])
            .arg(format!("{}..HEAD", target.reference()))
            .arg("--")
            .text()?;
        let parts = self
            .repo
            .git(["log", "-1", "--no-show-signature"])
            .arg("--format=%s%x00%b%x00%(trailers)")
            .args([own.lines().last().unwrap_or("HEAD"), "--"])
            .text()?;
        let mut parts = parts.split('\0').map(str::trim);
        let [subject, body, trailers] = [(); 3].map(|()| parts.next().unwrap_or_default());
        let body = body.strip_suffix(trailers).unwrap_or(body);
        Ok(Words {
            title: subject.to_owned(),
            summary: format!("{subject}\n\n{body}").trim().to_owned(),
        })
    }
}
