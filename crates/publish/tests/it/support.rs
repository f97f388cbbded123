use std::time::Duration;

use ibni_evidence::proof::{Edit, Origin, Proof, Red, TestProof, Verdict};
use ibni_evidence::qa::{ChangedRegion, QaReport, Screenshot, Viewport};
use ibni_evidence::{CommitId, Facts, Gate, Kind, Outcome, Policy, Run, Subject, gate};
use ibni_process::{Env, Redactor};
use ibni_publish::forge::{Connection, Forge, ForgeKind, Patience, Site};
use ibni_publish::{Description, Reports, Submission, SubmitError, Submitted, Summary, open_pull};
use ibni_testforge::{Fake, Server, TOKEN};
use ibni_testkit::{Folder, World};

pub(crate) const COMMIT: &str = "9d905d5431111111111111111111111111111111";
pub(crate) const BRANCH: &str = "agent/tax";

/// A verified change, for a test to vary.
pub(crate) struct Work {
    pub(crate) title: String,
    pub(crate) summary: Summary,
    pub(crate) commit: CommitId,
    pub(crate) gate: Gate,
    pub(crate) facts: Facts,
    pub(crate) reports: Reports,
    pub(crate) template: Option<&'static str>,
    pub(crate) redactor: Redactor,
    pub(crate) draft: bool,
    pub(crate) pictures: Folder,
}

impl Work {
    pub(crate) fn new() -> Self {
        let subject = Subject::new("repository", "/src/desk", "4b825dc642".into());
        let mut run = Run::new(Kind::Verify, subject.clone(), "npm test");
        (run.id, run.headline) = ("r1".into(), "npm test".into());
        run.finish(Outcome::Passed);
        let mut facts = Facts::new(subject);
        facts.runs.push(run);
        Self {
            title: "Add tax".into(),
            summary: Summary::parse("Totals include tax."),
            commit: COMMIT.into(),
            gate: gate::judge(&Policy::verified_by("npm test"), &facts),
            facts,
            reports: Reports::default(),
            template: None,
            redactor: Redactor::default(),
            draft: false,
            pictures: World::new().folder("pictures"),
        }
    }

    pub(crate) fn judge(&mut self) {
        self.gate = gate::judge(&Policy::verified_by("npm test"), &self.facts);
    }

    pub(crate) fn with_tests(mut self, names: impl IntoIterator<Item = String>) -> Self {
        let test = |name| TestProof {
            name,
            file: "test/tax.test.js".into(),
            line: None,
            new: true,
            by_file: false,
            verdict: Verdict::Proven,
            catches: Some(Red {
                origin: Origin::Break,
                tree: "t".into(),
                run: None,
                edit: Some(Edit {
                    file: "tax.js".into(),
                    line: 3,
                    from: "a + b".into(),
                    to: "a - b".into(),
                }),
                crash: false,
                message: String::new(),
            }),
            detail: None,
            unproven: None,
        };
        let tests = names.into_iter().map(test).collect();
        self.reports.proof = Some(Proof {
            tests,
            ..Proof::default()
        });
        self
    }

    /// One page that changed, whose picture after the change holds `after`.
    pub(crate) fn with_picture(mut self, page: &str, after: &str) -> Self {
        let png = |text: &str| [b"\x89PNG\r\n\x1a\n", text.as_bytes()].concat();
        self.pictures
            .write("before.png", png("before"))
            .write("after.png", png(after));
        let shot = Screenshot {
            page: page.into(),
            state: None,
            viewport: Viewport::Desktop,
            measured: (1440, 900),
            ended_at: page.into(),
            path: "whole.png".into(),
            slices: Vec::new(),
            before: Some("base.png".into()),
            changes: vec![ChangedRegion {
                region: Default::default(),
                before: "before.png".into(),
                after: "after.png".into(),
            }],
        };
        self.reports.qa = Some(QaReport {
            compared: true,
            screenshots: vec![shot],
            ..QaReport::default()
        });
        self
    }

    pub(crate) fn description(&self) -> Description<'_> {
        Description {
            title: &self.title,
            summary: &self.summary,
            commit: &self.commit,
            gate: &self.gate,
            facts: &self.facts,
            reports: &self.reports,
            template: self.template,
            redactor: &self.redactor,
        }
    }

    pub(crate) fn body(&self, existing: &str) -> String {
        self.description().fitted(existing, 65_000).unwrap()
    }

    pub(crate) fn publish(&self, forge: &dyn Forge) -> Result<Submitted, SubmitError> {
        let submission = Submission {
            forge,
            branch: BRANCH,
            target: "main",
            draft: self.draft,
            description: self.description(),
            pictures: Some(self.pictures.path()),
        };
        submission.check(open_pull(forge, BRANCH, "main")?.as_ref())?;
        submission.send()
    }
}

pub(crate) fn connection(kind: ForgeKind, server: &Server) -> Connection {
    let mut site = Site::new(kind, &server.url());
    site.uploads = Some(server.url());
    Connection {
        patience: Patience {
            first_pause: Duration::from_millis(1),
            ..Patience::default()
        },
        ..Connection::new(site, "shop/desk", TOKEN)
    }
}

pub(crate) fn open(connection: Connection) -> Box<dyn Forge> {
    connection.open(&Env::new())
}

pub(crate) fn github() -> (Fake, Box<dyn Forge>) {
    let fake = Fake::github();
    let forge = open(connection(ForgeKind::GitHub, &fake.server));
    (fake, forge)
}

pub(crate) fn gitlab() -> (Fake, Box<dyn Forge>) {
    let fake = Fake::gitlab();
    let forge = open(connection(ForgeKind::GitLab, &fake.server));
    (fake, forge)
}
