//! Opening a pull request, and taking one up.

use ibni_testforge::{Fake, Fault, Reply, TOKEN};
use serde_json::json;

use super::{change, on_fake, on_github};
use crate::support::{Ibni, PRICE_CHECK, shop};

#[test]
fn a_publish_that_failed_is_finished_by_the_next_with_one_pull_request() {
    for (fake, kind, path) in [
        (Fake::github(), "github", "/pulls"),
        (Fake::gitlab(), "gitlab", "/merge_requests"),
    ] {
        let task = on_fake(&fake, json!({"verify": PRICE_CHECK, "forge": kind})).task("price");
        let commit = change(&task, "300");
        let summary = format!(
            "Mugs cost more; see {}/price.txt.\n\n## Risk\nLow, says {TOKEN}.\n\n## Decide\nRound it?",
            task.path().display()
        );
        let dry = task.piped(&["publish", "--dry-run", "--summary", "-"], &summary);
        dry.success().says("see price.txt.").says("- [ ] Docs");
        assert!(fake.server.exchanges().is_empty() && task.pushed("agent/price").is_none());

        fake.server.fail(
            "POST",
            path,
            Fault::Answer(Reply::new(403, json!({"message": "No"}))),
        );
        task.piped(&["publish", "--summary", "-"], &summary)
            .exits(3)
            .says("the commit is pushed");
        assert_eq!(task.pushed("agent/price"), Some(commit));
        fake.server.fail("POST", path, Fault::LoseReply);
        let published = task.json(&["publish"], 0);
        assert_eq!(published["merge_call"], "needs_decision");

        change(&task, "310");
        assert_eq!(task.json(&["publish"], 0)["url"], published["url"]);
        let pulls = fake.state().pulls.clone();
        assert_eq!((pulls.len(), &*pulls[0].title), (1, "Charge 300"));
        for words in [
            "> Mugs cost more; see price.txt.",
            "**Decide:** Round it?",
            "## Risk\n\nLow, says `[redacted]`.",
        ] {
            assert!(
                pulls[0].body.contains(words),
                "{words} in {}",
                pulls[0].body
            );
        }
    }
}

#[test]
fn with_no_token_nothing_is_pushed_unless_that_is_all_that_is_wanted() {
    let (_fake, desk) = on_github();
    let task = desk.task("price").with_var("GH_ENTERPRISE_TOKEN", "");
    let commit = change(&task, "300");
    task.ibni(&["publish"])
        .exits(3)
        .says("GH_ENTERPRISE_TOKEN")
        .says("--no-pr");
    task.ibni(&["doctor"]).says("there is no token");
    assert_eq!(task.pushed("agent/price"), None);
    task.ibni(&["publish", "--no-pr"])
        .success()
        .says("> Charge 300\n")
        .never_says("Signed-off");
    assert_eq!(task.pushed("agent/price"), Some(commit));
}

#[test]
fn a_pull_request_elsewhere_is_not_contacted_or_taken_up() {
    let (fake, desk) = on_github();
    desk.ibni(&["prepare", "--pr", "12"])
        .exits(2)
        .says("not the address");
    let elsewhere = format!("{}/other/repository/pull/1", fake.server.url());
    desk.ibni(&["prepare", "--pr", &elsewhere])
        .exits(2)
        .says("no remote here");
    assert!(fake.server.exchanges().is_empty());
    fake.state().pulls.push(ibni_testforge::Pull {
        branch: "agent/x".into(),
        from_fork: true,
        ..Default::default()
    });
    desk.ibni(&[
        "prepare",
        "--pr",
        &format!("{}/shop/desk/pull/1", fake.server.url()),
    ])
    .exits(2)
    .says("another repository");
}

#[test]
fn the_verify_command_is_shown_as_one_piece_of_code() {
    let command = "test -s price.txt && ! grep -q '[a-z]' *.txt || exit $?";
    let task = shop(command).task("price");
    change(&task, "300");
    task.ibni(&["publish", "--dry-run"])
        .success()
        .says(&format!(
            "**baseline** passed before the change: `{command}`"
        ))
        .says(&format!("**verify** passed: `{command}`\n"));
}
