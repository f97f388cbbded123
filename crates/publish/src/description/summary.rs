//! The author's prose. It is parsed and written out again, so it can hold no heading, picture,
//! HTML or comment with which to imitate or hide the evidence.

use ibni_evidence::Concern;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::markdown::Pen;

/// The most characters of the opening paragraph that the first screen shows.
pub(super) const LEAD: usize = 600;
const PARAGRAPH: usize = 4000;

/// A paragraph, a list item or a block of code, as plain text.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Block {
    Paragraph(String),
    Item {
        depth: usize,
        ticked: Option<bool>,
        text: String,
    },
    Code(String),
}

/// The headings that ibni gives a place of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Part {
    Decide,
    BeforeMerging,
    Try,
    Later,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    pub(super) heading: String,
    pub(super) blocks: Vec<Block>,
}

/// What the author says about a change, read from Markdown.
///
/// The first paragraph says what changed and why. The headings `Decide`, `Before merging`, `Try`
/// and `Later` have places of their own, and so has any heading of the repository's template.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub(super) source: String,
    pub(super) sections: Vec<Section>,
}

impl Summary {
    /// Reads a summary. Any text is one.
    pub fn parse(markdown: &str) -> Self {
        let source = markdown
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n");
        let mut reader = Reader::default();
        let options = Options::ENABLE_TASKLISTS | Options::ENABLE_TABLES;
        Parser::new_ext(&source, options).for_each(|event| reader.take(event));
        reader.sections.push(reader.section);
        Self {
            sections: reader.sections,
            source,
        }
    }

    /// What the author asks of the person who merges, which lowers the merge call.
    pub fn concerns(&self) -> Vec<Concern> {
        let decisions = self.points(Part::Decide).map(Concern::decision);
        let actions = self.points(Part::BeforeMerging).map(Concern::safe_once);
        decisions.chain(actions).collect()
    }

    pub(super) fn points(&self, part: Part) -> impl Iterator<Item = &str> {
        let sections = self.sections.iter().filter(move |s| s.part() == Some(part));
        let points = sections
            .flat_map(|section| &section.blocks)
            .map(Block::text);
        points.filter(|point| !["none", "nothing", "na"].contains(&key(point).as_str()))
    }

    pub(super) fn free_sections(&self) -> impl Iterator<Item = &Section> {
        (self.sections.iter()).filter(|section| section.part().is_none())
    }

    pub(super) fn lead(&self) -> Option<&Block> {
        self.free_sections().flat_map(|s| &s.blocks).next()
    }
}

/// A heading without its case, spaces or marks.
pub(super) fn key(heading: &str) -> String {
    let letters = heading.chars().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

impl Section {
    fn part(&self) -> Option<Part> {
        match key(&self.heading).as_str() {
            "decide" | "decision" | "decisions" => Some(Part::Decide),
            "beforemerging" => Some(Part::BeforeMerging),
            "try" | "tryit" => Some(Part::Try),
            "later" | "leftforlater" => Some(Part::Later),
            _ => None,
        }
    }
}

impl Block {
    pub(super) fn text(&self) -> &str {
        let (Self::Paragraph(text) | Self::Item { text, .. } | Self::Code(text)) = self;
        text
    }

    /// The block with the blank line, if any, that must come before it.
    pub(super) fn markdown(&self, pen: Pen<'_>, after: Option<&Self>) -> String {
        match self {
            Self::Paragraph(text) => format!("\n{}\n", pen.prose(text, PARAGRAPH)),
            // The empty comment ends a list, which would otherwise take the code in.
            Self::Code(code) => format!("\n<!-- -->\n{}\n", pen.block("", code)),
            Self::Item {
                depth,
                ticked,
                text,
            } => {
                let in_list = matches!(after, Some(Self::Item { .. }));
                let start = match in_list {
                    true => "  ".repeat((*depth).min(1)),
                    false => "\n".into(),
                };
                let tick = ticked.map_or("", |ticked| if ticked { "[x] " } else { "[ ] " });
                format!("{start}- {tick}{}\n", pen.prose(text, PARAGRAPH))
            }
        }
    }
}

/// As many of the blocks as fit in `bytes`.
pub(super) fn write<'a>(
    blocks: impl IntoIterator<Item = &'a Block>,
    pen: Pen<'_>,
    bytes: usize,
) -> String {
    let (mut written, mut previous) = (String::new(), None);
    for block in blocks {
        let next = block.markdown(pen, previous);
        if written.len() + next.len() > bytes {
            return written + "\n_The rest was cut to fit._\n";
        }
        written += &next;
        previous = Some(block);
    }
    written
}

#[derive(Default)]
struct Reader {
    sections: Vec<Section>,
    section: Section,
    text: String,
    lists: usize,
    ticked: Option<bool>,
    links: Vec<String>,
}

impl Reader {
    fn take(&mut self, event: Event<'_>) {
        match event {
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text += &text,
            Event::Code(code) => self.text += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => self.text.push(' '),
            Event::TaskListMarker(ticked) => self.ticked = Some(ticked),
            Event::Start(Tag::Link { dest_url, .. }) => self.links.push(dest_url.to_string()),
            Event::End(TagEnd::Link) => {
                let url = self.links.pop().filter(|url| !self.text.ends_with(url));
                self.text.extend(url.map(|url| format!(" ({url})")));
            }
            Event::Start(Tag::TableCell) if !self.text.is_empty() => self.text += " · ",
            Event::Start(Tag::CodeBlock(_) | Tag::Heading { .. }) => self.end_block(),
            Event::Start(Tag::List(_) | Tag::Table(_)) => {
                self.end_block();
                self.lists += 1;
            }
            Event::End(TagEnd::List(_) | TagEnd::Table) => self.lists -= 1,
            Event::End(TagEnd::CodeBlock) => {
                let code = std::mem::take(&mut self.text);
                self.section.blocks.push(Block::Code(code));
            }
            Event::End(TagEnd::Heading(_)) => {
                self.sections.push(std::mem::take(&mut self.section));
                self.section.heading = std::mem::take(&mut self.text);
            }
            Event::End(
                TagEnd::Paragraph
                | TagEnd::Item
                | TagEnd::HtmlBlock
                | TagEnd::TableHead
                | TagEnd::TableRow,
            ) => self.end_block(),
            _ => {}
        }
    }

    fn end_block(&mut self) {
        let text = std::mem::take(&mut self.text).trim().to_owned();
        if !text.is_empty() {
            self.section.blocks.push(match self.lists.checked_sub(1) {
                None => Block::Paragraph(text),
                Some(depth) => Block::Item {
                    depth,
                    ticked: self.ticked.take(),
                    text,
                },
            });
        }
    }
}
