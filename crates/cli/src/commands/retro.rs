//! `retro`.

use clap::Subcommand;
use ibni_evidence::counted;
use ibni_pipeline::Result;
use ibni_pipeline::retro::{FEWEST_SAMPLES, Measure, Patterns, Retro};

use crate::context::Context;
use crate::reply::Reply;
use crate::text::{Text, Tone};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Measure how work in this repository went: where time goes and what keeps going wrong
    ///
    /// It reads ibni's records, and the Claude Code and Codex transcripts of this repository.
    /// Nothing leaves the machine or is written to the repository.
    Retro {
        /// Compare before and after this date (UTC) or time [default: the last change of settings]
        #[arg(long, value_name = "DATE")]
        split: Option<String>,
    },
}

impl Command {
    pub(crate) fn run(self, context: &Context) -> Result<Reply> {
        let Self::Retro { split } = self;
        let retro = context.checkout()?.retro(split.as_deref())?;
        let reply = Reply::new(&retro, |text| write(text, &retro, split.is_some()))?;
        Ok(reply.next(
            retro
                .measures
                .is_empty()
                .then_some("`ibni prepare NAME`; there is nothing to look back on yet"),
        ))
    }
}

fn write(text: &mut Text, retro: &Retro, split_was_asked: bool) {
    let covered = [
        (retro.tasks, "task"),
        (retro.runs, "run"),
        (retro.conversations, "conversation"),
    ];
    text.toned(
        Tone::Strong,
        covered.map(|(count, noun)| counted(count, noun)).join(", "),
    )
    .line("");
    if let Some(split) = retro.split {
        let why = if split_was_asked {
            ""
        } else {
            ", when the settings last changed"
        };
        text.line(format!(
            "Before and after {}{why}",
            split.strftime("%F %R UTC")
        ));
    }
    for group in retro.measures.chunk_by(|a, b| a.group == b.group) {
        write_group(text.line(""), group);
    }
    for patterns in &retro.patterns {
        write_patterns(text.line(""), patterns);
    }
    if !retro.measures.is_empty() {
        let key = format!(
            "Times and tokens are medians, counts are means. Ranges are 95% intervals, and need {FEWEST_SAMPLES} samples."
        );
        text.line("").toned(Tone::Quiet, key).line("");
    }
}

fn write_group(text: &mut Text, group: &[Measure]) {
    let compared = |measure: &Measure| {
        let (unit, sides) = (measure.unit, measure.comparison?);
        Some([
            measure.label.into(),
            unit.describe(sides.before.as_ref()),
            unit.describe(sides.after.as_ref()),
            sides.trend.label().into(),
        ])
    };
    let alone = |measure: &Measure| {
        [
            measure.label.into(),
            measure.unit.describe(Some(&measure.all)),
            measure.total(),
        ]
    };
    match group.iter().map(compared).collect::<Option<Vec<_>>>() {
        Some(rows) => text.table([group[0].group, "Before", "After", ""], &rows),
        None => text.table(
            [group[0].group, "Typical", "Total"],
            &group.iter().map(alone).collect::<Vec<_>>(),
        ),
    };
}

fn write_patterns(text: &mut Text, patterns: &Patterns) {
    let rows = patterns.items.iter().map(|item| {
        let example = item.run.as_ref().map(|run| format!("ibni runs show {run}"));
        [
            item.name.clone(),
            item.count.to_string(),
            example.unwrap_or_default(),
        ]
    });
    text.table([patterns.label, "Times", ""], &rows.collect::<Vec<_>>());
}
