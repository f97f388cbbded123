use ibni_git::Push;
use ibni_testkit::World;

use crate::open;

#[test]
fn finds_the_default_branch_whatever_it_and_the_remote_are_called() {
    let world = World::new();
    let source = world.repository("source", &[("a", "1")]);
    source.git(&["branch", "-m", "stable"]);
    assert_eq!(
        open(&source).default_target().unwrap().reference(),
        "refs/heads/stable"
    );

    source.git(&["branch", "main"]);
    source.git(&["clone", "-q", "-o", "upstream", ".", "../clone"]);
    let clone = open(&world.folder("clone"));
    assert_eq!(
        clone.default_target().unwrap().reference(),
        "refs/remotes/upstream/stable"
    );
    let view = clone.ask_remote("upstream", &["main", "absent"]).unwrap();
    assert_eq!(view.default_branch.as_deref(), Some("stable"));
    assert_eq!(view.branches.keys().collect::<Vec<_>>(), ["main", "stable"]);
}

#[test]
fn a_shallow_clone_is_deepened_to_the_merge_base() {
    let world = World::new();
    let source = world.repository("source", &[("a", "1")]);
    let fork = source.commit("Fork");
    source.sh("git checkout -qb work; git commit -qm w --allow-empty; git checkout -q main; git commit -qm m --allow-empty");
    source.sh("git clone -q --depth 1 --no-single-branch -b work file://$PWD ../clone");
    let clone = open(&world.folder("clone"));
    let base = clone.base_with(
        &clone.head().unwrap().unwrap(),
        &clone.default_target().unwrap(),
    );
    assert_eq!(base.unwrap(), Some(fork.into()));
}

#[test]
fn a_push_sends_only_the_named_commit_and_shows_the_hook_a_branch() {
    let shop = World::new().project("shop", &[("a", "1")]);
    shop.sh("git checkout -qb work; git config push.followTags true; git config remote.origin.mirror true");
    shop.script(
        ".git/hooks/pre-push",
        "cat > ../seen; git config core.hooksPath >> ../seen; true",
    );
    let cleared = shop.commit("Cleared").into();
    let later = shop.commit("Later");
    shop.git(&["tag", "-a", "-m", "v1", "v1"]);
    let repo = open(&shop);

    let error = repo
        .push(Push {
            remote: "origin",
            branch: "work",
            commit: &cleared,
        })
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("moved after the gate cleared it"),
        "{error}"
    );
    assert_eq!(shop.pushed("work"), None);

    repo.push(Push {
        remote: "origin",
        branch: "work",
        commit: &later.as_str().into(),
    })
    .unwrap();
    assert_eq!(
        shop.read("../seen"),
        format!(
            "refs/heads/work {later} refs/heads/work {}\n",
            "0".repeat(40)
        )
    );
    assert_eq!(shop.pushed("work"), Some(later));
    assert_eq!(shop.git(&["ls-remote", "--tags", "origin"]), "");
}
