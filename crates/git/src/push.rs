//! Pushing exactly one commit to one branch, without force, through the user's own hook.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use crate::{CommitId, GitError, Repo};

/// Hooks may run a whole test suite.
const PUSH_LIMIT: Duration = Duration::from_secs(3600);

/// Pushing by commit id would hide the branch from hooks that match `refs/heads/*`, and pushing by
/// name would race with a new commit. So the branch is pushed by name, and this hook, which git
/// tells what it is about to send, checks the commit before it hands over to the user's hook.
const PINNING_HOOK: &str = r#"#!/bin/sh
read -r local_ref commit remote_ref old || exit 0
if [ "$commit" != "$IBNI_PUSH_COMMIT" ]; then
  echo "$local_ref moved after the gate cleared it; nothing was pushed" >&2
  exit 1
fi
[ -x "$IBNI_PUSH_HOOK" ] || exit 0
export GIT_CONFIG_PARAMETERS="$IBNI_PUSH_CONFIG"
printf '%s %s %s %s\n' "$local_ref" "$commit" "$remote_ref" "$old" | "$IBNI_PUSH_HOOK" "$@"
"#;

/// One push.
#[derive(Clone, Copy, Debug)]
pub struct Push<'a> {
    /// The remote's name.
    pub remote: &'a str,
    /// The branch, here and there.
    pub branch: &'a str,
    /// The commit that the branch must be at.
    pub commit: &'a CommitId,
}

impl Repo {
    /// Pushes one branch: no tags, no force, and no submodule commit that its remote lacks.
    pub fn push(&self, push: Push<'_>) -> Result<(), GitError> {
        let users_hook = self
            .git([
                "rev-parse",
                "--path-format=absolute",
                "--git-path",
                "hooks/pre-push",
            ])
            .text()?;
        // Beside the real hooks, since the temporary folder may forbid running programs.
        let hooks = tempfile::Builder::new()
            .prefix("ibni-hooks-")
            .tempdir_in(self.git_dir())?;
        let hook = hooks.path().join("pre-push");
        fs_err::write(&hook, PINNING_HOOK)?;
        fs_err::set_permissions(&hook, std::fs::Permissions::from_mode(0o700))?;

        let refspec = format!("refs/heads/{0}:refs/heads/{0}", push.branch);
        self.git_with_remote(
            push.remote,
            [
                "push",
                "--no-force",
                "--no-follow-tags",
                "--recurse-submodules=check",
                "--",
                push.remote,
                &refspec,
            ],
        )
        .config(format!("core.hooksPath={}", hooks.path().display()))
        .config(format!("remote.{}.mirror=false", push.remote))
        .config("advice.pushUpdateRejected=false")
        .env("IBNI_PUSH_COMMIT", push.commit.as_str())
        .env("IBNI_PUSH_HOOK", users_hook)
        .env(
            "IBNI_PUSH_CONFIG",
            self.program()
                .var("GIT_CONFIG_PARAMETERS")
                .unwrap_or_default(),
        )
        .timeout(PUSH_LIMIT)
        .run()
    }

    /// Where a push to a remote goes, which need not be where it is fetched from.
    pub fn push_urls(&self, remote: &str) -> Result<Vec<String>, GitError> {
        let urls = self
            .git(["remote", "get-url", "--push", "--all", "--", remote])
            .text()?;
        Ok(urls.lines().map(str::to_owned).collect())
    }
}
