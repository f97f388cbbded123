//! An xtask that drives the pipeline as a library: this repository's own gate.

use anyhow::{Result, ensure};
use ibni_pipeline::check::{CheckEvent, CheckOptions};
use ibni_pipeline::runs::Waiting;
use ibni_pipeline::{Home, Ibni};
use ibni_process::Env;

use crate::project::root;

/// The chore that makes this program a worker, so that runs get processes of their own.
pub(crate) const WORKER: &str = "worker";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these steps
    #[arg(long, value_name = "STEP", value_delimiter = ',')]
    only: Vec<ibni_evidence::Step>,
}

pub(crate) fn run(options: Options) -> Result<()> {
    let env: Env = std::env::vars_os().collect();
    let ibni =
        Ibni::open(Home::from_env(&env)?, env)?.with_worker(std::env::current_exe()?, &[WORKER]);
    let checkout = ibni.checkout(root(), None)?;
    let checked = checkout.check(
        &CheckOptions { only: options.only },
        &Waiting::default(),
        &mut |event| match event {
            CheckEvent::Progress(step, progress) => eprintln!("{step}: {progress}"),
            CheckEvent::Finished(step, run) => {
                eprintln!("{step} {}: {}", run.standing(), run.headline)
            }
        },
    )?;
    for (step, verdict) in &checked.status.gate.steps {
        println!("{step:<9} {}", verdict.state);
    }
    ensure!(checked.passed, "next: {}", checked.status.next);
    Ok(())
}
