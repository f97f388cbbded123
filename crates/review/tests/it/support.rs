use std::sync::Mutex;
use std::time::Duration;

use ibni_evidence::{ChangedFile, FileKind};
use ibni_git::{Git, Repo};
use ibni_process::{Cancel, Containment, Env, Redactor, Scope};
use ibni_review::{
    Agent, Failure, Plan, PlanError, Program, Reply, Report, Request, Reviewer, plan,
};
use ibni_testkit::{Folder, World};
use serde_json::{Value, json};

/// A branch under review, and its reports so far.
pub(crate) struct Work {
    pub shop: Folder,
    pub history: Vec<Report>,
    pub criteria: Vec<String>,
}

impl Work {
    pub(crate) fn new() -> Self {
        Self::in_world(&World::new())
    }

    pub(crate) fn in_world(world: &World) -> Self {
        let files = [
            ("cart.js", "old cart\n"),
            ("REVIEW.md", "Prices are in cents.\n"),
        ];
        let shop = world.project("shop", &files);
        shop.write("cart.js", "new cart\n");
        Self {
            shop,
            history: Vec::new(),
            criteria: vec!["The cart totals".into()],
        }
    }

    pub(crate) fn env(&self) -> Env {
        self.shop.world().vars().collect()
    }

    pub(crate) fn planned<T>(&self, then: impl FnOnce(Result<Plan, PlanError>) -> T) -> T {
        self.shop.commit("Work");
        let repo = Repo::discover(&Git::new(self.shop.world().vars()), self.shop.path()).unwrap();
        let [base, tree] =
            ["origin/main", "HEAD"].map(|it| repo.tree_of(&repo.resolve(it).unwrap()).unwrap());
        let kind = |path: &str| match path.ends_with(".lock") {
            true => FileKind::Lockfile,
            false => FileKind::Source,
        };
        let changes = repo.changes(&base, &tree).unwrap();
        let files: Vec<_> = changes
            .iter()
            .map(|it| ChangedFile::new(&it.path, kind(&it.path), 1))
            .collect();
        let code = self
            .shop
            .sh("git ls-tree -r HEAD | grep -v README.md | git hash-object --stdin");
        let request = Request {
            repo: &repo,
            base: &base,
            tree: &tree,
            code: &code,
            files: &files,
            criteria: &self.criteria,
            evidence: &["verify: passed".into()],
            redactor: &Redactor::new(&Env::new()).secret("hunter2-hunter2"),
        };
        then(plan(&request, &self.history))
    }

    pub(crate) fn review(&mut self, reviewer: &dyn Reviewer) -> Result<Report, Failure> {
        let report = self.planned(|plan| match plan.unwrap() {
            Plan::Settled(report) | Plan::HandedOver(report) => Ok(report),
            Plan::Ask(round) => round.ask(reviewer, &self.shop.world().path("memory")),
        })?;
        self.history.push(report.clone());
        Ok(report)
    }

    /// Reviews with a fixed answer, and returns the briefs that were asked too.
    pub(crate) fn answered(&mut self, answer: Value) -> (Report, Vec<String>) {
        let reviewer = Scripted::new(move |_| answer.to_string());
        (self.review(&reviewer).unwrap(), reviewer.briefs())
    }

    pub(crate) fn run(&mut self, program: Program, seconds: u64) -> Result<Report, Failure> {
        let scope =
            Scope::open(self.shop.world().path("scopes"), Containment::ProcessGroup).unwrap();
        let (copy, env, cancel) = (self.shop.path().to_owned(), self.env(), Cancel::new());
        let agent = Agent::new(program, &copy, &env, &scope, &cancel);
        self.review(&agent.time_limit(Duration::from_secs(seconds)))
    }
}

pub(crate) struct Scripted<F>(F, Mutex<Vec<String>>);

impl<F: Fn(&str) -> String + Sync> Scripted<F> {
    pub(crate) fn new(answer: F) -> Self {
        Self(answer, Mutex::default())
    }

    pub(crate) fn briefs(&self) -> Vec<String> {
        self.1.lock().unwrap().clone()
    }
}

impl<F: Fn(&str) -> String + Sync> Reviewer for Scripted<F> {
    fn name(&self) -> String {
        "a script".into()
    }

    fn review(&self, brief: &str) -> Result<Reply, Failure> {
        self.1.lock().unwrap().push(brief.into());
        Ok(Reply {
            text: self.0(brief),
            ..Reply::default()
        })
    }
}

pub(crate) fn clean() -> Value {
    json!({ "findings": [] })
}

/// An answer with a finding in `cart.js` for each severity and message.
pub(crate) fn finding(each: &[(&str, &str)]) -> Value {
    let finding = |(severity, message): &(&str, &str)| json!({ "id": null, "severity": severity, "file": "cart.js", "line": 1, "message": message, "proof": "add two items" });
    json!({ "findings": each.iter().map(finding).collect::<Vec<_>>() })
}
