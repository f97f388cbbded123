//! A settings file on disk: describing it, and patching it safely.

use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use json_patch::PatchOperation;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::describe::{self, Description};
use crate::document::{Document, MAX_BYTES};
use crate::fault::Key;
use crate::{Invalid, Machine, PERSONAL_KEYS, Project, edit};

const BOM: &str = "\u{feff}";

/// Whose settings a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// One project's.
    Project,
    /// This machine's.
    Machine,
}

impl Scope {
    /// The JSON Schema of this scope's file, with descriptions and defaults.
    pub fn schema(self) -> Value {
        match self {
            Self::Project => schemars::schema_for!(Project).to_value(),
            Self::Machine => schemars::schema_for!(Machine).to_value(),
        }
    }

    fn defaults(self) -> Value {
        match self {
            Self::Project => json!(Project::default()),
            Self::Machine => json!(Machine::default()),
        }
    }
}

/// Who asks for a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    /// Anyone who has not been shown to be a person.
    Agent,
    /// A person, who may also change [`PERSONAL_KEYS`].
    Person,
}

/// What a patch changed, or would change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Patched {
    /// The revision that it was applied to.
    pub previous: String,
    /// The revision that it makes.
    pub revision: String,
    /// The JSON Pointers of the values that it changes.
    pub changed: Vec<String>,
    /// Those of [`PERSONAL_KEYS`] that it changes.
    pub personal: Vec<&'static str>,
    /// The file's new text.
    #[serde(skip)]
    pub text: String,
}

/// Why a settings file could not be read or patched. The file is as it was.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// The file, or the patch, is not valid as it stands.
    #[error(transparent)]
    Invalid(#[from] Invalid),
    /// The patch is not a JSON Patch.
    #[error(
        r#"this is not a JSON Patch: {0}; write a list such as [{{"op": "add", "path": "/verify", "value": "make check"}}]"#
    )]
    NotAPatch(serde_json::Error),
    /// One of the patch's operations cannot be done.
    #[error(
        "the patch does not apply: {0}; check the path against the current settings, and use \"add\" for a key that is not there yet"
    )]
    DoesNotApply(#[from] json_patch::PatchError),
    /// The patched settings would not be valid.
    #[error("the patch would make the settings invalid: {}. {}", .0.problem, .0.fix)]
    WouldBeInvalid(Invalid),
    /// The file changed after the caller read it.
    #[error(
        "the settings changed since they were read, and are now at revision {current}; read them again, then repeat the patch"
    )]
    Stale {
        /// The revision that the file has now.
        current: String,
    },
    /// An agent tried to change one of [`PERSONAL_KEYS`].
    #[error("only a person may change {}; ask them to run this patch at a terminal", .0.join(" or "))]
    NeedsPerson(Vec<&'static str>),
    /// The file could not be read or written.
    #[error("{0}; check the path, its permissions and the free disk space")]
    Io(#[from] io::Error),
}

/// A settings file, which need not exist yet.
#[derive(Clone, Debug)]
pub struct SettingsFile {
    scope: Scope,
    path: PathBuf,
    folder: String,
}

impl SettingsFile {
    /// The file at `path`, for a project in `folder` of its repository (empty for the root).
    pub fn project(path: impl Into<PathBuf>, folder: &str) -> Self {
        Self {
            scope: Scope::Project,
            path: path.into(),
            folder: folder.into(),
        }
    }

    /// The machine's file, at `path`.
    pub fn machine(path: impl Into<PathBuf>) -> Self {
        Self {
            scope: Scope::Machine,
            ..Self::project(path, "")
        }
    }

    /// Checks the file, and gives every value in force.
    pub fn describe(&self) -> Result<Description, FileError> {
        let bytes = self.read()?;
        let document = self.parse(bytes.as_deref().unwrap_or_default())?;
        let values = self.values(&document)?;
        Ok(Description {
            scope: self.scope,
            path: self.path.clone(),
            revision: revision_of(bytes.as_deref()),
            entries: describe::entries(&values, &Key::default(), &document),
            values,
        })
    }

    /// What [`patch`](Self::patch) would do, with nothing written.
    pub fn preview(&self, patch: &[u8], revision: Option<&str>) -> Result<Patched, FileError> {
        let patch = Document::parse(patch, "patch")?.value;
        let patch: Vec<PatchOperation> =
            serde_json::from_value(patch).map_err(FileError::NotAPatch)?;
        let bytes = self.read()?;
        let previous = revision_of(bytes.as_deref());
        if revision.is_some_and(|revision| revision != previous) {
            return Err(FileError::Stale { current: previous });
        }
        let bytes = bytes.unwrap_or_default();
        let before = self.parse(&bytes)?;
        let bom = if bytes.starts_with(BOM.as_bytes()) {
            BOM
        } else {
            ""
        };
        let text = format!(
            "{bom}{}",
            edit::apply(&before, &self.scope.defaults(), &patch)?
        );
        let after = self
            .parse(text.as_bytes())
            .map_err(FileError::WouldBeInvalid)?;
        self.values(&after).map_err(FileError::WouldBeInvalid)?;
        let changed = edit::changed(Some(&before.value), Some(&after.value), &Key::default());
        let differs = |key: &&str| before.value.get(key) != after.value.get(key);
        Ok(Patched {
            revision: if changed.is_empty() {
                previous.clone()
            } else {
                revision_of(Some(text.as_bytes()))
            },
            previous,
            changed,
            personal: PERSONAL_KEYS
                .into_iter()
                .filter(|key| self.scope == Scope::Machine && differs(key))
                .collect(),
            text,
        })
    }

    /// Applies an RFC 6902 patch, whole or not at all, keeping comments, mode and links.
    ///
    /// With a `revision`, it refuses a file that has changed since. A file that is well-formed
    /// but not valid may be patched, so long as the result is valid.
    pub fn patch(
        &self,
        patch: &[u8],
        revision: Option<&str>,
        actor: Actor,
    ) -> Result<Patched, FileError> {
        let target = follow_links(&std::path::absolute(&self.path)?)?;
        let folder = target.parent().unwrap_or(&target);
        fs_err::create_dir_all(folder)?;
        // The file is replaced, so it cannot hold the lock; a lock file would litter the project.
        let lock = fs_err::File::open(folder)?;
        lock.file().lock()?;
        let patched = self.preview(patch, revision)?;
        if actor == Actor::Agent && !patched.personal.is_empty() {
            return Err(FileError::NeedsPerson(patched.personal));
        }
        if !patched.changed.is_empty() {
            replace(&target, folder, &patched.text)?;
        }
        Ok(patched)
    }

    fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let file = match fs_err::File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let mut bytes = Vec::new();
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn parse(&self, bytes: &[u8]) -> Result<Document, Invalid> {
        Document::parse(bytes, &self.path.to_string_lossy())
    }

    fn values(&self, document: &Document) -> Result<Value, Invalid> {
        Ok(match self.scope {
            Scope::Project => json!(Project::read(document, &self.folder)?),
            Scope::Machine => json!(Machine::read(document)?),
        })
    }
}

fn revision_of(bytes: Option<&[u8]>) -> String {
    bytes.map_or("absent".into(), |bytes| {
        blake3::hash(bytes).to_hex()[..16].into()
    })
}

/// Where `path` leads, even when nothing is there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match fs_err::canonicalize(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(next) => follow_links(&path.with_file_name(next)),
            Err(_) => Ok(path.into()),
        },
        resolved => resolved,
    }
}

fn replace(target: &Path, folder: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Ok(existing) = target.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    Ok(())
}
