//! Generated projects of a chosen size.

use anyhow::{Context, Result};
use ibni_evidence::{Run, RunQuery, SqliteStore, Store};
use ibni_testkit::Folder;

/// Writes `count` small TypeScript modules below `src`, fifty to a folder.
pub(super) fn typescript_modules(project: &Folder, count: usize) {
    for n in 0..count {
        let text = format!(
            "export function price{n}(quantity: number): number {{\n  return quantity * {n};\n}}\n"
        );
        project.write(&format!("src/part{}/module{n}.ts", n / 50), text);
    }
}

/// A Node script that prints a JUnit report of `cases` passes.
pub(super) fn junit_script(cases: usize) -> String {
    format!(
        r#"console.log("<testsuite>");
for (let n = 0; n < {cases}; n++) console.log(`<testcase classname="part ${{n % 500}}" name="case ${{n}}" time="0.001"/>`);
console.log("</testsuite>");"#
    )
}

/// Keeps background builds from running beside what is timed.
pub(super) fn without_spares(project: &Folder) {
    let state = project.world().folder("state");
    state.write("settings.json", r#"{"spares": 0}"#);
}

/// Commits everything and pushes it to `origin`.
pub(super) fn push_all(project: &Folder) {
    project.commit("Grow");
    project.sh("git repack -adq && git push --quiet origin main");
}

/// Adds earlier runs of this task, each on a tree of its own.
pub(super) fn fill_store(task: &Folder, count: usize) -> Result<()> {
    let store = SqliteStore::open(&task.world().path("state/store.db"))?;
    let model = store
        .runs(&RunQuery::default())?
        .pop()
        .context("verify left no run")?;
    for n in 0..count {
        let mut run = Run {
            id: format!("r{n}").into(),
            key: Some(n.to_string()),
            ..model.clone()
        };
        run.subject.tree = format!("{n:040}").into();
        store.save(&run)?;
    }
    Ok(())
}
