//! The last resort for text that cannot be parsed: could it hold something that would be refused?

use super::builtins::program_name;
use super::walk::Shell;
use crate::args::UNKNOWN;
use crate::rules::is_judged;
use crate::{Refusal, Rule};

impl Shell<'_> {
    pub(super) fn skim_unreadable(&mut self, text: &str) -> Result<(), Refusal> {
        self.skim(text).or_else(|found| {
            Rule::Unclear.refuse(
                format!(
                    "the command is not shell that can be followed, and it may be that {}",
                    found.reason
                ),
                "Correct its quoting, or split it into simpler commands",
            )
        })
    }

    /// Ignores quoting, and takes every mention of a program that has rules for a call of it.
    pub(super) fn skim(&mut self, text: &str) -> Result<(), Refusal> {
        let plain = text
            .replace("\\\n", "")
            .replace("\\n", "\n")
            .replace("\\r", "\n")
            .replace(['"', '\'', '\\'], "")
            .replace(">&", " ")
            .replace('>', " tee ")
            .replace("EXEC:", " ");
        for line in plain.split(['\n', ';', '&', '|', '(', ')', '`']) {
            let words: Vec<String> = line
                .split(|c: char| c.is_whitespace() || "[],".contains(c))
                .filter(|word| !word.is_empty())
                .map(|word| self.skimmed_word(word))
                .collect();
            let continues =
                |_: &String, next: &String| next != "cd" && !is_judged(program_name(next));
            for call in words.chunk_by(continues) {
                match program_name(&call[0]) {
                    "cd" => self.change_dir(call.get(1).map(String::as_str)),
                    program => drop(self.judge(program, &call[1..], None)?),
                }
            }
        }
        Ok(())
    }

    fn skimmed_word(&self, word: &str) -> String {
        if let Some(rest) = word.strip_prefix("~/") {
            return format!("{}/{rest}", self.value("HOME"));
        }
        match word.split_once('$') {
            Some((known, _)) => format!("{known}{UNKNOWN}"),
            None => word.to_owned(),
        }
    }
}
