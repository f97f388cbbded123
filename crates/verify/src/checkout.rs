//! Turns the paths that runners print into paths from the repository's root.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use ibni_evidence::case::Frame;
use percent_encoding::percent_decode_str;

const MOST_FRAMES: usize = 20;
/// Stands for the root while frames are looked for, since the real one may hold any character.
const ROOT_MARK: &str = "\u{1}";

pub(crate) struct Checkout {
    root: PathBuf,
    prefix: String,
    located: HashMap<(PathBuf, String), Option<String>>,
}

impl Checkout {
    pub(crate) fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            prefix: format!("{}/", root.display()),
            located: HashMap::new(),
        }
    }

    /// The repository's own file that `path` names, from `dir` or a folder above it.
    pub(crate) fn locate(&mut self, path: &str, dir: &Path) -> Option<String> {
        let root = &self.root;
        let find = || {
            let mut candidates = inside(dir, root).map(|dir| normalise(&dir.join(path)));
            let file = candidates.find(|file| file.is_file())?;
            let relative = file.strip_prefix(root).ok()?.to_string_lossy().into_owned();
            (!is_dependency(&relative)).then_some(relative)
        };
        self.located
            .entry((dir.to_owned(), path.to_owned()))
            .or_insert_with(find)
            .clone()
    }

    /// `text`, with the checkout's paths made relative, so that they hold in any copy of it.
    pub(crate) fn relative(&self, text: &str) -> String {
        self.replace_root(text, "")
    }

    /// The places in the repository that a stack trace names, in its order.
    pub(crate) fn frames(&mut self, trace: &str, dir: &Path) -> Vec<Frame> {
        let marked = self.replace_root(trace, ROOT_MARK);
        let mut frames = Vec::new();
        for (path, line) in places(&marked).take(10 * MOST_FRAMES) {
            let path = path.replacen(ROOT_MARK, &self.prefix, 1);
            frames.extend(self.locate(&path, dir).map(|file| Frame { file, line }));
        }
        frames
    }

    /// Keeps those of a runner's own frames that are in the repository.
    pub(crate) fn own(&mut self, frames: &[Frame], dir: &Path) -> Vec<Frame> {
        let locate = |Frame { file, line }: &Frame| {
            self.locate(file, dir)
                .map(|file| Frame { file, line: *line })
        };
        frames.iter().filter_map(locate).take(MOST_FRAMES).collect()
    }

    fn replace_root(&self, text: &str, with: &str) -> String {
        without_file_urls(text).replace(&self.prefix, with)
    }
}

pub(crate) fn without_file_urls(text: &str) -> std::borrow::Cow<'_, str> {
    regex!(r"file://(/\S+)").replace_all(text, |url: &regex::Captures<'_>| {
        percent_decode_str(&url[1]).decode_utf8_lossy().into_owned()
    })
}

/// Each `path:line`, or Python's `"path", line N`, in a text.
pub(crate) fn places(text: &str) -> impl Iterator<Item = (&str, u32)> {
    regex!(r#"(\x01[^\n:"]+|[^\s():'"\x01]+\.[A-Za-z]+)(?::|", line )([0-9]{1,9})"#)
        .captures_iter(text)
        .filter_map(|place| Some((place.get(1)?.as_str(), place[2].parse().ok()?)))
}

pub(crate) fn is_dependency(path: &str) -> bool {
    path.split('/').any(|folder| {
        matches!(
            folder,
            "node_modules" | "site-packages" | ".yarn" | ".cargo"
        )
    })
}

/// `dir` and the folders above it, as far as `root`.
pub(crate) fn inside<'a>(dir: &'a Path, root: &'a Path) -> impl Iterator<Item = &'a Path> {
    dir.ancestors().take_while(move |dir| dir.starts_with(root))
}

/// `path` without `.` and `..`.
pub(crate) fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
