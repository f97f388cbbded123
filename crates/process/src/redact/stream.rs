use std::fmt;

use super::shapes::{LONGEST_KEY, open_key};
use super::{Match, Redactor, render};

/// Redacts text that arrives in pieces, as [`Redactor::redact`] would redact the whole.
///
/// It gives out whole lines, and holds back any that a secret may yet complete. Of an endless line
/// it holds a bounded amount.
pub struct RedactStream {
    redactor: Redactor,
    /// No secret is longer.
    reach: usize,
    /// The values that span lines.
    multi_line: Vec<Vec<u8>>,
    pending: Vec<u8>,
    /// How much of `pending` is context only, and is never given out.
    unseen: usize,
}

impl RedactStream {
    pub(super) fn new(redactor: Redactor) -> Self {
        let literals = || redactor.literals.keys().map(String::as_bytes);
        let reach = literals().map(<[u8]>::len).fold(LONGEST_KEY, usize::max);
        let multi_line = literals()
            .filter(|literal| line_ends(literal).next().is_some())
            .map(Vec::from)
            .collect();
        Self {
            redactor,
            reach,
            multi_line,
            pending: Vec::new(),
            unseen: 0,
        }
    }

    /// Takes the next piece, and returns what is now safe to show.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let line_end = line_ends(piece)
            .next_back()
            .map(|end| self.pending.len() + end);
        self.pending.extend_from_slice(piece);
        let is_overlong = self.pending.len() > 4 * self.reach;
        if line_end.is_none() && !is_overlong {
            return Vec::new();
        }
        let redactor = self.redactor.clone();
        let matches = redactor.matches(&self.pending);
        let mut cut = line_end.map_or(0, |end| self.before_unfinished(end));
        if is_overlong {
            cut = cut.max(self.pending.len() - self.reach);
        }
        cut = cut.min(open_key(&self.pending).unwrap_or(cut));
        match outside_matches(cut, &matches) {
            // One endless secret. Mask what there is, and keep its end to recognise the rest.
            0 if is_overlong => {
                let shown = self.give_out(&matches, cut);
                self.unseen = matches
                    .iter()
                    .filter(|found| found.whole.start < cut)
                    .map(|found| found.hidden.end.saturating_sub(cut))
                    .fold(self.unseen, usize::max);
                shown
            }
            cut => self.give_out(&matches, cut),
        }
    }

    /// Returns all that was held back.
    pub fn finish(&mut self) -> Vec<u8> {
        if self.pending.is_empty() {
            return Vec::new();
        }
        let redactor = self.redactor.clone();
        self.give_out(&redactor.matches(&self.pending), self.pending.len())
    }

    /// Says that text was left out here. What comes next may be the end of a secret, so as much as
    /// a secret can cover is dropped too. Returns how many bytes are lost in this way.
    pub(crate) fn skip(&mut self) -> usize {
        let lost = self.pending.len() + self.reach - self.unseen.min(self.reach);
        self.pending.clear();
        self.unseen = self.reach;
        lost
    }

    fn before_unfinished(&self, line_end: usize) -> usize {
        let lines = &self.pending[..line_end];
        let beginnings = self
            .multi_line
            .iter()
            .flat_map(|value| line_ends(value).map(|end| &value[..end]));
        let under_way = beginnings
            .filter(|beginning| lines.ends_with(beginning))
            .map(<[u8]>::len)
            .max();
        under_way.map_or(line_end, |length| {
            line_ends(&lines[..line_end - length])
                .next_back()
                .unwrap_or(0)
        })
    }

    fn give_out(&mut self, matches: &[Match<'_>], cut: usize) -> Vec<u8> {
        let mut shown = Vec::new();
        if cut > self.unseen {
            render(&self.pending, matches, self.unseen..cut, &mut shown);
        }
        self.pending.drain(..cut);
        self.unseen = self.unseen.saturating_sub(cut);
        shown
    }
}

fn line_ends(text: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    memchr::memchr2_iter(b'\n', b'\r', text).map(|position| position + 1)
}

/// Moves a cut back until it splits no match.
fn outside_matches(cut: usize, matches: &[Match<'_>]) -> usize {
    let mut wholes: Vec<_> = matches.iter().map(|found| found.whole.clone()).collect();
    wholes.sort_by_key(|whole| whole.start);
    wholes.iter().rev().fold(cut, |cut, whole| {
        if whole.contains(&cut) {
            whole.start
        } else {
            cut
        }
    })
}

impl fmt::Debug for RedactStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedactStream").finish_non_exhaustive()
    }
}
