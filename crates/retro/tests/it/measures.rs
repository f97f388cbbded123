use ibni_evidence::{Entry, Kind, Outcome, Publication, Run, Subject};
use ibni_hosts::transcripts::{Act, Conversation};
use ibni_retro::{Incident, Measure, Records, Retro, RunRecord, Trend, look_back};
use jiff::Timestamp;

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap()
}

fn run(
    work: &str,
    kind: Kind,
    outcome: Outcome,
    [requested, started, finished]: [i64; 3],
) -> RunRecord {
    let subject = Subject {
        work: work.into(),
        task: Some("cart".into()),
        ..Subject::new("shop", "/shop", work.into())
    };
    let mut run = Run::new(kind, subject, "npm test");
    run.finish(outcome);
    (run.requested_at, run.started_at, run.finished_at) =
        (at(requested), Some(at(started)), Some(at(finished)));
    RunRecord::of(run)
}

fn prepared(settings: &str) -> Entry {
    Entry::Prepared {
        task: "cart".into(),
        repository: "shop".into(),
        settings: settings.into(),
    }
}

fn pushed(commit: &str) -> Entry {
    Entry::Published(Publication {
        commit: commit.into(),
        branch: "agent/cart".into(),
        draft: false,
        url: None,
    })
}

fn journal<const N: usize>(
    work: &str,
    entries: [(i64, Entry); N],
) -> Vec<(String, Timestamp, Entry)> {
    entries
        .map(|(second, entry)| (work.to_owned(), at(second), entry))
        .into()
}

fn measure<'a>(retro: &'a Retro, key: &str) -> &'a Measure {
    retro
        .measures
        .iter()
        .find(|measure| measure.key == key)
        .expect(key)
}

#[test]
fn a_tasks_time_is_accounted_for_with_overlaps_counted_once() {
    let ci = |commit: &str, green| Entry::CiEnded {
        commit: commit.into(),
        green,
    };
    let records = Records {
        runs: vec![
            RunRecord {
                on_base: true,
                ..run("a", Kind::Verify, Outcome::Passed, [5, 5, 10])
            },
            run("a", Kind::Verify, Outcome::Failed, [20, 22, 30]),
            run("a", Kind::Verify, Outcome::Passed, [50, 50, 70]),
            run("a", Kind::Qa, Outcome::Passed, [50, 60, 80]),
            run("a", Kind::Verify, Outcome::Passed, [150, 150, 160]),
        ],
        entries: journal(
            "a",
            [
                (0, prepared("")),
                (100, pushed("1")),
                (110, ci("1", false)),
                (170, pushed("2")),
                (175, pushed("2")),
                (180, ci("2", true)),
            ],
        ),
        incidents: vec![Incident {
            at: at(40),
            task: Some("cart".into()),
            refused: None,
        }],
        ..Records::default()
    };
    let retro = look_back(&records, None);
    for (key, value) in [
        ("time_to_pull_request", 100.0),
        ("time_in_verify", 33.0),
        ("time_in_qa", 20.0),
        ("time_queued", 12.0),
        ("time_outside_runs", 55.0),
        ("verify_attempts", 2.0),
        ("ci_green_first_time", 0.0),
        ("follow_ups", 1.0),
        ("loops_broken", 1.0),
        ("refusals", 0.0),
    ] {
        assert_eq!(measure(&retro, key).all.value, value, "{key}");
    }
}

#[test]
fn ci_on_a_later_push_says_nothing_of_the_first() {
    let green = Entry::CiEnded {
        commit: "2".into(),
        green: true,
    };
    let records = Records {
        entries: journal(
            "a",
            [
                (0, prepared("")),
                (10, pushed("1")),
                (20, pushed("2")),
                (30, green),
            ],
        ),
        ..Records::default()
    };
    let measures = look_back(&records, None).measures;
    assert!(measures.iter().all(|it| it.key != "ci_green_first_time"));
}

#[test]
fn a_split_says_only_what_the_samples_show() {
    let trend = |tasks_a_side: i64, later_time: i64| {
        let task = |n: i64| {
            let (settings, time) = if n < tasks_a_side {
                ("old", 100)
            } else {
                ("new", later_time)
            };
            journal(
                &n.to_string(),
                [
                    (n * 1000, prepared(settings)),
                    (n * 1000 + time + n % 6, pushed("1")),
                ],
            )
        };
        let records = Records {
            entries: (0..2 * tasks_a_side).flat_map(task).collect(),
            ..Records::default()
        };
        assert_eq!(
            records.last_change_of_settings(),
            Some(at(tasks_a_side * 1000))
        );
        let retro = look_back(&records, records.last_change_of_settings());
        measure(&retro, "time_to_pull_request")
            .comparison
            .unwrap()
            .trend
    };
    let trends = [trend(5, 10), trend(6, 10), trend(6, 102), trend(6, 200)];
    assert_eq!(
        trends,
        [
            Trend::TooLittle,
            Trend::Lower,
            Trend::NoClearChange,
            Trend::Higher
        ]
    );
}

#[test]
fn a_pattern_needs_the_same_code_or_more_than_one_task() {
    let failing = |work, test: &str| RunRecord {
        failed: vec![test.into()],
        ..run(work, Kind::Unit, Outcome::Failed, [0; 3])
    };
    let finding = |work, rule: &str| RunRecord {
        broken_rules: vec![rule.into()],
        ..run(work, Kind::Qa, Outcome::Failed, [0; 3])
    };
    let mut runs = vec![
        failing("a", "racy"),
        run("a", Kind::Unit, Outcome::Passed, [0; 3]),
        failing("b", "wrong"),
    ];
    runs.extend([
        finding("a", "overflow"),
        finding("b", "overflow"),
        finding("a", "contrast"),
        finding("a", "contrast"),
    ]);
    let retro = look_back(
        &Records {
            runs,
            ..Records::default()
        },
        None,
    );
    let found: Vec<_> = retro
        .patterns
        .iter()
        .flat_map(|patterns| &patterns.items)
        .map(|item| (&*item.name, item.count))
        .collect();
    assert_eq!(found, [("racy", 1), ("overflow", 2)]);
}

#[test]
fn a_claim_needs_a_pass_since_the_last_edit() {
    let ran = |command: &str, failed| Act::Ran {
        command: command.into(),
        failed,
    };
    let said = |text: &str| Act::Said(text.into());
    let unbacked = |acts: Vec<Act>, runs: Vec<RunRecord>| {
        let conversation = Conversation {
            acts: (0..).step_by(10).map(at).zip(acts).collect(),
            ..Conversation::default()
        };
        let records = Records {
            conversations: vec![conversation],
            runs,
            ..Records::default()
        };
        measure(&look_back(&records, None), "unbacked_claims")
            .all
            .total
    };
    let claim = || said("Done. All 12 tests now pass.");
    assert_eq!(
        unbacked(
            vec![Act::Edited, ran("cd a && npm test", false), claim()],
            vec![]
        ),
        0.0
    );
    assert_eq!(
        unbacked(vec![ran("npm test", false), Act::Edited, claim()], vec![]),
        1.0
    );
    assert_eq!(
        unbacked(
            vec![ran("npm test", true), ran("cat a.test.js", false), claim()],
            vec![]
        ),
        1.0
    );
    assert_eq!(
        unbacked(
            vec![Act::Edited, claim()],
            vec![run("a", Kind::Verify, Outcome::Passed, [1, 1, 5])]
        ),
        0.0
    );
    assert_eq!(
        unbacked(
            vec![said(
                "Let me see whether the tests pass. No test passes. Do the tests pass?"
            )],
            vec![]
        ),
        0.0
    );
}
