use crate::support::{Shop, run_in};

fn shop() -> Shop {
    Shop::new(&[
        ("a", "1\n"),
        ("src/b", "2\n"),
        (".gitignore", ".env\ndist\n*.local\n"),
    ])
}

#[test]
fn it_holds_the_snapshot_and_env_files_and_nothing_else() {
    let shop = shop();
    shop.write("a", "edited")
        .write("new", "")
        .write(".env", "A=1")
        .write("dist/stale", "")
        .write("x.local", "");
    let list = "find . -name .git -prune -o -type f -print | LC_ALL=C sort | xargs";
    assert_eq!(
        shop.check(list).stdout,
        "./.env ./.gitignore ./a ./new ./src/b\n"
    );

    let scratch = shop.scratch();
    let path = scratch.path().to_owned();
    run_in(&scratch, &shop, "mkdir -p dist/ro empty; touch dist/ro/x src/left; chmod 555 dist/ro; git init -q nested; echo 3 > src/b; git add -A src").success();
    drop(scratch);
    assert!(!path.join(".env").exists());
    shop.sh("rm .env new");
    assert_eq!(
        shop.check(&format!("{list}; cat src/b; ls; pwd")).stdout,
        format!("./.gitignore ./a ./src/b\n2\na\nsrc\n{}\n", path.display())
    );
}

#[test]
fn git_works_as_in_a_clone_and_the_users_repository_gains_nothing() {
    let shop = shop();
    shop.sh("git tag -a v1 -m One; git remote set-head origin main");
    let task = shop.prepare("a");
    task.write("untracked-secret", "s3cr3t");
    let everything = || {
        shop.sh(
            "git for-each-ref; find .git/objects .git/worktrees -type f | sort; cat .git/config",
        )
    };
    let before = everything();
    let facts = "git describe; git branch --show-current; git rev-parse HEAD origin/HEAD; git remote get-url origin; git diff --quiet";
    for _ in 0..2 {
        let ran = task.check(&format!(
            "{facts}; git commit -qam Test; git tag v2; git config a.b c"
        ));
        assert_eq!(ran.success().stdout.trim_end(), task.sh(facts));
    }
    assert_eq!(everything(), before);
    let scratch = task.scratch();
    let inside = task.repo().open_checkout(scratch.path()).unwrap();
    assert_eq!(
        ibni_git::Repo::discover(inside.program(), scratch.path())
            .unwrap()
            .resolve("v1")
            .unwrap(),
        task.task().start
    );
}

#[test]
fn unchanged_files_keep_their_times_and_changed_ones_are_newer_than_any_build() {
    let shop = shop();
    let times = || {
        let scratch = shop.scratch();
        ["a", "src/b"].map(|name| {
            scratch
                .path()
                .join(name)
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        })
    };
    let before = times();
    std::thread::sleep(std::time::Duration::from_millis(20));
    shop.sh("echo 9 > a; touch -t 200001010000 a");
    let after = times();
    assert!(after[0] > before[0]);
    assert_eq!(after[1], before[1]);
}

#[test]
fn altered_names_tracked_files_however_they_are_hidden() {
    let shop = shop();
    for (command, altered) in [
        ("touch a new; cp src/b c; mv c src/b", &[][..]),
        ("echo 2 > a", &["a"]),
        (
            "echo 2 > a; git commit -qam Hide; git update-index --assume-unchanged a",
            &["a"],
        ),
        ("chmod +x a; rm src/b", &["a", "src/b"]),
    ] {
        let scratch = shop.scratch();
        run_in(&scratch, &shop, command).success();
        assert_eq!(scratch.altered().unwrap(), altered, "{command}");
    }
}

#[test]
fn a_copy_is_lent_to_one_run_at_a_time_and_a_wrecked_one_is_replaced() {
    let shop = shop();
    let (one, two) = (shop.scratch(), shop.scratch());
    assert_ne!(one.path(), two.path());
    run_in(&one, &shop, "rm -rf .git src").success();
    run_in(&two, &shop, "rm -rf \"$PWD\"").success();
    drop((one, two));
    for scratch in [shop.scratch(), shop.scratch()] {
        run_in(&scratch, &shop, "git status; cat a src/b").success();
    }
}

#[test]
fn new_attributes_rewrite_old_files() {
    let shop = shop();
    shop.check("true").success();
    shop.write(".gitattributes", "a eol=crlf");
    assert_eq!(shop.check("cat a").stdout, "1\r\n");
}

#[test]
fn what_setup_makes_beside_an_env_file_lasts() {
    let shop = shop().with_setup("mkdir -p conf; touch conf/made.local");
    shop.write("conf/.env", "");
    for _ in 0..2 {
        shop.check("test -e conf/made.local; test -e conf/.env")
            .success();
    }
    assert_eq!(shop.said(), "");
}

#[test]
fn the_file_that_next_always_rewrites_does_not_count_as_altered() {
    let shop = Shop::new(&[("web/next-env.d.ts", ""), ("web/env.d.ts", "")]);
    let scratch = shop.scratch();
    run_in(&scratch, &shop, "echo new | tee web/*.ts").success();
    assert_eq!(scratch.altered().unwrap(), ["web/env.d.ts"]);
}
