//! A proof in the few lines that an agent reads first.

use ibni_evidence::proof::{Loss, Proof, TestProof, Verdict};

/// About this many bytes go to the tests, and a quarter as many to each other list.
const ROOM: usize = 2400;

const HOW_TO_PROVE: &str = "For a test that never failed: make it assert on what the change does; or show it a break with \
    `ibni prove --break PATCH`; or say why it cannot fail with `ibni prove --unproven TEST --why TEXT`.";

const HOW_TO_TELL_APART: &str = "A file is judged as a whole when only an exit status is known. For a verdict on each test, set \
    `tests.unit.run` in .mexxi.json to the test runner's own command, or `tests.unit.junit` to its report.";

pub(super) fn summarise(proof: &Proof) -> Vec<String> {
    let mut tests: Vec<&TestProof> = proof.tests.iter().collect();
    tests.sort_by_key(|test| (!test.blocks(), !test.new));
    let mut lines = bounded(tests.into_iter().map(test), ROOM);
    lines.extend(bounded(proof.losses.iter().map(loss), ROOM / 4));
    let uncaught = proof
        .uncaught()
        .map(|tried| format!("{:<13} {}", "not caught", tried.edit));
    lines.extend(bounded(uncaught, ROOM / 4));
    lines.extend(bounded(
        proof
            .notes
            .iter()
            .map(|note| format!("{:<13} {note}", "note")),
        ROOM / 4,
    ));
    if (proof.tests.iter())
        .any(|test| test.by_file && (test.blocks() || test.verdict == Verdict::Weak))
    {
        lines.push(HOW_TO_TELL_APART.into());
    }
    if proof
        .tests
        .iter()
        .any(|test| test.blocks() && test.verdict == Verdict::NeverFailed)
    {
        lines.push(HOW_TO_PROVE.into());
    }
    lines
}

fn test(test: &TestProof) -> String {
    let verdict = test.verdict.as_str().replace('_', " ");
    let place = match test.line.filter(|_| test.verdict != Verdict::Proven) {
        Some(line) => format!(" ({}:{line})", test.file),
        None => String::new(),
    };
    let altered = if test.new { "" } else { " (altered)" };
    format!(
        "{verdict:<13} `{}`{altered}{place} {}",
        test.name,
        test.finding()
    )
}

fn loss(loss: &Loss) -> String {
    let what = match (&loss.before, &loss.after) {
        (Some(before), Some(after)) => format!(": `{before}` became `{after}`"),
        (Some(before), None) => format!(": `{before}`"),
        _ => String::new(),
    };
    format!(
        "{:<13} `{}` ({}){what}",
        loss.kind.as_str().replace('_', " "),
        loss.name,
        loss.file
    )
}

/// As many lines as fit, and a count of the rest.
fn bounded(mut lines: impl Iterator<Item = String>, room: usize) -> Vec<String> {
    let (mut shown, mut used) = (Vec::new(), 0);
    while used < room
        && let Some(mut line) = lines.next()
    {
        line.truncate(line.floor_char_boundary(ROOM / 4));
        used += line.len();
        shown.push(line);
    }
    let more = lines.count();
    shown.extend((more > 0).then(|| format!("{:<13} and {more} more; --json has them all", "")));
    shown
}
