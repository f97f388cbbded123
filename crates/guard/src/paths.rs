//! Where a path really leads.

use std::path::{Component, Path, PathBuf};

use crate::args::UNKNOWN;

/// No system opens a longer path.
const LONGEST: usize = 4096;

/// Whether an operation goes through a symbolic link at the end of its path, or acts on the link.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LastLink {
    Follow,
    Keep,
}

/// The absolute path without links or dots. It need not exist. `None` if its start is unknown.
pub(crate) fn resolve(cwd: Option<&Path>, path: &Path, last: LastLink) -> Option<PathBuf> {
    let mut real = match path.is_absolute() {
        true => PathBuf::new(),
        false if path.to_string_lossy().starts_with(UNKNOWN) => return None,
        false => cwd?.to_owned(),
    };
    if real.as_os_str().len() + path.as_os_str().len() > LONGEST {
        return None;
    }
    let mut components = path.components().peekable();
    while let Some(component) = components.next() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            name => {
                real.push(name);
                let follow = last == LastLink::Follow || components.peek().is_some();
                if follow && real.is_symlink() {
                    real = real.canonicalize().unwrap_or(real);
                }
            }
        }
    }
    Some(real)
}

/// The folder that `cd` or `-C` leads to.
pub(crate) fn enter(cwd: Option<&Path>, dir: &str) -> Option<PathBuf> {
    resolve(cwd, dir.as_ref(), LastLink::Follow)
}
