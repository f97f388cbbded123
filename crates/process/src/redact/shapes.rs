//! Secrets that are recognised by their look.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Match;

/// How far a private key can reach past its first line.
pub(super) const LONGEST_KEY: usize = 16 << 10;

/// Where a shape has a group, only the group is masked.
const SHAPES: &[&str] = &[
    r"gh[pousr]_[A-Za-z0-9]{20,}",
    r"github_pat_\w{20,}",
    r"gl(?:pat|dt|rt|cbt|ptt|oas)-[\w-]{20,}(?:\.[\w-]+)*",
    r"\bsk-(?:ant|proj|svcacct|admin|or)-[\w-]{20,}",
    r"\bsk-[A-Za-z0-9]{32,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"whsec_[A-Za-z0-9+/=]{20,}",
    r"xox[abeprs]-[A-Za-z0-9-]{10,}",
    r"hooks\.slack\.com/services/([\w/]{20,})",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"\b(?:npm|hf)_[A-Za-z0-9]{30,}",
    r"pypi-AgE[\w-]{20,}",
    r"\bSG\.[\w-]{16,}\.[\w-]{16,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",
    r#"[Aa]uthorization["']?[:=] ?["']?(?:[Bb]earer|[Bb]asic|[Tt]oken) ([\w.~+/=-]{8,})"#,
    r#"://[^\s:/?\#"'<>\[]*:([^\s/?\#"<>]+)@"#,
];

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("a fixed pattern")
}

static TOKEN: LazyLock<Regex> = LazyLock::new(|| compile(&SHAPES.join("|")));
static KEY_EDGE: LazyLock<Regex> =
    LazyLock::new(|| compile("-----(?:BEGIN|END) [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"));
static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| compile("[A-Za-z0-9+/]{40,}=*"));

pub(super) fn find(text: &[u8]) -> Vec<Match<'static>> {
    let secret = |whole, hidden| Match {
        whole,
        hidden,
        replacement: None,
    };
    let mut matches = Vec::new();
    for groups in TOKEN.captures_iter(text) {
        let whole = groups.get_match().range();
        let hidden = groups
            .iter()
            .flatten()
            .last()
            .map_or(whole.clone(), |group| group.range());
        matches.push(secret(whole, hidden));
    }
    for (key, is_closed) in keys(text) {
        if is_closed {
            matches.push(secret(key.clone(), key));
            continue;
        }
        // A key cut short, or only a mention of one: what follows stays, but for lines of base64.
        for line in KEY_LINE.find_iter(&text[key.clone()]) {
            matches.push(secret(
                key.start..key.start + line.end(),
                key.start + line.start()..key.start + line.end(),
            ));
        }
    }
    matches
}

/// Where a key begins that later text may yet close.
pub(super) fn open_key(text: &[u8]) -> Option<usize> {
    let mut open = keys(text)
        .into_iter()
        .filter(|(key, is_closed)| !is_closed && key.end == text.len());
    open.next().map(|(key, _)| key.start)
}

/// Each key, and whether its last line was found. One that is not closed reaches as far as it can.
fn keys(text: &[u8]) -> Vec<(Range<usize>, bool)> {
    if memchr::memmem::find(text, b"PRIVATE KEY").is_none() {
        return Vec::new();
    }
    let edges: Vec<_> = KEY_EDGE.find_iter(text).collect();
    let begins = |edge: &regex::bytes::Match<'_>| edge.as_bytes().starts_with(b"-----BEGIN");
    let key_at = |index: usize| {
        let start = edges[index].start();
        let limit = text.len().min(start + LONGEST_KEY);
        match edges.get(index + 1).filter(|next| next.end() <= limit) {
            Some(next) if begins(next) => (start..next.start(), false),
            Some(next) => (start..next.end(), true),
            None => (start..limit, false),
        }
    };
    (0..edges.len())
        .filter(|&index| begins(&edges[index]))
        .map(key_at)
        .collect()
}
