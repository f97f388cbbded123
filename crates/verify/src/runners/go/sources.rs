//! Where Go's tests are, which its report does not say.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::runners::read_source;

/// The name and line of each test function in a file.
pub(super) fn tests_in(file: &Path) -> Vec<(String, u32)> {
    let function = regex!(r"^func ((?:Test|Example|Fuzz)\w*)\(");
    let named = |(line, text): (u32, &str)| Some((function.captures(text)?[1].to_owned(), line));
    (1..)
        .zip(read_source(file).lines())
        .filter_map(named)
        .collect()
}

/// The file and line of each test function in a package's folder.
pub(super) fn tests_below(package: &Path) -> HashMap<String, (String, u32)> {
    let files = fs_err::read_dir(package).into_iter().flatten().flatten();
    let files = files
        .map(|entry| entry.path().display().to_string())
        .filter(|file| file.ends_with("_test.go"));
    files
        .flat_map(|file| {
            tests_in(file.as_ref())
                .into_iter()
                .map(move |(name, line)| (name, (file.clone(), line)))
        })
        .collect()
}

/// The folder of the package with this import path, in the module or workspace around `dir`.
pub(super) fn folder_of(package: &str, dir: &Path) -> Option<PathBuf> {
    let members = dir.ancestors().flat_map(|dir| {
        let work = read_source(&dir.join("go.work"));
        let used = regex!(r"(?m)^\s*(?:use\s+)?(\.\S*)").captures_iter(&work);
        used.map(|path| dir.join(&path[1])).collect::<Vec<_>>()
    });
    dir.ancestors()
        .map(Path::to_owned)
        .chain(members)
        .find_map(|module| {
            let manifest = read_source(&module.join("go.mod"));
            let name = regex!(r#"(?m)^module\s+"?([^\s"]+)"#).captures(&manifest)?;
            Some(module.join(Path::new(package).strip_prefix(&name[1]).ok()?))
                .filter(|folder| folder.is_dir())
        })
}
