//! Tests in Rust, and the test code that shares a file with source.

use std::ops::Range;

use tree_sitter::Node;

use super::{Found, Scopes, Test, joined};
use crate::syntax::{Parsed, Print, children, lines, walk, words};

/// An item with its attributes.
struct Item<'t> {
    node: Node<'t>,
    attributes: Vec<Node<'t>>,
    /// The inline modules around it.
    modules: Vec<String>,
    /// Whether one of those is compiled only for tests.
    in_test_module: bool,
}

/// An outermost item that is compiled only for tests.
pub(crate) struct TestCode {
    pub(crate) bytes: Range<usize>,
    pub(crate) lines: Range<usize>,
    pub(crate) print: Print,
    modules: Vec<String>,
}

fn items<'t>(file: &'t Parsed<'_>) -> Vec<Item<'t>> {
    let (mut items, mut attributes) = (Vec::new(), Vec::new());
    let mut modules: Scopes<(String, bool)> = Scopes::new();
    walk(file.root(), |node| {
        modules.reach(node);
        match node.kind() {
            "source_file" | "declaration_list" => return true,
            "attribute_item" => attributes.push(node),
            "identifier" | "visibility_modifier" => {}
            _ if node.is_extra() || !node.is_named() => {}
            kind => {
                let item = Item {
                    node,
                    attributes: std::mem::take(&mut attributes),
                    modules: modules.iter().map(|(name, _)| name.clone()).collect(),
                    in_test_module: modules.iter().any(|(_, for_tests)| *for_tests),
                };
                if kind == "mod_item" {
                    let name = file.field(node, "name").into_owned();
                    modules.enter(node, (name, item.is_for_tests(file)));
                }
                items.push(item);
                return kind == "mod_item";
            }
        }
        false
    });
    items
}

/// The last name in an attribute's path: `test` for `#[tokio::test(flavor = "…")]`.
fn attribute_name(file: &Parsed<'_>, attribute: Node<'_>) -> String {
    let text = file.text(attribute);
    let path = text.split(['(', '=']).next().unwrap_or_default();
    words(path).last().unwrap_or_default().to_owned()
}

impl Item<'_> {
    fn is_test(&self, file: &Parsed<'_>) -> bool {
        let marks = |name: String| {
            name.ends_with("_test")
                || ["test", "rstest", "test_case", "quickcheck"].contains(&&*name)
        };
        self.node.kind() == "function_item"
            && self
                .attributes
                .iter()
                .any(|node| marks(attribute_name(file, *node)))
    }

    fn is_for_tests(&self, file: &Parsed<'_>) -> bool {
        self.is_test(file)
            || self.attributes.iter().any(|node| {
                let text = file.text(*node).replace(' ', "");
                text == "#[cfg(test)]"
                    || (text.starts_with("#[cfg(all(")
                        && ["all(test,", ",test)", ",test,"]
                            .iter()
                            .any(|test| text.contains(test)))
            })
    }
}

pub(super) fn find(file: &Parsed<'_>, path: &str) -> Found {
    let mut found = Found::default();
    for item in items(file) {
        let node = item.node;
        if item.is_test(file) {
            let is_skip = |node: &Node<'_>| match &*attribute_name(file, *node) {
                "cfg_attr" => words(&file.text(*node)).any(|word| word == "ignore"),
                name => name == "ignore",
            };
            let (skips, mut parts): (Vec<_>, Vec<_>) =
                item.attributes.iter().copied().partition(is_skip);
            parts.extend(
                ["parameters", "body"]
                    .iter()
                    .flat_map(|f| node.child_by_field_name(f)),
            );
            let name = file.field(node, "name");
            let name = joined(item.modules.iter().map(String::as_str).chain([&*name]));
            let test = Test {
                skipped: !skips.is_empty(),
                ..Test::new(file, &name, node, &parts, is_assertion)
            };
            // Two functions share a name only if `cfg` compiles one or the other.
            match found.tests.last_mut().filter(|twin| twin.name == test.name) {
                Some(twin) => {
                    twin.lines.end = test.lines.end;
                    twin.data.insert(test.print.exact);
                    twin.assertions.extend(test.assertions);
                }
                None => found.tests.push(test),
            }
        } else if matches!(node.kind(), "macro_invocation" | "expression_statement")
            && (item.in_test_module || item.is_for_tests(file) || is_test_file(path))
        {
            found.makers.insert(file.print([node]).exact);
        }
    }
    found
}

fn is_assertion(file: &Parsed<'_>, node: Node<'_>) -> bool {
    node.kind() == "macro_invocation" && file.field(node, "macro").contains("assert")
}

/// Whether a Rust file is by convention all test code, even under `src`.
pub(crate) fn is_test_file(path: &str) -> bool {
    path.strip_suffix(".rs")
        .is_some_and(|path| path.ends_with("_tests") || path.split('/').any(|name| name == "tests"))
}

/// The test code in a source file; none unless it is Rust.
pub(crate) fn test_code(path: &str, bytes: &[u8]) -> Vec<TestCode> {
    let file = mentions_tests(path, bytes).then(|| Parsed::new(path, bytes));
    let Some(file) = file.flatten() else {
        return Vec::new();
    };
    let items = items(&file).into_iter();
    let outermost = items.filter(|item| !item.in_test_module && item.is_for_tests(&file));
    let code = |item: Item<'_>| {
        let first = *item.attributes.first().unwrap_or(&item.node);
        TestCode {
            bytes: first.start_byte()..item.node.end_byte(),
            lines: lines(first).start..lines(item.node).end,
            print: file.print(item.attributes.into_iter().chain([item.node])),
            modules: item.modules,
        }
    };
    outermost.map(code).collect()
}

/// A quick way to rule out most Rust files without parsing them.
pub(crate) fn mentions_tests(path: &str, bytes: &[u8]) -> bool {
    path.ends_with(".rs") && String::from_utf8_lossy(bytes).contains("test")
}

/// The base's version of a file, with the change's test code in place of its own.
pub(crate) fn graft(path: &str, base: &[u8], change: &[u8]) -> Vec<u8> {
    let old = test_code(path, base).into_iter();
    let mut edits: Vec<(Range<usize>, &[u8])> = old.map(|code| (code.bytes, &[][..])).collect();
    let file = Parsed::new(path, base);
    let items = file.as_ref().map(items).unwrap_or_default();
    for code in test_code(path, change) {
        let end = match code.modules.split_last() {
            None => Some(base.len()),
            Some((name, outer)) => file.as_ref().and_then(|file| {
                let is_it = |item: &&Item<'_>| {
                    item.node.kind() == "mod_item"
                        && item.modules == outer
                        && file.field(item.node, "name") == **name
                };
                let body = items.iter().find(is_it)?.node.child_by_field_name("body")?;
                Some(body.end_byte() - 1).filter(|_| !children(body).is_empty())
            }),
        };
        if let Some(end) = end {
            edits.extend([(end..end, &b"\n"[..]), (end..end, &change[code.bytes])]);
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut grafted, mut done) = (Vec::new(), 0);
    for (range, text) in edits {
        grafted.extend(&base[done..range.start.max(done)]);
        grafted.extend(text);
        done = range.end.max(done);
    }
    grafted.extend(&base[done..]);
    grafted
}
