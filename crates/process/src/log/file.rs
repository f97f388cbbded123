//! A file that keeps the head and the tail of what is appended to it.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;

use super::LogLimits;
use super::read::last_lines;

#[derive(Debug)]
pub(super) struct BoundedFile {
    file: File,
    limits: LogLimits,
    length: u64,
    /// Where the head ends, once it is full.
    head_end: Option<u64>,
    head_ends_line: bool,
    /// A copy of all that follows the head and the marker.
    tail: Vec<u8>,
    cut: u64,
    mid_line: bool,
    /// The first write that failed. None is tried after it.
    pub(super) failure: Option<Arc<io::Error>>,
}

impl BoundedFile {
    pub(super) fn create(path: &Path, limits: LogLimits) -> io::Result<Self> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(true)
            .mode(0o600)
            .open(path)?;
        Ok(Self {
            file,
            limits,
            length: 0,
            head_end: None,
            head_ends_line: true,
            tail: Vec::new(),
            cut: 0,
            mid_line: false,
            failure: None,
        })
    }

    pub(super) fn has_overflowed(&self) -> bool {
        self.cut > 0
    }

    pub(super) fn append_line(&mut self, line: &str) {
        let start = if self.mid_line { "\n" } else { "" };
        self.append(format!("{start}{line}\n").as_bytes());
    }

    pub(super) fn append(&mut self, mut bytes: &[u8]) {
        if self.head_end.is_none() {
            bytes = self.fill_head(bytes);
        }
        self.tail.extend_from_slice(bytes);
        if self.tail.len() > 2 * self.limits.tail {
            self.trim();
        } else {
            self.write(bytes);
        }
    }

    /// Appends after a gap of `missing` bytes, which makes all of the present tail old.
    pub(super) fn append_after_gap(&mut self, missing: u64, bytes: Vec<u8>) {
        self.cut += missing + self.tail.len() as u64;
        self.tail = bytes;
        self.rewrite_tail();
    }

    pub(super) fn trim(&mut self) {
        if self.tail.len() > self.limits.tail {
            self.rewrite_tail();
        }
    }

    /// Returns what did not fit.
    fn fill_head<'a>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let room = self.limits.head - self.length as usize;
        if bytes.len() <= room {
            self.write(bytes);
            return &[];
        }
        let (head, rest) =
            bytes.split_at(memchr::memrchr(b'\n', &bytes[..room]).map_or(room, |end| end + 1));
        self.write(head);
        (self.head_end, self.head_ends_line) = (Some(self.length), !self.mid_line);
        rest
    }

    fn rewrite_tail(&mut self) {
        let excess = self.tail.len() - last_lines(&self.tail, self.limits.tail).len();
        self.tail.drain(..excess);
        self.cut += excess as u64;
        let start = if self.head_ends_line { "" } else { "\n" };
        let marker = format!("{start}[ibni: {} bytes of output cut here]\n", self.cut);
        self.length = self.head_end.unwrap_or(self.length);
        self.write(&[marker.as_bytes(), &self.tail].concat());
        if self.failure.is_none() {
            self.failure = self.file.set_len(self.length).err().map(Arc::new);
        }
    }

    fn write(&mut self, bytes: &[u8]) {
        if let (Some(&last), None) = (bytes.last(), &self.failure) {
            self.failure = self
                .file
                .write_all_at(bytes, self.length)
                .err()
                .map(Arc::new);
            self.length += bytes.len() as u64;
            self.mid_line = last != b'\n';
        }
    }
}
