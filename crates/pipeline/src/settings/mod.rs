//! Reading, checking and patching the settings files on disk.

use std::path::PathBuf;

use ibni_ecosystem::Disk;
use ibni_settings::{Actor, FileError, Machine, PROJECT_FILE, Project, SettingsFile};
pub use ibni_settings::{Description, Entry, Patched, Scope, Source};
use ibni_verify::detect_unit_command;
use serde::Serialize;
use serde_json::{Value, json};

use crate::person::{Person, ask};
use crate::{Checkout, Error, Ibni, Result};

/// One settings file: the machine's, or a project's as it is on disk.
#[derive(Clone, Copy, Debug)]
pub enum Settings<'a> {
    /// The machine's.
    Machine(&'a Ibni),
    /// A project's.
    Project(&'a Checkout<'a>),
}

/// The settings, with all that is needed to write them.
#[derive(Clone, Debug, Serialize)]
pub struct Described {
    /// What is in force.
    #[serde(flatten)]
    pub settings: Description,
    /// Each key's type, meaning and default.
    pub json_schema: Value,
}

/// One setting, or one group of them.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    /// Its JSON Pointer.
    pub key: String,
    /// The value in force.
    pub value: Value,
    /// The file's revision.
    pub revision: String,
    /// Each value in it, and where it came from.
    pub entries: Vec<Entry>,
}

/// Settings that were found valid.
#[derive(Clone, Debug, Serialize)]
pub struct Validated {
    /// Always true: settings that are not valid are an error, which gives the line and the fix.
    pub valid: bool,
    /// The file.
    pub path: PathBuf,
    /// Whether it exists. Without it, everything is a default or detected.
    pub exists: bool,
}

/// A JSON Patch, and how to apply it.
#[derive(Clone, Copy, Debug)]
pub struct PatchRequest<'a> {
    /// The RFC 6902 patch.
    pub patch: &'a str,
    /// Refuse unless the file is still at this revision.
    pub revision: Option<&'a str>,
    /// Write nothing.
    pub dry_run: bool,
}

impl Settings<'_> {
    /// Whose they are.
    pub fn scope(self) -> Scope {
        match self {
            Self::Machine(_) => Scope::Machine,
            Self::Project(_) => Scope::Project,
        }
    }

    /// The file, which need not exist.
    pub fn path(self) -> PathBuf {
        match self {
            Self::Machine(ibni) => ibni.home.settings.clone(),
            Self::Project(checkout) => checkout.dir().join(PROJECT_FILE),
        }
    }

    /// Every value, with what is detected filled in, and where each came from.
    pub fn get(self) -> Result<Description> {
        let mut description = self.file().describe()?;
        for (key, value) in self
            .detected()?
            .into_iter()
            .filter(|(_, value)| !value.is_null())
        {
            description.detected(key, value);
        }
        Ok(description)
    }

    /// The value at a key such as `review.lines` or `/review/lines`.
    pub fn get_key(self, key: &str) -> Result<Setting> {
        let pointer = match key.starts_with('/') {
            true => key.to_owned(),
            false => format!("/{}", key.replace('.', "/")),
        };
        let Description {
            values,
            revision,
            mut entries,
            ..
        } = self.get()?;
        let value = values.pointer(&pointer).cloned().ok_or_else(|| {
            Error::input("unknown_setting", format!("there is no setting {key:?}")).hint(
                "`ibni settings get` lists the project's, and with `--scope machine` the machine's",
            )
        })?;
        entries.retain(|entry| format!("{}/", entry.key).starts_with(&format!("{pointer}/")));
        Ok(Setting {
            key: pointer,
            value,
            revision,
            entries,
        })
    }

    /// The same as [`get`](Self::get), with the JSON Schema.
    pub fn describe(self) -> Result<Described> {
        Ok(Described {
            settings: self.get()?,
            json_schema: self.scope().schema(),
        })
    }

    /// Checks the file.
    pub fn validate(self) -> Result<Validated> {
        let path = self.file().describe()?.path;
        Ok(Validated {
            valid: true,
            exists: path.exists(),
            path,
        })
    }

    /// Checks `text` as if it were the file. Errors call it `name`.
    pub fn validate_text(self, text: &str, name: &str) -> Result<Validated> {
        match self {
            Self::Machine(_) => drop(Machine::parse(text.as_bytes(), name)?),
            Self::Project(checkout) => {
                drop(Project::parse_in(text.as_bytes(), name, &checkout.project)?)
            }
        }
        Ok(Validated {
            valid: true,
            exists: true,
            path: name.into(),
        })
    }

    /// Applies a patch. One that changes `approval` or `reviewer` is put to `person` first.
    pub fn patch(self, request: PatchRequest<'_>, person: &dyn Person) -> Result<Patched> {
        let (file, patch) = (self.file(), request.patch.as_bytes());
        let preview = file.preview(patch, request.revision)?;
        if request.dry_run {
            return Ok(preview);
        }
        if preview.personal.is_empty() {
            return Ok(file.patch(patch, request.revision, Actor::Agent)?);
        }
        let after = json!(Machine::parse(
            preview.text.as_bytes(),
            "the patched settings"
        )?);
        let values = preview
            .personal
            .iter()
            .map(|key| format!("{key} to {}", after[key]));
        let question = format!(
            "Set {}, for every project on this machine?",
            values.collect::<Vec<_>>().join(" and ")
        );
        let quoted = shlex::try_quote(request.patch.trim()).unwrap_or_default();
        ask(
            person,
            &question,
            &format!("ibni settings patch --scope machine {quoted}"),
        )?;
        // They agreed to this result, so it must not be worked out from a later file.
        Ok(file.patch(patch, Some(&preview.previous), Actor::Person)?)
    }

    fn file(self) -> SettingsFile {
        match self {
            Self::Machine(_) => SettingsFile::machine(self.path()),
            Self::Project(checkout) => SettingsFile::project(self.path(), &checkout.project),
        }
    }

    fn detected(self) -> Result<Vec<(&'static str, Value)>> {
        let checkout = match self {
            Self::Machine(ibni) => return Ok(vec![("/slots", json!(ibni.slot_count()?))]),
            Self::Project(checkout) => checkout,
        };
        let detected = checkout.detected();
        let installs: Vec<String> = (detected.plan(None).into_iter())
            .map(|step| match step.folder == checkout.project {
                true => step.command.to_owned(),
                false => format!("{}  # in ./{}", step.command, step.folder),
            })
            .collect();
        let unit = detect_unit_command(&Disk::new(checkout.repo.root()), &checkout.project);
        Ok(vec![
            (
                "/verify",
                json!(detected.verify().map(|check| check.command)),
            ),
            (
                "/setup",
                json!((!installs.is_empty()).then(|| installs.join("\n"))),
            ),
            ("/tests/unit/run", json!(unit)),
            ("/tests/unit", json!(unit.map(|run| json!({ "run": run })))),
        ])
    }
}

impl From<FileError> for Error {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Invalid(invalid) => invalid.into(),
            FileError::WouldBeInvalid(invalid) => {
                let message = format!(
                    "the patch would make the settings invalid: {}",
                    invalid.problem
                );
                Self::input("bad_settings", message).hint(invalid.fix)
            }
            FileError::NotAPatch(_) | FileError::DoesNotApply(_) => Self::input("bad_patch", error),
            FileError::Stale { .. } => Self::input("stale_revision", error),
            FileError::NeedsPerson(_) => {
                Self::new(crate::Fault::NeedsPerson, "needs_person", error)
            }
            FileError::Io(_) => Self::environment("io", error),
        }
    }
}
