use std::sync::Mutex;

use ibni_evidence::TreeId;
use ibni_evidence::case::{Case, CaseOutcome, Failure, Frame};
use ibni_evidence::proof::Proof;
use ibni_git::{Git, Repo};
use ibni_prove::{Change, Options, ProveError, Purpose, Ran, Request, Role, Trial, TrialError};
use ibni_testkit::{Folder, World};

pub(crate) type Files<'a> = &'a [(&'a str, &'a str)];

/// A repository with a base, and a change on disk. An empty text deletes a file.
pub(crate) struct Work {
    pub(crate) folder: Folder,
    base: TreeId,
}

/// A run that was asked for.
pub(crate) struct Asked<'a> {
    repo: Repo,
    pub(crate) request: &'a Request<'a>,
}

impl Asked<'_> {
    pub(crate) fn file(&self, path: &str) -> String {
        let bytes = self.repo.read(self.request.tree, path).unwrap();
        String::from_utf8(bytes.unwrap_or_default()).unwrap()
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.repo.has_file(self.request.tree, path).unwrap()
    }

    pub(crate) fn is(&self, purpose: Purpose) -> bool {
        self.request.purpose == purpose
    }
}

struct Scripted<'a, F> {
    work: &'a Work,
    answer: Mutex<F>,
    refusal: Option<&'a str>,
}

impl<F: FnMut(&Asked) -> Ran + Send> Trial for Scripted<'_, F> {
    fn run(&self, request: &Request<'_>) -> Result<Ran, TrialError> {
        let repo = self.work.repo();
        Ok(self.answer.lock().unwrap()(&Asked { repo, request }))
    }

    fn refuses_broken_code(&self, _: &str) -> Option<String> {
        self.refusal.map(str::to_owned)
    }
}

impl Work {
    pub(crate) fn new(base: Files, change: Files) -> Self {
        let folder = World::new().repository("shop", base);
        let base = folder.git(&["rev-parse", "HEAD^{tree}"]).into();
        let work = Self { folder, base };
        work.write(change);
        work
    }

    pub(crate) fn write(&self, files: Files) -> TreeId {
        for (path, text) in files {
            match *text {
                "" => std::fs::remove_file(self.folder.path().join(path)).unwrap(),
                text => drop(self.folder.write(path, text)),
            }
        }
        self.repo().snapshot().unwrap().tree
    }

    fn repo(&self) -> Repo {
        let world = self.folder.world();
        let repo = Repo::discover(&Git::new(world.vars()), self.folder.path()).unwrap();
        repo.with_private_objects(&world.path("objects")).unwrap()
    }

    pub(crate) fn prove(&self, answer: impl FnMut(&Asked) -> Ran + Send) -> Proof {
        self.prove_with(&Options::default(), None, answer).unwrap()
    }

    pub(crate) fn prove_with(
        &self,
        options: &Options,
        refusal: Option<&str>,
        answer: impl FnMut(&Asked) -> Ran + Send,
    ) -> Result<Proof, ProveError> {
        let (repo, tree) = (self.repo(), self.write(&[]));
        let role = |path: &str| match path {
            "package.json" | "Cargo.toml" => Role::Setup,
            _ if path.contains("test") => Role::Test,
            _ => Role::Source,
        };
        let change = Change {
            repo: &repo,
            base: &self.base,
            tree: &tree,
            project: "",
            role: &role,
        };
        let trial = Scripted {
            work: self,
            answer: Mutex::new(answer),
            refusal,
        };
        ibni_prove::check(change, options)?;
        ibni_prove::prove(change, options, &trial)
    }
}

pub(crate) fn ran(cases: impl IntoIterator<Item = Case>) -> Ran {
    Ran {
        cases: cases.into_iter().collect(),
        ..Ran::default()
    }
}

pub(crate) fn passed(file: &str, name: &str) -> Case {
    Case::new(name, Some(file.into()), CaseOutcome::Passed)
}

/// `case`, failed with a message at a place.
pub(crate) fn failed(
    case: Case,
    outcome: CaseOutcome,
    message: &str,
    (file, line): (&str, u32),
) -> Case {
    let failure = Failure {
        message: message.into(),
        file: Some(file.into()),
        line: Some(line),
        frames: vec![Frame {
            file: file.into(),
            line,
        }],
        ..Failure::default()
    };
    Case {
        outcome,
        failure: Some(Box::new(failure)),
        ..case
    }
}

pub(crate) fn verdicts(proof: &Proof) -> Vec<String> {
    let tests = proof.tests.iter();
    tests
        .map(|test| format!("{}: {}", test.name, test.verdict))
        .collect()
}
