//! TypeScript's `.tsbuildinfo` files.
//!
//! They hold each file's type errors by a hash of its content, which is safe anywhere. But they
//! also say that the output was written, and `tsc --build` believes one that is newer than the
//! source. So each is rewritten to say that all output is due, and given a time long past.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::disk;

const EXTENSION: &str = "tsbuildinfo";

pub(super) fn build_records(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut found = disk::children(&root.join(folder));
    found.retain(|path| is_record(path));
    found
        .iter()
        .map(|path| folder.join(disk::name_of(path)))
        .collect()
}

fn is_record(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == EXTENSION)
        && path.symlink_metadata().is_ok_and(|about| about.is_file())
}

pub(super) fn copy(source: &Path, root: &Path, folder: &Path) -> io::Result<bool> {
    let mut copied = false;
    // A folder such as `dist` is not made for this, since its presence may mean "built".
    let has_place = root.join(folder).is_dir() || folder.iter().any(|part| part == "node_modules");
    for path in build_records(source, folder)
        .iter()
        .filter(|path| has_place && !disk::exists(&root.join(path)))
    {
        if let Some(record) = with_output_due(&source.join(path)) {
            disk::make_parents(root, path)?;
            write(&root.join(path), &record)?;
            copied = true;
        }
    }
    Ok(copied)
}

pub(super) fn forget_output(path: &Path) -> io::Result<()> {
    if !is_record(path) {
        return Ok(());
    }
    match with_output_due(path) {
        Some(record) => write(path, &record),
        None => disk::remove(path),
    }
}

fn write(path: &Path, record: &Value) -> io::Result<()> {
    fs_err::write(path, record.to_string())?;
    std::fs::File::open(path)?.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(86_400))
}

/// None if the record is of no form that is known here.
fn with_output_due(path: &Path) -> Option<Value> {
    let mut record: Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
    // Before TypeScript 5.6 the fields are one level down.
    let program = if record["program"].is_object() {
        &mut record["program"]
    } else {
        &mut record
    };
    let count = program["fileInfos"]
        .as_array()
        .filter(|_| program["options"]["outFile"].is_null())?
        .len();
    let is_emitted = |name: &str| {
        (name.contains('/') && !name.contains("node_modules/"))
            && ![".d.ts", ".d.mts", ".d.cts"]
                .iter()
                .any(|end| name.ends_with(end))
    };
    let names = program["fileNames"].as_array()?.iter().take(count).zip(1..);
    let emitted: Vec<u32> = names
        .filter(|(name, _)| name.as_str().is_some_and(is_emitted))
        .map(|(_, id)| id)
        .collect();
    let is_composite = program["options"]["composite"] == true;
    let fields = program.as_object_mut()?;
    fields.insert("affectedFilesPendingEmit".into(), json!(emitted));
    fields.remove("latestChangedDtsFile");
    if is_composite {
        fields.insert("emitSignatures".into(), json!(emitted));
    }
    Some(record)
}
