//! Lints and tests.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;

use crate::layers;
use crate::project::{command, read, root, run};
use crate::tools::{BASIC, Source, Tool, Tools};

/// What the suites marked `full` need.
const FULL: &[Tool] = &[
    ("git-lfs", Source::System("git-lfs", "git-lfs")),
    ("pnpm", Source::Npm("pnpm")),
    ("uv", Source::PyPi("uv")),
    ("go", Source::CondaForge("go")),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Add the suites that need heavy programs: agent hosts, Gitea, Firefox, PostgreSQL and every test runner
    #[arg(long)]
    full: bool,
    /// With --full, add the suite that needs a running container engine
    #[arg(long, requires = "full")]
    engine: bool,
}

fn run_lints() -> Result<()> {
    run(&mut command("cargo fmt --all --check"))?;
    layers::check()?;
    if root().join("package.json").exists() {
        run(&mut command("npm ci --no-audit --no-fund"))?;
        run(&mut command("npm run --silent lint"))?;
    }
    run(&mut command(
        "cargo clippy --locked --workspace --all-targets -- --deny warnings",
    ))?;
    run(&mut command(
        "cargo check --locked --package ibni-evidence --no-default-features",
    ))
}

pub(crate) fn all(options: &Options) -> Result<()> {
    let tools = Tools::new();
    tools.ensure(BASIC)?;
    tools.ensure(&[(
        "chromedriver",
        Source::System("chromium-driver", "chromedriver"),
    )])?;
    if options.full {
        tools.ensure(FULL)?;
    }
    run_lints()?;
    let mut tests: Command = command("cargo test --locked --workspace --no-fail-fast --");
    tests.env("PATH", tools.path());
    if options.full {
        tests.arg("--include-ignored");
    }
    if !options.engine {
        tests.args(["--skip", "engine::"]);
    }
    let result = run(&mut tests);
    print_left_out(options)?;
    result
}

/// Heavy tests carry `#[ignore = "full: …"]` or `#[ignore = "engine: …"]`, saying what they need.
fn print_left_out(options: &Options) -> Result<()> {
    let marks = read(command("git grep --only-matching --extended-regexp").args([
        r#"^ *#\[ignore = "[^"]+"#,
        "--",
        "crates",
    ]))?;
    let mut suites = BTreeMap::<_, usize>::new();
    for (file, mark) in marks.lines().filter_map(|line| line.split_once(':')) {
        let reason = mark.split('"').nth(1).unwrap_or_default();
        if !if reason.starts_with("engine") {
            options.engine
        } else {
            options.full
        } {
            *suites
                .entry((file.split('/').nth(1).unwrap_or(file), reason))
                .or_default() += 1;
        }
    }
    println!(
        "\nLeft out:{}",
        if suites.is_empty() { " nothing" } else { "" }
    );
    for ((name, reason), count) in suites {
        println!("  {name:<12}{count:>3}  {reason}");
    }
    Ok(())
}
