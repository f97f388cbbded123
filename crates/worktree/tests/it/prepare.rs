use ibni_worktree::WorktreeError;

use crate::support::Shop;

fn assert_no_trace(shop: &Shop) {
    assert_eq!(shop.git(&["worktree", "list"]).lines().count(), 1);
    assert_eq!(shop.git(&["branch", "--list", "agent/*"]), "");
    assert_eq!(
        shop.sh("find ../state/trees ../state/sites -mindepth 1"),
        ""
    );
    assert!(shop.host.port_owners.lock().unwrap().is_empty());
}

#[test]
fn a_task_tracks_nothing_and_writes_no_shared_configuration() {
    let shop = Shop::new(&[("a", "1")]);
    shop.write("a", "dirty").write(".git/config.lock", "");
    let config = shop.read(".git/config");
    let task = shop.prepare("fix/cart");
    assert_eq!((task.read("a"), task.status()), ("1".into(), String::new()));
    assert_eq!(task.git(&["branch", "--show-current"]), "agent/fix/cart");
    assert_eq!(
        (shop.read(".git/config"), shop.read("a")),
        (config, "dirty".into())
    );
    assert!(!task.path().starts_with(shop.path()));
    assert_eq!(
        shop.workshop(|workshop, _| workshop.tasks()).unwrap(),
        [task.task()]
    );
}

#[test]
fn names_are_checked_before_anything_is_reserved() {
    let shop = Shop::new(&[]);
    shop.sh("git branch agent/release/1; git branch agent/old");
    for name in ["release", "old", "old/er", "OLD"] {
        assert!(
            matches!(
                shop.try_prepare(name),
                Err(WorktreeError::BranchClash { .. })
            ),
            "{name}"
        );
    }
    for name in [
        "",
        "a b",
        "../a",
        "-a",
        "a.lock",
        "a//b",
        "a/",
        "$(x)",
        &"x".repeat(101),
    ] {
        assert!(
            matches!(shop.try_prepare(name), Err(WorktreeError::BadName { .. })),
            "{name}"
        );
    }
    assert!(shop.host.port_owners.lock().unwrap().is_empty());
    assert_ne!(shop.prepare("a/b").path(), shop.prepare("a-b").path());
    assert!(matches!(
        shop.try_prepare("a-b"),
        Err(WorktreeError::TaskExists { .. })
    ));
}

#[test]
fn twenty_at_once_each_get_a_task_and_one_name_goes_to_one() {
    let shop = Shop::new(&[("a", "1")]);
    shop.replenish(1);
    let made = std::thread::scope(|scope| {
        let shop = &shop;
        let threads: Vec<_> = (0..24)
            .map(|n| scope.spawn(move || shop.try_prepare(&format!("t{}", n % 20))))
            .collect();
        threads
            .into_iter()
            .filter_map(|thread| thread.join().unwrap().ok())
            .collect::<Vec<_>>()
    });
    assert_eq!(made.len(), 20);
    assert!(made.iter().all(|task| {
        shop.world()
            .folder(&task.path)
            .git(&["branch", "--show-current"])
            == task.branch
    }));
}

#[test]
fn a_failed_install_leaves_nothing() {
    let shop = Shop::new(&[]).with_setup("touch half; exit 3");
    assert!(matches!(
        shop.try_prepare("a"),
        Err(WorktreeError::Install { .. })
    ));
    assert_no_trace(&shop);
}

#[test]
fn a_missing_lfs_fails_by_name_and_is_undone() {
    let shop = Shop::new(&[(".gitattributes", "*.bin filter=lfs"), ("a.bin", "pointer")]);
    shop.sh("git config filter.lfs.required true; git config filter.lfs.process '/missing/git-lfs filter-process'");
    assert!(matches!(shop.try_prepare("a"), Err(WorktreeError::Lfs(_))));
    assert_no_trace(&shop);
}

#[test]
fn env_files_and_included_files_are_carried_with_their_modes() {
    let shop = Shop::new(&[
        (
            ".gitignore",
            ".env*\n!.env.example\n*.key\nsecrets/\nnode_modules/\ndist/\ntools/\n",
        ),
        (".env.example", "tracked"),
        ("api/.worktreeinclude", "\u{feff}*.key\r\n!skip.key\r\n"),
        ("api/a", ""),
    ]);
    shop.write(
        ".worktreeinclude",
        "secrets/*.json\nnode_modules/\ntools/\n",
    )
    .write(".env.example", "edited")
    .script("tools/run", "true");
    for path in [
        ".env",
        "only/ignored/.env.local",
        "api/a.key",
        "api/skip.key",
        "b.key",
        "secrets/a.json",
        "secrets/b.txt",
        "node_modules/a/.env",
        "dist/.env",
    ] {
        shop.write(path, "secret");
    }
    shop.sh(r#"chmod 600 .env; ln -s run tools/link; ln -s gone tools/dangling; ln -s "$PWD/api" tools/back; ln -s "$PWD/.env" api/.env"#);
    let task = shop.prepare("a");
    let expected = [
        ".env",
        "api/.env",
        "api/a.key",
        "only/ignored/.env.local",
        "secrets/a.json",
        "tools/dangling",
        "tools/link",
        "tools/run",
    ];
    assert_eq!(
        Vec::from_iter(task.task().carried.into_iter().map(|file| file.path)),
        expected
    );
    assert!(shop.said().contains("tools/back is an absolute link"));
    let faithful = r#"test -L tools/link; tools/link; test ! -L api/.env; ls -l .env | grep -q '^-rw-------'; test "$(cat .env.example)" = tracked"#;
    task.sh(faithful);
    task.check(faithful).success();
    assert_eq!(
        Vec::from_iter(
            task.workshop(|workshop, _| workshop.carried_files())
                .unwrap()
                .into_iter()
                .map(|file| file.path)
        ),
        expected
    );
}

#[test]
fn the_memo_of_ignored_files_sees_every_change() {
    let shop = Shop::new(&[(".gitignore", ".env\n"), ("deep/er/a", "")]);
    let carried = || {
        let list = || {
            shop.workshop(|workshop, _| workshop.carried_files())
                .unwrap()
                .len()
        };
        let count = list();
        std::thread::sleep(std::time::Duration::from_millis(40));
        assert_eq!([list(), list()], [count; 2]);
        count
    };
    shop.write("b.env", "");
    assert_eq!(carried(), 0);
    shop.write("deep/er/.env", "");
    assert_eq!(carried(), 1);
    shop.write(".gitignore", "*.env\n");
    assert_eq!(carried(), 2);
    shop.git(&["add", "--force", "b.env"]);
    assert_eq!(carried(), 1);
}

#[test]
fn what_ibni_adds_is_in_no_snapshot_though_gitignore_forgets_it() {
    let shop = Shop::new(&[("package.json", "{}")])
        .with_setup("mkdir -p node_modules/a gen; touch node_modules/a/x 'gen/a [1].js'");
    shop.write(".mexxi.json", "{}");
    let task = shop.prepare("a");
    let is_untouched = || {
        task.repo()
            .snapshot_ignoring(&task.task().excludes())
            .unwrap()
            .tree
            .as_str()
            == task.git(&["rev-parse", "HEAD^{tree}"])
    };
    assert!(task.has(".mexxi.json") && is_untouched());
    assert!(!task.status().contains("node_modules"));
    task.write("gen/mine.js", "");
    assert!(!is_untouched());
    task.sh("rm gen/mine.js; echo '{ }' > .mexxi.json");
    assert!(!is_untouched());
}

#[test]
fn hooks_run_and_a_missing_hooks_folder_is_named() {
    let shop = Shop::new(&[(".gitignore", ".husky\nran\n")]);
    shop.script(".git/hooks/post-checkout", "echo $1 > ran");
    assert!(shop.prepare("a").read("ran").starts_with("0000"));
    shop.git(&["config", "core.hooksPath", ".husky/_"]);
    shop.prepare("b");
    assert!(shop.said().contains("core.hooksPath is .husky/_"));
    shop.clone().with_setup("mkdir -p .husky/_").prepare("c");
    assert!(!shop.said().contains("hooksPath"));
}
