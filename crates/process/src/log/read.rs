use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use anstream::adapter::StripBytes;

use super::LogError;

/// The whole of a log.
pub fn read_log(path: impl AsRef<Path>) -> Result<String, LogError> {
    tail(path, usize::MAX)
}

/// At most the last `max_bytes` of a log, from the start of a line where one is near.
pub fn tail(path: impl AsRef<Path>, max_bytes: usize) -> Result<String, LogError> {
    let path = path.as_ref();
    let read = || -> io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        // One byte more shows whether the first line is whole.
        let start = file
            .metadata()?
            .len()
            .saturating_sub(max_bytes as u64)
            .saturating_sub(1);
        file.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let bytes = read().map_err(|error| LogError::Read {
        path: path.into(),
        source: Arc::new(error),
    })?;
    Ok(String::from_utf8_lossy(last_lines(&bytes, max_bytes)).into_owned())
}

/// The last `limit` bytes at most. A broken first line is left off, unless it is half of them.
pub(super) fn last_lines(bytes: &[u8], limit: usize) -> &[u8] {
    if bytes.len() <= limit {
        return bytes;
    }
    let start = bytes.len() - limit;
    let is_continuation = |byte: &&u8| *byte & 0xc0 == 0x80;
    let skipped =
        memchr::memchr(b'\n', &bytes[start - 1..start + limit / 2]).unwrap_or_else(|| {
            bytes[start..]
                .iter()
                .take(3)
                .take_while(is_continuation)
                .count()
        });
    &bytes[start + skipped..]
}

/// Text without terminal escapes, control characters (tabs and newlines aside) or marks that turn
/// its direction. A carriage return becomes a newline.
pub fn plain(text: &str) -> String {
    let stripped = Unescaper::default().strip(text.as_bytes());
    let mut text = String::from_utf8_lossy(&stripped)
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let turns_direction =
        |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.retain(|letter| {
        matches!(letter, '\n' | '\t') || !(letter.is_control() || turns_direction(letter))
    });
    text
}

/// Removes escapes from a stream. One that is never ended costs the rest of its line, no more.
#[derive(Debug, Default)]
pub(super) struct Unescaper {
    /// The parser's state, while in a line that has had an escape.
    line: Option<StripBytes>,
}

impl Unescaper {
    pub(super) fn strip(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        let mut kept = Vec::with_capacity(bytes.len());
        while !bytes.is_empty() {
            let end = memchr::memchr(if self.line.is_some() { b'\n' } else { 0x1b }, bytes);
            let (part, rest) = bytes.split_at(end.unwrap_or(bytes.len()));
            match &mut self.line {
                Some(parser) => parser
                    .strip_next(part)
                    .for_each(|text| kept.extend_from_slice(text)),
                None => kept.extend_from_slice(part),
            }
            if end.is_some() {
                self.line = self.line.is_none().then(StripBytes::new);
            }
            bytes = rest;
        }
        kept
    }
}
