//! `settings …`: reading, checking and patching the two settings files.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand, ValueEnum};
use ibni_pipeline::Result;
use ibni_pipeline::settings::{Described, Entry, PatchRequest, Settings, Source};

use crate::context::{Context, read_input};
use crate::reply::Reply;
use crate::terminal::AtTerminal;
use crate::text::{Text, Tone};

const FROM_THE_TARGET: &str =
    "the gate takes its rules from the target branch; until this is merged, it can only add checks";

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Read, check or patch the project's .mexxi.json or the machine's settings
    Settings(Request),
}

#[derive(Args)]
pub(crate) struct Request {
    /// Whose settings
    #[arg(long, global = true, value_enum, default_value_t = Scope::Project)]
    scope: Scope,
    #[command(subcommand)]
    action: Action,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scope {
    Project,
    Machine,
}

#[derive(Subcommand)]
enum Action {
    /// What each key means, with its value and where that came from; with --json, the JSON Schema too
    Describe,
    /// The values in force, where each came from, and the file's revision
    Get {
        /// Only this one, such as review.lines or /review/lines
        key: Option<String>,
    },
    /// Apply a JSON Patch, keeping comments; a result that is not valid is never written
    ///
    /// For example: ibni settings patch '[{"op": "add", "path": "/verify", "value": "make check"}]'
    ///
    /// Changing the machine's `approval` or `reviewer` takes a person's answer at a terminal.
    Patch {
        /// The patch itself, a file that holds it, or - for standard input
        #[arg(default_value = "-")]
        patch: String,
        /// Refuse if the file has changed since `ibni settings get` gave this revision
        #[arg(long)]
        revision: Option<String>,
        /// Say what would change, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Check the settings; a mistake comes with its line and its fix
    Validate {
        /// Check this file instead, or - for standard input
        file: Option<PathBuf>,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let Self::Settings(Request { scope, action }) = self;
        match scope {
            Scope::Project => action.run(Settings::Project(&context.checkout()?)),
            Scope::Machine => action.run(Settings::Machine(context.ibni()?)),
        }
    }
}

impl Action {
    fn run(self, settings: Settings<'_>) -> Result<Reply> {
        match self {
            Self::Describe => {
                let described = settings.describe()?;
                Reply::new(&described, |text| write_described(text, &described))
            }
            Self::Get { key: None } => {
                let all = settings.get()?;
                Reply::new(&all, |text| {
                    text.line(format!("{}, revision {}", all.path.display(), all.revision));
                    all.entries
                        .iter()
                        .for_each(|entry| write_entry(text, entry));
                })
            }
            Self::Get { key: Some(key) } => {
                let one = settings.get_key(&key)?;
                Reply::new(&one, |text| {
                    text.line(
                        one.value
                            .as_str()
                            .map_or_else(|| format!("{:#}", one.value), str::to_owned),
                    );
                })
            }
            Self::Patch {
                patch,
                revision,
                dry_run,
            } => {
                let is_inline = patch.trim_start().starts_with(['[', '{']);
                let patch = if is_inline {
                    patch
                } else {
                    read_input(Path::new(&patch))?
                };
                apply(
                    settings,
                    PatchRequest {
                        patch: &patch,
                        revision: revision.as_deref(),
                        dry_run,
                    },
                )
            }
            Self::Validate { file } => {
                let checked = match file {
                    Some(file) => {
                        settings.validate_text(&read_input(&file)?, &file.to_string_lossy())?
                    }
                    None => settings.validate()?,
                };
                let state = if checked.exists {
                    "is valid"
                } else {
                    "does not exist, so the defaults apply"
                };
                Reply::new(&checked, |text| {
                    text.line(format!("{} {state}.", checked.path.display()));
                })
            }
        }
    }
}

fn apply(settings: Settings<'_>, request: PatchRequest<'_>) -> Result<Reply> {
    let patched = settings.patch(request, &AtTerminal)?;
    let changed = !patched.changed.is_empty();
    let reply = Reply::new(&patched, |text| {
        let (keys, path) = (ibni_evidence::listed(&patched.changed), settings.path());
        text.line(match (changed, request.dry_run) {
            (false, _) => format!("Nothing to change in {}.", path.display()),
            (true, true) => format!("Would change {keys} in {}.", path.display()),
            (true, false) => format!(
                "Changed {keys} in {}; now at revision {}.",
                path.display(),
                patched.revision
            ),
        });
    })?;
    let note =
        (changed && matches!(settings, Settings::Project(_))).then(|| FROM_THE_TARGET.to_owned());
    Ok(reply.notes(note.as_slice()))
}

fn write_described(
    text: &mut Text,
    Described {
        settings,
        json_schema,
    }: &Described,
) {
    text.line(format!(
        "{}, revision {}",
        settings.path.display(),
        settings.revision
    ));
    for (name, schema) in json_schema["properties"].as_object().into_iter().flatten() {
        let is_own = |entry: &&Entry| entry.key.split('/').nth(1) == Some(name);
        let meaning = schema["description"]
            .as_str()
            .unwrap_or_default()
            .replace('\n', " ");
        text.line("")
            .toned(Tone::Strong, name)
            .line(format!(": {meaning}"));
        settings
            .entries
            .iter()
            .filter(is_own)
            .for_each(|entry| write_entry(text, entry));
    }
}

fn write_entry(text: &mut Text, entry: &Entry) {
    let source = match entry.source {
        Source::File { line } => format!("line {line}"),
        Source::Default => "default".into(),
        Source::Detected => "detected".into(),
    };
    text.put(format!("  {} = {}  ", entry.key, entry.value))
        .toned(Tone::Quiet, format!("({source})"))
        .line("");
}
