use std::time::Duration;

use ibni_process::{Cancel, Redactor};
use ibni_publish::forge::{Forge, ForgeKind};
use ibni_publish::{Ci, CiReport, CiState, Waiting};
use ibni_testforge::{Fake, Reply, Server};
use serde_json::{Value, json};

use crate::support::{COMMIT, connection, github, gitlab, open};

fn with_ci<T>(forge: &dyn Forge, ask: impl FnOnce(Ci<'_>) -> T) -> T {
    ask(Ci {
        forge,
        commit: &COMMIT.into(),
        pull: Some(1),
    })
}

pub(crate) fn report(forge: &dyn Forge) -> CiReport {
    with_ci(forge, |ci| {
        ci.report(&Redactor::default().secret("hunter2-secret"))
            .unwrap()
    })
}

fn cited(forge: &dyn Forge, name: &str) -> bool {
    with_ci(forge, |ci| ci.cite(name).unwrap().is_some())
}

fn progress(conclusion: Option<&str>) -> &'static str {
    conclusion.map_or("in_progress", |_| "completed")
}

pub(crate) fn job(suite: u64, name: &str, conclusion: Option<&str>) -> Value {
    json!({"id": suite, "name": name, "status": progress(conclusion), "conclusion": conclusion, "check_suite": {"id": suite}, "app": {"slug": "github-actions"}, "output": {"title": null, "summary": null}, "html_url": null, "pull_requests": []})
}

pub(crate) fn workflow(suite: u64, event: &str, conclusion: Option<&str>) -> Value {
    json!({"id": suite, "workflow_id": 1, "check_suite_id": suite, "name": "CI", "event": event, "status": progress(conclusion), "conclusion": conclusion, "html_url": "page"})
}

pub(crate) fn actions(fake: &Fake, workflows: Vec<Value>, jobs: Vec<Value>) {
    let mut state = fake.state();
    state.list("/actions/runs", workflows);
    state.list("/check-runs", jobs);
    state.list("/status", [json!({"context": "ibni/evidence", "state": "success", "description": null, "target_url": null})]);
}

const OK: Option<&str> = Some("success");

#[test]
fn github_is_green_and_cited_only_when_something_really_passed() {
    let (fake, forge) = github();
    let one = |event, end| (vec![workflow(1, event, end)], vec![job(1, "test", end)]);
    for ((workflows, jobs), state, citable) in [
        ((vec![], vec![]), CiState::None, false),
        (one("push", OK), CiState::Green, true),
        (one("pull_request", OK), CiState::Green, false),
        (one("push", Some("skipped")), CiState::None, false),
        (one("push", Some("neutral")), CiState::None, false),
        (one("push", Some("cancelled")), CiState::Cancelled, false),
        (one("push", None), CiState::Pending, false),
        ((vec![], vec![job(1, "test", OK)]), CiState::Green, false),
        (
            (vec![workflow(1, "push", None)], vec![job(1, "lint", OK)]),
            CiState::Pending,
            false,
        ),
        (
            (vec![workflow(1, "push", Some("startup_failure"))], vec![]),
            CiState::Failed,
            false,
        ),
        (
            (
                vec![
                    workflow(2, "push", OK),
                    workflow(1, "push", Some("cancelled")),
                ],
                vec![job(1, "test", Some("cancelled")), job(2, "test", OK)],
            ),
            CiState::Green,
            true,
        ),
    ] {
        let case = format!("{workflows:?} {jobs:?}");
        actions(&fake, workflows, jobs);
        assert_eq!(
            (report(&*forge).state, cited(&*forge, "test")),
            (state, citable),
            "{case}"
        );
        assert!(!cited(&*forge, "ibni/evidence"));
    }
}

#[test]
fn a_failure_on_a_later_page_comes_with_a_short_clean_tail() {
    let log = format!(
        "{}\x1b[31mhunter2-secret is wrong\n##[error]exit 1\n{}",
        "setting up\n".repeat(100_000),
        "cleaning up\n".repeat(900)
    );
    let storage = Server::start(move |_| Reply::new(200, &log));
    let (fake, forge) = github();
    fake.state().log = storage.url();
    let jobs = ["a", "b", "c", "d"]
        .map(|name| job(1, name, OK))
        .into_iter()
        .chain([job(1, "test", Some("timed_out"))]);
    actions(&fake, vec![workflow(1, "push", None)], jobs.collect());
    let report = report(&*forge);
    let tail = report.checks[0].log_tail.as_ref().unwrap();
    assert_eq!(
        (report.state, &*report.checks[0].check.name),
        (CiState::Failed, "test")
    );
    assert!(tail.len() < 4000 && tail.starts_with("setting up\n"));
    assert!(
        tail.ends_with("\n[redacted] is wrong\n##[error]exit 1"),
        "{tail}"
    );
}

#[test]
fn waiting_follows_checks_that_show_late() {
    let (fake, forge) = github();
    let minute = Duration::from_secs(60);
    let waiting = Waiting {
        timeout: minute,
        grace: minute,
        interval: Duration::from_millis(1),
    };
    let wait = |waiting, changed: &mut dyn FnMut(&[_])| {
        with_ci(&*forge, |ci| {
            ci.wait(waiting, &Redactor::default(), &Cancel::new(), changed)
        })
        .unwrap()
        .state
    };
    assert_eq!(
        wait(
            Waiting {
                grace: Duration::ZERO,
                ..waiting
            },
            &mut |_| ()
        ),
        CiState::None
    );
    let lint = || job(1, "lint", OK);
    let mut stages = [
        vec![lint()],
        vec![lint(), job(2, "test", None)],
        vec![lint(), job(2, "test", Some("cancelled"))],
    ]
    .into_iter();
    let mut advance = |_: &[_]| {
        stages
            .next()
            .into_iter()
            .for_each(|jobs| actions(&fake, vec![], jobs))
    };
    assert_eq!(wait(waiting, &mut advance), CiState::Cancelled);
    actions(&fake, vec![], vec![job(1, "test", None)]);
    assert_eq!(
        wait(
            Waiting {
                timeout: Duration::ZERO,
                ..waiting
            },
            &mut |_| ()
        ),
        CiState::Pending
    );
}

pub(crate) fn pipeline(id: u64, sha: &str, reference: &str, status: &str) -> Value {
    json!({"id": id, "project_id": 1, "sha": sha, "ref": reference, "status": status, "source": "push", "web_url": "page"})
}

pub(crate) fn status(pipeline: u64, name: &str, status: &str, may_fail: bool) -> Value {
    json!({"id": 5, "pipeline_id": pipeline, "name": name, "status": status, "allow_failure": may_fail})
}

#[test]
fn gitlab_is_judged_by_its_newest_pipelines() {
    let (fake, forge) = gitlab();
    fake.state().log = "expected 275\n".into();
    let on_branch = |id, status| pipeline(id, COMMIT, "agent/tax", status);
    for (pipelines, jobs, state, citable) in [
        (vec![], vec![], CiState::None, false),
        (
            vec![on_branch(1, "success")],
            vec![status(1, "ibni/evidence", "success", false)],
            CiState::None,
            false,
        ),
        (
            vec![on_branch(1, "success")],
            vec![
                status(1, "test", "failed", true),
                status(1, "lint", "success", false),
            ],
            CiState::Green,
            false,
        ),
        (
            vec![on_branch(1, "failed"), on_branch(2, "success")],
            vec![
                status(1, "test", "failed", false),
                status(2, "test", "success", false),
            ],
            CiState::Green,
            true,
        ),
        (vec![on_branch(1, "failed")], vec![], CiState::Failed, false),
        (
            vec![pipeline(
                1,
                "merge",
                "refs/merge-requests/1/merge",
                "success",
            )],
            vec![status(1, "test", "success", false)],
            CiState::Green,
            false,
        ),
        (
            vec![pipeline(
                1,
                "older",
                "refs/merge-requests/1/merge",
                "success",
            )],
            vec![status(1, "test", "success", false)],
            CiState::None,
            false,
        ),
        (
            vec![on_branch(1, "failed")],
            vec![status(1, "test", "failed", false)],
            CiState::Failed,
            false,
        ),
    ] {
        let case = format!("{pipelines:?} {jobs:?}");
        let mut held = fake.state();
        held.list("/pipelines", pipelines);
        held.list("/statuses", jobs);
        held.list("/commits/merge", [json!({"parent_ids": ["main", COMMIT]})]);
        held.list(
            "/commits/older",
            [json!({"parent_ids": ["main", "earlier"]})],
        );
        drop(held);
        assert_eq!(
            (report(&*forge).state, cited(&*forge, "test")),
            (state, citable),
            "{case}"
        );
    }
    assert_eq!(
        report(&*forge).checks[0].log_tail.as_deref(),
        Some("expected 275")
    );
}

#[test]
fn a_gitlab_log_is_cut_at_the_end_of_the_script_and_keeps_the_reason() {
    let (fake, forge) = gitlab();
    let line = |text: &str| format!("2026-01-01T00:00:00.000000Z 01O {text}\n");
    let mut state = fake.state();
    state.log = [
        line("section_start:1:step_script\r\x1b[0K$ npm test"),
        line("expected 275"),
        line("section_end:2:step_script\r\x1b[0K"),
        line("Uploading artifacts").repeat(500),
        line("\x1b[31;1mERROR: Job failed: exit code 1"),
    ]
    .concat();
    state.list("/pipelines", [pipeline(1, COMMIT, "agent/tax", "failed")]);
    state.list("/statuses", [status(1, "test", "failed", false)]);
    drop(state);
    assert_eq!(
        report(&*forge).checks[0].log_tail.as_deref(),
        Some("$ npm test\nexpected 275\nERROR: Job failed: exit code 1")
    );
}

#[test]
fn forgejo_calls_a_skipped_job_a_success_and_serves_no_logs() {
    let server = Server::start(|request| {
        let status = |id, job: &str, status, description| json!({"id": id, "context": format!("CI / {job} (push)"), "status": status, "description": description, "target_url": format!("/shop/desk/actions/runs/7/jobs/{id}")});
        let statuses = [
            status(0, "test", "failure", "Failing after 3s"),
            status(1, "deploy", "success", "Has been skipped"),
        ];
        match request.path.rsplit('/').next() {
            Some("statuses") => Reply::new(200, json!(statuses)),
            Some("runs") => Reply::new(200, json!({"workflow_runs": [{"id": 70}]})),
            _ => Reply::new(404, ""),
        }
    });
    let forge = open(connection(ForgeKind::Gitea, &server));
    let failed = report(&*forge).checks.remove(0);
    let page = format!("{}/shop/desk/actions/runs/7/jobs/0", server.url());
    assert_eq!((failed.check.url, failed.log_tail), (Some(page), None));
    assert!(!cited(&*forge, "deploy"));
}
