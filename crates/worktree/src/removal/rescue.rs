//! Keeps a task's commits reachable once its branch and reflogs are gone.

use std::collections::{BTreeSet, HashSet};

use super::Inspection;
use crate::Result;

impl Inspection<'_> {
    /// Gives a ref to its tip, and to each line of commits that only its reflogs hold.
    pub(super) fn rescue(&self) -> Result<Vec<String>> {
        let folder = format!(
            "refs/ibni/rescue/{}-{}",
            crate::name::slug(&self.task.name),
            self.task.id
        );
        let tip = self.tip.as_ref().filter(|tip| **tip != self.task.start);
        let mut refs = Vec::from_iter(tip.map(|tip| (format!("{folder}/tip"), tip.to_string())));

        let visited: BTreeSet<_> = self
            .reflog()?
            .into_iter()
            .map(|(commit, _)| commit)
            .chain(self.tips().into_iter().cloned())
            .collect();
        let query: String = visited
            .iter()
            .map(|commit| format!("{commit}\n"))
            .chain(tip.map(|tip| format!("^{tip}\n")))
            .collect();
        let elsewhere = [
            "--not",
            "--tags",
            &format!("--exclude={}", self.task.branch),
            "--branches",
        ];
        let target = self
            .workshop
            .repo
            .reference(&self.task.target.reference())?;
        let list = self
            .git(["rev-list", "--parents", "--ignore-missing", "--stdin"])
            .args(elsewhere)
            .args(target.iter().map(|commit| commit.as_str()));
        let stranded = list.stdin(query).text()?;
        let parents: HashSet<_> = stranded
            .lines()
            .flat_map(|line| line.split(' ').skip(1))
            .collect();
        let ends = stranded
            .lines()
            .filter_map(|line| line.split(' ').next())
            .filter(|commit| !parents.contains(commit));
        refs.extend(ends.map(|commit| (format!("{folder}/{}", &commit[..12]), commit.to_owned())));

        if !refs.is_empty() {
            let updates: String = refs
                .iter()
                .map(|(name, commit)| format!("update {name} {commit}\n"))
                .collect();
            self.git(["update-ref", "--stdin"]).stdin(updates).run()?;
        }
        Ok(refs.into_iter().map(|(name, _)| name).collect())
    }
}
