//! Lints and tests.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;

use crate::layers;
use crate::project::{command, read, run};
use crate::tools::{BASIC, Source, Tool, Tools};

/// What the suites marked `full` need.
const FULL: &[Tool] = &[
    ("git-lfs", Source::System("git-lfs", "git-lfs")),
    ("python3", Source::System("python3 python3-venv", "python")),
    (
        "firefox firefox-esr",
        Source::System("firefox-esr", "firefox"),
    ),
    ("chromium", Source::System("chromium", "chromium")),
    ("bun", Source::Npm("bun@1")),
    ("jest", Source::Npm("jest@30")),
    ("playwright", Source::Npm("@playwright/test@1")),
    ("pnpm", Source::Npm("pnpm@12")),
    ("vitest", Source::Npm("vitest@4")),
    ("vite", Source::Npm("vite")),
    ("yarn", Source::Npm("yarn@1")),
    ("check-jsonschema", Source::PyPi("check-jsonschema")),
    ("poetry", Source::PyPi("poetry")),
    ("pytest", Source::PyPi("pytest")),
    ("uv", Source::PyPi("uv")),
    ("actionlint", Source::CondaForge("actionlint")),
    ("cargo-nextest", Source::CondaForge("cargo-nextest")),
    ("docker-compose", Source::CondaForge("docker-compose")),
    ("geckodriver", Source::CondaForge("geckodriver")),
    ("gitea", Source::CondaForge("gitea")),
    ("go", Source::CondaForge("go-nocgo")),
    ("initdb", Source::CondaForge("postgresql")),
];

/// Packages that those suites find through a variable. A host must never be taken from `PATH`.
const PACKAGES: &[(&str, &str, &str)] = &[
    (
        "IBNI_TEST_HOSTS",
        "hosts",
        "@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 opencode-ai@1.19.5 @opencode-ai/plugin@1.19.6",
    ),
    ("IBNI_TEST_MCP", "mcp", "@modelcontextprotocol/client@2.6.0"),
];

/// Names GitLab's description of its API, which no package carries.
const GITLAB_API: &str = "IBNI_TEST_GITLAB_API";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Add the suites that need heavy programs: agent hosts, Gitea, Firefox, PostgreSQL and every test runner
    #[arg(long)]
    full: bool,
    /// With --full, add the suite that needs a running container engine
    #[arg(long, requires = "full")]
    engine: bool,
}

impl Options {
    /// Whether the tests that are ignored for this reason are run.
    fn includes(&self, reason: &str) -> bool {
        match reason.split(':').next() {
            Some("engine") => self.engine,
            Some("file") => self.full && std::env::var_os(GITLAB_API).is_some(),
            _ => self.full,
        }
    }
}

fn run_lints() -> Result<()> {
    run(&mut command("cargo fmt --all --check"))?;
    layers::check()?;
    run(&mut command("npm ci --no-audit --no-fund"))?;
    run(&mut command("npm run --silent lint"))?;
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
        for (variable, name, packages) in PACKAGES {
            tests.env(variable, tools.npm_prefix(name, packages)?);
        }
        tests.env(
            "IBNI_TEST_GIT",
            tools.conda_prefix("git", "git>=2.48")?.join("bin"),
        );
    }
    if !options.engine {
        tests.args(["--skip", "engine::"]);
    }
    if !options.includes("file") {
        tests.args(["--skip", "gitlab_is_spoken_as_it_is_described"]);
    }
    let result = run(&mut tests);
    print_left_out(options)?;
    result
}

/// Heavy tests carry `#[ignore = "full: …"]`, `"engine: …"` or `"file: …"`, saying what they need.
fn print_left_out(options: &Options) -> Result<()> {
    let marks = read(command("git grep --only-matching --extended-regexp").args([
        r#"^ *#\[ignore = "[^"]+"#,
        "--",
        "crates",
    ]))?;
    let mut suites = BTreeMap::<_, usize>::new();
    for (file, mark) in marks.lines().filter_map(|line| line.split_once(':')) {
        let reason = mark.split('"').nth(1).unwrap_or_default();
        if !options.includes(reason) {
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
