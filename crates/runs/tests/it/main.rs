//! Joining, reuse and recovery. The command line's tests cover real worker processes.

use ibni_evidence::{Kind, Outcome, Run, Store, Subject};
use ibni_process::{Cancel, Containment};
use ibni_runs::{Admission, Claim, Host, Job, JobError, Runs, Sharing, Site, Verdict};
use ibni_testkit::World;
use jiff::{SignedDuration, Timestamp};

struct Ends(Outcome);

impl Job for Ends {
    fn run(&self, _: &Site<'_>) -> Result<Verdict, JobError> {
        Ok(Verdict::new(self.0, "token is hunter2-hunter2-hunter2"))
    }
}

fn asked(work: &str, key: &str) -> Run {
    let subject = Subject::new("repository", work, "tree".into());
    Run {
        key: Some(key.into()),
        ..Run::new(Kind::Verify, subject, "check")
    }
}

fn claim(runs: &Runs, run: Run, sharing: Sharing) -> Claim {
    match runs.request(run, sharing).unwrap() {
        Admission::New(claim) => claim,
        Admission::Existing(run) => panic!("expected a new run, not {run:?}"),
    }
}

fn existing(runs: &Runs, run: Run) -> Run {
    match runs.request(run, Sharing::Reuse).unwrap() {
        Admission::Existing(run) => run,
        Admission::New(claim) => panic!("expected an existing run, not {claim:?}"),
    }
}

fn execute(runs: &Runs, claim: Claim, outcome: Outcome) -> Run {
    let env = [("API_TOKEN", "hunter2-hunter2-hunter2")]
        .into_iter()
        .collect();
    let host = Host {
        env,
        slots: 1,
        containment: Containment::ProcessGroup,
        cancel: Cancel::new(),
    };
    runs.execute(&claim.run().id, &Ends(outcome), &host)
        .unwrap()
}

fn open() -> (World, Runs) {
    let world = World::new();
    let runs = Runs::open(&world.path("state")).unwrap();
    (world, runs)
}

#[test]
fn asking_again_joins_and_a_dropped_claim_reads_interrupted() {
    let (world, runs) = open();
    let first = claim(&runs, asked("a", "key"), Sharing::Join);
    let id = first.run().id.clone();
    assert_eq!(existing(&runs, asked("a", "key")).id, id);
    assert_eq!(
        Runs::open(&world.path("state"))
            .unwrap()
            .get(&id)
            .unwrap()
            .outcome,
        None
    );
    drop(first);
    let reopened = Runs::open(&world.path("state")).unwrap();
    assert_eq!(
        reopened.get(&id).unwrap().outcome,
        Some(Outcome::Interrupted)
    );
}

#[test]
fn a_pass_is_reused_by_its_key_until_a_later_run_on_the_tree_fails() {
    let (_world, runs) = open();
    let pass = execute(
        &runs,
        claim(&runs, asked("a", "key"), Sharing::Reuse),
        Outcome::Passed,
    );
    assert_eq!(pass.headline, "token is [redacted]");
    for _ in 0..2 {
        assert_eq!(
            existing(&runs, asked("b", "key")).reused.unwrap().run,
            pass.id
        );
    }
    execute(
        &runs,
        claim(&runs, asked("a", "other key"), Sharing::Reuse),
        Outcome::Failed,
    );
    claim(&runs, asked("a", "key"), Sharing::Reuse);
}

#[test]
fn a_pass_from_yesterday_is_not_reused() {
    let (_world, runs) = open();
    let mut old = asked("a", "key");
    old.finish(Outcome::Passed);
    old.finished_at = Some(Timestamp::now() - SignedDuration::from_hours(25));
    runs.store().save(&old).unwrap();
    claim(&runs, asked("a", "key"), Sharing::Reuse);
}
