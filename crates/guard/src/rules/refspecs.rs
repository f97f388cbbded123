//! Works out which of a remote's branches a `git push` would change, as git itself does.

use std::collections::BTreeMap;

use crate::Repository;
use crate::args::{Args, UNKNOWN, among};

const OPTIONS: &str = "all atomic branches delete dry-run exec follow-tags force force-if-includes \
     force-with-lease help ipv4 ipv6 mirror porcelain progress prune push-option quiet receive-pack \
     recurse-submodules repo set-upstream signed tags thin verbose verify";
const VALUED: &str = "exec push-option receive-pack recurse-submodules repo";

/// One change to the remote.
pub(super) struct Update {
    /// The local branch or revision; none for a deletion.
    pub(super) source: Option<String>,
    /// The remote's branch, or a pattern of them; none for another kind of ref.
    pub(super) branch: Option<String>,
    pub(super) forced: bool,
}

pub(super) struct Push<'a>(Args<'a>);

/// An option's full name. Git takes any start of one that is not ambiguous.
fn full_name(name: &str) -> &str {
    match name {
        "f" => "force",
        "d" => "delete",
        "n" => "dry-run",
        "o" => "push-option",
        "h" => "help",
        _ if among(name, OPTIONS) => name,
        _ => OPTIONS
            .split(' ')
            .find(|option| option.starts_with(name))
            .unwrap_or(name),
    }
}

impl<'a> Push<'a> {
    pub(super) fn read(words: &'a [String]) -> Self {
        Self(Args::read_with(words, |name| {
            among(full_name(name), VALUED)
        }))
    }

    pub(super) fn is_on(&self, option: &str) -> bool {
        let setting = |(name, _): &(&str, _)| match name.strip_prefix("no-") {
            Some(name) => (full_name(name) == option).then_some(false),
            None => (full_name(name) == option).then_some(true),
        };
        self.0
            .options
            .iter()
            .rev()
            .find_map(setting)
            .unwrap_or(false)
    }

    fn values(&self, option: &str) -> impl Iterator<Item = &'a str> {
        let given = self
            .0
            .options
            .iter()
            .filter(move |(name, _)| full_name(name) == option);
        given.filter_map(|(_, value)| *value)
    }

    /// GitLab merges on a push option.
    pub(super) fn asks_for_a_merge(&self) -> bool {
        let merges = "merge_request.auto_merge merge_request.merge_when_pipeline_succeeds";
        self.values("push-option").any(|value| among(value, merges))
    }

    pub(super) fn updates(
        &self,
        repository: &Repository,
        extra: &BTreeMap<String, Vec<String>>,
    ) -> Vec<Update> {
        let mut plan = Plan {
            repository,
            extra,
            remote: "origin",
            prune: self.is_on("prune"),
            updates: Vec::new(),
        };
        let named = self
            .0
            .operands
            .first()
            .copied()
            .or(self.values("repo").last());
        plan.remote = named.or(plan.default_remote()).unwrap_or("origin");
        let refspecs = self.0.operands.get(1..).unwrap_or_default();
        let mirrors = plan.setting(&format!("remote.{}.mirror", plan.remote));
        if self.is_on("mirror")
            || mirrors.is_some_and(|value| !among(&value.to_lowercase(), "false no off 0 "))
        {
            plan.refspec("+refs/*:refs/*");
        } else if self.is_on("all") || self.is_on("branches") {
            plan.refspec("refs/heads/*:refs/heads/*");
        } else if refspecs.is_empty() && !self.is_on("tags") {
            plan.by_default();
        }
        let mut refspecs = refspecs.iter();
        while let Some(refspec) = refspecs.next() {
            match *refspec {
                "tag" if refspecs.next().is_some() => {}
                name if self.is_on("delete") => plan.refspec(&format!(":{name}")),
                refspec => plan.argument(refspec),
            }
        }
        plan.updates
    }
}

struct Plan<'a> {
    repository: &'a Repository,
    extra: &'a BTreeMap<String, Vec<String>>,
    remote: &'a str,
    prune: bool,
    updates: Vec<Update>,
}

impl<'a> Plan<'a> {
    fn settings(&self, key: &str) -> Vec<&'a str> {
        let values = [&self.repository.config, self.extra].map(|config| config.get(key));
        values
            .into_iter()
            .flatten()
            .flatten()
            .map(String::as_str)
            .collect()
    }

    fn setting(&self, key: &str) -> Option<&'a str> {
        self.settings(key).pop()
    }

    fn default_remote(&self) -> Option<&'a str> {
        let of_branch =
            |key| self.setting(&format!("branch.{}.{key}", self.repository.head.as_ref()?));
        let sole = || {
            let keys = self.repository.config.keys();
            let mut remotes =
                keys.filter_map(|key| key.strip_prefix("remote.")?.strip_suffix(".url"));
            remotes.next().filter(|_| remotes.next().is_none())
        };
        of_branch("pushremote")
            .or(self.setting("remote.pushdefault"))
            .or(of_branch("remote"))
            .or_else(sole)
    }

    fn configured(&self) -> Vec<&'a str> {
        self.settings(&format!("remote.{}.push", self.remote))
    }

    /// The branch that `branch` tracks, when pushes are set to go there.
    fn upstream(&self, branch: &str) -> Option<&'a str> {
        let mode = self.setting("push.default")?;
        let follows = among(mode, "upstream tracking") || mode.contains(UNKNOWN);
        self.setting(&format!("branch.{branch}.merge"))
            .filter(|_| follows)
    }

    fn by_default(&mut self) {
        let configured = self.configured();
        if !configured.is_empty() {
            return configured
                .into_iter()
                .for_each(|refspec| self.refspec(refspec));
        }
        match (self.setting("push.default"), &self.repository.head) {
            (Some("matching"), _) => self.refspec(":"),
            (Some("nothing"), _) | (_, None) => {}
            (_, Some(head)) => self.add(head, self.upstream(head).unwrap_or(head), false),
        }
    }

    /// A bare branch name on the command line still goes where the settings send it.
    fn argument(&mut self, refspec: &str) {
        let Some(branch) =
            branch_named(refspec).filter(|name| self.repository.branches.contains(*name))
        else {
            return self.refspec(refspec);
        };
        let full = format!("refs/heads/{branch}");
        let mapped = self.configured().into_iter().find_map(|configured| {
            let (source, destination) = configured.trim_start_matches('+').split_once(':')?;
            Some((
                map(source, destination, &full)?,
                configured.starts_with('+'),
            ))
        });
        match (mapped, self.upstream(branch)) {
            (Some((destination, forced)), _) => self.add(branch, &destination, forced),
            (None, Some(upstream)) => self.add(branch, upstream, false),
            (None, None) => self.refspec(refspec),
        }
    }

    fn refspec(&mut self, refspec: &str) {
        let forced = refspec.starts_with('+');
        let refspec = refspec.trim_start_matches('+');
        let (source, destination) = match refspec.rsplit_once(':') {
            _ if refspec.starts_with('^') => return,
            Some(("", "")) => ("refs/heads/*", "refs/heads/*"),
            Some(pair) => pair,
            None => (refspec, self.local(refspec)),
        };
        if !source.contains('*') {
            return self.add(source, destination, forced);
        }
        for branch in &self.repository.branches {
            if let Some(mapped) = map(source, destination, &format!("refs/heads/{branch}")) {
                self.add(branch, &mapped, forced);
            }
        }
        // Only local branches are known here, so any other pattern stands for all it could match.
        if self.prune
            || forced
            || !source.starts_with("refs/heads/")
            || self.repository.branches.is_empty()
        {
            self.add("", destination, forced);
        }
    }

    /// The branch that a source stands for, or else the source itself.
    fn local<'s>(&self, source: &'s str) -> &'s str
    where
        'a: 's,
    {
        let name = match &self.repository.head {
            Some(head) if source == "@" || source.eq_ignore_ascii_case("HEAD") => head,
            _ => branch_named(source).unwrap_or(source),
        };
        self.repository
            .synonyms
            .get(name)
            .map_or(name, String::as_str)
    }

    fn add(&mut self, source: &str, destination: &str, forced: bool) {
        self.updates.push(Update {
            source: (!source.is_empty()).then(|| self.local(source).to_owned()),
            branch: branch_named(destination).map(str::to_owned),
            forced,
        });
    }
}

fn branch_named(reference: &str) -> Option<&str> {
    match reference.strip_prefix("refs/") {
        Some(rest) if rest.starts_with(['*', UNKNOWN]) => Some(rest),
        Some(rest) => rest.strip_prefix("heads/"),
        None => Some(reference.strip_prefix("heads/").unwrap_or(reference)),
    }
}

/// Where the refspec `source:destination` sends `reference`, if it covers it.
fn map(source: &str, destination: &str, reference: &str) -> Option<String> {
    match source.split_once('*') {
        Some((start, end)) => {
            let middle = reference.strip_prefix(start)?.strip_suffix(end)?;
            Some(destination.replacen('*', middle, 1))
        }
        None => (source == reference).then(|| destination.to_owned()),
    }
}
