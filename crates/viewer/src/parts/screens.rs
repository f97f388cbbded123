//! Rendered QA: findings, and each screen before and after.

use ibni_evidence::Run;
use ibni_evidence::qa::{Finding, QaReport, Region, Screenshot};
use maud::{Markup, html};

use super::{badge, section};
use crate::view::View;

pub(crate) fn report(view: &View<'_>, run: &Run, report: &QaReport) -> Markup {
    let numbered = || (1..).zip(&report.findings);
    let mut screens: Vec<&Screenshot> = report.screenshots.iter().collect();
    screens.sort_by_key(|screen| screen.changes.is_empty());
    html! {
        @if !report.findings.is_empty() || !report.not_run.is_empty() {
            (section("Found in the browser", html! {
                ol.card.rows {
                    @for (number, found) in numbered() { (finding(view, run, number, found)) }
                    @for skipped in &report.not_run { li.row { (badge("not run")) span.grow { (skipped.check) ": " (skipped.reason) } } }
                }
            }))
        }
        (section("Screens", html! {
            @if screens.is_empty() { p.empty { "No page rendered." } }
            @else {
                div.card.rows {
                    @for (index, screen) in screens.iter().enumerate() {
                        @let pins: Vec<_> = numbered().filter_map(|(number, found)| Some((number, pin_on(found, screen)?))).collect();
                        // An export holds its pictures, so it has only those that show something.
                        @if !view.is_export() || index < 3 || !screen.changes.is_empty() || !pins.is_empty() { (one(view, run, screen, &pins, index == 0)) }
                    }
                }
            }
            div.gallery {
                @for animation in &report.animations {
                    details.fold { summary { "Play " (animation.title) ", " (animation.viewport) } img src=[view.picture(run, &animation.path)] alt=(animation.title) loading="lazy"; }
                }
            }
        }))
    }
}

fn pin_on(finding: &Finding, screen: &Screenshot) -> Option<Region> {
    let pin = finding
        .pin
        .as_ref()
        .filter(|pin| pin.viewport == screen.viewport)?;
    (finding.page == screen.page && finding.state == screen.state).then_some(pin.region)
}

fn finding(view: &View<'_>, run: &Run, number: usize, found: &Finding) -> Markup {
    let viewports = found
        .viewports
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ");
    html! {
        li.row {
            span.number { (number) }
            div.grow.stack {
                p { (badge(found.severity)) " " @if !found.new { (badge("old")) " " } (found.message) }
                p.quiet { (found.check) " on " (found.page) @if let Some(state) = &found.state { " (" (state) ")" } " at " (viewports) @if let Some(selector) = &found.selector { " · " code { (selector) } } }
                p { "Fix: " (found.fix) }
            }
            @if let Some(picture) = &found.picture { img.crop src=[view.picture(run, picture)] alt="The element, outlined" loading="lazy"; }
        }
    }
}

fn one(
    view: &View<'_>,
    run: &Run,
    screen: &Screenshot,
    pins: &[(usize, Region)],
    is_open: bool,
) -> Markup {
    let image = |path: &str, alt: &str| {
        let size = view
            .ibni
            .run_file(run, path)
            .ok()
            .and_then(|file| imagesize::size(file).ok());
        let markup = html! { img src=[view.picture(run, path)] alt=(alt) loading="lazy" width=[size.map(|size| size.width)] height=[size.map(|size| size.height)]; };
        (markup, size)
    };
    let (after, size) = image(&screen.path, "The page after the change");
    let before = screen
        .before
        .as_ref()
        .filter(|_| !screen.changes.is_empty())
        .map(|path| image(path, "The page before the change").0);
    let outline = |class: &str, at: Region| html! { rect class=(class) x=(at.x) y=(at.y) width=(at.width) height=(at.height) rx="4" {} };
    html! {
        details.screen.(screen.viewport) open[is_open] {
            summary {
                span.grow { span.mono { (screen.page) } @if let Some(state) = &screen.state { " · " (state) } @if screen.ended_at != screen.page { span.quiet { " ended at " (screen.ended_at) } } }
                span.quiet { (screen.viewport) }
                span.state { @if before.is_some() { (badge("changed")) } @else if screen.before.is_some() { span.quiet { "unchanged" } } @else { (badge("new")) } }
            }
            div.padded.stack {
                div.shots {
                    @if let Some(before) = &before { figure { figcaption { "Before" } (before) } }
                    figure {
                        figcaption { @if before.is_some() { "After, with changes marked" } @else { "Now" } }
                        div.overlay {
                            (after)
                            @if let Some(size) = size {
                                svg viewBox=(format!("0 0 {} {}", size.width, size.height)) aria-hidden="true" {
                                    @for change in &screen.changes { (outline("change", change.region)) }
                                    @for (number, at) in pins {
                                        (outline("pin", *at))
                                        g transform=(format!("translate({} {}) scale({})", at.x.max(14), at.y.max(14), 1 + size.width / 1000)) { circle r="12" {} text y="5" { (number) } }
                                    }
                                }
                            }
                        }
                        @for slice in &screen.slices { (image(slice, "Further down the page").0) }
                    }
                }
                @if let Some(before) = before.as_ref().filter(|_| !view.is_export()) {
                    details.fold {
                        summary { "Compare with a slider" }
                        div.slider { input type="range" value="50" aria-label="How much of the page is shown as it was before"; div.overlay { (after) div.before { (before) } } }
                    }
                }
            }
        }
    }
}
