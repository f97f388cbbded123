use ibni_worktree::{Merged, Reason, Removed, SweepOptions, WorktreeError};

use crate::support::Shop;

fn shop() -> Shop {
    let shop = Shop::new(&[
        ("a", "1\n2\n3\n"),
        ("package.json", "{}"),
        (".gitignore", ".env\nnode_modules\ndist\n*.db\n"),
    ]);
    shop.write(".env", "A=1");
    shop.with_setup("mkdir node_modules; touch node_modules/a dev.db")
}

/// A task with two commits.
fn worked(shop: &Shop, name: &str) -> Shop {
    let task = shop.prepare(name);
    task.write(name, "first").commit("First");
    task.write(name, "second").commit("Second");
    task
}

fn merged(shop: &Shop, name: &str) -> Shop {
    let task = worked(shop, name);
    shop.sh(&format!(
        "git merge -q --no-ff agent/{name} -m Merge; git push -q"
    ));
    task
}

fn remove(shop: &Shop, name: &str, force: bool) -> Result<Removed, WorktreeError> {
    shop.workshop(|workshop, _| workshop.remove(name, force))
}

#[test]
fn merges_squashes_and_rebases_are_swept_even_after_later_edits() {
    let shop = shop();
    merged(&shop, "merge").write("dist/out.js", "");
    worked(&shop, "squash");
    worked(&shop, "rebase");
    shop.sh("git merge -q --squash agent/squash; git commit -qm Squash; git cherry-pick main..agent/rebase; echo later | tee squash rebase");
    shop.push();
    worked(&shop, "forward").git(&["push", "--quiet", "origin", "HEAD:main"]);

    let dry = shop
        .workshop(|workshop, _| {
            workshop.sweep(&SweepOptions {
                dry_run: true,
                ..SweepOptions::default()
            })
        })
        .unwrap();
    assert!(
        dry.removed.len() == 4 && dry.removed.iter().all(|removed| removed.task.path.exists()),
        "{:?}",
        dry.kept
    );
    let removed = shop.sweep().removed;
    assert_eq!(
        Vec::from_iter(removed.iter().filter_map(|task| task.merged)),
        [Merged::Merge, Merged::Squash, Merged::Rebase, Merged::Merge]
    );
    assert_eq!(shop.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(shop.git(&["branch", "--list", "agent/*"]), "");
    assert!(shop.host.port_owners.lock().unwrap().is_empty());
    let trash = shop.world().folder(removed[0].trash.as_ref().unwrap());
    assert!(trash.has("merge") && trash.has(".env") && !trash.has("node_modules"));
    assert_ne!(shop.prepare("merge").task().id, removed[0].task.id);

    shop.sh("touch -t 202001010000 ../state/trash/merge-*");
    shop.workshop(|workshop, _| workshop.tidy()).unwrap();
    assert!(!trash.path().exists() && removed[1].trash.as_ref().unwrap().exists());
}

#[test]
fn work_that_has_not_landed_is_not_taken_for_merged() {
    let shop = shop();
    shop.prepare("fresh");
    let follower = shop.prepare("follower");
    worked(&shop, "pushed").git(&["push", "--quiet", "origin", "HEAD"]);
    let more = worked(&shop, "more");
    shop.sh("git merge -q --squash agent/more");
    shop.push();
    more.write("more", "second ").commit("After the squash");
    follower.git(&["merge", "--quiet", "origin/main"]);
    merged(&shop, "detached").sh("git checkout -q --detach; git commit -q --allow-empty -m Alone");
    shop.prepare("undone")
        .sh("echo x > a; git commit -qam Do; git revert --no-edit HEAD");

    let reasons = Vec::from_iter(shop.sweep().kept.into_iter().map(|kept| kept.reason));
    assert_eq!(
        reasons,
        [
            Reason::NoCommits,
            Reason::NoCommits,
            Reason::NotMerged,
            Reason::Unpushed(3),
            Reason::Unpushed(1),
            Reason::Unpushed(2)
        ]
    );
    let told = SweepOptions {
        merged_heads: vec![shop.git(&["rev-parse", "agent/pushed"]).into()],
        ..SweepOptions::default()
    };
    assert_eq!(
        shop.workshop(|workshop, _| workshop.sweep(&told))
            .unwrap()
            .removed[0]
            .merged,
        Some(Merged::PullRequest)
    );
}

#[test]
fn a_merged_task_stays_while_it_holds_anything_else() {
    let shop = shop();
    shop.git(&["config", "status.showUntrackedFiles", "no"]);
    let task = merged(&shop, "t");
    let dirty = |path: &str| Reason::Dirty(vec![path.into()]);
    let ignored = |path: &str| Reason::IgnoredFiles(vec![path.into()]);
    for (change, undo, reason) in [
        ("touch new", "rm new", dirty("new")),
        (
            "git update-index --assume-unchanged a; echo x > a",
            "git update-index --no-assume-unchanged a; git checkout a",
            dirty("a"),
        ),
        (
            "echo x > a; git add a; git show HEAD:a > a",
            "git reset -q",
            dirty("a"),
        ),
        ("echo A=2 > .env", "printf A=1 > .env", ignored(".env")),
        ("echo rows > dev.db", "rm dev.db", ignored("dev.db")),
        (
            "git worktree lock .",
            "git worktree unlock .",
            Reason::Locked,
        ),
        (
            "git bisect start",
            "git bisect reset",
            Reason::Unfinished("bisect".into()),
        ),
    ] {
        task.sh(change);
        assert_eq!(
            shop.sweep().kept.first().map(|kept| &kept.reason),
            Some(&reason),
            "{change}"
        );
        assert!(
            matches!(remove(&shop, "t", false), Err(WorktreeError::Kept { .. })),
            "{change}"
        );
        task.sh(undo);
    }
    let hold = task.task().hold().unwrap();
    assert_eq!(shop.sweep().kept[0].reason, Reason::Running);
    drop(hold);
    let mut sleeper = task.command("sleep").arg("600").spawn().unwrap();
    let kept = shop.sweep().kept;
    sleeper.kill().and_then(|()| sleeper.wait()).unwrap();
    assert_eq!(kept[0].reason, Reason::InUse(vec![sleeper.id()]));
    assert_eq!(shop.sweep().removed.len(), 1);
}

#[test]
fn force_keeps_files_and_every_commit_even_those_only_a_reflog_holds() {
    let shop = shop();
    let task = worked(&shop, "t");
    let dropped = task.write("idea", "good").commit("Dropped");
    task.git(&["reset", "--hard", "HEAD~"]);
    let tip = task.git(&["rev-parse", "HEAD"]);
    task.write("draft", "unsaved");
    let removed = task
        .workshop(|workshop, _| workshop.remove("t", true))
        .unwrap();
    assert_eq!(shop.git(&["branch", "--list", "agent/*"]), "");
    shop.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(
        Vec::from_iter(
            removed
                .rescue_refs
                .iter()
                .map(|name| shop.git(&["rev-parse", name]))
        ),
        [tip, dropped]
    );
    assert_eq!(
        shop.world().folder(removed.trash.unwrap()).read("draft"),
        "unsaved"
    );
}

#[test]
fn a_worktree_that_was_deleted_or_moved_by_hand_can_be_removed() {
    let shop = shop();
    std::fs::remove_dir_all(shop.prepare("deleted").path()).unwrap();
    shop.prepare("pruned").sh("rm -rf \"$PWD\"");
    assert!(
        remove(&shop, "deleted", false)
            .unwrap()
            .rescue_refs
            .is_empty()
    );
    shop.git(&["worktree", "prune"]);
    remove(&shop, "pruned", false).unwrap();
    shop.prepare("moved")
        .sh("git worktree move . \"$HOME/moved\"; touch \"$HOME/moved/new\"");
    assert!(remove(&shop, "moved", false).is_err());
    assert!(
        remove(&shop, "moved", true)
            .unwrap()
            .trash
            .unwrap()
            .join("new")
            .exists()
    );
    assert_eq!(
        shop.sh("git worktree list; git branch --list 'agent/*'")
            .lines()
            .count(),
        1
    );
}

#[test]
fn hooks_that_an_install_wrote_again_do_not_keep_a_task() {
    let husky = "mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; date > .husky/_/husky.sh";
    let manifest = r#"{"devDependencies": {"husky": "8"}}"#;
    let shop =
        Shop::new(&[("package.json", manifest), (".husky/pre-commit", "")]).with_setup(husky);
    let task = shop.prepare("a");
    task.sh(&format!("sleep 0.1; {husky}"));
    task.write("a", "").commit("Add");
    task.sh("git push -q origin HEAD:main; git fetch -q");
    let swept = shop.sweep();
    assert_eq!(swept.removed.len(), 1, "{:?}", swept.kept);
}
