//! Keeping text within bounds.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

const LONGEST_LINE: u64 = 16 << 20;
/// How much of a failure's output is held while it is read.
const LONGEST_OUTPUT: usize = 32 << 10;

/// At most `limit` bytes of `text`, with a mark where it was cut.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", &text[..end])
}

/// Adds to a test's output. The reason for a failure comes last, so the start is what goes.
pub(crate) fn append(output: &mut String, more: &str) {
    output.push_str(more);
    if output.len() > 2 * LONGEST_OUTPUT {
        let cut = output.floor_char_boundary(output.len() - LONGEST_OUTPUT);
        // Whole lines go, since half a secret could not be masked.
        let line_end = output[cut..]
            .find('\n')
            .map_or(output.len(), |at| cut + at + 1);
        output.replace_range(..line_end, "…\n");
    }
}

/// Visits each line of a file, without its ending. An overlong line comes in pieces.
pub(crate) fn each_line(path: &Path, mut visit: impl FnMut(&str)) -> io::Result<()> {
    let mut reader = BufReader::new(fs_err::File::open(path)?);
    let mut line = Vec::new();
    while read_line(&mut reader, &mut line)? > 0 {
        visit(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']));
        line.clear();
    }
    Ok(())
}

pub(crate) fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<usize> {
    reader.take(LONGEST_LINE).read_until(b'\n', line)
}

pub(crate) fn milliseconds(seconds: f64) -> u64 {
    (seconds * 1000.0).round() as u64
}
