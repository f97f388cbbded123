//! The settings in force for a change: the target branch's, plus whatever the branch only adds.

mod merge;

use ibni_ecosystem::{NO_CHECK_HINT, detect};
use ibni_evidence::{Journal, Policy, TreeId};
use ibni_settings::{PROJECT_FILE, Project};
use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::machine::read_if_present;
use crate::{Checkout, Error, Result};
use ibni_worktree::TreeFiles;

/// How verify is run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct VerifyPlan {
    pub(crate) command: String,
    /// Where the command came from, in words.
    pub(crate) source: String,
    pub(crate) setup: Option<String>,
    pub(crate) in_place: bool,
}

impl VerifyPlan {
    /// Identifies the plan without repeating it, since a command can hold a token.
    pub(crate) fn recipe(&self) -> String {
        digest(&self.in_words())
    }

    /// The base is checked in place only while it is what is on disk.
    fn recipes_on_base(&self) -> [String; 2] {
        let on_a_copy = Self {
            in_place: false,
            ..self.clone()
        };
        [self.recipe(), on_a_copy.recipe()]
    }

    /// All that decides what a pass means, for a person to read and approve.
    pub(crate) fn in_words(&self) -> String {
        let setup = self
            .setup
            .iter()
            .map(|setup| format!("\nafter set-up: {setup}"));
        let place = self.in_place.then(|| "\nin place".to_owned());
        [self.command.clone()]
            .into_iter()
            .chain(setup)
            .chain(place)
            .collect()
    }

    /// This command, and then another.
    fn and(self, other: Self) -> Self {
        if self.command == other.command {
            return self;
        }
        // A line break ends any comment that would swallow the bracket.
        let group = |command: &str| {
            format!(
                "({command}{})",
                if command.contains('#') { "\n" } else { "" }
            )
        };
        Self {
            command: format!("{} && {}", group(&self.command), group(&other.command)),
            source: format!("{}, then {}", self.source, other.source),
            ..self
        }
    }
}

/// The two trees that rules are read from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trees<'a> {
    /// The target branch's; none before the first commit.
    pub(crate) target: Option<&'a TreeId>,
    /// The one being judged.
    pub(crate) own: &'a TreeId,
}

/// What a change is judged by.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    /// The settings in force.
    pub(crate) settings: Project,
    /// The target branch's own settings.
    pub(crate) target: Option<Project>,
    /// The settings on the branch, which may be the same.
    pub(crate) branch: Option<Project>,
    /// How verify is run.
    pub(crate) verify: Option<VerifyPlan>,
    /// How the target alone would run it.
    pub(crate) inherited: Option<VerifyPlan>,
    /// How the branch alone would run it, where that is not in force.
    pub(crate) proposed: Option<VerifyPlan>,
    /// What the gate asks for.
    pub(crate) policy: Policy,
    /// What the user should know about all this.
    pub(crate) notes: Vec<String>,
}

impl Rules {
    pub(crate) fn verify_plan(&self) -> Result<&VerifyPlan> {
        let nothing = || {
            Error::input(
                "no_verify_command",
                "no verify command is set, and none could be detected",
            )
        };
        self.verify
            .as_ref()
            .ok_or_else(|| nothing().hint(NO_CHECK_HINT))
    }
}

impl Checkout<'_> {
    /// The rules for `tree`, when the target branch holds `target_tree`.
    pub(crate) fn rules(
        &self,
        target_tree: Option<&TreeId>,
        tree: &TreeId,
        journal: &Journal,
    ) -> Result<Rules> {
        let mut notes = Vec::new();
        let branch = self.branch_settings(tree)?;
        let committed = target_tree
            .map(|tree| self.repo.read(tree, &self.in_project(PROJECT_FILE)))
            .transpose()?
            .flatten();
        let target = committed.and_then(|bytes| {
            let note = |error| {
                notes.push(format!(
                    "the target branch's settings are not valid, so they are not used: {error}"
                ))
            };
            self.parse_settings(&bytes).map_err(note).ok()
        });
        let settings = merge::merge(target.as_ref(), branch.as_ref());

        let inherited = match target_tree {
            Some(target_tree) => {
                self.verify_plan(target.as_ref(), target_tree, " on the target branch")?
            }
            None => None,
        };
        let is_unchanged = target_tree == Some(tree) && target == branch;
        let own = if is_unchanged {
            inherited.clone()
        } else {
            self.verify_plan(branch.as_ref(), tree, " on this branch")?
        };
        let names_verify = |settings: &Option<Project>| {
            settings
                .as_ref()
                .is_some_and(|settings| settings.verify.is_some())
        };
        let mut verify = match (inherited.clone(), own.clone()) {
            (Some(detected), Some(own)) if !names_verify(&target) && names_verify(&branch) => {
                Some(detected.and(own))
            }
            (inherited, own) => inherited.or(own),
        }
        .map(|plan| VerifyPlan {
            setup: settings.setup.clone(),
            in_place: settings.verify_in_place,
            ..plan
        });

        let mut proposed =
            own.filter(|own| Some(own.recipe()) != verify.as_ref().map(VerifyPlan::recipe));
        if let Some(approved) = proposed.take_if(|own| journal.approves(&own.recipe())) {
            verify = Some(VerifyPlan {
                source: format!("{}, approved by a person", approved.source),
                ..approved
            });
        } else if proposed.is_some() {
            notes.push("this branch changes how verify runs, but the target branch's checks still judge it; a person can switch to the branch's with `ibni approve verify-command`".into());
        }
        let on_base = verify.iter().chain(&inherited);
        let policy = Policy {
            verify: verify.as_ref().map(VerifyPlan::recipe),
            baseline: on_base.flat_map(VerifyPlan::recipes_on_base).collect(),
            ..Policy::default()
        };
        let mut rules = Rules {
            settings,
            target,
            branch,
            verify,
            inherited,
            proposed,
            policy,
            notes,
        };
        let trees = Trees {
            target: target_tree,
            own: tree,
        };
        self.require_suites(&mut rules, trees)?;
        self.require_prove(&mut rules, trees)?;
        self.require_qa(&mut rules, trees)?;
        self.require_review(&mut rules, trees)?;
        Ok(rules)
    }

    /// The settings in a tree. A file that is on disk but in no commit yet counts too.
    pub(crate) fn branch_settings(&self, tree: &TreeId) -> Result<Option<Project>> {
        match self.repo.read(tree, &self.in_project(PROJECT_FILE))? {
            Some(bytes) => Ok(Some(self.parse_settings(&bytes)?)),
            None => self.settings_on_disk(),
        }
    }

    pub(crate) fn settings_on_disk(&self) -> Result<Option<Project>> {
        let bytes = read_if_present(&self.dir().join(PROJECT_FILE))?;
        Ok(bytes.map(|bytes| self.parse_settings(&bytes)).transpose()?)
    }

    fn parse_settings(&self, bytes: &[u8]) -> Result<Project, ibni_settings::Invalid> {
        Project::parse_in(bytes, &self.in_project(PROJECT_FILE), &self.project)
    }

    fn verify_plan(
        &self,
        settings: Option<&Project>,
        tree: &TreeId,
        whose: &str,
    ) -> Result<Option<VerifyPlan>> {
        let found = match settings.and_then(|settings| settings.verify.clone()) {
            Some(command) => Some((command, PROJECT_FILE.to_owned())),
            None => TreeFiles::with(&self.repo, tree, |files| {
                detect(files, &self.project).verify()
            })?
            .map(|check| (check.command, check.source)),
        };
        Ok(found.map(|(command, source)| VerifyPlan {
            command,
            source: source + whose,
            setup: settings.and_then(|settings| settings.setup.clone()),
            in_place: settings.is_some_and(|settings| settings.verify_in_place),
        }))
    }
}
