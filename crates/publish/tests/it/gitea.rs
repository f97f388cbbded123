use ibni_process::{Containment, Env, Redactor, Scope};
use ibni_publish::forge::{Connection, ForgeKind, Locator, PullState, Site};
use ibni_publish::{Ci, CiState, Record};
use ibni_testforge::{Gitea, Runner};
use ibni_testkit::World;
use serde_json::{Value, json};

use crate::support::{BRANCH, Work, open};

#[test]
#[ignore = "full: needs gitea"]
fn a_private_pull_request_from_draft_to_squash() {
    let gitea = Gitea::start();
    let (shop, reviewer) = (gitea.account("shop"), gitea.account("reviewer"));
    let world = shop.log_in(World::new());
    let desk = world.repository("desk", &[("tax.js", "0\n")]);
    shop.host("desk", &desk);
    shop.call(
        "PUT",
        "/repos/shop/desk/collaborators/reviewer",
        json!({"permission": "write"}),
    );
    // Other pull requests, so that ours is not on the first page.
    let others = ["a", "b", "c"];
    desk.write("tax.js", "10\n").commit("Add tax");
    for branch in others.into_iter().chain([BRANCH]) {
        desk.git(&[
            "push",
            "--quiet",
            "origin",
            &format!("HEAD:refs/heads/{branch}"),
        ]);
    }

    let env = Env::from_iter(world.vars());
    let scope = Scope::open(world.path("scopes"), Containment::ProcessGroup).unwrap();
    let locator = Locator {
        env: &env,
        scope: &scope,
        kind: None,
    };
    let forge = locator
        .connect(&shop.remote("shop/desk"))
        .unwrap()
        .unwrap()
        .open(&env);
    let hostile = "@reviewer <img src=x> [a](b) #1 :tada:";
    let mut work = Work::new()
        .with_tests([hostile.into()])
        .with_picture("/", "one");
    work.facts
        .journal
        .0
        .push(work.facts.journal.define_done([hostile], false));
    (work.commit, work.draft) = (desk.git(&["rev-parse", "HEAD"]).into(), true);
    let first = work.publish(&*forge).unwrap();
    assert!(
        first.notes.is_empty() && forge.pull(1).unwrap().draft,
        "{:?}",
        first.notes
    );
    for head in others {
        shop.call(
            "POST",
            "/repos/shop/desk/pulls",
            json!({"title": head, "head": head, "base": "main"}),
        );
    }

    let mut work = work.with_picture("/", "two");
    work.draft = false;
    let second = work.publish(&*forge).unwrap();
    let pull = forge.pull(1).unwrap();
    assert_eq!(
        (&second.url, pull.draft, &pull.body),
        (&first.url, false, &second.body)
    );
    assert_eq!(Record::of(&pull.body).unwrap().criteria[0].text, hostile);
    let assets = shop.call("GET", "/repos/shop/desk/issues/1/assets", Value::Null);
    assert_eq!(
        assets.as_array().unwrap().len(),
        2,
        "the old picture is gone"
    );
    let picture = assets[1]["browser_download_url"].as_str().unwrap();
    assert!(pull.body.contains(picture) && reviewer.fetch(picture).1.ends_with(b"two"));
    let mut stranger = reviewer.clone();
    stranger.token.clear();
    assert!(!stranger.fetch(picture).1.ends_with(b"two"));
    let mentions = reviewer.call(
        "GET",
        "/repos/shop/desk/issues?mentioned_by=reviewer",
        Value::Null,
    );
    assert_eq!(mentions, json!([]));

    reviewer.call(
        "POST",
        "/repos/shop/desk/issues/1/comments",
        json!({"body": "Why 10?"}),
    );
    for event in ["COMMENT", "COMMENT", "REQUEST_CHANGES"] {
        let on_line = json!([{"path": "tax.js", "new_position": 1, "body": "Name it"}]);
        reviewer.call(
            "POST",
            "/repos/shop/desk/pulls/1/reviews",
            json!({"event": event, "body": "See", "comments": on_line}),
        );
    }
    let comments = forge.comments(1).unwrap();
    assert_eq!(
        (comments.len(), &*comments[0].author),
        (7, "reviewer"),
        "{comments:?}"
    );
    assert!(comments.iter().any(|one| one.requests_changes));
    assert!(
        comments
            .iter()
            .any(|one| (one.file.as_deref(), one.line) == (Some("tax.js"), Some(1)))
    );

    let ci = Ci {
        forge: &*forge,
        commit: &work.commit,
        pull: Some(1),
    };
    assert_eq!(
        forge.checks(&work.commit, None).unwrap()[0].name,
        "ibni/evidence"
    );
    assert_eq!(ci.report(&work.redactor).unwrap().state, CiState::None);
    for (state, expected) in [
        ("pending", CiState::Pending),
        ("failure", CiState::Failed),
        ("skipped", CiState::None),
        ("success", CiState::Green),
    ] {
        let status = json!({"context": "CI / test (push)", "state": state});
        shop.call(
            "POST",
            &format!("/repos/shop/desk/statuses/{}", work.commit),
            status,
        );
        assert_eq!(ci.report(&work.redactor).unwrap().state, expected);
        assert_eq!(ci.cite("test").unwrap().is_some(), state == "success");
    }

    shop.squash("shop/desk", 1);
    let merged = forge.pulls_from(BRANCH, false).unwrap();
    assert_eq!(
        (merged[0].state, &merged[0].head),
        (PullState::Merged, &work.commit)
    );
}

#[test]
#[ignore = "full: needs gitea"]
fn a_failed_job_comes_with_its_page_and_the_end_of_its_own_log() {
    const WORKFLOW: &str = "name: CI\non: push\njobs:\n  test:\n    runs-on: here\n    steps:\n      - run: npm test\n";
    let gitea = Gitea::start();
    let (shop, guest) = (gitea.account("shop"), gitea.account("guest"));
    let world = shop.log_in(World::new());
    // The second repository's first run is the server's second.
    for (name, reader) in [("desk", &guest), ("till", &shop)] {
        let checkout = world.repository(name, &[(".gitea/workflows/ci.yml", WORKFLOW)]);
        shop.host(name, &checkout);
        let repository = format!("shop/{name}");
        let invite = format!("/repos/{repository}/collaborators/guest");
        shop.call("PUT", &invite, json!({"permission": "write"}));
        let failure = format!("{name} is wrong\n  ❌  Failure - Main npm test");
        let log = format!("{failure}\n{}", "cleaning up\n".repeat(500));
        Runner::register(&shop, &repository).fail_next(&log);

        let site = Site::new(ForgeKind::Gitea, gitea.url());
        let ci = Ci {
            forge: &*open(Connection::new(site, &repository, &reader.token)),
            commit: &checkout.git(&["rev-parse", "HEAD"]).into(),
            pull: None,
        };
        let failed = ci.report(&Redactor::default()).unwrap().checks.remove(0);
        assert_eq!(failed.log_tail, Some(failure));
        let page = failed.check.url.unwrap();
        assert!(page.starts_with(&format!("{}/{repository}/actions/runs/", gitea.url())));
    }
}
