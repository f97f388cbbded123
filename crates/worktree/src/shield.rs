//! Keeps a worktree's install from changing the git settings and hooks of the user's checkout.
//!
//! Worktrees share both, and tools such as husky write them. So while a command runs, the worktree
//! gets a stand-in for the shared folder: copies of those two, and links to the rest. If the
//! process dies meanwhile, the site has no role, and is discarded.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ibni_git::Repo;
use ibni_process::Env;

use crate::event::OnEvent;
use crate::site::Site;
use crate::{BoxError, Event, Install, Installer, disk, record};

pub(crate) struct Shield<'a> {
    installer: &'a dyn Installer,
    worktree: &'a Repo,
    stand_in: PathBuf,
}

impl<'a> Shield<'a> {
    pub(crate) fn new(installer: &'a dyn Installer, worktree: &'a Repo, site: &Site) -> Self {
        Self {
            installer,
            worktree,
            stand_in: site.file("stand-in.git"),
        }
    }

    fn make_stand_in(&self) -> io::Result<()> {
        let shared = self.worktree.common_dir();
        fs_err::create_dir_all(self.stand_in.join("hooks"))?;
        fs_err::copy(shared.join("config"), self.stand_in.join("config"))?;
        for hook in disk::children(&shared.join("hooks"))
            .iter()
            .filter(|hook| hook.is_file())
        {
            fs_err::copy(hook, self.stand_in.join("hooks").join(disk::name_of(hook)))?;
        }
        // Git makes `packed-refs` when it first packs, which may be at any moment.
        for entry in disk::children(shared)
            .into_iter()
            .chain([shared.join("packed-refs")])
        {
            let link = self.stand_in.join(disk::name_of(&entry));
            if !disk::exists(&link) && !disk::name_of(&entry).ends_with(".lock") {
                fs_err::os::unix::fs::symlink(entry, link)?;
            }
        }
        Ok(())
    }

    /// Drops the stand-in, and says so if hooks that the user lacks went with it.
    pub(crate) fn lift(self, on_event: OnEvent) -> io::Result<()> {
        if !self.stand_in.exists() {
            return Ok(());
        }
        let (folder, names) = hooks_of(&self.stand_in);
        let (own_folder, own_names) = hooks_of(self.worktree.common_dir());
        if folder != own_folder || !names.is_subset(&own_names) {
            on_event(Event::Warning(
                "the install set up git hooks, which your own checkout would have shared, so they were left out; run the install there once to have them in both".into(),
            ));
        }
        disk::remove(&self.stand_in)
    }
}

/// The folder that a repository's settings name for hooks, and the hooks in its usual one.
fn hooks_of(shared: &Path) -> (Option<String>, BTreeSet<String>) {
    let config = ibni_git::git2::Config::open(&shared.join("config"));
    let hooks = disk::children(&shared.join("hooks"));
    (
        config
            .and_then(|config| config.get_string("core.hooksPath"))
            .ok(),
        hooks
            .iter()
            .map(|hook| disk::name_of(hook).to_owned())
            .collect(),
    )
}

impl Installer for Shield<'_> {
    fn env(&self) -> &Env {
        self.installer.env()
    }

    fn run(&self, job: &Install<'_>) -> Result<(), BoxError> {
        if !self.stand_in.exists() {
            self.make_stand_in()?;
        }
        let pointer = self.worktree.git_dir().join("commondir");
        let real = fs_err::read(&pointer)?;
        record::replace(&pointer, self.stand_in.as_os_str().as_bytes())?;
        let ran = self.installer.run(job);
        record::replace(&pointer, &real)?;
        ran
    }
}
