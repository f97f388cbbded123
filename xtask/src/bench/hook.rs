//! The hook's whole process, beside an empty Rust program and cc-safety-net.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;
use ibni_testkit::Folder;
use serde_json::json;

use super::Bench;
use super::fixtures::without_spares;
use super::timing::{Target, race, report};
use crate::project::{command, run as must};

pub(super) fn run(bench: &Bench) -> Result<()> {
    let peer = bench
        .tools
        .npm_prefix("guard-peer", "cc-safety-net@2.4.5")?
        .join("node_modules/.bin/cc-safety-net");
    let project = bench
        .world()
        .project("app", &[(".mexxi.json", r#"{"verify": "true"}"#)]);
    without_spares(&project);
    let task = bench.task(&project, "timed");
    let scratch = project.world().folder("scratch");
    scratch.write("empty.rs", "fn main() {}");
    let (empty, event) = (
        scratch.path().join("empty"),
        scratch.path().join("event.json"),
    );
    must(
        command("rustc -O -C strip=symbols -o")
            .arg(&empty)
            .arg(scratch.path().join("empty.rs")),
    )?;
    let hook = || bench.ibni(&task, &["hook", "--host", "claude"]);

    for (line, refused, times) in [
        ("npm test 2>&1 | tail -20", false, 2.0),
        (
            "git add -A && git commit -m 'Raise the price' > log",
            false,
            2.0,
        ),
        ("git push -u origin HEAD", true, 4.0),
    ] {
        write_event(&event, &task, line)?;
        let [ours, floor] = race(
            201,
            [&mut || fed(&mut hook(), &event, Some(refused)), &mut || {
                fed(&mut task.command(&empty), &event, None)
            }],
        );
        let case = format!("`{}`", line.replace('|', "\\|"));
        report(
            &case,
            ours,
            ("empty program", floor),
            Target::Within(times, 0),
        );
        let [ours, theirs] = race(
            15,
            [&mut || fed(&mut hook(), &event, Some(refused)), &mut || {
                fed(
                    task.command(&peer).args(["hook", "--coding-cli"]),
                    &event,
                    None,
                )
            }],
        );
        report(&case, ours, ("cc-safety-net", theirs), Target::Faster(20.0));
    }

    let tenth = scratch.path().join("tenth.json");
    for (case, open, line, close) in [
        (
            "1 MB of commands",
            "",
            "grep -c \"$x\" a.txt && echo ok\n",
            "",
        ),
        (
            "1 MB here-document",
            "cat > notes <<'EOF'\n",
            "Don't `git push --force`.\n",
            "EOF",
        ),
    ] {
        let script = |bytes: usize| format!("{open}{}{close}", line.repeat(bytes / line.len()));
        write_event(&event, &task, &script(1_000_000))?;
        write_event(&tenth, &task, &script(100_000))?;
        let [whole, part] = race(
            5,
            [&mut || fed(&mut hook(), &event, Some(false)), &mut || {
                fed(&mut hook(), &tenth, Some(false))
            }],
        );
        report(
            case,
            whole,
            ("a tenth of it", part),
            Target::Within(12.0, 0),
        );
    }
    Ok(())
}

fn write_event(file: &Path, task: &Folder, line: &str) -> std::io::Result<()> {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "bench", "cwd": task.path(),
        "tool_name": "Bash", "tool_input": {"command": line},
    });
    fs_err::write(file, event.to_string())
}

/// How long a program takes with `event` on its standard input.
fn fed(command: &mut Command, event: &Path, refuses: Option<bool>) -> Duration {
    command.stdin(std::fs::File::open(event).expect("the event was written"));
    let started = Instant::now();
    let output = command.output().expect("the program starts");
    let took = started.elapsed();
    assert!(
        output.status.success() && refuses != Some(output.stdout.is_empty()),
        "{output:?}"
    );
    took
}
