//! Git: its own options, its aliases, and what a task may not do with it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::files::refuse_in_checkout;
use super::push::Protected;
use super::repositories::{STEERING, config_key};
use super::{Call, Rules};
use crate::args::{Args, among, unknown};
use crate::{Refusal, Rule, paths};

/// Commands that change a checkout's files, index or branch.
const CHANGING: &str = "add am apply bisect checkout checkout-index cherry-pick clean commit filter-branch merge mv \
     pull read-tree rebase reset restore revert rm sparse-checkout stash switch update-index update-ref";
/// Git's other common commands. No alias can replace one, so none needs looking up.
const OTHERS: &str = "archive blame branch bundle cat-file check-ignore cherry clone config describe diff diff-files \
     diff-index diff-tree fetch for-each-ref format-patch fsck gc grep hash-object help init log ls-files \
     ls-remote ls-tree merge-base merge-tree notes range-diff reflog remote rev-list rev-parse shortlog show \
     show-ref status submodule symbolic-ref tag version worktree write-tree";
const LONGEST_ALIAS_CHAIN: usize = 16;

/// Where git would run, and with which extra settings.
pub(super) struct Invocation {
    pub(super) dir: Option<PathBuf>,
    work_tree: Option<PathBuf>,
    pub(super) config: BTreeMap<String, Vec<String>>,
}

impl Invocation {
    fn from_environment(call: &Call<'_>) -> Self {
        let mut git = Self {
            dir: call.cwd.map(PathBuf::from),
            work_tree: None,
            config: BTreeMap::new(),
        };
        let setting = |n| {
            (call.var)(&format!("GIT_CONFIG_KEY_{n}"))
                .zip((call.var)(&format!("GIT_CONFIG_VALUE_{n}")))
        };
        for (key, value) in (0..).map_while(setting) {
            git.set(&key, value);
        }
        git
    }

    fn set(&mut self, key: &str, value: String) {
        self.config.entry(config_key(key)).or_default().push(value);
    }

    /// Takes in git's own options, and returns the subcommand with its arguments.
    fn read_options<'w>(&mut self, call: &Call<'_>, words: &'w [String]) -> &'w [String] {
        let valued = "C c git-dir work-tree namespace config-env attr-source";
        let (options, command) = Args::leading(words, valued);
        for dir in options.values("C") {
            self.dir = paths::enter(self.dir.as_deref(), dir);
        }
        for setting in options.values("c") {
            let (key, value) = setting.split_once('=').unwrap_or((setting, "true"));
            self.set(key, value.to_owned());
        }
        for (key, name) in options
            .values("config-env")
            .filter_map(|setting| setting.split_once('='))
        {
            self.set(key, (call.var)(name).unwrap_or_else(unknown));
        }
        let named = |option, var| {
            options
                .value(option)
                .map(str::to_owned)
                .or_else(|| (call.var)(var))
        };
        let work_tree = named("work-tree", "GIT_WORK_TREE");
        self.work_tree = work_tree.and_then(|dir| paths::enter(self.dir.as_deref(), &dir));
        if let Some(git_dir) = named("git-dir", "GIT_DIR") {
            self.dir = paths::enter(self.dir.as_deref(), &git_dir);
        }
        if options.has("h help v version") {
            &[]
        } else {
            command
        }
    }
}

impl Rules<'_> {
    pub(super) fn git(&mut self, call: &Call<'_>) -> Result<Option<String>, Refusal> {
        let mut git = Invocation::from_environment(call);
        let mut command = git.read_options(call, call.args).to_vec();
        for _ in 0..LONGEST_ALIAS_CHAIN {
            let [name, args @ ..] = &command[..] else {
                break;
            };
            if among(name, "push send-pack") {
                self.push(&git, args)?;
                break;
            }
            if name == "subtree" {
                if let ["push", remote, branch] =
                    Args::read(args, "P prefix m message b branch").operands[..]
                {
                    let force = if branch.starts_with('+') { "+" } else { "" };
                    self.push(&git, &[remote.to_owned(), format!("{force}HEAD:{branch}")])?;
                }
                break;
            }
            if among(name, CHANGING) || among(name, OTHERS) {
                self.in_task(call, &git, name, args)?;
                if among(name, STEERING) {
                    self.repositories.note(git.dir.as_deref(), &command);
                }
                return Ok(script_run_by(name, args));
            }
            let Some(alias) = self.alias(&git, name) else {
                break;
            };
            if let Some(script) = alias.strip_prefix('!') {
                let dir = git
                    .dir
                    .map_or_else(unknown, |dir| dir.to_string_lossy().into_owned());
                return Ok(Some(format!(
                    "cd {}; {script} {}",
                    quoted(&[dir]),
                    quoted(args)
                )));
            }
            let words = alias
                .split_whitespace()
                .map(|word| word.replace(['"', '\''], ""));
            let words: Vec<String> = words.chain(args.iter().cloned()).collect();
            command = git.read_options(call, &words).to_vec();
        }
        Ok(None)
    }

    fn alias(&mut self, git: &Invocation, name: &str) -> Option<String> {
        let key = config_key(&format!("alias.{name}"));
        let stored = &self.repositories.at(git.dir.as_deref()).config;
        git.config.get(&key).or(stored.get(&key))?.last().cloned()
    }

    fn in_task(
        &mut self,
        call: &Call<'_>,
        git: &Invocation,
        name: &str,
        words: &[String],
    ) -> Result<(), Refusal> {
        if !among(name, CHANGING) && !among(name, "branch worktree") {
            return Ok(());
        }
        let Some(task) = self
            .task(call.cwd)
            .or_else(|| self.task(git.dir.as_deref()))
        else {
            return Ok(());
        };
        let args = Args::read(words, "m F C c t e message file author date exclude");
        if among(name, CHANGING) && !only_looks(name, &args) {
            for dir in git.dir.iter().chain(&git.work_tree) {
                if dir.starts_with(&task.checkout) && self.guard.facts.task_at(dir).is_none() {
                    refuse_in_checkout(&task, dir)?;
                }
            }
        }
        let is_ours =
            |dir: &PathBuf| dir.starts_with(&task.worktree) || dir.starts_with(&task.checkout);
        match (name, &args.operands[..]) {
            _ if !git.dir.as_ref().is_some_and(is_ours) => Ok(()),
            ("commit", _) if skips_hooks(git, &args) => Rule::SkippedHooks.refuse(
                "it commits without the repository's hooks",
                "Commit with the hooks on, and fix what they report",
            ),
            ("stash", ["clear"]) => Rule::UsersCheckout.refuse(
                "every worktree shares one stash, so this would drop the user's entries too",
                "Drop your own entry by name, with `git stash drop`",
            ),
            ("worktree", ["remove" | "move", path, ..]) => self.remove(git.dir.as_deref(), path),
            ("branch", names) if args.has("d D delete") && !args.has("r remotes") => {
                let protected =
                    Protected::of(self.repositories.at(git.dir.as_deref()), Some(&task));
                let mut known = names.iter().filter(|name| **name != unknown());
                known.try_for_each(|name| protected.check(name))
            }
            _ => Ok(()),
        }
    }
}

fn only_looks(name: &str, args: &Args<'_>) -> bool {
    args.has("h help dry-run")
        || match name {
            "add" | "clean" | "mv" | "rm" => args.has("n"),
            "apply" => args.has("check stat numstat") && !args.has("apply"),
            "stash" | "bisect" | "sparse-checkout" => args
                .operands
                .first()
                .is_some_and(|action| among(action, "list show log")),
            _ => false,
        }
}

fn skips_hooks(git: &Invocation, args: &Args<'_>) -> bool {
    // `-uno` is a way to list untracked files, not `-u -n -o`.
    let short = args
        .options
        .iter()
        .map(|(name, _)| *name)
        .collect::<Vec<_>>();
    let lists_untracked = short.windows(3).any(|flags| flags == ["u", "n", "o"]);
    args.has("no-verify no-verif no-veri")
        || (args.has("n") && !lists_untracked)
        || git.config.contains_key("core.hookspath")
}

fn script_run_by(name: &str, words: &[String]) -> Option<String> {
    match (name, Args::leading(words, "").1) {
        ("rebase", _) => Args::read(words, "x exec")
            .value("x exec")
            .map(str::to_owned),
        ("bisect", [run, command @ ..]) if run == "run" => Some(quoted(command)),
        ("submodule", [foreach, command @ ..]) if foreach == "foreach" => Some(format!(
            "cd {}; {}",
            unknown(),
            Args::leading(command, "").1.join(" ")
        )),
        _ => None,
    }
}

fn quoted(words: &[String]) -> String {
    words
        .iter()
        .map(|word| format!("'{}' ", word.replace('\'', r"'\''")))
        .collect()
}
