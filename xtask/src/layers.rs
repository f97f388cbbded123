//! Dependencies between the crates point down only.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::project::{command, read};

/// From the bottom up. A crate may use those in rows above its own, and none beside it.
const LAYERS: &[&[&str]] = &[
    &["evidence", "process"],
    &["git", "settings", "ecosystem", "hosts"],
    STEPS,
    &["runs"],
    &["pipeline"],
    &["mcp", "viewer"],
    &["ibni"],
];
const STEPS: &[&str] = &[
    "worktree",
    "ports",
    "verify",
    "services",
    "prove",
    "browser-qa",
    "review",
    "publish",
    "guard",
    "retro",
];

fn layer(name: &str) -> Result<usize> {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&name))
        .with_context(|| format!("add `{name}` to the layers in xtask"))
}

pub(crate) fn check() -> Result<()> {
    let metadata: Value = serde_json::from_str(&read(&mut command(
        "cargo metadata --no-deps --format-version 1",
    ))?)?;
    let short = |package: &Value| {
        package["name"]
            .as_str()
            .unwrap_or_default()
            .trim_start_matches("ibni-")
            .to_owned()
    };
    let published = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|package| package["publish"].is_null());
    for package in published {
        let name = short(package);
        let dependencies = package["dependencies"].as_array().into_iter().flatten();
        for used in dependencies
            .filter(|used| used["path"].is_string() && used["kind"].is_null())
            .map(short)
        {
            ensure!(
                layer(&used)? < layer(&name)?,
                "`{name}` may not depend on `{used}`: see docs/architecture.md"
            );
            ensure!(
                used != "settings" || !STEPS.contains(&&*name),
                "`{name}` is a step, so it takes plain values, not settings"
            );
        }
    }
    let bare = read(&mut command(
        "cargo tree --locked --package ibni-evidence --no-default-features --edges normal",
    ))?;
    for heavy in ["tokio", "sqlite", "git2"] {
        ensure!(
            !bare.contains(heavy),
            "ibni-evidence without default features must not need {heavy}"
        );
    }
    Ok(())
}
