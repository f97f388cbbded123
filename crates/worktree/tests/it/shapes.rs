use ibni_testkit::{Folder, World};
use ibni_worktree::{Reason, WorktreeError};

use crate::support::{Shop, run_in};

const FILES: [(&str, &str); 2] = [("in/a", "1\n"), ("out/b", "2\n")];

/// Takes a task from a spare, through a run and a merge, to the sweep.
fn round_trip(checkout: Folder) -> Shop {
    let shop = Shop::at(checkout);
    shop.prepare("cold").sh("test -e in/a");
    shop.replenish(1);
    let task = shop.prepare("warm");
    assert!(shop.said().contains("took a spare"));
    assert_eq!(task.git(&["branch", "--show-current"]), "agent/warm");
    task.write("in/a", "3\n");
    task.check("grep 3 in/a; git log -1; git diff --quiet; git rev-parse origin/main")
        .success();
    task.sh("git commit -qam Edit; git push -q origin HEAD:main; git fetch -q");
    let swept = shop.sweep();
    assert_eq!(swept.removed.len(), 1, "{:?}", swept.kept);
    assert_eq!(shop.git(&["branch", "--list", "agent/warm"]), "");
    shop
}

fn clone_of(options: &str) -> Folder {
    let origin = World::new().project("shop", &FILES);
    origin.sh(&format!("git commit -q --allow-empty -m More; git push -q; git -C ../shop.git config uploadpack.allowFilter true; git clone -q {options} \"file://$PWD.git\" '../my clone'"));
    origin.world().folder("my clone")
}

#[test]
fn shallow_partial_and_separate_clones() {
    for options in [
        "--depth=1",
        "--filter=blob:none",
        "--filter=tree:0",
        "--separate-git-dir=../apart",
    ] {
        round_trip(clone_of(options));
    }
}

#[test]
fn reftable_and_sha256() {
    round_trip(clone_of("--ref-format=reftable"));
    round_trip(
        World::new()
            .with_var("GIT_DEFAULT_HASH", "sha256")
            .project("shop", &FILES),
    );
}

#[test]
#[ignore = "full: needs git 2.48 or later, in the folder IBNI_TEST_GIT"]
fn worktrees_with_relative_paths() {
    let newer = std::env::var("IBNI_TEST_GIT").expect("IBNI_TEST_GIT names a newer git's folder");
    let clone = clone_of("--config=worktree.useRelativePaths=true");
    let clone = clone.with_var("PATH", format!("{newer}:{}", clone.sh("echo $PATH")));
    clone.git(&["worktree", "add", "--quiet", "../linked"]);
    let task = round_trip(clone.world().folder("linked")).prepare("a");
    assert!(task.read(".git").starts_with("gitdir: ../"));
}

#[test]
fn a_bare_repository_and_its_worktrees() {
    let bare = || {
        let bare = clone_of("--bare");
        bare.sh("git config remote.origin.fetch '+refs/heads/*:refs/remotes/origin/*'; git fetch -q; git worktree add -q ../work main");
        bare
    };
    round_trip(bare());
    round_trip(bare().world().folder("work"));
}

#[test]
fn sparse_patterns_are_kept_but_a_change_outside_them_is_checked() {
    let clone = clone_of("--sparse --filter=blob:none");
    clone.git(&["sparse-checkout", "set", "--sparse-index", "in"]);
    let task = round_trip(clone).prepare("a");
    assert!(task.has("in/a") && !task.has("out"));
    task.write("new/c", "");
    task.check("test -e in/a; test ! -e out; test -e new/c")
        .success();
}

fn with_submodules() -> Shop {
    let shop = Shop::new(&FILES);
    shop.world().project("inner", &[("deep", "1")]);
    let library = shop
        .world()
        .project("library", &[("code", "1"), (".gitignore", "*.local")]);
    library.sh(
        "git submodule -q add file://${PWD%/*}/inner.git inner; git commit -qm Nest; git push -q",
    );
    shop.sh("git submodule -q add file://${PWD%/*}/library.git lib; git submodule -q update --init --recursive");
    shop.push();
    shop
}

#[test]
fn submodules_arrive_whole_and_their_unpushed_commits_are_checked_and_kept() {
    let shop = with_submodules();
    let task = shop.prepare("a");
    assert!(task.has("lib/inner/deep"));
    task.sh("cd lib; echo 2 > code; git commit -qam Unpushed");
    let scratch = task.scratch();
    run_in(
        &scratch,
        &task,
        "grep 2 lib/code; git submodule status; echo 9 > lib/inner/deep; touch lib/left",
    )
    .success();
    assert_eq!(scratch.altered().unwrap(), ["lib/inner/deep"]);
    drop(scratch);
    task.check("grep 1 lib/inner/deep; test ! -e lib/left")
        .success();

    task.sh("git commit -qam Bump; git push -q origin HEAD:main");
    assert_eq!(
        shop.sweep().kept[0].reason,
        Reason::SubmoduleCommits(vec!["lib".into()])
    );
    task.write("lib/notes.local", "")
        .sh("git -C lib push -q origin HEAD:main");
    assert_eq!(
        shop.sweep().kept[0].reason,
        Reason::IgnoredFiles(vec!["lib/notes.local".into()])
    );
}

#[test]
fn submodules_that_the_user_never_set_up_arrive_too() {
    let shop = with_submodules();
    shop.sh("git clone -q ../shop.git ../fresh");
    let fresh = Shop::at(shop.world().folder("fresh"));
    let config = fresh.read(".git/config");
    assert!(fresh.prepare("a").has("lib/inner/deep"));
    assert_eq!(fresh.read(".git/config"), config);
    for _ in 0..2 {
        fresh
            .check("cat lib/inner/deep; test ! -e lib/left; touch lib/left")
            .success();
    }
}

#[test]
fn an_unreachable_submodule_comes_from_the_checkout_or_is_a_fault() {
    let shop = with_submodules();
    shop.sh("rm -rf ../library.git ../inner.git");
    assert!(shop.prepare("a").has("lib/inner/deep"));
    shop.git(&["submodule", "deinit", "--force", "lib"]);
    assert!(matches!(
        shop.try_prepare("b"),
        Err(WorktreeError::Submodules(_))
    ));
}

#[test]
#[ignore = "full: needs git-lfs"]
fn lfs_files_have_their_content() {
    let shop = Shop::new(&FILES);
    shop.sh("git lfs install --local; git lfs track '*.bin'; echo heavy > a.bin");
    shop.push();
    let task = shop.prepare("a");
    assert_eq!(task.read("a.bin"), "heavy\n");
    task.write("b.bin", "heavier");
    assert_eq!(task.check("cat a.bin b.bin").stdout, "heavy\nheavier");
    assert!(
        Shop::at(shop.with_var("GIT_LFS_SKIP_SMUDGE", "1"))
            .prepare("b")
            .read("a.bin")
            .starts_with("version ")
    );
}
