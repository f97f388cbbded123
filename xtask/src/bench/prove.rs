//! `prove` beside one run of the tests, and beside mutation testers limited to the same lines.

use std::time::Duration;

use anyhow::{Result, ensure};
use ibni_testkit::{Folder, Ran};

use super::Bench;
use super::fixtures::{push_all, without_spares};
use super::timing::{Target, race, report, time};

const ROUNDS: usize = 3;
const MANIFEST: &str = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
const STRYKER: &str = "vitest@4 @stryker-mutator/core@9 @stryker-mutator/vitest-runner@9";

/// The new functions: each one's name, its body in `n`, and a call's argument and result.
const FUNCTIONS: [(&str, &str, i64, i64); 4] = [
    (
        "total",
        "if (n < 1) { return 0; }\n  return n * 250 + 30;",
        2,
        530,
    ),
    (
        "discount",
        "if (n >= 10 && n < 100) { return n * 25; }\n  return 0;",
        10,
        250,
    ),
    (
        "boxes",
        "if (n % 4 == 0) { return n / 4; }\n  return (n - n % 4) / 4 + 1;",
        9,
        3,
    ),
    (
        "postage",
        "if (n > 20 || n == 0) { return 0; }\n  return 300 + n * 10;",
        3,
        330,
    ),
];

pub(super) fn run(bench: &Bench) -> Result<()> {
    let mutants = Ran::of(
        bench
            .world()
            .folder("peer")
            .command("cargo")
            .args(["mutants", "--version"]),
    );
    ensure!(
        mutants.stdout.contains("mutants"),
        "this needs cargo-mutants on PATH; `cargo install --locked cargo-mutants`"
    );
    let modules = bench
        .tools
        .npm_prefix("stryker", STRYKER)?
        .join("node_modules");
    let link = format!("ln -sfn {} node_modules", modules.display());
    for (runner, command) in [
        ("`node --test`", "node --test"),
        ("Vitest", "node_modules/.bin/vitest run"),
    ] {
        javascript(bench, runner, command, &link);
    }
    rust(bench);
    Ok(())
}

fn start(bench: &Bench, files: &[(&str, &str)], setup: &str) -> Folder {
    let project = bench.world().project("app", files);
    without_spares(&project);
    project.sh(setup);
    push_all(&project);
    project
}

/// Times a warm `prove` beside a peer. Each is given a new edit, as in real work.
fn beside(bench: &Bench, project: &Folder, file: &str, peer: &str) -> [Duration; 2] {
    let edits = std::cell::Cell::new(0);
    let source = project.read(file);
    let edit = || {
        edits.set(edits.get() + 1);
        project.write(file, format!("{source}// edit {}\n", edits.get()));
    };
    let mut ours = || {
        edit();
        time(&mut bench.ibni(project, &["prove"]))
    };
    let mut theirs = || {
        edit();
        let started = std::time::Instant::now();
        let ran = Ran::of(project.command("sh").args(["-c", peer]));
        let took = started.elapsed();
        ran.success();
        took
    };
    ours();
    race(ROUNDS, [&mut ours, &mut theirs])
}

fn javascript(bench: &Bench, runner: &str, command: &str, link: &str) {
    let module = |stub: bool| -> String {
        let function = |(name, body, ..): &(&str, &str, i64, i64)| {
            format!(
                "export function {name}(n) {{\n  {}\n}}\n",
                if stub { "return n;" } else { body }
            )
        };
        FUNCTIONS.iter().map(function).collect()
    };
    let tests = |file: &str| {
        let library = if runner == "Vitest" {
            "vitest"
        } else {
            "node:test"
        };
        let test = |(name, _, n, result): &(&str, &str, i64, i64)| {
            format!("test('{name}', () => {{ assert.equal(shop.{name}({n}), {result}) }});\n")
        };
        let tests: String = FUNCTIONS.iter().map(test).collect();
        format!(
            "import assert from 'node:assert'; import {{ test }} from '{library}'; import * as shop from './{file}';\n{tests}"
        )
    };
    let settings =
        serde_json::json!({ "setup": link, "tests": { "unit": { "run": command } } }).to_string();
    let files = [
        ("package.json", r#"{"type": "module"}"#),
        (".gitignore", "node_modules\n"),
        (".mexxi.json", &settings),
        ("old.js", &module(true)),
    ];
    let project = start(bench, &files, link);

    project
        .write("old.js", module(false))
        .write("shop.test.js", tests("old.js"));
    let [ours, once] = beside(bench, &project, "old.js", command);
    report(
        &format!("`prove`, reds on the base, {runner}"),
        ours,
        ("one run", once),
        Target::Within(3.0, 0),
    );

    project
        .write("old.js", module(true))
        .write("new.js", module(false))
        .write("shop.test.js", tests("new.js"));
    let how = if runner == "Vitest" {
        "vitest"
    } else {
        "command"
    };
    let options = serde_json::json!({ "testRunner": how, "commandRunner": { "command": command }, "mutate": ["new.js"], "reporters": [] });
    let config = project
        .world()
        .folder("peer")
        .write("stryker.json", options.to_string())
        .path()
        .join("stryker.json");
    let [ours, theirs] = beside(
        bench,
        &project,
        "new.js",
        &format!("node_modules/.bin/stryker run {}", config.display()),
    );
    report(
        &format!("`prove` with breaks, {runner}"),
        ours,
        ("Stryker", theirs),
        Target::Faster(2.0),
    );
}

fn rust(bench: &Bench) {
    let functions = |stub: bool| -> String {
        let function = |(name, body, ..): &(&str, &str, i64, i64)| {
            format!(
                "pub fn {name}(n: i64) -> i64 {{\n  {}\n}}\n",
                if stub { "n" } else { body }
            )
        };
        FUNCTIONS.iter().map(function).collect()
    };
    let test = |(name, _, n, result): &(&str, &str, i64, i64)| {
        format!("  #[test] fn {name}() {{ assert_eq!(super::{name}({n}), {result}); }}\n")
    };
    let changed = format!(
        "{}#[cfg(test)]\nmod tests {{\n{}}}\n",
        functions(false),
        FUNCTIONS.iter().map(test).collect::<String>()
    );
    let base = |source: &str| {
        start(
            bench,
            &[
                ("Cargo.toml", MANIFEST),
                (".gitignore", "target\nmutants.out*\n"),
                ("src/lib.rs", source),
            ],
            "cargo generate-lockfile",
        )
    };

    let project = base(&functions(true));
    let [ours, once] = beside(
        bench,
        project.write("src/lib.rs", &changed),
        "src/lib.rs",
        "cargo test --lib",
    );
    report(
        "`prove`, reds on the base, Cargo",
        ours,
        ("one run", once),
        Target::Within(3.0, 0),
    );

    let project = base("\n");
    // It exits with 2 when a mutant survives.
    let mutants =
        "git diff > ../change.diff; cargo mutants --in-diff ../change.diff -- --lib || test $? = 2";
    let [ours, theirs] = beside(
        bench,
        project.write("src/lib.rs", &changed),
        "src/lib.rs",
        mutants,
    );
    report(
        "`prove` with breaks, Cargo",
        ours,
        ("cargo-mutants", theirs),
        Target::Faster(2.0),
    );
}
