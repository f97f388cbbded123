//! ibni beside its peers and floors. Every figure is a ratio of medians from interleaved rounds.

mod check;
mod clients;
mod fixtures;
mod gate;
mod hook;
mod interfaces;
mod prove;
mod qa;
mod suites;
mod timing;
mod viewer;
mod worktree;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use ibni_testkit::{Folder, World};

use crate::project::{self, build_ibni, command};
use crate::tools::{BASIC, Tools};

type Section = (&'static str, fn(&Bench) -> Result<()>);

const SECTIONS: &[Section] = &[
    ("gate", gate::run),
    ("worktree", worktree::run),
    ("tests", suites::run),
    ("prove", prove::run),
    ("qa", qa::run),
    ("check", check::run),
    ("viewer", viewer::run),
    ("hook", hook::run),
    ("interfaces", interfaces::run),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Only these sections: gate, worktree, tests, prove, qa, check, viewer, hook, interfaces
    sections: Vec<String>,
    /// Time this program instead of building a release
    #[arg(long, value_name = "PATH")]
    ibni: Option<PathBuf>,
}

/// What every section works with.
struct Bench {
    /// The program being timed.
    program: PathBuf,
    /// Installs peers from their published packages.
    tools: Tools,
}

impl Bench {
    /// A temporary home, with the peers on its `PATH`.
    fn world(&self) -> World {
        World::new().with_var("PATH", self.tools.path())
    }

    /// `ibni` with these arguments, in a folder.
    fn ibni(&self, folder: &Folder, args: &[&str]) -> Command {
        let mut command = folder.command(&self.program);
        command.args(args);
        command
    }

    /// Prepares a task and returns its worktree.
    fn task(&self, project: &Folder, name: &str) -> Folder {
        let prepared = ibni_testkit::Ran::of(&mut self.ibni(
            project,
            &["prepare", name, "--done", "it is timed", "--json"],
        ));
        project.world().folder(
            prepared.success().json()["path"]
                .as_str()
                .unwrap_or_default(),
        )
    }
}

pub(crate) fn run(options: &Options) -> Result<()> {
    for wanted in &options.sections {
        ensure!(
            SECTIONS.iter().any(|(name, _)| name == wanted),
            "there is no section `{wanted}`; see --help"
        );
    }
    let program = match &options.ibni {
        Some(program) => fs_err::canonicalize(program)?,
        // The libraries are timed in this very process, so it must be a release build too.
        None => {
            let program = build_ibni("release")?;
            let mut again =
                command("cargo run --locked --quiet --release --bin xtask -- bench --ibni");
            return project::run(again.arg(program).args(&options.sections));
        }
    };
    let bench = Bench {
        program,
        tools: Tools::new(),
    };
    bench.tools.ensure(BASIC)?;
    for (name, section) in SECTIONS {
        if options.sections.is_empty() || options.sections.iter().any(|wanted| wanted == name) {
            let header = if *name == "interfaces" {
                interfaces::HEADER
            } else {
                timing::HEADER
            };
            println!("\n## {name}\n\n{header}");
            section(&bench)?;
        }
    }
    Ok(())
}
