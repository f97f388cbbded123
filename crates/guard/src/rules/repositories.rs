//! Repositories as they will be once the earlier parts of a command have run.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::args::{Args, unknown};
use crate::{RepoFacts, Repository};

/// The git commands that change where a later push lands.
pub(super) const STEERING: &str = "checkout switch branch config";

pub(super) struct Repositories<'a> {
    facts: &'a dyn RepoFacts,
    roots: HashMap<Option<PathBuf>, PathBuf>,
    by_root: HashMap<PathBuf, Repository>,
    /// Commands not yet applied, so that a repository is opened only when a rule needs it.
    pending: Vec<(Option<PathBuf>, Vec<String>)>,
}

impl<'a> Repositories<'a> {
    pub(super) fn new(facts: &'a dyn RepoFacts) -> Self {
        Self {
            facts,
            roots: HashMap::new(),
            by_root: HashMap::new(),
            pending: Vec::new(),
        }
    }

    pub(super) fn note(&mut self, dir: Option<&Path>, command: &[String]) {
        self.pending
            .push((dir.map(Path::to_owned), command.to_vec()));
    }

    /// One that cannot be read has an unknown branch checked out.
    pub(super) fn at(&mut self, dir: Option<&Path>) -> &Repository {
        for (dir, command) in std::mem::take(&mut self.pending) {
            let repository = self.load(dir.as_deref());
            match command[0].as_str() {
                "branch" => branch(repository, &command[1..]),
                "config" => config(repository, &command[1..]),
                _ => switch(repository, dir.as_deref(), &command),
            }
        }
        self.load(dir)
    }

    fn load(&mut self, dir: Option<&Path>) -> &mut Repository {
        let root = self
            .roots
            .entry(dir.map(Path::to_owned))
            .or_insert_with(|| {
                let repository = dir
                    .and_then(|dir| self.facts.repository(dir))
                    .unwrap_or_else(|| Repository {
                        root: dir.map(Path::to_owned).unwrap_or_default(),
                        head: Some(unknown()),
                        ..Repository::default()
                    });
                let root = repository.root.clone();
                self.by_root.entry(root.clone()).or_insert(repository);
                root
            });
        self.by_root.entry(root.clone()).or_default()
    }
}

/// A key as git lists it: only a subsection keeps its case.
pub(super) fn config_key(key: &str) -> String {
    match (key.find('.'), key.rfind('.')) {
        (Some(first), Some(last)) => {
            key[..first].to_lowercase() + &key[first..last] + &key[last..].to_lowercase()
        }
        _ => key.to_lowercase(),
    }
}

fn switch(repository: &mut Repository, dir: Option<&Path>, command: &[String]) {
    const CREATE: &str = "b B c C create force-create orphan";
    let args = Args::read(&command[1..], CREATE);
    let names_files = command.iter().rev().skip(1).any(|word| word == "--");
    if let Some(name) = args.value(CREATE) {
        repository.head = Some(name.to_owned());
        repository.branches.insert(name.to_owned());
        if let Some(start) = args.operands.first().filter(|_| !args.has("no-track")) {
            track(repository, name, start);
        }
    } else if args.has("d detach") {
        repository.head = None;
    } else if let ([name], false) = (&args.operands[..], names_files) {
        if repository.branches.contains(*name) {
            repository.head = Some(name.to_string());
        } else if !dir.is_some_and(|dir| dir.join(name).exists()) {
            let by_name = command[0] == "switch" && *name != "-" && !args.has("t track");
            repository.head = Some(if by_name { name.to_string() } else { unknown() });
        }
    }
}

fn branch(repository: &mut Repository, words: &[String]) {
    let args = Args::read(words, "u set-upstream-to");
    let head = repository.head.clone().unwrap_or_default();
    if let Some(upstream) = args.value("u set-upstream-to") {
        track(
            repository,
            args.operands.first().unwrap_or(&&*head),
            upstream,
        );
        return;
    }
    match args.operands[..] {
        [new] | [_, new] if args.has("m M move") => {
            repository.branches.insert(new.to_owned());
            if args.operands.len() == 1 || args.operands[0] == head {
                repository.head = Some(new.to_owned());
            }
        }
        [new] | [new, _] if !args.has("d D delete l list") => {
            repository.branches.insert(new.to_owned());
        }
        _ => {}
    }
}

fn track(repository: &mut Repository, branch: &str, upstream: &str) {
    if let Some((remote, name)) = upstream.split_once('/')
        && repository
            .config
            .contains_key(&format!("remote.{remote}.url"))
    {
        let config = &mut repository.config;
        config.insert(format!("branch.{branch}.remote"), vec![remote.to_owned()]);
        config.insert(
            format!("branch.{branch}.merge"),
            vec![format!("refs/heads/{name}")],
        );
    }
}

fn config(repository: &mut Repository, words: &[String]) {
    let args = Args::read(words, "f file type");
    if let ["set", key, value] | [key, value] = args.operands[..] {
        let values = repository.config.entry(config_key(key)).or_default();
        values.push(value.to_owned());
    }
}
