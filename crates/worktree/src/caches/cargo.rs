//! Cargo's target folder.
//!
//! Cargo judges a path crate by file times, so another checkout's output for it could pass for
//! fresh. A downloaded crate is judged by its version and settings, and can be shared.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use ibni_ecosystem::{Disk, downloaded_crates};

use crate::disk;

/// What Cargo keeps track of in a profile's folder.
const TRACKED: [&str; 4] = [".fingerprint", "build", "deps", "incremental"];

/// Copies what the default profile built from downloaded crates.
pub(super) fn copy(source: &Path, root: &Path, target: &Path) -> io::Result<bool> {
    let profile = target.join("debug");
    // A build in progress leaves files half written.
    let lock = std::fs::File::open(source.join(&profile).join(".cargo-lock"));
    if lock
        .as_ref()
        .is_ok_and(|lock| lock.try_lock_shared().is_err())
    {
        return Ok(false);
    }
    let crates = downloaded_crates(
        &Disk::new(root),
        &target.with_file_name("Cargo.lock").to_string_lossy(),
    );
    let names = |folder: &str| {
        disk::children(&source.join(&profile).join(folder))
            .into_iter()
            .map(|path| disk::name_of(&path).to_owned())
    };
    let downloaded = names(".fingerprint").filter_map(|unit| {
        unit.rsplit_once('-')
            .filter(|(name, _)| crates.contains(*name))
            .map(|(_, hash)| hash.to_owned())
    });
    let hashes: HashSet<_> = downloaded.collect();
    let is_downloaded = |name: &String| {
        name.split('.')
            .next()
            .and_then(|stem| stem.rsplit_once('-'))
            .is_some_and(|(_, hash)| hashes.contains(hash))
    };
    let mut files = Vec::new();
    for folder in &TRACKED[..3] {
        for name in names(folder).filter(is_downloaded) {
            files.extend(disk::files_below(source, &profile.join(folder).join(name))?);
        }
    }
    if !files.is_empty() {
        files.extend(disk::files_below(source, &target.join("CACHEDIR.TAG"))?);
    }
    super::copy_files(source, root, &files)
}

/// Deletes all that Cargo does not keep track of, such as the program of a crate that is gone.
/// It links the current ones into place again without compiling.
pub(super) fn trim(folder: &Path) -> io::Result<()> {
    let is_profile = |folder: &Path| {
        [".cargo-lock", ".fingerprint"]
            .iter()
            .any(|name| folder.join(name).exists())
    };
    for path in disk::children(folder) {
        let name = disk::name_of(&path);
        if [".cargo-lock", ".rustc_info.json", "CACHEDIR.TAG"].contains(&name)
            || (is_profile(folder) && TRACKED.contains(&name))
        {
            continue;
        }
        match disk::is_folder(&path)
            && (is_profile(&path) || disk::children(&path).iter().any(|below| is_profile(below)))
        {
            true => trim(&path)?,
            false => disk::remove(&path)?,
        }
    }
    Ok(())
}
