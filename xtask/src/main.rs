//! The project's own chores. Run `cargo xtask --help`.
#![expect(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "this is a front end"
)]

mod bench;
mod check;
mod demo;
mod dist;
mod layers;
mod project;
mod test;
mod tools;

use clap::Parser;

/// The project's own chores. Each installs what it lacks, asking first unless in CI or root.
#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Chore {
    /// Take a change to the example shop from `prepare` to a push
    Demo(demo::Options),
    /// Lint and test everything
    Test(test::Options),
    /// Time ibni beside its peers and floors
    Bench(bench::Options),
    /// Build the release archive for this machine
    Dist(dist::Options),
    /// Run this repository's own gate, through the libraries
    Check(check::Options),
    #[command(name = check::WORKER, hide = true)]
    Worker,
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Test(options) => test::all(&options),
        Chore::Bench(options) => bench::run(&options),
        Chore::Dist(options) => dist::run(&options),
        Chore::Demo(options) => demo::run(&options),
        Chore::Check(options) => check::run(options),
        Chore::Worker => Ok(ibni_pipeline::worker::main()?),
    }
}
