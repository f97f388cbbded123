//! How each interface asks for the same thing.

use ibni_evidence::{Kind, RunId};
use ibni_pipeline::check::CheckOptions;
use ibni_pipeline::prove::ProveOptions;
use ibni_pipeline::publish::PublishOptions;
use ibni_pipeline::qa::QaOptions;
use ibni_pipeline::runs::{RunView, Waiting};
use ibni_pipeline::settings::Settings;
use ibni_pipeline::suites::TestOptions;
use ibni_pipeline::tasks::{GcOptions, PrepareOptions};
use ibni_pipeline::verify::VerifyOptions;
use ibni_pipeline::{Checkout, Ibni, Result};
use serde_json::{Value, json};

/// Finished runs to read.
pub(super) struct Runs {
    /// It has a long log.
    pub(super) talkative: RunId,
    /// It has many cases, and so has the one before it.
    pub(super) large: RunId,
    pub(super) earlier: RunId,
}

/// The last argument is a name that no task has.
type Call = fn(&Ibni, &Checkout, &Runs, &str) -> Result<()>;

pub(super) struct Operation {
    pub(super) name: &'static str,
    pub(super) command: String,
    pub(super) library: Option<Call>,
    pub(super) tool: Option<(&'static str, Value)>,
    /// The viewer's page; `WORK` stands for the query that names the task.
    pub(super) page: Option<String>,
}

fn command(name: &'static str) -> Operation {
    Operation {
        name,
        command: name.to_owned(),
        library: None,
        tool: None,
        page: None,
    }
}

impl Operation {
    fn with(mut self, arguments: impl std::fmt::Display) -> Self {
        self.command += &format!(" {arguments}");
        self
    }

    fn library(mut self, call: Call) -> Self {
        self.library = Some(call);
        self
    }

    fn tool(mut self, tool: &'static str, arguments: Value) -> Self {
        self.tool = Some((tool, arguments));
        self
    }

    fn page(mut self, page: impl Into<String>) -> Self {
        self.page = Some(page.into());
        self
    }
}

fn finish(ibni: &Ibni, started: &RunView) -> Result<()> {
    if !started.run.is_finished() {
        ibni.wait(&started.run.id, &Waiting::default(), &mut |_| {})?;
    }
    Ok(())
}

pub(super) fn all(repository: &str, runs: &Runs) -> Vec<Operation> {
    [
        readers(repository),
        readers_of_runs(runs),
        steps(),
        chores(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn readers(repository: &str) -> Vec<Operation> {
    vec![
        command("status")
            .library(|_, task, _, _| task.status().map(drop))
            .tool("status", json!({}))
            .page("task?WORK"),
        command("path")
            .with("timed")
            .library(|_, task, _, _| task.task_named("timed").map(drop)),
        command("env").library(|_, task, _, _| task.variables().map(drop)),
        command("tests list")
            .library(|_, task, _, _| task.list_tests().map(drop))
            .page("tests?WORK"),
        command("settings get")
            .library(|_, task, _, _| Settings::Project(task).get().map(drop))
            .page("settings?WORK"),
        command("retro")
            .library(|_, task, _, _| task.retro(None).map(drop))
            .page(format!("retro?repository={repository}")),
        command("doctor"),
        command("open").tool("open", json!({})),
        command("export").with("../NAME.html"),
    ]
}

fn readers_of_runs(
    Runs {
        talkative,
        large,
        earlier,
    }: &Runs,
) -> Vec<Operation> {
    vec![
        command("runs list").library(|_, task, _, _| task.runs(None, false, 20).map(drop)),
        command("runs show")
            .with(large)
            .library(|ibni, _, runs, _| ibni.run(&runs.large).map(drop))
            .tool("run", json!({"id": large}))
            .page(format!("runs/{large}")),
        command("runs logs")
            .with(talkative)
            .library(|ibni, _, runs, _| ibni.log(&runs.talkative).map(drop))
            .tool("log", json!({"id": talkative}))
            .page(format!("runs/{talkative}/log")),
        command("runs context")
            .with(large)
            .library(|ibni, _, runs, _| ibni.run_context(&runs.large, None).map(drop)),
        command("runs source")
            .with(large)
            .with("price.js")
            .library(|ibni, _, runs, _| ibni.run_source(&runs.large, "price.js").map(drop))
            .page(format!("runs/{large}/source?path=price.js")),
        command("runs diff")
            .with(earlier)
            .with(large)
            .library(|ibni, _, runs, _| ibni.diff_runs(&runs.earlier, &runs.large).map(drop))
            .page(format!("compare?from={earlier}&to={large}")),
    ]
}

fn steps() -> Vec<Operation> {
    vec![
        command("verify")
            .library(|ibni, task, _, _| finish(ibni, &task.verify(VerifyOptions::default())?))
            .tool("verify", json!({})),
        command("verify --rerun")
            .library(|ibni, task, _, _| {
                finish(
                    ibni,
                    &task.verify(VerifyOptions {
                        base: false,
                        rerun: true,
                    })?,
                )
            })
            .tool("verify", json!({"rerun": true})),
        command("tests run")
            .with("--kind integration")
            .library(|ibni, task, _, _| {
                let options = TestOptions {
                    kind: Kind::Integration,
                    files: Vec::new(),
                    changed: false,
                };
                finish(ibni, &task.run_tests(&options)?)
            })
            .tool("tests", json!({"kind": "integration"})),
        command("prove")
            .library(|ibni, task, _, _| finish(ibni, &task.prove(&ProveOptions::default())?))
            .tool("prove", json!({})),
        command("qa")
            .library(|ibni, task, _, _| finish(ibni, &task.qa(&QaOptions::default())?))
            .tool("qa", json!({})),
        command("review").library(|ibni, task, _, _| finish(ibni, &task.review()?)),
        command("check")
            .library(|_, task, _, _| {
                task.check(&CheckOptions::default(), &Waiting::default(), &mut |_| {})
                    .map(drop)
            })
            .tool("check", json!({})),
        command("record-evidence").library(|_, task, _, _| task.record_evidence().map(drop)),
        command("publish")
            .library(|_, task, _, _| task.publish(&PublishOptions::default()).map(drop))
            .tool("publish", json!({})),
    ]
}

fn chores() -> Vec<Operation> {
    vec![
        command("done")
            .with("NAME")
            .library(|_, task, _, text| task.done(&[text.to_owned()], false).map(drop))
            .tool("done", json!({"criteria": ["NAME"]})),
        command("exec").with("-- true"),
        command("sync")
            .library(|_, task, _, _| task.sync().map(drop))
            .tool("sync", json!({})),
        command("prepare")
            .with("NAME")
            .library(|_, task, _, name| {
                task.prepare(&PrepareOptions::named(name), &mut |_| {})
                    .map(drop)
            })
            .tool("prepare", json!({"name": "NAME"})),
        // From here on there are about ten tasks.
        command("list")
            .library(|_, task, _, _| task.tasks().map(drop))
            .tool("list", json!({}))
            .page(""),
        command("sweep").library(|_, task, _, _| task.sweep(false).map(drop)),
        command("gc").library(|ibni, _, _, _| {
            ibni.gc(&GcOptions {
                days: 30,
                megabytes: 2000,
                dry_run: false,
            })
            .map(drop)
        }),
    ]
}
