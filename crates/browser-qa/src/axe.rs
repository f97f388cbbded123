//! Getting axe-core, which is not part of this crate.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ibni_process::{Cancel, Command, Env, Exit, Scope};

/// The version of axe-core that the accessibility check runs.
pub const AXE_VERSION: &str = "4.14.1";
/// BLAKE3 of that version's `axe.min.js`.
const CHECKSUM: &str = "a0ed4373d1e8caa6416959a32966c75840c12038c33fc4b8d68e50eed251640d";
const SCRIPT: &str = "axe.min.js";
/// axe-core is under MPL-2.0, so its notices are kept beside it.
const FILES: [&str; 3] = ["LICENSE", "LICENSE-3RD-PARTY.txt", SCRIPT];

/// axe-core's script, unmodified and checked against a pinned checksum.
#[derive(Clone, Debug)]
pub struct Axe(String);

/// axe-core is not in the cache and could not be downloaded.
#[derive(Debug, thiserror::Error)]
#[error(
    "cannot get axe-core {AXE_VERSION}: {cause}. Make `npm pack axe-core@{AXE_VERSION}` work, or put that package's {SCRIPT} in {}",
    folder.display()
)]
pub struct AxeError {
    cause: String,
    folder: PathBuf,
}

impl Axe {
    /// Reads it from `cache`. The first time, the user's own npm fetches it into there.
    pub fn obtain(
        cache: &Path,
        env: &Env,
        scope: &Scope,
        cancel: &Cancel,
    ) -> Result<Self, AxeError> {
        let folder = cache.join(format!("axe-core-{AXE_VERSION}"));
        Self::read(&folder)
            .or_else(|_| Self::download(&folder, env, scope, cancel))
            .map_err(|error| AxeError {
                cause: error.to_string(),
                folder,
            })
    }

    pub(crate) fn source(&self) -> &str {
        &self.0
    }

    fn read(folder: &Path) -> io::Result<Self> {
        let source = fs_err::read_to_string(folder.join(SCRIPT))?;
        if blake3::hash(source.as_bytes()).to_hex().as_str() != CHECKSUM {
            return Err(io::Error::other(
                "its checksum is not that of the published package",
            ));
        }
        Ok(Self(source))
    }

    fn download(folder: &Path, env: &Env, scope: &Scope, cancel: &Cancel) -> io::Result<Self> {
        fs_err::create_dir_all(folder)?;
        let staging = tempfile::tempdir_in(folder)?;
        let run = |program: &str, args: &[&str]| {
            let command = Command::new(program, staging.path(), env).args(args);
            let ran = scope.capture(&command.timeout(Duration::from_secs(60)), cancel);
            let ran = ran.map_err(io::Error::other)?;
            if ran.exit == Exit::Code(0) {
                return Ok(());
            }
            let complaint = String::from_utf8_lossy(&ran.stderr);
            let complaint: Vec<_> = complaint.lines().take(3).collect();
            Err(io::Error::other(format!(
                "{program} failed ({})",
                complaint.join("; ")
            )))
        };
        let package = format!("axe-core@{AXE_VERSION}");
        run(
            "npm",
            &[
                "pack",
                "--ignore-scripts",
                "--fetch-retries=0",
                "--loglevel=error",
                &package,
            ],
        )?;
        run("tar", &["-xzf", &format!("axe-core-{AXE_VERSION}.tgz")])?;
        let unpacked = staging.path().join("package");
        let axe = Self::read(&unpacked)?;
        for file in FILES {
            fs_err::rename(unpacked.join(file), folder.join(file))?;
        }
        Ok(axe)
    }
}
