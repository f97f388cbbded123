//! Which of QA's pictures a description shows, and where.

use ibni_evidence::qa::{Finding, QaReport, Screenshot};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use super::{Description, Hosted, Room, bullets, paragraphs};

const FIRST_ROWS: usize = 2;
const FOLDED_ROWS: usize = 6;
const FINDINGS: usize = 4;
const ANIMATIONS: usize = 2;
/// What could end an address in Markdown.
const UNSAFE: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'(')
    .add(b')')
    .add(b'<')
    .add(b'>')
    .add(b'|')
    .add(b'\\')
    .add(b'`')
    .add(b'"');

/// One view that differs from the base's.
struct Row<'a> {
    shot: &'a Screenshot,
    before: Option<&'a str>,
    after: &'a str,
}

/// The rows of the first screen, which are of different pages, and then the rest.
fn rows(qa: &QaReport) -> (Vec<Row<'_>>, Vec<Row<'_>>) {
    let mut rows: Vec<_> = qa.screenshots.iter().filter_map(Row::of).collect();
    // The narrowest comes first, since it is the one that can be read in half a column.
    rows.sort_by_key(|row| (row.shot.state.is_some(), row.shot.viewport));
    let (mut first, mut rest) = (Vec::<Row<'_>>::new(), Vec::new());
    for row in rows {
        match first.len() < FIRST_ROWS && first.iter().all(|one| one.shot.page != row.shot.page) {
            true => first.push(row),
            false => rest.push(row),
        }
    }
    (first, rest)
}

impl<'a> Row<'a> {
    fn of(shot: &'a Screenshot) -> Option<Self> {
        let (before, after) = match (shot.changes.first(), &shot.before) {
            (Some(change), _) => (Some(change.before.as_str()), &change.after),
            (None, None) => (None, &shot.path),
            (None, Some(_)) => return None,
        };
        Some(Self {
            shot,
            before,
            after,
        })
    }

    fn caption(&self, of: &Description<'_>) -> String {
        let Screenshot {
            page,
            state,
            viewport,
            changes,
            ..
        } = self.shot;
        let mut caption = format!("{}, {viewport}", of.pen().code(page));
        caption.extend(
            state
                .iter()
                .map(|state| format!(", {}", of.pen().text(state))),
        );
        if changes.len() > 1 {
            caption += &format!(" (the largest of {} changes)", changes.len());
        }
        // A bar ends a cell even inside a code span.
        caption.replace('|', "¦")
    }
}

fn pictured(qa: &QaReport) -> impl Iterator<Item = &Finding> {
    let findings = qa.findings.iter();
    findings
        .filter(|one| one.new && one.picture.is_some())
        .take(FINDINGS)
}

impl Description<'_> {
    /// The paths, in the QA run's folder, of the pictures that it would show.
    pub fn pictures(&self) -> Vec<&str> {
        let Some(qa) = &self.reports.qa else {
            return Vec::new();
        };
        let (first, rest) = rows(qa);
        let rows = first.into_iter().chain(rest.into_iter().take(FOLDED_ROWS));
        rows.flat_map(|row| row.before.into_iter().chain([row.after]))
            .chain(pictured(qa).filter_map(|finding| finding.picture.as_deref()))
            .chain(
                qa.animations
                    .iter()
                    .take(ANIMATIONS)
                    .map(|one| one.path.as_str()),
            )
            .collect()
    }
}

pub(super) fn image(hosted: &Hosted, path: &str, alt: &str) -> Option<String> {
    let url = hosted.by_path.get(path)?;
    Some(format!("![{alt}]({})", utf8_percent_encode(url, UNSAFE)))
}

/// The before-and-after table of the first screen.
pub(super) fn table(of: &Description<'_>, hosted: &Hosted, room: Room) -> String {
    match of.reports.qa.as_ref().filter(|_| room.items > 0) {
        Some(qa) => write(of, hosted, &rows(qa).0),
        None => String::new(),
    }
}

/// The other viewports and states, and any animations.
pub(super) fn other_views(of: &Description<'_>, hosted: &Hosted, room: Room) -> String {
    let Some(qa) = &of.reports.qa else {
        return String::new();
    };
    let rest = rows(qa).1;
    let (shown, unshown) = rest.split_at(rest.len().min(FOLDED_ROWS).min(room.items));
    let unshown = unshown
        .iter()
        .map(|row| format!("also differs: {}", row.caption(of)));
    let animations = qa.animations.iter().filter_map(|animation| {
        let image = image(hosted, &animation.path, "animation")?;
        let title = of.pen().text(&animation.title);
        Some(format!("{title}, {}\n\n{image}", animation.viewport))
    });
    let tables = [write(of, hosted, shown), bullets(unshown, room.items)];
    paragraphs(tables.into_iter().chain(animations.take(room.items)))
}

fn write(of: &Description<'_>, hosted: &Hosted, rows: &[Row<'_>]) -> String {
    if rows
        .iter()
        .all(|row| !hosted.by_path.contains_key(row.after))
    {
        let line = |row: &Row<'_>| format!("{} (picture not attached)", row.caption(of));
        return match bullets(rows.iter().map(line), usize::MAX) {
            list if list.is_empty() => list,
            list => format!("What looks different:\n\n{list}"),
        };
    }
    let cell =
        |path: &str, alt: &str| image(hosted, path, alt).unwrap_or_else(|| "_not attached_".into());
    let line = |row: &Row<'_>| {
        let before = row
            .before
            .map_or("_no picture of the base_".into(), |path| {
                cell(path, "before")
            });
        format!(
            "| {} | {before} | {} |\n",
            row.caption(of),
            cell(row.after, "after")
        )
    };
    let lines: String = rows.iter().map(line).collect();
    format!("| Page | Before | After |\n|---|---|---|\n{lines}")
}
