//! The runs of lines in which two versions of a file differ.

use std::ops::Range;

use ibni_evidence::proof::Edit;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// One run of differing lines.
pub(crate) struct Hunk {
    /// Its bytes in the old version.
    pub(super) old: Range<usize>,
    /// Its bytes in the new version.
    pub(super) new: Range<usize>,
    /// Its lines in the new version, counted from 1.
    pub(super) lines: Range<usize>,
}

impl Hunk {
    /// The edit that takes the new version back to the old.
    pub(crate) fn undoing(&self, path: &str, old: &[u8], new: &[u8]) -> Edit {
        let from = String::from_utf8_lossy(&new[self.new.clone()]);
        let to = String::from_utf8_lossy(&old[self.old.clone()]);
        super::edit(path, self.lines.start, &from, &to)
    }
}

/// Line endings and other trailing space do not count as a difference.
pub(crate) fn hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let ((old_lines, old_starts), (new_lines, new_starts)) = (split(old), split(new));
    let operations = capture_diff_slices(Algorithm::Patience, &old_lines, &new_lines);
    let differing = operations
        .iter()
        .filter(|operation| operation.tag() != DiffTag::Equal);
    differing
        .map(|operation| {
            let (old, new) = (operation.old_range(), operation.new_range());
            Hunk {
                old: old_starts[old.start]..old_starts[old.end],
                new: new_starts[new.start]..new_starts[new.end],
                lines: new.start + 1..new.end + 1,
            }
        })
        .collect()
}

/// The lines, and where each starts; the last entry is where the text ends.
fn split(text: &[u8]) -> (Vec<&[u8]>, Vec<usize>) {
    let (mut lines, mut starts) = (Vec::new(), vec![0]);
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        starts.push(starts[lines.len()] + line.len());
        lines.push(line.trim_ascii_end());
    }
    (lines, starts)
}
