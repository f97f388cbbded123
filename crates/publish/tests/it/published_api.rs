//! The client and the fake, held against GitHub's own descriptions of its API.

use std::sync::Arc;

use ibni_publish::forge::{ForgeKind, Proposal};
use ibni_testforge::{ApiDescription, Reply, Server};
use ibni_testkit::World;
use serde_json::json;

use crate::ci::{actions, job, report, workflow};
use crate::submit::{add_github_comments, without_attachments};
use crate::support::{BRANCH, COMMIT, Work, connection, github, open};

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
