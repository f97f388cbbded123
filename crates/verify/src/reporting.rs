//! A command rewritten so that each call of a runner reports into a new folder of its own.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::args::Word;
use crate::follow::Follower;
use crate::plan::{Found, Plan};
use crate::runners::{Chosen, Invocation, OUTPUT, Unreadable};
use crate::{Cases, SuiteError};

pub(crate) struct Reporting<'a> {
    pub(crate) script: String,
    invocations: Vec<(&'a Found, Invocation)>,
    folder: TempDir,
}

impl<'a> Reporting<'a> {
    pub(crate) fn new(
        plan: &'a Plan,
        chosen: &Chosen,
        root: &Path,
        temporary: &Path,
    ) -> Result<Self, SuiteError> {
        fs_err::create_dir_all(temporary)?;
        let mut reporting = Self {
            script: String::new(),
            invocations: Vec::new(),
            folder: TempDir::with_prefix_in("reports-", fs_err::canonicalize(temporary)?)?,
        };
        let mut commands = Vec::new();
        for (found, files) in plan.calls.iter().zip(share_out(plan, chosen, root)?) {
            let left_out = files.is_empty() && !chosen.files.is_empty();
            let chosen = Chosen {
                files,
                ..chosen.clone()
            };
            commands.push(if left_out {
                "true".into()
            } else {
                reporting.command(found, &chosen)?
            });
        }
        reporting.script = plan.render(&commands);
        Ok(reporting)
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn followers(&self) -> Vec<Follower> {
        (self.invocations.iter())
            .filter(|(found, _)| found.runner.captures().is_some() && !found.piped)
            .map(|(found, invocation)| Follower::new(invocation.output(), found.runner))
            .collect()
    }

    /// Reads all that can be read, and says what the first gap was.
    pub(crate) fn read(&self, cases: &mut Cases<'_>) -> Result<(), Unreadable> {
        let mut whole = Ok(());
        for (found, invocation) in &self.invocations {
            cases.dir.clone_from(&invocation.call.dir);
            match found.runner.read(invocation, cases) {
                Err(Unreadable::Missing) if found.optional => {}
                read => whole = whole.and(read),
            }
        }
        whole
    }

    /// Each part runs whatever became of the others, and any failure is the command's.
    fn command(&mut self, found: &'a Found, chosen: &Chosen) -> io::Result<String> {
        let mut parts = String::new();
        for chosen in found.runner.split(chosen) {
            let mut invocation = Invocation {
                call: found.call.clone(),
                chosen,
                folder: self.folder().join(self.invocations.len().to_string()),
            };
            fs_err::create_dir(&invocation.folder)?;
            found.runner.prepare(&mut invocation)?;
            let call = &invocation.call;
            parts += &format!("{} {} {}", found.prefix, call.program, call.args);
            let output = Word::literal(invocation.folder.join(OUTPUT).display());
            parts += &match found.runner.captures() {
                Some(streams) if found.piped => {
                    format!(" >{output} {streams} || ibni_exit=$?; cat {output}; ")
                }
                Some(streams) => format!(" >{output} {streams} || ibni_exit=$?; "),
                None => " || ibni_exit=$?; ".into(),
            };
            self.invocations.push((found, invocation));
        }
        Ok(format!("( ibni_exit=0; {parts}exit $ibni_exit )"))
    }
}

/// The chosen files that each call runs: those it would have run anyway, and any that no call would.
fn share_out(plan: &Plan, chosen: &Chosen, root: &Path) -> Result<Vec<Vec<PathBuf>>, SuiteError> {
    let mut shares = vec![Vec::new(); plan.calls.len()];
    for file in &chosen.files {
        let able = || {
            plan.calls
                .iter()
                .enumerate()
                .filter(|(_, found)| found.runner.runs(file))
        };
        let (index, _) = (able().find(|(_, found)| found.covers(file)))
            .or_else(|| able().next())
            .ok_or_else(|| SuiteError::WrongRunner {
                file: file
                    .strip_prefix(root)
                    .unwrap_or(file)
                    .display()
                    .to_string(),
                runners: plan.runners().join(" or "),
            })?;
        shares[index].push(file.clone());
    }
    Ok(shares)
}
