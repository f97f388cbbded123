//! Noticing edits that went to the main checkout instead of the task's worktree.

use std::os::unix::fs::MetadataExt;

use ibni_evidence::listed;

use crate::Checkout;

impl Checkout<'_> {
    /// A note on the main checkout's uncommitted files that were written since the task began.
    pub(crate) fn stray_edits(&self) -> Option<String> {
        let (task, main) = (self.task.as_ref()?, self.repo.main_checkout()?);
        let changed = [
            "ls-files",
            "-z",
            "--modified",
            "--others",
            "--exclude-standard",
        ];
        let mut paths = self.repo.program().command(main, changed).fields().ok()?;
        let began = (
            task.created_at.as_second(),
            task.created_at.subsec_nanosecond().into(),
        );
        paths.retain(|path| {
            let file = main.join(path).symlink_metadata();
            file.is_ok_and(|file| (file.mtime(), file.mtime_nsec()) > began)
        });
        paths.dedup();
        (!paths.is_empty()).then(|| {
            format!(
                "since this task began, {} changed in the main checkout, {}. Nothing there is checked; move any edit that was meant for this task",
                listed(&paths),
                main.display()
            )
        })
    }
}
