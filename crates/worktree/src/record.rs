//! Small JSON files that carry a format version and are replaced in one step.

use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Result, WorktreeError};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    record: T,
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let bytes = match fs_err::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read?,
    };
    let unreadable = |why| WorktreeError::Record {
        path: path.to_owned(),
        why,
    };
    match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(Versioned {
            format: FORMAT,
            record,
        }) => Ok(Some(record)),
        Ok(Versioned { format, .. }) => Err(unreadable(format!("it has format {format}"))),
        Err(error) => Err(unreadable(error.to_string())),
    }
}

/// Reads a record that can be made again, so that a damaged one counts as missing.
pub(crate) fn recall<T: DeserializeOwned>(path: &Path) -> Option<T> {
    read(path).ok().flatten()
}

pub(crate) fn write<T: Serialize>(path: &Path, record: &T) -> io::Result<()> {
    replace(
        path,
        &serde_json::to_vec(&Versioned {
            format: FORMAT,
            record,
        })?,
    )
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(bytes)?;
    draft.persist(path)?;
    Ok(())
}

/// A short digest of anything that can be written as JSON.
pub(crate) fn digest(value: &impl Serialize) -> String {
    digest_bytes(&serde_json::to_vec(value).unwrap_or_default())
}

pub(crate) fn digest_bytes(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

/// The digest of a file's content, or of a link's target.
pub(crate) fn digest_file(path: &Path) -> Option<String> {
    if let Ok(target) = path.read_link()
        && !path.is_file()
    {
        return Some(digest_bytes(target.as_os_str().as_encoded_bytes()));
    }
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    Some(
        blake3::Hasher::new()
            .update_reader(file)
            .ok()?
            .finalize()
            .to_hex()[..32]
            .to_owned(),
    )
}
