//! GitLab's answers.

use serde_json::{Value, json};

use crate::fake::{page, refusal, text};
use crate::{Pull, Reply, Request, State};

pub(crate) fn answer(state: &mut State, request: &Request) -> Option<Reply> {
    let segments: Vec<_> = request
        .path
        .strip_prefix("/api/v4/projects/")?
        .split('/')
        .collect();
    let in_fork = match segments[0] {
        "1" | "shop%2Fdesk" => false,
        "2" | "guest%2Fdesk" => true,
        _ => return None,
    };
    let filtered = |name: &str| {
        let mut items = state.items(request);
        let wanted = request.query.get(name);
        items.retain(|item| wanted.is_none_or(|w| item[name].to_string().trim_matches('"') == w));
        page(request, items, None)
    };
    Some(match (request.method.as_str(), &segments[1..]) {
        ("GET", []) => Reply::new(200, project(in_fork)),
        (_, ["merge_requests"] | ["merge_requests", _]) => {
            merge_requests(state, request, segments.get(2), in_fork)?
        }
        ("GET", ["pipelines"] | ["merge_requests", _, "pipelines" | "notes"]) => filtered("sha"),
        ("GET", ["repository", "commits", _, "statuses"]) => filtered("pipeline_id"),
        ("GET", ["repository", "commits", _]) => Reply::new(200, state.items(request).first()?),
        ("GET", ["jobs", _, "trace"]) => Reply::new(200, &state.log),
        ("POST", ["statuses", _]) => Reply::new(200, json!({"name": request.json()["context"]})),
        ("POST", ["uploads"]) => Reply::new(
            201,
            json!({"url": format!("/uploads/{}/picture.png", state.new_id())}),
        ),
        _ => return None,
    })
}

fn project(fork: bool) -> Value {
    match fork {
        true => {
            json!({"id": 2, "path_with_namespace": "guest/desk", "forked_from_project": project(false)})
        }
        false => json!({"id": 1, "path_with_namespace": "shop/desk"}),
    }
}

fn merge_requests(
    state: &mut State,
    request: &Request,
    number: Option<&&str>,
    from_fork: bool,
) -> Option<Reply> {
    let body = request.json();
    let shown = |state: &State, number: usize| entity(request, number, &state.pulls[number - 1]);
    if let Some(number) = number {
        let number: usize = number.parse().ok()?;
        let pull = state.pulls.get_mut(number - 1)?;
        if request.method == "PUT" {
            write(pull, &body);
        }
        return Some(Reply::new(200, shown(state, number)));
    }
    if request.method == "GET" {
        let all = (1..=state.pulls.len()).rev().map(|n| shown(state, n));
        let wanted = |one: &Value| one["source_branch"] == request.query["source_branch"];
        return Some(page(request, all.filter(wanted).collect(), None));
    }
    let mut pull = Pull {
        branch: text(&body["source_branch"]),
        target: text(&body["target_branch"]),
        from_fork,
        ..Pull::default()
    };
    write(&mut pull, &body);
    Some(match state.open(pull) {
        Some(number) => Reply::new(201, shown(state, number)),
        None => refusal(409, "Another open merge request already exists"),
    })
}

fn write(pull: &mut Pull, fields: &Value) {
    pull.title = text(&fields["title"]);
    pull.draft = pull.title.starts_with("Draft:");
    pull.body = text(&fields["description"]);
    // A quick action.
    pull.merged |= pull.body.lines().any(|line| line.starts_with("/merge"));
}

fn entity(request: &Request, number: usize, pull: &Pull) -> Value {
    json!({
        "iid": number,
        "web_url": format!("{}/shop/desk/-/merge_requests/{number}", request.origin()),
        "title": pull.title,
        "description": Some(&pull.body).filter(|body| !body.is_empty()),
        "state": if pull.merged { "merged" } else if pull.closed { "closed" } else { "opened" },
        "source_branch": pull.branch,
        "target_branch": pull.target,
        "source_project_id": project(pull.from_fork)["id"],
        "sha": pull.head,
    })
}
