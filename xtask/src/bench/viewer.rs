//! How long each page takes with a large record, and what the viewer costs when idle.

use std::time::Duration;

use anyhow::{Context, Result};
use ibni_testkit::{Folder, Ran};

use super::Bench;
use super::clients::get;
use super::fixtures::{fill_store, junit_script, push_all, typescript_modules, without_spares};
use super::timing::{Target, race, report};

const BUDGET: Duration = Duration::from_millis(50);
const SETTINGS: &str = r#"{
  "verify": "yes 'a line from a very talkative build' | head -c 100000000",
  "tests": {"unit": {"run": "node report.js > report.xml", "junit": "report.xml"}}
}"#;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let project = bench.world().project(
        "app",
        &[
            (".mexxi.json", SETTINGS),
            ("report.js", &junit_script(50_000)),
        ],
    );
    without_spares(&project);
    typescript_modules(&project, 2_000);
    push_all(&project);
    let task = bench.task(&project, "timed");
    task.write("src/part0/module0.ts", "// edited\n");
    let url_from = |args: &[&str]| {
        Ran::of(bench.ibni(&task, args).arg("--json"))
            .success()
            .json()["url"]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    };
    let talkative = url_from(&["verify"]);
    fill_store(&task, 10_000)?;
    let large = url_from(&["tests", "run", "--kind", "unit"]);
    let task_url = url_from(&["open"]);
    let root = task_url.split("task?").next().unwrap_or_default();

    for (page, url) in [
        ("all tasks", root.to_owned()),
        ("a task", task_url.clone()),
        ("a run of 50,000 cases", large.clone()),
        ("the test catalog", task_url.replace("/task?", "/tests?")),
        ("a run that printed 100 MB", talkative.clone()),
        (
            "a search of its log",
            format!("{talkative}/log?q=talkative"),
        ),
        ("a source file", format!("{large}/source?path=report.js")),
        ("the machine", format!("{root}machine")),
    ] {
        get(&url)?;
        let [took] = race(9, [&mut || get(&url).unwrap_or(Duration::MAX)]);
        report(page, took, ("budget", BUDGET), Target::Within(1.0, 0));
    }
    idle(&task)
}

/// The viewer is the one process whose folder is the state folder itself.
fn idle(task: &Folder) -> Result<()> {
    std::thread::sleep(Duration::from_secs(11));
    let pid = ibni_process::processes_using(task.world().path("state"))
        .pop()
        .context("the viewer is gone")?;
    let read = || task.sh(&format!("ps -o rss=,time= -p {pid}"));
    let before = read();
    std::thread::sleep(Duration::from_secs(5));
    let after = read();
    let megabytes = after
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .parse::<f64>()?
        / 1024.0;
    let verdict = if megabytes < 20.0
        && before.split_whitespace().nth(1) == after.split_whitespace().nth(1)
    {
        "met"
    } else {
        "**missed**"
    };
    println!(
        "| idle after those pages | {megabytes:.0} MB | | | under 20 MB, no CPU | {verdict} |"
    );
    Ok(())
}
