//! `worktree`.

pub(super) fn run(_bench: &super::Bench) -> anyhow::Result<()> {
    Ok(())
}
