//! `install` and `uninstall`.

use clap::{Args, Subcommand};
use ibni_pipeline::Result;
use ibni_pipeline::agents::{Action, HostId, InstallOptions, Installed};

use crate::context::Context;
use crate::reply::Reply;
use crate::text::{Text, Tone};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add /wettaq, the skills and the guard to Claude Code, Codex or OpenCode
    ///
    /// It keeps your other settings, and any file that you wrote or edited. Run it again after an
    /// upgrade. It also lets the host work in ibni's worktrees and run ibni's routine commands.
    Install(Target),
    /// Take out what `ibni install` added
    Uninstall(Target),
}

#[derive(Args)]
pub(crate) struct Target {
    /// claude, codex or opencode [default: install to those on PATH, uninstall from all]
    #[arg(long, value_delimiter = ',')]
    host: Vec<HostId>,
    /// For all your projects, instead of this repository
    #[arg(long)]
    user: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let remove = matches!(self, Self::Uninstall(_));
        let (Self::Install(target) | Self::Uninstall(target)) = self;
        let checkout = (!target.user).then(|| context.checkout()).transpose()?;
        let options = InstallOptions {
            hosts: target.host,
            remove,
            dry_run: target.dry_run,
        };
        let installed = context.ibni()?.install(checkout.as_ref(), &options)?;
        let next = (!remove && !target.dry_run).then_some("`ibni doctor`, to see the guard refuse");
        Ok(Reply::new(&installed, |text| write(text, &installed))?
            .notes(&installed.notes)
            .next(next))
    }
}

fn write(text: &mut Text, installed: &Installed) {
    for host in &installed.hosts {
        let is_same = host
            .files
            .iter()
            .all(|file| file.action == Action::Unchanged);
        text.toned(Tone::Strong, host.host.title())
            .line(if is_same { ": nothing to change" } else { "" });
        for file in &host.files {
            let (verb, why) = match file.action {
                Action::Unchanged => continue,
                Action::Create => ("create", ""),
                Action::Update => ("update", ""),
                Action::Remove => ("remove", ""),
                Action::Kept => ("keep", " (yours; delete it to get ibni's)"),
            };
            text.line(format!("  {verb:<7}{}{why}", file.path.display()));
        }
        if let Some(next) = host.next.filter(|_| !installed.dry_run) {
            text.line(format!("  Now {next}."));
        }
    }
    if installed.dry_run {
        text.line("This was a dry run: nothing was changed.");
    }
}
