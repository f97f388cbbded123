use std::time::{Duration, Instant, SystemTime};

use ibni_publish::forge::{Connection, ForgeError, ForgeKind};
use ibni_testforge::{Fault, Reply, Server, TOKEN};
use serde_json::json;

use crate::support::{Work, connection, github, gitlab, open};

#[test]
fn reads_are_tried_again_and_limits_are_waited_out() {
    for (fake, forge) in [github(), gitlab()] {
        let limited = Fault::Answer(Reply::new(429, "").header("retry-after", 1));
        for fault in [Fault::Answer(Reply::new(503, "")), Fault::CutReply, limited] {
            fake.server.fail("GET", "desk", fault);
        }
        let started = Instant::now();
        assert_eq!(forge.parent().unwrap(), None);
        assert!(started.elapsed() >= Duration::from_secs(1));
        (0..4).for_each(|_| fake.server.fail("GET", "desk", Fault::Drop));
        assert!(
            forge
                .parent()
                .unwrap_err()
                .to_string()
                .contains("got no answer")
        );
    }
}

#[test]
fn a_long_limit_is_an_error_that_says_how_long() {
    let (fake, forge) = github();
    let reset = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3000;
    let spent = Reply::new(403, "")
        .header("x-ratelimit-remaining", 0)
        .header("x-ratelimit-reset", reset);
    fake.server.fail("GET", "desk", Fault::Answer(spent));
    assert!(matches!(
        forge.parent(),
        Err(ForgeError::RateLimited {
            seconds: 2000..=3000
        })
    ));
    assert_eq!(fake.server.exchanges().len(), 1);
}

#[test]
fn a_wait_can_be_cancelled() {
    let server = Server::start(|_| {
        Reply::new(
            403,
            json!({"message": "You have exceeded a secondary rate limit"}),
        )
    });
    let to = connection(ForgeKind::GitHub, &server);
    to.cancel.cancel();
    assert!(matches!(open(to).parent(), Err(ForgeError::Cancelled)));
}

#[test]
fn a_refusal_names_the_fix_and_never_the_token() {
    let server = Server::start(|request| {
        Reply::new(
            401,
            json!({"message": format!("bad \x1b[2J{}", request.headers["authorization"])}),
        )
    });
    let said = open(connection(ForgeKind::GitLab, &server))
        .parent()
        .unwrap_err()
        .to_string();
    assert!(
        said.contains("bad Bearer [redacted]; the token is wrong"),
        "{said}"
    );
    assert_eq!(server.exchanges().len(), 1);
}

#[test]
fn a_page_that_is_no_list_is_not_an_empty_one() {
    for body in ["<html>Sign in</html>", "", "{}"] {
        let server = Server::start(move |_| Reply::new(200, body));
        let forge = open(connection(ForgeKind::GitHub, &server));
        assert!(
            matches!(
                forge.checks(&"c".into(), None),
                Err(ForgeError::Unexpected { .. })
            ),
            "{body}"
        );
    }
}

#[test]
fn the_token_follows_no_link_or_redirect_off_the_forge() {
    let elsewhere = Server::start(|_| Reply::new(200, "[]"));
    let (fake, forge) = github();
    let away = || Fault::Answer(Reply::new(307, "").header("location", elsewhere.url()));
    let link = Reply::new(200, "[]").header(
        "link",
        format!("<{}/a?page=2>; rel=\"next\"", elsewhere.url()),
    );
    fake.server
        .fail("GET", "/issues/1/comments", Fault::Answer(link));
    fake.server.fail("GET", "/reviews", away());
    forge.comments(1).unwrap();
    assert_eq!(
        fake.server.requests("GET", "/issues/1/comments")[1].query["page"],
        "2"
    );
    fake.server.fail("POST", "/pulls", away());
    assert!(
        Work::new()
            .publish(&*forge)
            .unwrap_err()
            .to_string()
            .contains("it redirects to")
    );
    let seen = elsewhere.exchanges();
    assert_eq!(seen.len(), 1);
    assert!(!format!("{seen:?}").contains(TOKEN));
}

#[test]
fn a_renamed_repository_is_followed() {
    let (fake, _) = github();
    let moved = Reply::new(301, "").header("location", "/api/v3/repos/guest/desk");
    fake.server.fail("GET", "/old/name", Fault::Answer(moved));
    let forge = open(Connection {
        source: "old/name".into(),
        ..connection(ForgeKind::GitHub, &fake.server)
    });
    assert_eq!(forge.parent().unwrap().as_deref(), Some("shop/desk"));
}
