//! `init`, `doctor` and `completions`.

use clap::Subcommand;
use clap_complete::Shell;
use ibni_pipeline::Result;
use ibni_pipeline::doctor::{Checkup, Health};

use crate::context::Context;
use crate::reply::{COULD_NOT, Reply};
use crate::text::{Text, Tone};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Detect the project and write .mexxi.json; ibni also works without one
    Init,
    /// Check that ibni can work here, and say how to fix what cannot
    Doctor,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: Shell,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Init => {
                let init = context.checkout()?.init()?;
                let reply = Reply::new(&init, |text| {
                    text.line(format!(
                        "{} {}",
                        if init.created { "Wrote" } else { "Kept" },
                        init.path.display()
                    ));
                    text.field(
                        "found",
                        if init.ecosystems.is_empty() {
                            "no package manager".into()
                        } else {
                            init.ecosystems.join(", ")
                        },
                    );
                    text.field("verify", init.verify.as_deref().unwrap_or("none yet"));
                })?;
                Ok(reply.next(Some(init.next)))
            }
            Self::Doctor => {
                let checkup = context
                    .ibni()?
                    .doctor(&context.dir(), context.global.task.as_deref());
                Ok(Reply::new(&checkup, |text| write_checkup(text, &checkup))?
                    .exit(if checkup.ok { 0 } else { COULD_NOT }))
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::command(), "ibni", &mut script);
                let script = String::from_utf8_lossy(&script);
                Reply::new(&serde_json::json!({ "script": script }), |text| {
                    text.put(&script);
                })
            }
        }
    }
}

fn write_checkup(text: &mut Text, checkup: &Checkup) {
    for check in &checkup.checks {
        let (tone, word) = match check.health {
            Health::Ok => (Tone::Good, "ok"),
            Health::Warning => (Tone::Wary, "warning"),
            Health::Failed => (Tone::Bad, "failed"),
        };
        text.toned(tone, format!("{word:<8}"))
            .line(format!("{:<11}{}", check.name, check.detail));
        if let Some(fix) = &check.fix {
            text.line(format!("{:19}fix: {fix}", ""));
        }
    }
}
