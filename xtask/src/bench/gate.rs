//! What `status` and `verify` cost beyond git and the command itself.

use std::time::Duration;

use anyhow::Result;
use ibni_testkit::Folder;

use super::Bench;
use super::fixtures::{fill_store, push_all, typescript_modules, without_spares};
use super::timing::{Target, race, report, time};

pub(super) fn run(bench: &Bench) -> Result<()> {
    for files in [2_000, 50_000] {
        overhead(bench, files)?;
    }
    incremental_cargo(bench);
    incremental_typescript(bench);
    Ok(())
}

fn overhead(bench: &Bench, files: usize) -> Result<()> {
    let project = bench
        .world()
        .project("app", &[(".mexxi.json", r#"{"verify": "true"}"#)]);
    without_spares(&project);
    typescript_modules(&project, files);
    push_all(&project);
    let task = bench.task(&project, "timed");
    time(&mut bench.ibni(&task, &["verify"]));
    fill_store(&task, 10_000)?;
    task.write("src/part0/module0.ts", "// edited\n");
    // Git rereads files that are as new as the index, so let that moment pass.
    std::thread::sleep(Duration::from_secs(1));
    for _ in 0..2 {
        time(&mut bench.ibni(&task, &["verify", "--rerun"]));
    }

    let mut edits = 0;
    let [git, status, reused, warm] = race(
        11,
        [
            &mut || time(task.command("git").args(["status", "--porcelain"])),
            &mut || time(&mut bench.ibni(&task, &["status"])),
            &mut || time(&mut bench.ibni(&task, &["verify"])),
            &mut || {
                edits += 1;
                task.write("src/part0/module0.ts", format!("// edit {edits}\n"));
                time(&mut bench.ibni(&task, &["verify"]))
            },
        ],
    );
    let size = format!("{files} files, 10,000 runs");
    report(
        &format!("`status`, {size}"),
        status,
        ("`git status`", git),
        Target::Within(1.5, 20),
    );
    report(
        &format!("reused `verify`, {size}"),
        reused,
        ("`git status`", git),
        Target::Within(1.5, 20),
    );
    report(
        &format!("`verify` of `true` after an edit, {size}"),
        warm,
        ("`git status`", git),
        Target::Within(4.0, 50),
    );
    Ok(())
}

/// Times a verify after a one-file edit, beside the same command run by hand.
fn after_an_edit(
    bench: &Bench,
    project: &Folder,
    (name, command): (&str, &str),
    edit: impl Fn(&Folder, usize),
) {
    push_all(project);
    let task = bench.task(project, "timed");
    let by_hand = || time(task.command("sh").args(["-c", command]));
    time(&mut bench.ibni(&task, &["verify"]));
    by_hand();
    let mut edits = 0;
    let [ours, theirs] = race(
        5,
        [
            &mut || {
                edits += 1;
                edit(&task, edits);
                time(&mut bench.ibni(&task, &["verify"]))
            },
            &mut || by_hand(),
        ],
    );
    report(
        &format!("`verify` after a one-file edit, {name}"),
        ours,
        ("by hand", theirs),
        Target::Within(1.1, 100),
    );
}

fn incremental_cargo(bench: &Bench) {
    let manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[dependencies]\nregex = \"1\"\n";
    let library = |n: usize| {
        format!(
            "#[test]\nfn matches() {{ assert!(regex::Regex::new(\"[0-9]\").unwrap().is_match(\"{n}\")); }}\n"
        )
    };
    let settings = r#"{"verify": "cargo test --locked"}"#;
    let project = bench.world().project(
        "app",
        &[
            ("Cargo.toml", manifest),
            ("src/lib.rs", &library(0)),
            (".gitignore", "target\n"),
            (".mexxi.json", settings),
        ],
    );
    project.sh("cargo generate-lockfile");
    after_an_edit(
        bench,
        &project,
        ("Cargo", "cargo test --locked"),
        |task, n| {
            task.write("src/lib.rs", library(n));
        },
    );
}

fn incremental_typescript(bench: &Bench) {
    let project = bench.world().project("app", &[
        ("package.json", r#"{"name": "app", "private": true, "scripts": {"verify": "tsc"}}"#),
        ("tsconfig.json", r#"{"compilerOptions": {"incremental": true, "noEmit": true, "strict": true}, "include": ["src"]}"#),
        (".gitignore", "node_modules\n*.tsbuildinfo\n"),
    ]);
    typescript_modules(&project, 2_000);
    project.sh("npm install --save-dev --no-audit --no-fund typescript");
    after_an_edit(
        bench,
        &project,
        ("TypeScript", "npm run verify"),
        |task, n| {
            task.write(
                "src/part0/module0.ts",
                format!("export const edits: number = {n};\n"),
            );
        },
    );
}
