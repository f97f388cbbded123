//! Tests in Go. Subtests are rows of their function.

use std::collections::HashSet;

use tree_sitter::Node;

use super::{Found, Test, holds};
use crate::syntax::{Parsed, children};

pub(super) fn find(file: &Parsed<'_>) -> Found {
    let test = |node: Node<'_>| {
        let name = file.field(node, "name");
        let body = node.child_by_field_name("body")?;
        let rest = ["Test", "Fuzz", "Example"]
            .iter()
            .find_map(|kind| name.strip_prefix(kind))?;
        // An example with no expected output is compiled, and never run.
        let runs =
            !name.starts_with("Example") || file.text(body).to_lowercase().contains("output:");
        (runs && name != "TestMain" && !rest.starts_with(char::is_lowercase)).then(|| Test {
            skipped: holds(body, |node| {
                calls(file, node, &["Skip", "Skipf", "SkipNow"])
            }),
            ..Test::new(file, &name, node, &[body], is_assertion)
        })
    };
    let tests = children(file.root()).into_iter().filter_map(test).collect();
    Found {
        tests,
        ..Found::default()
    }
}

/// The file with these tests given the blank name, so that it still compiles and none of them runs.
pub(crate) fn disable(bytes: &[u8], tests: &[Test]) -> Vec<u8> {
    let names: HashSet<&str> = tests.iter().map(|test| test.name.as_str()).collect();
    let disable = |line: &str| match line.strip_prefix("func ").and_then(|it| it.split_once('(')) {
        Some((name, rest)) if names.contains(name.trim()) => format!("func _({rest}"),
        _ => line.to_owned(),
    };
    let text = String::from_utf8_lossy(bytes);
    String::from_iter(text.split_inclusive('\n').map(disable)).into_bytes()
}

fn calls(file: &Parsed<'_>, node: Node<'_>, methods: &[&str]) -> bool {
    let callee = node.child_by_field_name("function");
    callee.is_some_and(|callee| {
        let owner = file.field(callee, "operand");
        ["t", "tt", "f", "tb"].contains(&&*owner)
            && methods.contains(&&*file.field(callee, "field"))
    })
}

/// A call of an assertion library, or an `if` that reports a failure.
fn is_assertion(file: &Parsed<'_>, node: Node<'_>) -> bool {
    const FAILS: &[&str] = &["Error", "Errorf", "Fail", "FailNow", "Fatal", "Fatalf"];
    match node.kind() {
        "if_statement" => holds(node, |node| calls(file, node, FAILS)),
        "call_expression" => {
            let callee = file.field(node, "function");
            callee.starts_with("assert")
                || callee.starts_with("require")
                || calls(file, node, FAILS)
        }
        _ => false,
    }
}
