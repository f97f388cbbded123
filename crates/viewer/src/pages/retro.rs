//! The retrospective: each measure with its interval drawn, before and after where there is a split.

use ibni_evidence::counted;
use ibni_pipeline::Result;
use ibni_pipeline::retro::{FEWEST_SAMPLES, Measure, Patterns, Summary};
use maud::{Markup, html};

use crate::parts::{section, table};
use crate::view::View;

const WIDTH: f64 = 200.0;
const MARGIN: f64 = 6.0;
const ROW: usize = 16;

pub(crate) fn page(view: &View<'_>, repository: &str, split: &str) -> Result<Markup> {
    let retro = view
        .ibni
        .repository(repository)?
        .retro(Some(split).filter(|split| !split.is_empty()))?;
    let columns: &[&str] = if retro.split.is_some() {
        &["Before", "After", "Change"]
    } else {
        &["Typical", "Total"]
    };
    Ok(view.page("Retrospective", html! {
        h1 { "Retrospective" }
        p.quiet {
            (counted(retro.tasks, "task")) ", " (counted(retro.runs, "run")) " and " (counted(retro.conversations, "conversation")) ". "
            "Times and tokens are medians, counts are means. A line is a 95% interval, which needs " (FEWEST_SAMPLES) " samples."
            @if retro.split.is_some() { " In each chart, before is above after." }
        }
        form.search action=[view.link("retro", &[])] {
            input type="hidden" name="repository" value=(repository);
            label for="split" { "Compare before and after" }
            input #split type="date" name="split" value=[retro.split.map(|split| split.strftime("%F").to_string())];
            button { "Compare" }
        }
        @if let Some(at) = retro.split.filter(|_| split.is_empty()) {
            p.quiet { "The settings last changed at " (at.strftime("%F %R UTC")) ", so that is the split." }
        }
        @if retro.measures.is_empty() { p.empty { "There is nothing to look back on yet." } }
        @for group in retro.measures.chunk_by(|a, b| a.group == b.group) {
            (section(group[0].group, table(group[0].group, &[&["Measure", "Chart"], columns].concat(), html! {
                @for measure in group { (row(measure, scale(measure, group))) }
            })))
        }
        @for patterns in &retro.patterns { (section(patterns.label, list(view, patterns))) }
    }))
}

fn sides(measure: &Measure) -> Vec<Option<Summary>> {
    measure.comparison.map_or_else(
        || vec![Some(measure.all)],
        |sides| vec![sides.before, sides.after],
    )
}

/// Measures in one unit share a scale within their table, so that their bars compare.
fn scale(measure: &Measure, group: &[Measure]) -> f64 {
    let alike = group
        .iter()
        .filter(|other| other.unit == measure.unit)
        .flat_map(sides)
        .flatten();
    alike
        .map(|side| side.interval.map_or(side.value, |(_, high)| high))
        .fold(1.0, f64::max)
}

fn row(measure: &Measure, scale: f64) -> Markup {
    let sides = sides(measure);
    html! { tr {
        td { (measure.label) }
        td { (chart(&sides, scale)) }
        @for side in &sides { td { (measure.unit.describe(side.as_ref())) } }
        td { @match measure.comparison { Some(sides) => (sides.trend.label()), None => (measure.total()) } }
    } }
}

/// A bar for each side, the earlier one paler. The cells beside it say the same in words.
fn chart(sides: &[Option<Summary>], scale: f64) -> Markup {
    let x = |value: f64| (value / scale * (WIDTH - MARGIN)).round().max(1.0);
    let height = sides.len() * ROW;
    html! { svg.good-text width=(WIDTH) height=(height) viewBox=(format!("0 0 {WIDTH} {height}")) preserveAspectRatio="none" aria-hidden="true" {
        @for (index, side) in sides.iter().enumerate() { @if let Some(side) = side {
            @let opacity = if index + 1 < sides.len() { "0.2" } else { "0.5" };
            path d=(format!("M0 {}h{}v{}H0z", index * ROW + 2, x(side.value), ROW - 4)) fill="currentColor" fill-opacity=(opacity) {}
            @if let Some((low, high)) = side.interval {
                path d=(format!("M{} {}v6m0-3H{}m0-3v6", x(low), index * ROW + 5, x(high))) fill="none" stroke="currentColor" stroke-width="1.5" {}
            }
        } }
    } }
}

fn list(view: &View<'_>, patterns: &Patterns) -> Markup {
    html! { ul.card.rows { @for item in &patterns.items {
        li { a.row href=[item.run.as_ref().and_then(|run| view.run_link(run, "", &[]))] {
            span.grow { (item.name) } span.quiet { (counted(item.count, "time")) }
        } }
    } } }
}
