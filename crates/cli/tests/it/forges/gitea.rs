//! The whole round, on a real Gitea.

use ibni_testforge::{Account, Gitea};
use ibni_testkit::Folder;
use serde_json::{Value, json};

use super::change;
use crate::support::{Ibni, PRICE_CHECK, text, world};

fn desk_on(gitea: &Gitea) -> (Account, Folder) {
    let shop = gitea.account("shop");
    let settings = json!({"verify": PRICE_CHECK}).to_string();
    let desk = shop.log_in(world()).repository(
        "desk",
        &[(".mexxi.json", &settings), ("price.txt", "250\n")],
    );
    shop.host("desk", &desk);
    (shop, desk)
}

fn clone_as(account: &Account, repository: &str) -> Folder {
    let world = account.log_in(world());
    world
        .folder("")
        .git(&["clone", "-q", &account.remote(repository), "desk"]);
    world.folder("desk")
}

#[test]
#[ignore = "full: needs gitea"]
fn on_gitea_from_a_draft_through_review_to_the_sweep() {
    let gitea = Gitea::start();
    let (shop, desk) = desk_on(&gitea);
    let api =
        |method, path: &str, body| shop.call(method, &format!("/repos/shop/desk{path}"), body);
    let task = desk.task("price");
    task.write("price.txt", "300\n").commit("Charge 300");
    task.ibni(&["verify"]).success();
    let draft = task.json(&["publish", "--draft", "--title", "Charge more"], 0);
    let (url, pull) = (text(&draft["url"]), api("GET", "/pulls/1", Value::Null));
    assert_eq!(pull["draft"], true);
    assert!(text(&pull["body"]).contains("**baseline** is missing"));

    api(
        "PATCH",
        "/pulls/1",
        json!({"body": text(&pull["body"]) + "\n\nAsk finance."}),
    );
    api("POST", "/issues/1/comments", json!({"body": "Make it 310"}));
    api(
        "POST",
        &format!("/statuses/{}", text(&draft["commit"])),
        json!({"context": "test", "state": "failure"}),
    );
    task.ibni(&["ci", "wait"]).exits(1).says("failed test");
    desk.ibni(&["prepare", "--pr", &url])
        .success()
        .says("Make it 310")
        .says(task.path().to_str().unwrap());

    let elsewhere = clone_as(&shop, "shop/desk");
    let resumed = elsewhere.json(&["prepare", "--pr", &url], 0);
    assert_eq!(
        (&resumed["rebuilt"], &resumed["checks"][0]["state"]),
        (&json!(true), &json!("failed"))
    );
    assert_eq!(text(&resumed["base"]), desk.git(&["rev-parse", "main"]));
    let rebuilt = elsewhere.world().folder(text(&resumed["path"]));
    assert_eq!(
        (rebuilt.step("done"), rebuilt.step("verify")),
        ("passed".into(), "missing".into())
    );
    let commit = change(&rebuilt, "310");
    assert_eq!(rebuilt.json(&["publish"], 0)["url"], url);
    let pull = api("GET", "/pulls/1", Value::Null);
    assert_eq!(
        (&pull["draft"], &pull["title"]),
        (&json!(false), &json!("Charge more"))
    );
    assert!(text(&pull["body"]).ends_with("Ask finance."));
    assert_eq!(
        api("GET", &format!("/commits/{commit}/status"), Value::Null)["state"],
        "success"
    );
    desk.ibni(&["prepare", "--pr", &url]).success();
    assert_eq!(task.read("price.txt"), "310\n");

    // With the squash changed by hand, only the forge can say that the task was merged.
    ibni_testkit::eventually("the new head", || {
        (api("GET", "/pulls/1", Value::Null)["head"]["sha"] == commit).then_some(())
    });
    shop.squash("shop/desk", 1);
    task.ibni(&["check"]).success();
    task.ibni(&["publish"]).exits(1).says("already merged");
    desk.sh(
        "git pull -q && echo 320 >price.txt && git commit -qa --amend --no-edit && git push -qf",
    );
    assert_eq!(
        desk.with_var("GITEA_TOKEN", "").json(&["sweep"], 0)["removed"],
        json!([])
    );
    assert_eq!(desk.json(&["sweep"], 0)["removed"][0]["task"], "price");
}

#[test]
#[ignore = "full: needs gitea"]
fn on_gitea_a_fork_pushes_to_itself_and_asks_upstream() {
    let gitea = Gitea::start();
    let (shop, desk) = desk_on(&gitea);
    let guest = gitea.account("guest");
    shop.call(
        "PUT",
        "/repos/shop/desk/collaborators/guest",
        json!({"permission": "read"}),
    );
    guest.call("POST", "/repos/shop/desk/forks", json!({}));
    let newest = desk.write("new.txt", "").commit("After the fork");
    desk.git(&["push", "-q"]);
    let fork = clone_as(&guest, "guest/desk");
    fork.git(&["remote", "add", "upstream", &guest.remote("shop/desk")]);
    let task = fork.task("price");
    assert_eq!(task.git(&["rev-parse", "HEAD"]), newest);
    let commit = change(&task, "300");
    let url = format!("{}/shop/desk/pulls/1", gitea.url());
    for _ in 0..2 {
        assert_eq!(task.json(&["publish"], 0)["url"], url);
    }
    assert_eq!(
        (task.pushed("agent/price"), desk.pushed("agent/price")),
        (Some(commit), None)
    );
    assert_eq!(fork.json(&["prepare", "--pr", &url], 0)["task"], "price");
}
