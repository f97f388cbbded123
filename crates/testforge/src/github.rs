//! GitHub's answers.

use serde_json::{Value, json};

use crate::fake::{page, refusal, text};
use crate::{Pull, Reply, Request, State};

pub(crate) fn answer(state: &mut State, request: &Request) -> Option<Reply> {
    let body = request.json();
    let (owner, path) = match request.path.as_str() {
        "/api/graphql" => {
            let number: usize = text(&body["variables"]["id"])
                .strip_prefix("PR_")?
                .parse()
                .ok()?;
            state.pulls[number - 1].draft = text(&body["query"]).contains("ToDraft");
            return Some(Reply::new(200, json!({"data": {}})));
        }
        "/user-attachments/assets" => {
            let url = format!(
                "{}/user-attachments/assets/{}",
                request.origin(),
                state.new_id()
            );
            return Some(Reply::new(201, json!({"url": url})));
        }
        path => path.strip_prefix("/api/v3/repos/")?.split_once("/desk")?,
    };
    let segments: Vec<_> = path.split('/').skip(1).collect();
    let list = |field| page(request, state.items(request), field);
    Some(match (request.method.as_str(), &segments[..]) {
        ("GET", []) => {
            let mut repository = json!({"id": 1, "default_branch": "main"});
            if owner == "guest" {
                repository["parent"] = json!({"full_name": "shop/desk"});
            }
            Reply::new(200, repository)
        }
        (_, ["pulls"] | ["pulls", _]) => pulls(state, request, segments.get(1))?,
        ("GET", ["issues" | "pulls", _, "comments" | "reviews"]) => list(None),
        ("GET", ["commits", _, "check-runs"]) => list(Some("check_runs")),
        ("GET", ["commits", _, "status"]) => list(Some("statuses")),
        ("GET", ["actions", "runs"]) => list(Some("workflow_runs")),
        ("GET", ["actions", "jobs", _, "logs"]) => {
            Reply::new(302, "").header("location", state.log.clone())
        }
        ("POST", ["statuses", _]) => Reply::new(201, json!({"context": body["context"]})),
        ("POST", ["git", "blobs" | "trees" | "commits"]) => {
            Reply::new(201, json!({"sha": state.new_id()}))
        }
        ("GET", ["git", "ref", ..]) => Reply::new(
            200,
            json!({"object": {"sha": state.pictures_tip.as_ref()?}}),
        ),
        (method, ["git", "refs", ..]) => {
            state.pictures_tip = Some(text(&body["sha"]));
            let status = if method == "POST" { 201 } else { 200 };
            Reply::new(status, json!({"object": {"sha": body["sha"]}}))
        }
        _ => return None,
    })
}

fn pulls(state: &mut State, request: &Request, number: Option<&&str>) -> Option<Reply> {
    let body = request.json();
    let shown = |state: &State, number: usize| pull(request, number, &state.pulls[number - 1]);
    if let Some(number) = number {
        let number: usize = number.parse().ok()?;
        let pull = state.pulls.get_mut(number - 1)?;
        for (name, field) in [("title", &mut pull.title), ("body", &mut pull.body)] {
            if let Some(new) = body[name].as_str() {
                *field = new.to_owned();
            }
        }
        return Some(Reply::new(200, shown(state, number)));
    }
    if request.method == "GET" {
        let all = (1..=state.pulls.len()).rev().map(|n| shown(state, n));
        let wanted = |pull: &Value| {
            pull["head"]["label"] == request.query["head"]
                && pull["state"] == request.query["state"]
        };
        return Some(page(request, all.filter(wanted).collect(), None));
    }
    let (owner, branch) = body["head"].as_str()?.split_once(':')?;
    let opened = state.open(Pull {
        title: text(&body["title"]),
        body: text(&body["body"]),
        branch: branch.to_owned(),
        target: text(&body["base"]),
        from_fork: owner == "guest",
        draft: body["draft"] == true,
        ..Pull::default()
    });
    Some(match opened {
        Some(number) => Reply::new(201, shown(state, number)),
        None => refusal(422, "Validation Failed"),
    })
}

fn pull(request: &Request, number: usize, pull: &Pull) -> Value {
    let end = |owner: &str, branch: &str| {
        json!({
            "ref": branch,
            "label": format!("{owner}:{branch}"),
            "sha": pull.head,
            "repo": {"full_name": format!("{owner}/desk")},
        })
    };
    json!({
        "number": number,
        "node_id": format!("PR_{number}"),
        "html_url": format!("{}/shop/desk/pull/{number}", request.origin()),
        "title": pull.title,
        "body": Some(&pull.body).filter(|body| !body.is_empty()),
        "draft": pull.draft,
        "state": if pull.closed { "closed" } else { "open" },
        "merged_at": pull.merged.then_some("2026-01-01T00:00:00Z"),
        "head": end(if pull.from_fork { "guest" } else { "shop" }, &pull.branch),
        "base": end("shop", &pull.target),
    })
}
