use ibni_evidence::{Acceptance, Entry, MergeCall, Outcome, Step};
use ibni_process::Redactor;
use ibni_publish::{Record, Summary, template_in};
use ibni_testkit::World;
use serde_json::json;

use crate::support::Work;

const SUMMARY: &str = "\u{feff}Totals include tax, as #12 asks.\r\n\r\nThe rate is in `tax.js`.\r\n\r\n## Decide\r\n- Round half up?\r\n\r\n## Try\r\nOrder two mugs.\r\n\r\n## Before merging\r\nNone.\r\n\r\n## Later\r\n- Other regions\r\n";

#[test]
fn reads_from_the_call_down_to_the_detail() {
    let mut work = Work::new()
        .with_tests(["tax > rounds".into()])
        .with_picture("/", "after");
    work.summary = Summary::parse(SUMMARY);
    let journal = &mut work.facts.journal;
    journal
        .0
        .push(journal.define_done(["A mug costs 275 cents"], true));
    let tree = work.facts.subject.tree.clone();
    let raised = |concern| Entry::Raised {
        tree: tree.clone(),
        concern,
    };
    journal
        .0
        .extend(work.summary.concerns().into_iter().map(raised));
    let mut failed = work.facts.runs[0].clone();
    (failed.id, failed.outcome) = ("r0".into(), Some(Outcome::Failed));
    work.facts.runs.insert(0, failed);
    work.reports.declared.breaks.push("-a\n+b\n".into());
    let finding = |id, severity, state, why| json!({"id": id, "severity": severity, "file": "tax.js", "line": 3, "message": "Rounds twice", "proof": "0.5", "state": state, "declined_because": why});
    let review = json!({
        "format": 1, "reviewed_tree": "t", "reviewed_code": "c", "passes": [], "reviewed": [], "tests": null, "undo": null,
        "findings": [finding("R1", "major", "declined", Some("The law says so")), finding("R2", "nit", "open", None)],
        "criteria": [{"text": "A mug costs 275 cents", "met": "no", "why": "It costs 276"}],
        "skipped": [{"file": "big.json", "reason": "too large"}],
    });
    work.reports.review = Some(serde_json::from_value(review).unwrap());
    work.judge();
    assert_eq!(work.gate.merge_call, MergeCall::NeedsDecision);
    insta::assert_snapshot!(work.description().markdown());
}

#[test]
fn what_people_wrote_is_kept_wherever_they_wrote_it() {
    let mut work = Work::new();
    let first = work.body("Opened by hand.");
    let edited = first.replace("### Evidence", "Mind the rounding.\n\n### Evidence");
    let edited = format!("Fixes #3\n\n{edited}\n\n- [x] Told support").replace('\n', "\r\n");
    work.summary = Summary::parse("Totals include tax and duty.");
    let second = work.body(&edited);
    assert!(
        second.starts_with("Fixes #3\n\n<!-- ibni:begin -->\n\n> Totals include tax and duty.")
    );
    for kept in [
        "> Mind the rounding.",
        "Opened by hand.",
        "- [x] Told support",
    ] {
        assert_eq!(second.matches(kept).count(), 1, "{kept} in {second}");
    }
    assert_eq!(second.matches("### Evidence").count(), 1);
    assert!(!second.contains("Totals include tax."));
    assert_eq!(work.body(&second), second);
}

#[test]
fn the_template_is_filled_until_a_person_touches_it() {
    let mut work = Work::new();
    work.template = Some("## Risk\n<!-- What could break? -->\n\n## Checklist\n- [ ] Docs");
    work.summary = Summary::parse("Adds tax.\n\n# risk\nLow.");
    let first = work.body("");
    assert!(
        first
            .ends_with("## Risk\n\nLow.\n\n<!-- What could break? -->\n\n## Checklist\n- [ ] Docs"),
        "{first}"
    );
    work.summary = Summary::parse("Adds tax.\n\n# risk\nHigh.");
    let second = work.body(&first);
    assert!(second.contains("## Risk\n\nHigh.") && !second.contains("Low."));

    work.summary = Summary::parse("Adds tax.\n\n# risk\nUnknown.");
    let third = work.body(&second.replace("[ ] Docs", "[x] Docs"));
    assert!(third.contains("## Risk\n\nHigh.") && third.ends_with("[x] Docs"));
    assert!(
        third.contains("> Unknown."),
        "the new answer still shows: {third}"
    );
}

#[test]
fn a_template_is_found_in_any_case_and_as_windows_saves_it() {
    let world = World::new();
    let text = "\u{feff}---\r\nname: Change\r\n---\r\n## Why\r\n";
    let folder = world.repository("desk", &[(".github/PULL_REQUEST_TEMPLATE.md", text)]);
    let repo = ibni_git::Repo::discover(&ibni_git::Git::new(world.vars()), folder.path()).unwrap();
    let tree = repo.tree_of(&repo.head().unwrap().unwrap()).unwrap();
    assert_eq!(
        template_in(&repo, &tree).unwrap().as_deref(),
        Some("## Why")
    );
}

#[test]
fn detail_is_dropped_to_fit_and_the_markdown_stays_whole() {
    let mut work = Work::new().with_tests((0..3000).map(|n| format!("{n} {}", "税".repeat(300))));
    work.summary = Summary::parse(&"A long paragraph.\n\n".repeat(14_000));
    work.reports.declared.breaks = vec!["+x\n".repeat(30_000)];
    let body = work.body("Kept.");
    assert!(body.len() <= 65_000 && body.ends_with("Kept."));
    assert!(body.contains("**verify**") && body.contains("(3000)") && body.contains(" more_"));
    assert!(body.contains("too large to show"));
    assert_eq!(
        body.matches("<details>").count(),
        body.matches("</details>").count()
    );
    let error = work
        .description()
        .fitted(&"x".repeat(64_900), 65_000)
        .unwrap_err();
    assert!(error.to_string().contains("shorten it"));
}

#[test]
fn the_record_travels_without_secrets_or_local_paths() {
    let secret = "hunter2-[very]_secret";
    let leak = format!("uses {secret} in /home/someone/desk/a.js");
    let mut work = Work::new().with_tests([leak.clone()]);
    work.redactor = Redactor::default()
        .secret(secret)
        .rewrite("/home/someone/desk/", "");
    (work.title, work.summary) = (leak.clone(), Summary::parse(&leak));
    work.facts
        .journal
        .0
        .push(work.facts.journal.define_done([&*leak], false));
    work.reports.declared.breaks.push(leak.clone());
    work.reports.declared.unproven.push(("a test".into(), leak));
    let body = work.body("");
    let record = Record::of(&body).unwrap();
    let clean = "uses [redacted] in a.js";
    assert_eq!(
        [&record.title, &record.summary, &record.criteria[0].text],
        [clean; 3]
    );
    assert_eq!(
        [&record.declared.breaks[0], &record.declared.unproven[0].1],
        [clean; 2]
    );
    assert!(
        !body.contains("hunter2") && !body.contains("someone"),
        "{body}"
    );
}

#[test]
fn a_persons_acts_show_as_theirs() {
    let mut work = Work::new();
    let tree = work.facts.subject.tree.clone();
    work.facts.starting_trees.push(tree.clone());
    let waived = Entry::Waived {
        step: Step::Done,
        tree: tree.clone(),
        why: "a typo".into(),
    };
    let accepted = Entry::Judged {
        tree,
        acceptance: Acceptance::Accepted,
        comment: "Looks right".into(),
    };
    work.facts.journal.0.extend([waived, accepted]);
    work.judge();
    let body = work.body("");
    for line in [
        "### 🔴",
        "⚠️ **done**: waived by a person: a typo",
        "**accepted** by a person: Looks right",
    ] {
        assert!(body.contains(line), "{line} in {body}");
    }
}
