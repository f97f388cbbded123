//! Lines for a terminal. Whatever goes in is stripped of escapes, so other people's text stays text.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
pub(crate) use ibni_evidence::span;
use ibni_process::plain;

/// How a word should strike the reader.
#[derive(Clone, Copy)]
pub(crate) enum Tone {
    Good,
    Bad,
    Wary,
    Quiet,
    Strong,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Wary => AnsiColor::Yellow.on_default().bold(),
            Self::Quiet => Style::new().dimmed(),
            Self::Strong => Style::new().bold(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Text(String);

impl Text {
    /// Adds to the current line.
    pub(crate) fn put(&mut self, text: impl Display) -> &mut Self {
        self.0.push_str(&plain(&text.to_string()));
        self
    }

    /// Adds to the current line, in a tone.
    pub(crate) fn toned(&mut self, tone: Tone, text: impl Display) -> &mut Self {
        let style = tone.style();
        let _ = write!(self.0, "{style}{}{style:#}", plain(&text.to_string()));
        self
    }

    /// Adds to the current line, and ends it.
    pub(crate) fn line(&mut self, text: impl Display) -> &mut Self {
        self.put(text).put('\n')
    }

    /// An indented label and its value.
    pub(crate) fn field(&mut self, label: &str, value: impl Display) -> &mut Self {
        self.toned(Tone::Quiet, format!("  {label:<8} "))
            .line(value)
    }

    /// Rows in aligned columns, below a quiet header.
    pub(crate) fn table<const N: usize>(
        &mut self,
        header: [&str; N],
        rows: &[[String; N]],
    ) -> &mut Self {
        let width = |column: usize| {
            rows.iter()
                .map(|row| row[column].chars().count())
                .fold(header[column].len(), usize::max)
        };
        let widths: [usize; N] = std::array::from_fn(width);
        let aligned = |cells: [&str; N]| {
            let padded = cells
                .iter()
                .zip(widths)
                .map(|(cell, width)| format!("{:width$}  ", cell.replace('\n', " ")));
            padded.collect::<String>().trim_end().to_owned()
        };
        self.toned(Tone::Quiet, aligned(header)).line("");
        for row in rows {
            self.line(aligned(row.each_ref().map(String::as_str)));
        }
        self
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}

/// How long ago something was.
pub(crate) fn age(since: jiff::Timestamp) -> String {
    span(
        jiff::Timestamp::now()
            .duration_since(since)
            .as_secs_f64()
            .max(0.0),
    )
}
