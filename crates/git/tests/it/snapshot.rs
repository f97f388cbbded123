use ibni_git::GitError;
use ibni_testkit::{Folder, World};

use crate::open;

fn shop() -> Folder {
    let files = [
        ("a.txt", "one"),
        ("src/b.txt", "two"),
        ("docs/c.txt", "three"),
        (".gitignore", "*.log\n"),
    ];
    World::new().repository("shop", &files)
}

fn seen(folder: &Folder, path: &str) -> Option<String> {
    let repo = open(folder);
    let tree = repo.snapshot().unwrap().tree;
    repo.read(&tree, path)
        .unwrap()
        .map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn equals_the_tree_that_a_commit_would_have_and_leaves_the_repository_alone() {
    let shop = shop();
    shop.write(".gitattributes", "*.txt text\n")
        .write("new.txt", "a\r\nb\r\n")
        .write("x.log", "ignored");
    shop.script("run.sh", "true")
        .sh("rm a.txt; ln -s nowhere link");
    let fingerprint = "find .git -type f | sort | xargs cksum";
    let before = shop.sh(fingerprint);
    let snapshot = open(&shop).snapshot().unwrap();
    assert_eq!(shop.sh(fingerprint), before);
    shop.commit("All of it");
    assert_eq!(
        snapshot.tree.as_str(),
        shop.git(&["rev-parse", "HEAD^{tree}"])
    );
}

#[test]
fn sees_edits_that_flags_and_settings_hide() {
    for hide in [
        "git update-index --assume-unchanged a.txt",
        "git update-index --skip-worktree a.txt",
        "git update-index --skip-worktree a.txt; git update-index --assume-unchanged a.txt",
        "git config core.ignoreStat true; touch a.txt; git add a.txt",
        "git config status.showUntrackedFiles no; git update-index --split-index",
    ] {
        let shop = shop();
        shop.sh(hide);
        shop.write("a.txt", "uno").write("new.txt", "new");
        assert_eq!(seen(&shop, "a.txt").as_deref(), Some("uno"), "{hide}");
        assert_eq!(seen(&shop, "new.txt").as_deref(), Some("new"), "{hide}");
    }
}

#[test]
fn a_sparse_checkout_keeps_what_it_leaves_out_and_sees_what_is_put_back() {
    for index in ["--sparse-index", "--no-sparse-index"] {
        let shop = shop();
        shop.git(&["sparse-checkout", "set", index, "src"]);
        assert!(!shop.has("docs/c.txt"));
        assert_eq!(seen(&shop, "docs/c.txt").as_deref(), Some("three"));
        shop.write("docs/c.txt", "edited");
        assert_eq!(seen(&shop, "docs/c.txt").as_deref(), Some("edited"));
    }
}

#[test]
fn works_with_newer_repository_formats_and_before_the_first_commit() {
    for format in ["--ref-format=reftable", "--object-format=sha256"] {
        let shop = World::new().folder("a:b");
        shop.git(&["init", "--quiet", format]);
        shop.write("a.txt", "one");
        let unborn = open(&shop).snapshot().unwrap();
        assert_eq!(unborn.head, None);
        let commit = shop.commit("Start");
        let born = open(&shop).snapshot().unwrap();
        assert_eq!((born.tree, born.head), (unborn.tree, Some(commit.into())));
    }
}

#[test]
fn names_what_a_tree_cannot_hold() {
    let shop = shop();
    shop.sh("git checkout -qb other; echo x > a.txt; git commit -qam x; git checkout -q main; echo y > a.txt; git commit -qam y; ! git merge other");
    assert!(matches!(open(&shop).snapshot(), Err(GitError::Unmerged(paths)) if paths == ["a.txt"]));
    shop.git(&["merge", "--abort"]);

    let library = shop.world().repository("shop/inner", &[("lib.txt", "lib")]);
    assert!(
        matches!(open(&shop).snapshot(), Err(GitError::NestedRepositories(paths)) if paths == ["inner"])
    );
    shop.sh("git submodule -q add ./inner inner");
    open(&shop).snapshot().unwrap();
    library.write("extra.txt", "untracked");
    assert!(
        matches!(open(&shop).snapshot(), Err(GitError::DirtySubmodules(paths)) if paths == ["inner"])
    );
}

#[test]
fn a_kept_snapshot_outlives_its_branch() {
    let shop = shop();
    let base = shop.git(&["rev-parse", "HEAD^{tree}"]).into();
    shop.git(&["checkout", "-qb", "work"]);
    shop.write("src/b.txt", "committed").commit("Work");
    let tree = open(&shop).snapshot().unwrap().tree;
    open(&shop).keep(&tree, Some(&base)).unwrap();
    shop.sh("git checkout -q main; git branch -qD work; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert_eq!(
        open(&shop).read(&tree, "src/b.txt").unwrap().unwrap(),
        b"committed"
    );
}

#[test]
fn a_branch_cannot_hide_lines_behind_its_own_attributes() {
    let shop = shop();
    let base = shop.git(&["rev-parse", "HEAD^{tree}"]).into();
    shop.write(".gitattributes", "*.js -diff linguist-generated\n")
        .write("new.js", "a\nb\n");
    shop.sh("mv docs/c.txt src/c.txt");
    let repo = open(&shop);
    let changes = repo.changes(&base, &repo.snapshot().unwrap().tree).unwrap();
    let summary: Vec<_> = changes
        .iter()
        .map(|file| (file.old_path.as_deref(), &*file.path, file.lines))
        .collect();
    assert_eq!(
        summary[1..],
        [
            (None, "new.js", Some((2, 0))),
            (Some("docs/c.txt"), "src/c.txt", Some((0, 0)))
        ]
    );
    assert!(
        repo.with_attribute(&base, "linguist-generated", &["new.js"])
            .unwrap()
            .is_empty()
    );
}

#[test]
fn extra_ignore_patterns_add_to_the_users_own_and_never_hide_a_tracked_file() {
    let shop = shop();
    shop.world()
        .folder("home")
        .write(".config/git/ignore", "personal.txt");
    shop.write("personal.txt", "mine")
        .write("installed/x", "dependency")
        .write("a.txt", "uno");
    let repo = open(&shop);
    let tree = repo
        .snapshot_ignoring(&["/installed/".into(), "a.txt".into()])
        .unwrap()
        .tree;
    let head = repo.tree_of(&repo.head().unwrap().unwrap()).unwrap();
    let changed: Vec<_> = repo
        .differences(Some(&head), &tree)
        .unwrap()
        .into_iter()
        .map(|file| file.path)
        .collect();
    assert_eq!(changed, ["a.txt"]);
}
