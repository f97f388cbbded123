//! Expands words into the arguments that a program would get.

use super::syntax::{Part, Word};
use super::walk::{Printed, Shell, Stop};
use crate::args::unknown;

/// Arguments under construction.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    open: Option<String>,
}

impl Fields {
    fn add(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn end(&mut self) {
        self.done.extend(self.open.take());
    }

    fn add_value(&mut self, value: &str, quoted: bool) {
        if quoted {
            return self.add(value);
        }
        for (index, piece) in value.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.end();
            }
            if !piece.is_empty() {
                self.add(piece);
            }
        }
    }
}

impl Shell<'_> {
    pub(super) fn fields(&mut self, words: &[Word]) -> Result<Vec<String>, Stop> {
        let mut fields = Fields::default();
        for word in words {
            if let [Part::Bare(text)] = &word[..]
                && let Some((before, choices, after)) = braces(text)
            {
                for choice in choices.split(',') {
                    let choice = Part::Bare(format!("{before}{choice}{after}"));
                    self.expand(&[choice], false, &mut fields)?;
                    fields.end();
                }
            } else {
                self.expand(word, false, &mut fields)?;
                fields.end();
            }
        }
        Ok(fields.done)
    }

    /// Expands a word that is not split, such as an assignment's value.
    pub(super) fn joined(&mut self, word: &[Part]) -> Printed {
        let mut fields = Fields::default();
        self.expand(word, true, &mut fields)?;
        fields.end();
        Ok(fields.done.join(" "))
    }

    fn expand(&mut self, word: &[Part], quoted: bool, fields: &mut Fields) -> Result<(), Stop> {
        for (index, part) in word.iter().enumerate() {
            let (value, whole) = match part {
                Part::Bare(text) if index == 0 && (text == "~" || text.starts_with("~/")) => {
                    (self.value("HOME") + &text[1..], true)
                }
                Part::Bare(text) | Part::Text(text) => (text.clone(), true),
                Part::Quoted(inner) => {
                    self.expand(inner, true, fields)?;
                    continue;
                }
                Part::Variable(name) => (self.value(name), quoted && !name.contains('@')),
                Part::VariableOr(name, default) => {
                    let default = self.joined(default)?;
                    let value = self.var(name).filter(|value| !value.is_empty());
                    (value.map_or(default, str::to_owned), quoted)
                }
                Part::Output(script) => {
                    let printed = self.subshell(|shell| shell.run(script, None))?;
                    (printed.trim_end_matches('\n').to_owned(), quoted)
                }
                Part::Pipe(script) => {
                    let printed = self.subshell(|shell| shell.run(script, None))?;
                    let name = format!("/pipe/{}", self.files.len());
                    self.remember(name.clone().into(), &printed)?;
                    (name, true)
                }
                Part::Unknown(script) => {
                    self.subshell(|shell| shell.run(script, None))?;
                    (unknown(), true)
                }
            };
            self.spend(value.len() + 1)?;
            fields.add_value(&value, whole);
        }
        Ok(())
    }

    pub(super) fn value(&self, name: &str) -> String {
        let arguments = self.scope.arguments.as_ref();
        match (name, name.parse::<usize>()) {
            ("PWD", _) => self
                .scope
                .cwd
                .as_ref()
                .map(|cwd| cwd.to_string_lossy().into_owned()),
            ("@" | "*", _) => arguments.map(|arguments| arguments.join(" ")),
            (_, Ok(position @ 1..)) => {
                arguments.map(|arguments| arguments.get(position - 1).cloned().unwrap_or_default())
            }
            _ => self.var(name.trim_end_matches("[@]")).map(str::to_owned),
        }
        .unwrap_or_else(unknown)
    }
}

/// Splits `a{b,c}d` at its first pair of braces.
fn braces(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('{')?;
    let (choices, after) = rest.split_once('}')?;
    choices.contains(',').then_some((before, choices, after))
}
