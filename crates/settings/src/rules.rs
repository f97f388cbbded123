//! Checks that several keys share.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::fault::{Fault, Key, quote};

pub(crate) const DEFAULT_TIMEOUT: u64 = 1800;
pub(crate) const MAX_SECONDS: u64 = 7 * 24 * 60 * 60;

pub(crate) fn each<T>(
    key: &Key,
    list: &[T],
    check: impl Fn(&Key, &T) -> Result<(), Fault>,
) -> Result<(), Fault> {
    (list.iter().enumerate()).try_for_each(|(at, item)| check(&key.child(at), item))
}

/// An empty command exits 0, so it would pass any check.
pub(crate) fn filled(key: &Key, text: Option<&str>) -> Result<(), Fault> {
    if text.is_some_and(|text| text.trim().is_empty()) {
        return Err(key.fault("is empty", "Fill it in, or remove the key."));
    }
    Ok(())
}

pub(crate) fn within(key: &Key, number: u64, range: RangeInclusive<u64>) -> Result<(), Fault> {
    if range.contains(&number) {
        return Ok(());
    }
    let fix = format!("Write a number from {} to {}.", range.start(), range.end());
    Err(key.fault("is out of range", fix))
}

pub(crate) fn seconds(key: &Key, seconds: u64) -> Result<(), Fault> {
    within(key, seconds, 1..=MAX_SECONDS).map_err(|mut fault| {
        fault.fix.push_str(" The unit is seconds.");
        fault
    })
}

pub(crate) fn variable(key: &Key, name: &str) -> Result<(), Fault> {
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if starts_well && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Ok(());
    }
    let fix = "Use letters, digits and underscores, and do not start with a digit.";
    Err(key.fault("is not a name for an environment variable", fix))
}

pub(crate) fn environment(key: &Key, env: &BTreeMap<String, String>) -> Result<(), Fault> {
    env.keys()
        .try_for_each(|name| variable(&key.child(name), name))
}

pub(crate) fn url_path(key: &Key, path: &str, fix: &str) -> Result<(), Fault> {
    let on_this_origin = path.starts_with('/') && !path[1..].starts_with(['/', '\\']);
    if on_this_origin && !path.contains(char::is_control) {
        return Ok(());
    }
    Err(key.fault(format!("is {}, not a path on the app", quote(path)), fix))
}

/// How far below the repository's root the project is, and so how far its paths may climb.
#[derive(Clone, Copy)]
pub(crate) struct Folder(usize);

impl Folder {
    pub(crate) fn new(folder: &str) -> Self {
        Self(
            folder
                .split('/')
                .filter(|part| !matches!(*part, "" | "."))
                .count(),
        )
    }

    pub(crate) fn path(self, key: &Key, path: Option<&str>) -> Result<(), Fault> {
        path.map_or(Ok(()), |path| self.depth_of(key, path).map(drop))
    }

    pub(crate) fn enter(self, key: &Key, path: &str) -> Result<Self, Fault> {
        self.depth_of(key, path).map(Self)
    }

    /// A path that is neither the project nor a folder above it.
    pub(crate) fn below(self, key: &Key, path: &str) -> Result<(), Fault> {
        self.depth_of(key, path)?;
        match path.split('/').rfind(|part| !matches!(*part, "" | ".")) {
            None | Some("..") => Err(key.fault(
                "names a folder of source code",
                "Name the file or folder itself.",
            )),
            Some(_) => Ok(()),
        }
    }

    pub(crate) fn glob(self, key: &Key, glob: &str) -> Result<(), Fault> {
        self.depth_of(key, glob)?;
        globset::Glob::new(glob).map(drop).map_err(|error| {
            let fix = r#"Write a glob such as "src/**/*.js"."#;
            key.fault(format!("is not a glob: {}", error.kind()), fix)
        })
    }

    fn depth_of(self, key: &Key, path: &str) -> Result<usize, Fault> {
        filled(key, Some(path))?;
        let fault = |problem| {
            let fix = "Write a path inside the repository, relative to this file's folder, \
                       with forward slashes.";
            key.fault(format!("is {}, which {problem}", quote(path)), fix)
        };
        if path.starts_with('/') || path.starts_with("~/") || path.get(1..3) == Some(":/") {
            return Err(fault("leaves the repository"));
        }
        if path.contains('\\') {
            return Err(fault("has a backslash"));
        }
        path.split('/').try_fold(self.0, |depth, part| match part {
            "" | "." => Ok(depth),
            ".." => depth
                .checked_sub(1)
                .ok_or_else(|| fault("leaves the repository")),
            _ if part.eq_ignore_ascii_case(".git") => Err(fault("is in git's own folder")),
            _ => Ok(depth + 1),
        })
    }
}
