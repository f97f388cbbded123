//! What an environment makes besides processes, noted so that a crash does not strand it.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ibni_process::{Containment, Env, HeldFile, Scope};
use serde::{Deserialize, Serialize};

use crate::compose::Engine;
use crate::{ServicesError, Site};

const FORMAT: u32 = 1;
const EXTENSION: &str = "services";
const DATA_PREFIX: &str = "ibni-data-";

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    leftover: Leftover,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Leftover {
    Data(PathBuf),
    Containers { engine: Engine, project: String },
}

impl Leftover {
    pub(crate) fn note(self, ledger_dir: &Path) -> io::Result<HeldFile> {
        let record = serde_json::to_vec(&Record {
            format: FORMAT,
            leftover: self,
        })?;
        HeldFile::create(
            ledger_dir,
            &std::process::id().to_string(),
            EXTENSION,
            &record,
        )
    }
}

/// Removes the data folders and containers of environments whose owner died, and says which could
/// not be removed; those are tried again next time. Stop their processes first, with
/// [`ibni_process::sweep_abandoned`].
pub fn sweep_abandoned(
    ledger_dir: impl AsRef<Path>,
    env: &Env,
) -> Result<Vec<String>, ServicesError> {
    let mut failures = Vec::new();
    for (note, contents) in HeldFile::abandoned(ledger_dir.as_ref(), EXTENSION)? {
        let Ok(Record {
            format: FORMAT,
            leftover,
        }) = serde_json::from_slice(&contents)
        else {
            continue;
        };
        let removal = match leftover {
            Leftover::Data(path) => remove_data(&path),
            Leftover::Containers { engine, project } => {
                Scope::open(&ledger_dir, Containment::ProcessGroup)
                    .map_err(|error| error.to_string())
                    .and_then(|scope| engine.remove(&project, env, &scope))
            }
        };
        match removal {
            Ok(()) => note.remove(),
            Err(failure) => failures.push(failure),
        }
    }
    Ok(failures)
}

/// The folder that holds one environment's data folders.
#[derive(Debug)]
pub(crate) struct DataRoot {
    path: PathBuf,
    note: HeldFile,
}

impl DataRoot {
    pub(crate) fn create(site: &Site) -> io::Result<Self> {
        fs_err::create_dir_all(&site.data_dir)?;
        let folder = tempfile::Builder::new()
            .prefix(DATA_PREFIX)
            .tempdir_in(&site.data_dir)?;
        let note = Leftover::Data(folder.path().into()).note(&site.ledger_dir)?;
        Ok(Self {
            path: folder.keep(),
            note,
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn remove(self) -> Result<(), String> {
        remove_data(&self.path).inspect(|()| self.note.remove())
    }
}

fn remove_data(path: &Path) -> Result<(), String> {
    let removal = fs_err::remove_dir_all(path).or_else(|_| {
        make_writable(path);
        fs_err::remove_dir_all(path)
    });
    match removal {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.to_string()),
        _ => Ok(()),
    }
}

/// Nothing can be removed from a read-only folder. Links are not followed.
fn make_writable(folder: &Path) {
    if folder
        .symlink_metadata()
        .is_ok_and(|metadata| metadata.is_dir())
    {
        let _ = std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700));
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .for_each(|entry| make_writable(&entry.path()));
    }
}
