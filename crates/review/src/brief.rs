//! What a reviewer is told. There is no way in for the builder's reasoning.

use ibni_evidence::review::{Finding, FindingState, Holds, Report, Skipped};

use crate::Request;

const INSTRUCTIONS: &str = include_str!("instructions.md");
const MAX_RULE_BYTES: usize = 64 << 10;
const MAX_LISTED: usize = 300;

/// All of a brief but its diff.
pub(crate) struct Context<'a> {
    pub request: &'a Request<'a>,
    pub rules: &'a [(String, String)],
    pub skipped: &'a [Skipped],
    /// The review so far, on a confirmation pass.
    pub earlier: Option<&'a Report>,
    /// The findings that this pass has to confirm.
    pub open: &'a [&'a Finding],
}

impl Context<'_> {
    pub(crate) fn briefs(&self, parts: &[String]) -> Vec<String> {
        let shared = self.request.redactor.redact(&self.shared());
        let what = match self.earlier {
            Some(_) => "What changed since the last pass",
            None => "The diff",
        };
        let brief = |(number, diff): (usize, &String)| {
            let heading = match parts.len() {
                1 => format!("## {what}"),
                all => format!(
                    "## {what}, part {number} of {all}\n\nOther reviewers have the other parts. \
                     Answer `not_assessed` for a criterion that this part does not bear on."
                ),
            };
            format!("{shared}\n{heading}\n\n{}", fenced("diff", diff))
        };
        (1..).zip(parts).map(brief).collect()
    }

    fn shared(&self) -> String {
        let request = self.request;
        let mut text = format!("# Code review\n\n{INSTRUCTIONS}");
        let criteria = (1..).zip(request.criteria);
        let criteria = criteria.map(|(number, text)| format!("{number}. {text}"));
        text += &section("Done criteria", criteria);
        let evidence = request.evidence.iter().map(|line| format!("- {line}"));
        text += &section("Checks so far", evidence);
        text += &section(
            "The repository's rules, from before the change",
            self.rules(),
        );
        match self.earlier {
            Some(earlier) => text += &self.follow_up(earlier),
            None => {
                let files = request.files.iter().map(|file| format!("- {}", file.path));
                text += &section("Changed files", first_of(files));
            }
        }
        let skipped = self.skipped.iter();
        let skipped = skipped.map(|it| format!("- {}: {}", it.file, it.reason));
        text + &section("Changed, but left out of the diff", first_of(skipped))
    }

    fn rules(&self) -> impl Iterator<Item = String> {
        let mut room = MAX_RULE_BYTES;
        self.rules.iter().map(move |(path, text)| {
            let text = self.request.redactor.redact(text);
            let shown = &text[..text.floor_char_boundary(room)];
            room -= shown.len();
            let cut = if shown == text { "" } else { " (cut short)" };
            format!("{path}{cut}:\n{}", fenced("markdown", shown))
        })
    }

    fn follow_up(&self, earlier: &Report) -> String {
        let line = |it: &Finding| {
            format!(
                "- {} ({}) {}: {}",
                it.id,
                it.severity,
                it.place(),
                it.message
            )
        };
        let open = self.open.iter();
        let open = open.map(|it| format!("{}\n  Proof: {}", line(it), it.proof));
        let declined = earlier.in_state(FindingState::Declined).map(line);
        let hollow = earlier.tests.iter().flatten();
        let hollow = (hollow.filter(|test| test.asserts_its_name == Holds::No))
            .map(|test| format!("- {} in {}: {}", test.name, test.file, test.why));
        "\n## This is a confirmation pass\n\nThe rest of the change has been reviewed. Check each \
         open finding against the code as it is now, and list it again, with its `id`, if it still \
         holds: one that you leave out counts as fixed. Raise a new finding only about the edit \
         below.\n"
            .to_owned()
            + &section("Open findings", open)
            + &section("Tests to judge again", hollow)
            + &section("Left for a person to decide; do not raise again", declined)
    }
}

/// Nothing at all if there are no lines.
fn section(title: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| line + "\n").collect();
    match body.is_empty() {
        true => body,
        false => format!("\n## {title}\n\n{body}"),
    }
}

fn first_of(lines: impl ExactSizeIterator<Item = String>) -> impl Iterator<Item = String> {
    let more = lines.len().saturating_sub(MAX_LISTED);
    let more = (more > 0).then(|| format!("- and {more} more"));
    lines.take(MAX_LISTED).chain(more)
}

/// A code block that nothing in `text` can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}\n",
        text.trim_end_matches('\n')
    )
}
