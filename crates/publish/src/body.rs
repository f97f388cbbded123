//! The evidence, as Markdown.

use ibni_evidence::gate::StepVerdict;
use ibni_evidence::{CommitId, Facts, Gate, MergeCall, Step, StepState};

use crate::markdown::Pen;

fn text(raw: &str) -> String {
    Pen(&ibni_process::Redactor::default()).prose(raw, 2000)
}

/// What a reviewer reads.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    /// What changed and why, in the author's words.
    pub summary: &'a str,
    /// The commit that the evidence is about.
    pub commit: &'a CommitId,
    /// The verdict on its tree.
    pub gate: &'a Gate,
    /// What the verdict rests on.
    pub facts: &'a Facts,
}

impl Body<'_> {
    /// The whole body.
    pub fn markdown(&self) -> String {
        let summary = self.summary.split("\n\n").map(text);
        let sections = summary.chain([self.merge_call(), self.evidence(), self.criteria()]);
        sections
            .filter(|section| !section.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
            + "\n"
    }

    fn merge_call(&self) -> String {
        let call = match self.gate.merge_call {
            MergeCall::Safe => "Safe to merge",
            MergeCall::SafeOnce => "Safe once you…",
            MergeCall::NeedsDecision => "Needs your decision",
        };
        let reasons = self
            .gate
            .concerns
            .iter()
            .map(|concern| format!("\n- {}", text(&concern.reason)));
        format!("## {call}\n{}", reasons.collect::<String>())
            .trim_end()
            .to_owned()
    }

    fn evidence(&self) -> String {
        let needed = self
            .gate
            .steps
            .iter()
            .filter(|(_, verdict)| verdict.state != StepState::NotNeeded);
        let lines: String = needed.map(|(step, verdict)| line(*step, verdict)).collect();
        format!(
            "## Evidence\n\n{lines}\nRun by ibni on commit `{}`, tree `{}`.",
            self.commit.short(),
            self.facts.subject.tree.short(),
        )
    }

    fn criteria(&self) -> String {
        let journal = &self.facts.journal;
        let current = journal.criteria().iter().map(|criterion| {
            let note = if criterion.late {
                " _(written after code existed)_"
            } else {
                ""
            };
            format!("- {}{note}\n", text(&criterion.text))
        });
        let dropped = journal
            .dropped_criteria()
            .into_iter()
            .map(|old| format!("- {} _(dropped)_\n", text(old)));
        match current.chain(dropped).collect::<String>() {
            list if list.is_empty() => list,
            list => format!("<details><summary>What done means</summary>\n\n{list}\n</details>"),
        }
    }
}

fn line(step: Step, verdict: &StepVerdict) -> String {
    let mark = match verdict.state {
        StepState::Passed => "✅",
        StepState::Failed => "❌",
        _ => "⚠️",
    };
    format!(
        "- {mark} **{step}** {}: {}\n",
        verdict.state,
        text(&verdict.detail)
    )
}
