//! The client and the fakes, held against each forge's own description of its API.

use std::sync::Arc;

use ibni_publish::forge::{ForgeKind, Proposal};
use ibni_testforge::{ApiDescription, Reply, Server};
use ibni_testkit::World;
use serde_json::json;

use crate::ci::{actions, job, pipeline, report, status, workflow};
use crate::submit::{add_github_comments, add_gitlab_notes, without_attachments};
use crate::support::{BRANCH, COMMIT, Work, connection, github, gitlab, open};

#[test]
#[ignore = "full: needs the npm registry"]
fn github_is_spoken_as_it_is_described() {
    let folder = World::new().folder("api");
    let api = Arc::new(ApiDescription::github(&folder));
    let storage = Server::start(|_| Reply::new(200, "log"));
    let (fake, forge) = github();
    fake.state().log = storage.url();
    without_attachments(&fake);
    let mut work = Work::new();
    for draft in [true, false] {
        work.draft = draft;
        work.publish(&*forge).unwrap();
    }
    add_github_comments(&fake);
    forge.comments(1).unwrap();
    actions(
        &fake,
        vec![workflow(1, "push", None)],
        vec![job(1, "test", Some("failure"))],
    );
    report(&*forge);

    let (graphql, rest): (Vec<_>, Vec<_>) = (fake.server.exchanges().into_iter())
        .partition(|(request, _)| request.path == "/api/graphql");
    let faults: Vec<_> = rest
        .iter()
        .flat_map(|exchange| api.faults(exchange))
        .collect();
    assert_eq!(faults, [""; 0]);
    let mut wrong = fake.server.requests("POST", "/pulls").remove(0);
    wrong.body = json!({"title": 1, "source": "a", "base": "b"})
        .to_string()
        .into();
    assert_eq!(api.faults(&(wrong, None)).len(), 3);

    let queries: Vec<_> = graphql
        .iter()
        .map(|(request, _)| request.json()["query"].clone())
        .collect();
    assert_eq!(queries.len(), 2);
    folder.write("check.mjs", format!(
        "import {{ validate }} from '@octokit/graphql-schema';\nconsole.log({}.flatMap(query => validate(query)).join());",
        json!(queries)
    ));
    assert_eq!(
        folder
            .sh("npm install --silent --prefix . @octokit/graphql-schema@16.0.0 && node check.mjs"),
        ""
    );

    // The fake's replies are sparse, so the client also reads the description's own examples.
    let examples = Server::start(move |request| Reply::new(200, api.example(request).unwrap()));
    let forge = open(connection(ForgeKind::GitHub, &examples));
    let proposal = Proposal {
        branch: BRANCH,
        target: "main",
        title: "Add tax",
        body: "",
        draft: false,
    };
    assert_eq!(
        forge.create(&proposal).unwrap().number,
        forge.pull(1).unwrap().number
    );
    assert_eq!(forge.pulls_from("new-topic", true).unwrap().len(), 1);
    assert_eq!(forge.comments(1).unwrap().len(), 3);
    assert!(forge.checks(&COMMIT.into(), None).unwrap().len() >= 3);
    assert!(forge.parent().unwrap().is_some());
}

#[test]
#[ignore = "file: needs GitLab's API description at IBNI_TEST_GITLAB_API"]
fn gitlab_is_spoken_as_it_is_described() {
    let file = std::env::var("IBNI_TEST_GITLAB_API")
        .expect("IBNI_TEST_GITLAB_API must name GitLab's description; see docs/pull-requests.md");
    let api = ApiDescription::gitlab(&World::new().folder("api"), &file);
    let (fake, forge) = gitlab();
    let mut work = Work::new().with_picture("/", "after");
    for draft in [true, false] {
        work.draft = draft;
        work.publish(&*forge).unwrap();
    }
    let mut from_fork = connection(ForgeKind::GitLab, &fake.server);
    from_fork.source = "guest/desk".into();
    let fork = open(from_fork);
    assert!(fork.parent().unwrap().is_some());
    work.publish(&*fork).unwrap();
    forge.pull(2).unwrap();
    add_gitlab_notes(&fake);
    forge.comments(1).unwrap();
    let mut state = fake.state();
    let merged = pipeline(1, "merge", "refs/merge-requests/1/merge", "failed");
    state.list("/pipelines", [merged]);
    state.list(
        "/statuses",
        ["a", "b", "c"].map(|name| status(1, name, "failed", false)),
    );
    state.list("/commits/merge", [json!({"parent_ids": [COMMIT]})]);
    state.log = "expected 275".into();
    drop(state);
    assert!(report(&*forge).checks[0].log_tail.is_some());

    let exchanges = fake.server.exchanges();
    let faults: Vec<_> = exchanges.iter().flat_map(|one| api.faults(one)).collect();
    assert_eq!(faults, [""; 0]);
    let mut wrong = fake.server.requests("POST", "/merge_requests").remove(0);
    wrong.body = json!({"title": 1, "head": "a", "target_branch": "b"})
        .to_string()
        .into();
    assert_eq!(api.faults(&(wrong, None)).len(), 3);
}
