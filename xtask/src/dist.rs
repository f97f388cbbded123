//! The release archive.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::project::{self, build_ibni, command, read, root, target_dir};

/// Each shell, and where it looks for completions below an installation prefix.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/ibni"),
    ("zsh", "share/zsh/site-functions/_ibni"),
    ("fish", "share/fish/vendor_completions.d/ibni.fish"),
];
const DOCUMENTS: &str = "README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT docs";
const NOTICE_NAMES: [&str; 6] = [
    "LICENSE",
    "LICENCE",
    "UNLICENSE",
    "COPYING",
    "COPYRIGHT",
    "NOTICE",
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Pack this program instead of making a release build
    #[arg(long, value_name = "PATH")]
    ibni: Option<PathBuf>,
}

/// Writes `target/dist/ibni-VERSION-PLATFORM.tar.gz`, laid out as an installation prefix.
pub(crate) fn run(options: &Options) -> Result<()> {
    let (ibni, profile) = match &options.ibni {
        Some(given) => (fs_err::canonicalize(given)?, "dev"),
        None => (build_ibni("release")?, "release"),
    };
    let platform = read(&mut command("rustc --print host-tuple"))?;
    let name = format!("ibni-{}-{}", env!("CARGO_PKG_VERSION"), platform.trim());
    let dist = target_dir().join("dist");
    let prefix = dist.join(&name);
    if prefix.exists() {
        fs_err::remove_dir_all(&prefix)?;
    }

    fs_err::copy(&ibni, place(&prefix, "bin/ibni")?)?;
    for (shell, path) in COMPLETIONS {
        let script = read(Command::new(&ibni).args(["completions", shell]))?;
        fs_err::write(place(&prefix, path)?, script)?;
    }
    let man = format!("cargo run --locked --quiet --example man --profile {profile}");
    project::run(command(&man).arg(prefix.join("share/man/man1")))?;
    let documents = prefix.join("share/doc/ibni");
    for file in read(&mut command(&format!("git ls-files -z {DOCUMENTS}")))?.split_terminator('\0')
    {
        fs_err::copy(root().join(file), place(&documents, file)?)?;
    }
    fs_err::write(
        place(&documents, "THIRD-PARTY-LICENSES.txt")?,
        third_party_licences(platform.trim())?,
    )?;

    let archive = dist.join(format!("{name}.tar.gz"));
    let mut tar = command("tar -czf");
    // macOS would add a `._` file beside each one.
    project::run(
        tar.arg(&archive)
            .arg("-C")
            .arg(&dist)
            .arg(&name)
            .env("COPYFILE_DISABLE", "1"),
    )?;
    println!("{}", archive.display());
    Ok(())
}

/// A path below `dir`, with its folders made.
fn place(dir: &Path, file: &str) -> Result<PathBuf> {
    let path = dir.join(file);
    fs_err::create_dir_all(path.parent().unwrap_or(dir))?;
    Ok(path)
}

/// Every crate that goes into the program, then each licence text once, with the crates that carry it.
fn third_party_licences(platform: &str) -> Result<String> {
    // `cargo metadata` would count in what only tests and xtask turn on.
    let tree = read(&mut command(
        "cargo tree --locked --package ibni --edges normal --prefix none",
    ))?;
    let linked: HashSet<&str> = tree
        .lines()
        .filter_map(|line| line.split(" (").next())
        .collect();
    let metadata =
        format!("cargo metadata --locked --format-version 1 --filter-platform {platform}");
    let metadata: Value = serde_json::from_str(&read(&mut command(&metadata))?)?;

    let mut notice = String::from("ibni is built with the following software.\n\n");
    let mut texts = BTreeMap::<String, Vec<String>>::new();
    for package in metadata["packages"]
        .as_array()
        .context("cargo listed no packages")?
    {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.contains(name.as_str()) {
            continue;
        }
        let dir = Path::new(field("manifest_path")).with_file_name("");
        // A `-sys` crate may bundle a C library, which has licences of its own further down.
        let files = notices_in(
            &dir,
            if field("name").ends_with("-sys") {
                3
            } else {
                0
            },
        )?;
        ensure!(
            !field("license").is_empty() || !files.is_empty(),
            "{name} names no licence"
        );
        notice += &format!("{name}: {} {}\n", field("license"), field("repository"));
        for file in files {
            let text = String::from_utf8_lossy(&fs_err::read(&file)?)
                .trim()
                .replace("\r\n", "\n");
            texts
                .entry(text)
                .or_default()
                .push(format!("{name} ({})", file.strip_prefix(&dir)?.display()));
        }
    }
    for (text, carriers) in texts {
        notice += &format!("\n{}\n{}\n\n{text}\n", "=".repeat(78), carriers.join("\n"));
    }
    Ok(notice)
}

fn notices_in(dir: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.file_type()?.is_dir() {
            if depth > 0 {
                files.extend(notices_in(&entry.path(), depth - 1)?);
            }
        } else if NOTICE_NAMES.iter().any(|known| name.starts_with(known)) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
