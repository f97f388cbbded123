//! Tests in Python, as pytest and unittest collect them.

use tree_sitter::Node;

use super::{Found, Scopes, Test, holds, joined};
use crate::syntax::{Parsed, children, walk, words};

const SKIPS: &[&str] = &[
    "expectedFailure",
    "importorskip",
    "skip",
    "skipIf",
    "skipTest",
    "skipUnless",
    "skipif",
    "xfail",
];

pub(super) fn find(file: &Parsed<'_>) -> Found {
    let mut found = Found::default();
    let mut classes: Scopes<(String, Vec<Node<'_>>)> = Scopes::new();
    let all_skipped = children(file.root())
        .into_iter()
        .any(|node| skips_module(file, node));
    walk(file.root(), |node| {
        classes.reach(node);
        let is_class = node.kind() == "class_definition";
        if !is_class && node.kind() != "function_definition" {
            return true;
        }
        let name = file.field(node, "name");
        let mut decorators = node
            .parent()
            .filter(is_decorated)
            .map(children)
            .unwrap_or_default();
        decorators.retain(|node| node.kind() == "decorator");
        if is_class {
            let collected = name.contains("Test")
                || name.contains("Mixin")
                || node.child_by_field_name("superclasses").is_some();
            classes.enter(node, (name.into_owned(), decorators));
            return collected;
        }
        let is_fixture = decorators
            .iter()
            .any(|node| calls(file, *node, &["fixture"]));
        if name.starts_with("test") && !is_fixture {
            decorators.extend(classes.iter().flat_map(|(_, decorators)| decorators));
            let (skips, mut parts): (Vec<_>, Vec<_>) = decorators
                .into_iter()
                .partition(|node| calls(file, *node, SKIPS));
            parts.extend(
                ["parameters", "body"]
                    .iter()
                    .flat_map(|f| node.child_by_field_name(f)),
            );
            let name = joined(
                classes
                    .iter()
                    .map(|(name, _)| name.as_str())
                    .chain([&*name]),
            );
            let skips_itself = holds(node, |node| is_skip_call(file, node));
            found.tests.push(Test {
                skipped: all_skipped || skips_itself || !skips.is_empty(),
                ..Test::new(file, &name, node, &parts, is_assertion)
            });
        }
        false
    });
    found
}

fn is_decorated(node: &Node<'_>) -> bool {
    node.kind() == "decorated_definition"
}

/// Whether the last name before any argument is one of `names`.
fn calls(file: &Parsed<'_>, node: Node<'_>, names: &[&str]) -> bool {
    let text = file.text(node);
    let callee = text.split('(').next().unwrap_or_default();
    words(callee)
        .last()
        .is_some_and(|name| names.contains(&name))
}

fn is_skip_call(file: &Parsed<'_>, node: Node<'_>) -> bool {
    node.kind() == "call" && {
        let callee = file.field(node, "function");
        (callee.starts_with("pytest.") || callee == "self.skipTest") && calls(file, node, SKIPS)
    }
}

fn skips_module(file: &Parsed<'_>, statement: Node<'_>) -> bool {
    let text = file.text(statement);
    text.starts_with("pytest.skip(")
        || (text.starts_with("pytestmark") && words(&text).any(|word| SKIPS.contains(&word)))
}

fn is_assertion(file: &Parsed<'_>, node: Node<'_>) -> bool {
    match node.kind() {
        "assert_statement" => true,
        "call" => {
            let callee = file.field(node, "function");
            let name = callee.rsplit('.').next().unwrap_or_default();
            name.starts_with("assert") || ["raises", "warns", "fail"].contains(&name)
        }
        _ => false,
    }
}
