//! The detail behind the first screen, a fold for each kind.

use ibni_evidence::proof::{Loss, LossKind, Proof, TestProof, Verdict};
use ibni_evidence::qa::Finding;
use ibni_evidence::{Run, StepState};

use super::summary::{self, Block, LEAD, Part, key};
use super::{Description, Hosted, Room, bullets, paragraphs, pictures, review, template};
use crate::markdown::Pen;

pub(super) fn write(of: &Description<'_>, hosted: &Hosted, room: Room) -> String {
    let pen = of.pen();
    let nothing = Proof::default();
    let proof = of.reports.proof.as_ref().unwrap_or(&nothing);
    let list = |title: &str, items: Vec<String>| {
        let title = format!("{title} ({})", items.len());
        fold(&title, &bullets(items, room.items))
    };
    let uncaught = proof.uncaught().map(|one| pen.text(&one.edit.to_string()));
    let check_edits = of.facts.change.paths(|file| file.defines_checks);
    let later = of
        .summary
        .points(Part::Later)
        .map(|point| pen.prose(point, LEAD));
    paragraphs([
        list("What done means", criteria(of)),
        list(
            "Tests, and what each catches",
            proof.tests.iter().map(|one| test(pen, one)).collect(),
        ),
        list("Breaks that no test caught", uncaught.collect()),
        list(
            "Tests removed, skipped or loosened",
            proof.losses.iter().map(|one| loss(pen, one)).collect(),
        ),
        fold("Declared by the author", &declared(of, room)),
        list(
            "Edits to the checks",
            check_edits.iter().map(|path| pen.code(path)).collect(),
        ),
        fold(
            "What the reviewer found",
            &bullets(review::lines(of), room.items),
        ),
        list("Found in the browser", qa_findings(of, hosted)),
        fold("Other viewports", &pictures::other_views(of, hosted, room)),
        list(
            "Left for later",
            later.chain(review::left_for_later(of)).collect(),
        ),
        fold("More from the author", &further_prose(of, room)),
        fold("What ran, and why", &bullets(steps(of, proof), room.items)),
    ])
}

fn fold(title: &str, content: &str) -> String {
    match content.trim_matches('\n') {
        "" => String::new(),
        content => format!("<details><summary>{title}</summary>\n\n{content}\n\n</details>"),
    }
}

fn criteria(of: &Description<'_>) -> Vec<String> {
    let journal = &of.facts.journal;
    let current = journal
        .criteria()
        .iter()
        .map(|criterion| match criterion.late {
            true => (criterion.text.as_str(), " _(written after code existed)_"),
            false => (criterion.text.as_str(), ""),
        });
    let dropped = journal.dropped_criteria().into_iter();
    let all = current.chain(dropped.map(|text| (text, " _(dropped)_")));
    all.map(|(text, note)| of.pen().text(text) + note + &review::on_criterion(of, text))
        .collect()
}

fn test(pen: Pen<'_>, test: &TestProof) -> String {
    let mark = match test.verdict {
        Verdict::Proven => "✅",
        _ if test.blocks() => "❌",
        _ => "⚠️",
    };
    let age = if test.new { "new" } else { "altered" };
    let verdict = test.verdict.as_str().replace('_', " ");
    let (name, file) = (pen.code(&test.name), pen.code(&test.file));
    format!(
        "{mark} {name} ({age}, in {file}), {verdict}: {}",
        pen.text(&test.finding())
    )
}

fn loss(pen: Pen<'_>, loss: &Loss) -> String {
    let code = |text: &Option<String>| pen.code(text.as_deref().unwrap_or_default());
    let what = match loss.kind {
        LossKind::Removed => "was removed".into(),
        LossKind::Skipped => "is now skipped".into(),
        LossKind::Focused => "is now focused, which skips its neighbours".into(),
        LossKind::AssertionRemoved => format!("no longer asserts {}", code(&loss.before)),
        LossKind::AssertionChanged => {
            format!(
                "asserted {} and now asserts {}",
                code(&loss.before),
                code(&loss.after)
            )
        }
    };
    format!(
        "{} in {} {what}",
        pen.code(&loss.name),
        pen.code(&loss.file)
    )
}

fn declared(of: &Description<'_>, room: Room) -> String {
    let (pen, declared) = (of.pen(), &of.reports.declared);
    let reason = |(test, why): &(String, String)| {
        format!("{} is declared unproven: {}", pen.code(test), pen.text(why))
    };
    let patch = |patch| format!("A declared break:\n\n{}", pen.block("diff", patch));
    let patches: Vec<_> = of.patches(room).map(patch).collect();
    let left_out = match declared.breaks.len() - patches.len() {
        0 => String::new(),
        count => format!("Declared breaks too large to show here, or to try again in CI: {count}."),
    };
    let reasons = bullets(declared.unproven.iter().map(reason), room.items);
    paragraphs([reasons].into_iter().chain(patches).chain([left_out]))
}

fn qa_findings(of: &Description<'_>, hosted: &Hosted) -> Vec<String> {
    let (pen, Some(qa)) = (of.pen(), &of.reports.qa) else {
        return Vec::new();
    };
    let found = |finding: &Finding| {
        let Finding {
            severity,
            check,
            page,
            message,
            ..
        } = finding;
        let age = if finding.new {
            "new"
        } else {
            "also on the base"
        };
        let viewports: Vec<_> = finding.viewports.iter().map(ToString::to_string).collect();
        let picture = finding.picture.as_ref();
        let picture = picture.and_then(|path| pictures::image(hosted, path, "the element"));
        format!(
            "**{severity}**, {age}: {check} on {} ({}): {}{}",
            pen.code(page),
            viewports.join(", "),
            pen.text(message),
            picture
                .map(|image| format!("<br>{image}"))
                .unwrap_or_default(),
        )
    };
    let not_run = (qa.not_run.iter()).map(|skipped| {
        format!(
            "**not run**: {}: {}",
            skipped.check,
            pen.text(&skipped.reason)
        )
    });
    not_run.chain(qa.findings.iter().map(found)).collect()
}

/// The prose that has no other place, as a quotation.
fn further_prose(of: &Description<'_>, room: Room) -> String {
    let answered = template::headings(of.template.unwrap_or_default());
    let lead = of
        .summary
        .lead()
        .filter(|lead| lead.text().chars().count() <= LEAD);
    let mut blocks = Vec::new();
    for section in of.summary.free_sections() {
        let heading = key(&section.heading);
        let is_lead = |block: &&Block| lead.is_some_and(|lead| std::ptr::eq(lead, *block));
        let mut own = section
            .blocks
            .iter()
            .filter(|block| !is_lead(block))
            .peekable();
        if own.peek().is_some() && answered.iter().all(|(known, _)| *known != heading) {
            let title = Block::Paragraph(format!("{}:", section.heading));
            blocks.extend((!heading.is_empty()).then_some(title));
            blocks.extend(own.cloned());
        }
    }
    let prose = summary::write(&blocks, of.pen(), room.prose);
    let lines = prose.trim_matches('\n').lines();
    lines.map(|line| format!("> {line}\n")).collect()
}

fn steps(of: &Description<'_>, proof: &Proof) -> Vec<String> {
    let pen = of.pen();
    let describe = |run: &Run| {
        let mut words = format!(". Run {} on tree `{}`", run.id, run.subject.tree.short());
        words.extend(
            run.command
                .iter()
                .map(|command| format!(": {}", pen.code(command))),
        );
        words.extend(
            run.command_source
                .iter()
                .map(|from| format!(", from {}", pen.text(from))),
        );
        words
    };
    let steps = of.gate.steps.iter().map(|(step, verdict)| {
        let runs = of
            .facts
            .runs
            .iter()
            .filter(|run| verdict.runs.contains(&run.id));
        let runs: String = runs.map(describe).collect();
        let idle = if verdict.state == StepState::NotNeeded {
            " did not run"
        } else {
            ""
        };
        format!("**{step}**{idle}: {}{runs}", pen.text(&verdict.why))
    });
    let limits = proof
        .notes
        .iter()
        .map(|note| format!("**prove**: {}", pen.text(note)));
    steps.chain(limits).collect()
}
