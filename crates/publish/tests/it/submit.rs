use ibni_publish::forge::{Connection, ForgeKind, Patience, PullState};
use ibni_publish::{SubmitError, Summary};
use ibni_testforge::{Fake, Fault, Pull, Reply};
use serde_json::json;

use crate::support::{BRANCH, COMMIT, Work, connection, github, gitlab, open};

#[test]
fn a_draft_becomes_the_same_pull_request_ready() {
    for (fake, forge) in [github(), gitlab()] {
        let mut work = Work::new().with_picture("/", "one");
        work.draft = true;
        let first = work.publish(&*forge).unwrap();
        assert!(first.created && first.notes.is_empty() && fake.state().pulls[0].draft);
        assert_eq!(fake.state().pulls[0].body.matches("![").count(), 2);

        fake.state().pulls[0].body += "\n\nA reviewer's note.";
        let mut work = work.with_picture("/", "two");
        work.draft = false;
        let second = work.publish(&*forge).unwrap();
        assert_eq!((second.created, &second.url), (false, &first.url));
        let pulls = fake.state().pulls.clone();
        assert_eq!(
            (pulls.len(), pulls[0].draft, &*pulls[0].title),
            (1, false, "Add tax")
        );
        assert!(pulls[0].body.ends_with("A reviewer's note."));
        let uploads = ["/assets", "/uploads"].map(|end| fake.server.requests("POST", end).len());
        assert_eq!(
            uploads.iter().sum::<usize>(),
            3,
            "the unchanged picture goes up once"
        );
        let status = fake.server.requests("POST", COMMIT).pop().unwrap().json();
        assert_eq!(
            [&status["state"], &status["target_url"]],
            ["success", &first.url]
        );
    }
}

#[test]
fn a_persons_title_stands_until_the_author_gives_a_new_one() {
    let (fake, forge) = github();
    let mut work = Work::new();
    work.publish(&*forge).unwrap();
    fake.state().pulls[0].title = "Tax, at last".into();
    work.summary = Summary::parse("Other words.");
    work.publish(&*forge).unwrap();
    assert_eq!(fake.state().pulls[0].title, "Tax, at last");
    work.title = "Add tax and duty".into();
    work.publish(&*forge).unwrap();
    assert_eq!(fake.state().pulls[0].title, "Add tax and duty");
}

#[test]
fn a_failure_at_any_request_is_finished_by_the_next_publish() {
    let forges = [
        (ForgeKind::GitHub, Fake::github as fn() -> Fake),
        (ForgeKind::GitLab, Fake::gitlab),
    ];
    let work = Work::new().with_picture("/", "after");
    for (kind, start) in forges {
        let impatient = |fake: &Fake| {
            open(Connection {
                patience: Patience::NONE,
                ..connection(kind, &fake.server)
            })
        };
        let clean = start();
        work.publish(&*impatient(&clean)).unwrap();
        for (request, _) in clean.server.exchanges() {
            for fault in [
                Fault::Drop,
                Fault::LoseReply,
                Fault::CutReply,
                Fault::Answer(Reply::new(502, "<html>")),
            ] {
                let fake = start();
                fake.server
                    .fail(&request.method, &request.path, fault.clone());
                let forge = impatient(&fake);
                work.publish(&*forge)
                    .or_else(|_| work.publish(&*forge))
                    .unwrap();
                let pulls = fake.state().pulls.clone();
                let at = format!("{fault:?} at {} {}", request.method, request.path);
                assert_eq!(
                    (pulls.len(), pulls[0].body.matches("![").count()),
                    (1, 2),
                    "{at}"
                );
                let posted = fake.server.exchanges().pop().unwrap();
                assert!(
                    posted.0.path.ends_with(COMMIT) && posted.1.is_some(),
                    "{at}"
                );
            }
        }
    }
}

#[test]
fn a_fork_opens_its_own_pull_request_upstream() {
    for (kind, fake) in [
        (ForgeKind::GitHub, Fake::github()),
        (ForgeKind::GitLab, Fake::gitlab()),
    ] {
        fake.state().pulls.push(Pull {
            branch: BRANCH.into(),
            target: "main".into(),
            ..Pull::default()
        });
        let refused = Fault::Answer(Reply::new(404, json!({"message": "Not Found"})));
        fake.server.fail("POST", "/assets", refused.clone());
        fake.server.fail("POST", COMMIT, refused);
        let forge = open(Connection {
            source: "guest/desk".into(),
            ..connection(kind, &fake.server)
        });
        assert_eq!(forge.parent().unwrap().as_deref(), Some("shop/desk"));
        let sent = Work::new()
            .with_picture("/", "after")
            .publish(&*forge)
            .unwrap();
        assert_eq!(
            sent.notes,
            ["no commit status was set; the forge said: Not Found"]
        );
        assert!(
            fake.state().pulls[0].body.is_empty(),
            "the namesake branch is another's"
        );
        assert_eq!(forge.pull(2).unwrap().source.as_deref(), Some("guest/desk"));
        assert_eq!(
            sent.body.contains("/guest/desk/blob/"),
            kind == ForgeKind::GitHub
        );
    }
}

/// Publishes twice as on Enterprise, which takes no attachments.
pub(crate) fn without_attachments(fake: &Fake) -> String {
    let mut to = connection(ForgeKind::GitHub, &fake.server);
    to.site.uploads = None;
    let forge = open(to);
    Work::new()
        .with_picture("/", "one")
        .publish(&*forge)
        .unwrap();
    Work::new()
        .with_picture("/", "two")
        .publish(&*forge)
        .unwrap()
        .body
}

#[test]
fn without_attachments_pictures_go_on_a_branch_that_only_grows() {
    let fake = Fake::github();
    let body = without_attachments(&fake);
    let sent = |method, end| fake.server.requests(method, end).pop().unwrap().json();
    let first = sent("POST", "/git/refs");
    assert_eq!(first["ref"], "refs/heads/ibni-pictures");
    assert_eq!(
        sent("POST", "/git/commits")["parents"],
        json!([first["sha"]])
    );
    let second = sent("PATCH", "/ibni-pictures");
    assert_eq!(second["force"], false);
    for commit in [&first["sha"], &second["sha"]] {
        assert!(body.contains(&format!(
            "/shop/desk/blob/{}/ibni-",
            commit.as_str().unwrap()
        )));
    }
}

#[test]
fn a_plan_without_drafts_gets_a_prefix() {
    let (fake, forge) = github();
    let no = json!({"message": "Validation Failed", "errors": [{"message": "Draft pull requests are not supported in this repository."}]});
    fake.server
        .fail("POST", "/pulls", Fault::Answer(Reply::new(422, no)));
    let mut work = Work::new();
    work.draft = true;
    work.publish(&*forge).unwrap();
    assert_eq!(fake.state().pulls[0].title, "Draft: Add tax");
    work.draft = false;
    work.publish(&*forge).unwrap();
    assert_eq!(fake.state().pulls[0].title, "Add tax");
}

#[test]
fn a_template_cannot_make_gitlab_merge() {
    let (fake, forge) = gitlab();
    let mut work = Work::new();
    work.template = Some("/label ~tax\n/merge");
    work.publish(&*forge).unwrap();
    let pull = fake.state().pulls[0].clone();
    assert!(!pull.merged && pull.body.contains("\n/label ~tax\n"));
}

#[test]
fn what_a_person_settled_or_retargeted_is_left_alone() {
    for (fake, forge) in [github(), gitlab()] {
        let pull = Pull {
            branch: BRANCH.into(),
            target: "release".into(),
            head: COMMIT.into(),
            ..Pull::default()
        };
        fake.state().pulls.push(pull.clone());
        assert!(matches!(
            Work::new().publish(&*forge),
            Err(SubmitError::OtherTarget { .. })
        ));
        fake.state().pulls[0] = Pull {
            closed: true,
            merged: true,
            ..pull
        };
        assert!(matches!(
            Work::new().publish(&*forge),
            Err(SubmitError::Settled { merged: true, .. })
        ));
        assert_eq!(forge.pull(1).unwrap().state, PullState::Merged);
        assert!(
            fake.server
                .exchanges()
                .iter()
                .all(|(request, _)| request.method == "GET")
        );
    }
}

pub(crate) fn add_github_comments(fake: &Fake) {
    let said = |n: u32| json!({"id": n, "user": {"login": "reviewer"}, "body": format!("Point {n}"), "created_at": format!("2026-01-0{n}T00:00:00Z")});
    let mut state = fake.state();
    state.list("/issues/1/comments", [said(1), said(2), said(5)]);
    state.list("/pulls/1/comments", [json!({"id": 9, "user": null, "body": "Here", "path": "tax.js", "line": 3, "created_at": "2026-01-03T00:00:00Z"})]);
    state.list("/reviews", [
        json!({"id": 6, "user": null, "body": "", "state": "CHANGES_REQUESTED", "submitted_at": "2026-01-04T00:00:00Z"}),
        json!({"id": 7, "user": null, "body": "", "state": "APPROVED"}),
        json!({"id": 8, "user": null, "body": "Unsent", "state": "PENDING"}),
    ]);
}

pub(crate) fn add_gitlab_notes(fake: &Fake) {
    let note = |body, system| json!({"body": body, "system": system, "author": {"username": "reviewer"}, "created_at": "", "resolved": true, "position": {"new_path": "tax.js", "new_line": 3}});
    fake.state().list(
        "/notes",
        [
            note("added 1 commit", true),
            note("One", false),
            note("Two", false),
        ],
    );
}

#[test]
fn comments_come_from_every_page_in_order() {
    let (fake, forge) = github();
    add_github_comments(&fake);
    let comments = forge.comments(1).unwrap();
    let bodies: Vec<_> = comments.iter().map(|comment| &*comment.body).collect();
    assert_eq!(bodies, ["Point 1", "Point 2", "Here", "", "Point 5"]);
    assert_eq!(
        (comments[2].line, comments[3].requests_changes),
        (Some(3), true)
    );

    let (fake, forge) = gitlab();
    add_gitlab_notes(&fake);
    let comments = forge.comments(1).unwrap();
    assert_eq!(
        (
            comments.len(),
            comments[1].resolved,
            comments[1].file.as_deref()
        ),
        (2, true, Some("tax.js"))
    );
}
