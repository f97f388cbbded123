use crate::support::{NPM_INSTALL, Shop, fails, node_shop};

#[test]
fn only_an_untouched_install_is_copied_and_it_keeps_links_and_modes() {
    let shop = node_shop(NPM_INSTALL, "");
    shop.write("node_modules/tax/index.js", "the user's own edit");
    let first = shop.prepare("first");
    assert!(shop.said().contains("running npm ci"));
    first.write("node_modules/extra/index.js", "");
    let second = shop.prepare("second");
    assert!(
        shop.said().contains("copied the npm install") && !shop.said().contains("running"),
        "{}",
        shop.said()
    );
    second.sh("test -L node_modules/.bin/tax; node_modules/.bin/tax; node check.js; test ! -e node_modules/extra");

    first.write("node_modules/tax/index.js", "module.exports = 99;");
    second.sh("node check.js; rm node_modules/tax/cli.js");
    shop.prepare("third")
        .sh("node check.js; node_modules/.bin/tax");
    assert!(shop.said().contains("running npm ci"));
}

#[test]
fn an_install_that_names_its_own_folder_is_not_copied() {
    let shop = node_shop(NPM_INSTALL, "").with_setup("npm ci --no-audit && sh note.sh");
    shop.write(
        "note.sh",
        "test -e node_modules/home || pwd > node_modules/home",
    );
    shop.push();
    shop.prepare("first");
    let second = shop.prepare("second");
    assert_eq!(
        second.read("node_modules/home").trim(),
        second.path().to_str().unwrap()
    );
}

#[test]
fn hard_links_into_a_store_are_broken() {
    let shop = Shop::new(&[("package.json", "{}")])
        .with_setup(r#"mkdir node_modules; ln "$HOME/store" node_modules/a"#);
    let home = shop.world().folder("home");
    home.write("store", "shared");
    shop.prepare("a").write("node_modules/a", "edited");
    assert_eq!(home.read("store"), "shared");
}

#[test]
fn a_spare_is_switched_to_the_base_and_gets_env_files_when_it_is_claimed() {
    let shop = node_shop(NPM_INSTALL, "");
    shop.write(".env", "old").write("gone", "");
    shop.push();
    shop.replenish(1);
    let spare = shop.workshop(|workshop, _| workshop.spares()).remove(0);
    assert!(!spare.path.join(".env").exists());
    shop.write(".env", "new").write("added", "").sh("rm gone");
    shop.push();

    let task = shop.prepare("a");
    assert_eq!(shop.said(), "took a spare worktree\ncarried .env\n");
    assert_eq!(
        (task.path(), task.read(".env"), task.status()),
        (&*spare.path, "new".into(), String::new())
    );
    task.sh("node check.js; test -e added; test ! -e gone");
    assert_eq!(
        task.git(&["rev-parse", "agent/a"]),
        shop.git(&["rev-parse", "main"])
    );
    task.verify().success();
    assert_eq!(shop.said(), "");
}

#[test]
fn a_spare_that_does_not_fit_is_passed_over_and_replaced() {
    let shop = Shop::new(&[
        ("package.json", "{}"),
        ("package-lock.json", "1"),
        ("a.txt", "a\n"),
    ])
    .with_setup("cp package-lock.json installed");
    let changes: [&dyn Fn() -> Shop; 4] = [
        &|| {
            shop.write("package-lock.json", "2");
            shop.push();
            shop.clone()
        },
        &|| {
            shop.write(".gitattributes", "*.txt eol=crlf");
            shop.push();
            shop.clone()
        },
        &|| {
            shop.clone()
                .with_setup("cp package-lock.json installed; true")
        },
        &|| {
            shop.sh("rm ../state/trees/shop-*/installed");
            shop.clone()
        },
    ];
    for (n, change) in changes.iter().enumerate() {
        shop.replenish(1);
        assert_eq!(change().prepare(&format!("t{n}")).read("installed"), "2");
        assert!(!shop.said().contains("spare"), "change {n}");
    }
    shop.replenish(0);
    assert_eq!(shop.workshop(|workshop, _| workshop.spares()), []);
    assert_eq!(shop.host.port_owners.lock().unwrap().len(), 4);
}

#[test]
fn a_spare_whose_dependencies_were_touched_is_not_handed_out() {
    let shop = node_shop(NPM_INSTALL, "");
    for (n, damage) in ["echo spoiled > index.js", "rm cli.js"].iter().enumerate() {
        shop.replenish(1);
        let spare = shop.workshop(|workshop, _| workshop.spares()).remove(0);
        let tax = shop.world().folder(spare.path.join("node_modules/tax"));
        tax.sh(damage);
        shop.prepare(&format!("t{n}"))
            .sh("node check.js; node_modules/.bin/tax");
    }
}

#[test]
fn generated_code_follows_the_source() {
    let shop = node_shop(
        NPM_INSTALL,
        r#", "postinstall": "mkdir -p generated && cp -R schema/. generated || true""#,
    );
    shop.write("schema/old", "");
    shop.push();
    shop.replenish(1);
    shop.sh("mv schema/old schema/new");
    shop.push();
    let task = shop.prepare("a");
    assert!(shop.said().contains("spare") && !shop.said().contains("npm ci"));
    assert_eq!(task.sh("ls generated"), "new");
    task.sh("mv schema/new schema/newer");
    assert_eq!(
        task.check("ls generated; echo tainted > generated/newer")
            .stdout,
        "newer\n"
    );
    assert_eq!(task.check("cat generated/newer").success().stdout, "");
    task.check("true").success();
    assert_eq!(shop.said(), "");
}

#[test]
fn a_run_that_alters_its_dependencies_cannot_taint_the_next() {
    let task = node_shop(NPM_INSTALL, "").prepare("a");
    task.check("mkdir node_modules/smuggled; touch node_modules/tax/added")
        .success();
    assert!(task.said().contains("copied the npm install"));
    task.check("test ! -e node_modules/smuggled; test ! -e node_modules/tax/added")
        .success();
    assert_eq!(task.said(), "");
    for damage in [
        "cd node_modules/tax; cp -p index.js ~/was; echo 'module.exports = 26' > index.js; touch -r ~/was index.js",
        "rm -r node_modules/tax",
        "rm -r node_modules",
    ] {
        task.check(damage).success();
        task.check("node check.js").success();
        assert!(task.said().contains("altered node_modules"), "{damage}");
    }
    task.write("price.js", "module.exports = 251;");
    fails(&task.check("node check.js"));
}

#[test]
fn idle_spares_expire_but_one_that_somebody_used_stays() {
    let shop = Shop::new(&[]);
    shop.replenish(2);
    let used = shop
        .world()
        .folder(&shop.workshop(|workshop, _| workshop.spares())[0].path);
    used.write("mine", "").commit("Work in a spare");
    shop.sh("touch -t 202001010000 ../state/sites/*/s[pc]*.json");
    shop.workshop(|workshop, _| workshop.tidy()).unwrap();
    assert_eq!(
        shop.sh("find ../state/sites ../state/scratch ../state/rubbish -mindepth 1"),
        ""
    );
    assert_eq!(shop.git(&["worktree", "list"]).lines().count(), 2);
    assert!(used.has("mine"));
}

#[test]
fn an_install_cannot_change_the_hooks_or_settings_of_the_users_checkout() {
    let setup = r#"echo false > "$(git rev-parse --git-path hooks)/pre-push"
        git config --local core.hooksPath .husky; git config user.name Other; git describe --always --dirty > version"#;
    for options in ["", "--ref-format=reftable"] {
        let origin = Shop::new(&[(".gitignore", "version")]);
        origin.sh(&format!(
            "git tag -am First v1; git clone -q {options} . ../clone"
        ));
        let shop = Shop::at(origin.world().folder("clone")).with_setup(setup);
        let shared = || shop.sh("cat .git/config; ls .git/hooks");
        let before = shared();
        let task = shop.prepare("a");
        assert!(shop.said().contains("set up git hooks"));
        shop.replenish(1);
        assert_eq!(shared(), before);
        assert_eq!(task.read("version"), "v1\n");
        let common = task.git(&["rev-parse", "--git-common-dir"]);
        assert_eq!(common, shop.path().join(".git").to_str().unwrap());
    }
}
