//! A runner for Gitea's Actions. It runs nothing: the test says how a job went.

use ibni_testkit::eventually;
use serde_json::{Value, json};

use crate::Account;
use crate::gitea::agent;

/// A runner that is registered with one repository, for jobs with `runs-on: here`.
pub struct Runner {
    service: String,
    identity: Value,
}

impl Runner {
    /// Registers with a repository such as `shop/desk`.
    pub fn register(owner: &Account, repository: &str) -> Self {
        let path = format!("/repos/{repository}/actions/runners/registration-token");
        let token = owner.call("POST", &path, json!({}))["token"].take();
        let mut runner = Self {
            service: format!("{}/api/actions/runner.v1.RunnerService", owner.url),
            identity: Value::Null,
        };
        let asked = json!({"name": "runner", "token": token, "labels": ["here"]});
        runner.identity = runner.call("Register", asked)["runner"].take();
        runner
    }

    /// Takes the next job, and fails it with this log.
    pub fn fail_next(&self, log: &str) {
        let id = eventually("a job", || {
            let id = self.call("FetchTask", json!({}))["task"]["id"].take();
            id.is_string().then_some(id)
        });
        let row = |line| json!({"time": "2026-01-01T00:00:00Z", "content": line});
        let rows: Vec<_> = log.lines().map(row).collect();
        self.call(
            "UpdateLog",
            json!({"taskId": id, "rows": rows, "noMore": true}),
        );
        self.call(
            "UpdateTask",
            json!({"state": {"id": id, "result": "RESULT_FAILURE"}}),
        );
    }

    fn call(&self, method: &str, body: Value) -> Value {
        let own = |field: &str| self.identity[field].as_str().unwrap_or_default();
        let mut reply = agent()
            .post(format!("{}/{method}", self.service))
            .content_type("application/json")
            .header("x-runner-uuid", own("uuid"))
            .header("x-runner-token", own("token"))
            .send(body.to_string())
            .unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert!(reply.status().is_success(), "{method}: {text}");
        serde_json::from_str(&text).unwrap()
    }
}
