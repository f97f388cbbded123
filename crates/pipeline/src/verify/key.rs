//! Everything that a verify's result can depend on, as one digest.

use ibni_ecosystem::{detect, toolchain_fingerprint};
use ibni_process::MARKER_VARIABLES;

use crate::digest::digest;
use crate::rules::VerifyPlan;
use crate::stage::Inputs;
use crate::{Checkout, Result};
use ibni_worktree::TreeFiles;

/// Variables that only name a terminal, a folder, a port or a conversation.
const INCIDENTAL: &[&str] = &[
    "_",
    "COLORTERM",
    "COLUMNS",
    "DBUS_SESSION_BUS_ADDRESS",
    "GPG_TTY",
    "INIT_CWD",
    "LINES",
    "OLDPWD",
    "PORT",
    "PWD",
    "SHLVL",
    "STY",
    "TMPDIR",
    "TTY",
    "WINDOW",
    "WINDOWID",
];
const INCIDENTAL_PREFIXES: &[&str] = &[
    "ALACRITTY_",
    "CLAUDE_",
    "CODEX_",
    "GHOSTTY_",
    "GNOME_TERMINAL_",
    "HYPERFINE_",
    "ITERM_",
    "KITTY_",
    "KONSOLE_",
    "MEXXI_PORT_",
    "OPENCODE_",
    "SSH_",
    "TERM_",
    "TMUX",
    "VSCODE_",
    "WEZTERM_",
    "WT_",
    "XDG_SESSION_",
    "ZELLIJ",
];

fn is_incidental(name: &str) -> bool {
    let is_credential = ["TOKEN", "KEY"].iter().any(|word| name.contains(word));
    name == "TERM"
        || INCIDENTAL.contains(&name)
        || MARKER_VARIABLES.contains(&name)
        || (!is_credential
            && INCIDENTAL_PREFIXES
                .iter()
                .any(|prefix| name.starts_with(prefix)))
}

impl Checkout<'_> {
    /// The environment, less what differs between two callers who are asking for the same thing.
    pub(crate) fn variables_that_matter(&self, inputs: &Inputs) -> Vec<(String, String)> {
        let root = self.repo.root().to_string_lossy();
        (self.ibni.env.iter())
            .map(|(name, value)| {
                (
                    name.to_string_lossy().into_owned(),
                    value.to_string_lossy().replace(&*root, "<checkout>"),
                )
            })
            .filter(|(name, _)| !is_incidental(name) && !inputs.ports.contains_key(name))
            .collect()
    }

    /// The install needs no part of its own: the tree, `setup` and the tools decide it.
    pub(crate) fn verify_key(&self, inputs: &Inputs, plan: &VerifyPlan) -> Result<String> {
        let subject = &inputs.subject;
        let mut tools = TreeFiles::with(&self.repo, &subject.tree, |files| {
            detect(files, &self.project).tools()
        })?;
        tools.extend(programs_named(&plan.command));
        let toolchain = toolchain_fingerprint(&tools, &|name| {
            self.ibni.env.get(name).map(ToOwned::to_owned)
        });

        let vars = self.variables_that_matter(inputs);
        Ok(digest(&(
            &subject.tree,
            &subject.base,
            &subject.project,
            plan.recipe(),
            &inputs.files,
            &inputs.ports,
            toolchain,
            vars,
        )))
    }
}

/// The first word of each command in a line of shell: `make` and `pytest` in `make && pytest -q`.
fn programs_named(command: &str) -> impl Iterator<Item = String> {
    let commands = command.split(['&', '|', ';', '(', '\n']);
    let first_words =
        commands.filter_map(|command| command.split_whitespace().find(|word| !word.contains('=')));
    first_words
        .filter(|word| !word.contains(['/', '$', ')']))
        .map(str::to_owned)
}
