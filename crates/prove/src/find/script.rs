//! Tests in JavaScript and TypeScript: `test`, `it` and `describe`, in their usual dialects.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::{Found, Scopes, Test, WILDCARD, holds, joined};
use crate::syntax::{Parsed, children, is_function, walk};

const TESTS: &[&str] = &["test", "it", "specify", "xit", "xtest", "fit"];
const SUITES: &[&str] = &["describe", "suite", "context", "xdescribe", "fdescribe"];
const SKIPS: &[&str] = &[
    "skip",
    "todo",
    "fixme",
    "skipIf",
    "runIf",
    "xit",
    "xtest",
    "xdescribe",
];
const FOCUSES: &[&str] = &["only", "fit", "fdescribe"];
const MODIFIERS: &[&str] = &[
    "concurrent",
    "describe",
    "each",
    "fail",
    "failing",
    "fails",
    "for",
    "parallel",
    "sequential",
    "serial",
];

/// The places where `each` puts a row's values in a title.
static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"%[sdifjoOp#$%]|\$[\w#][\w.]*").expect("a valid pattern"));

/// A suite, a test, or a loop around either.
#[derive(Default)]
struct Scope<'t> {
    /// The title as written, and as a pattern.
    title: Option<(String, String)>,
    rows: Vec<Node<'t>>,
    skipped: bool,
    focused: bool,
    is_test: bool,
}

struct Declaration<'t> {
    scope: Scope<'t>,
    body: Node<'t>,
    is_suite: bool,
}

pub(super) fn find(file: &Parsed<'_>) -> Found {
    let mut found = Found::default();
    let mut scopes = Scopes::new();
    walk(file.root(), |node| {
        scopes.reach(node);
        if let Some(rows) = rows_of_loop(file, node) {
            scopes.enter(
                node,
                Scope {
                    rows: vec![rows],
                    ..Scope::default()
                },
            );
            return true;
        }
        let Some(declared) = declaration(file, node) else {
            found
                .makers
                .extend(may_make_tests(file, node).then(|| file.print([node]).exact));
            return true;
        };
        scopes.enter(node, declared.scope);
        if declared.is_suite || only_groups(file, declared.body) {
            return true;
        }
        let titles = || scopes.iter().filter_map(|scope| scope.title.as_ref());
        let rows = scopes.iter().flat_map(|scope| scope.rows.iter().copied());
        let parts: Vec<_> = rows.chain([declared.body]).collect();
        let name = joined(titles().map(|(name, _)| name.as_str()));
        found.tests.push(Test {
            pattern: joined(titles().map(|(_, pattern)| pattern.as_str())),
            skipped: scopes.iter().any(|scope| scope.skipped) || skips_itself(file, declared.body),
            focused: scopes.iter().any(|scope| scope.focused),
            is_subtest: scopes.iter().filter(|scope| scope.is_test).count() > 1,
            ..Test::new(file, &name, node, &parts, is_assertion)
        });
        false
    });
    found
}

/// The names in a callee such as `test.skip.each(rows)`, and the arguments met on the way.
fn callee<'t>(file: &Parsed<'_>, call: Node<'t>) -> (Vec<String>, Vec<Node<'t>>) {
    let (mut names, mut arguments) = (Vec::new(), Vec::new());
    let mut next = call.child_by_field_name("function");
    while let Some(node) = next.take() {
        match node.kind() {
            "member_expression" => {
                names.push(file.field(node, "property").into_owned());
                next = node.child_by_field_name("object");
            }
            "call_expression" => {
                arguments.extend(node.child_by_field_name("arguments"));
                next = node.child_by_field_name("function");
            }
            "identifier" | "this" => names.push(file.text(node).into_owned()),
            _ => names.push(String::new()),
        }
    }
    names.reverse();
    (names, arguments)
}

fn arguments(node: Node<'_>) -> Option<Vec<Node<'_>>> {
    let call = Some(node).filter(|node| node.kind() == "call_expression")?;
    call.child_by_field_name("arguments").map(children)
}

fn declaration<'t>(file: &Parsed<'_>, node: Node<'t>) -> Option<Declaration<'t>> {
    let arguments = arguments(node)?;
    let (&title, rest) = arguments
        .split_first()
        .filter(|(_, rest)| !rest.is_empty())?;
    let (names, rows) = callee(file, node);
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let has = |list: &[&str]| names.iter().any(|name| list.contains(name));
    let function = rest.iter().copied().find(|argument| is_function(*argument));
    let modifies = |name| {
        [SKIPS, FOCUSES, MODIFIERS]
            .iter()
            .any(|list| list.contains(name))
    };
    let declares = match names.as_slice() {
        [_, "test"] => function.is_some(),
        // Such as `const testOrSkip = isWindows ? test.skip : test`.
        [alias] if is_alias(file, alias) => function.is_some(),
        [first, more @ ..] => {
            (TESTS.contains(first) || SUITES.contains(first)) && more.iter().all(modifies)
        }
        [] => false,
    };
    let made = |node: &Node<'_>| matches!(node.kind(), "identifier" | "call_expression");
    let body = function
        .or(rest.last().copied().filter(made))
        .filter(|_| declares)?;
    let option = |wanted: &[&str]| {
        let options = rest.iter().filter(|argument| argument.kind() == "object");
        options.flat_map(|options| children(*options)).any(|pair| {
            wanted.contains(&&*file.field(pair, "key")) && file.field(pair, "value") != "false"
        })
    };
    let has_rows = has(&["each", "for"]);
    let scope = Scope {
        title: Some(read_title(file, title, has_rows)),
        rows: if has_rows { rows } else { Vec::new() },
        skipped: has(SKIPS) || option(SKIPS),
        focused: has(FOCUSES) || option(FOCUSES),
        is_test: !has(SUITES),
    };
    Some(Declaration {
        scope,
        body,
        is_suite: has(SUITES),
    })
}

/// Whether the file defines `name` as one or another form of `test`.
fn is_alias(file: &Parsed<'_>, name: &str) -> bool {
    let is_form = |node: Node<'_>| {
        TESTS.iter().any(|test| {
            [(*test).to_owned(), format!("{test}.skip")].contains(&file.text(node).into_owned())
        })
    };
    !TESTS.contains(&name)
        && (name.starts_with("test") || name.starts_with("it"))
        && holds(file.root(), |node| {
            let value = node
                .child_by_field_name("value")
                .filter(|_| file.field(node, "name") == name);
            value
                .and_then(|value| value.child_by_field_name("alternative"))
                .is_some_and(is_form)
        })
}

fn read_title(file: &Parsed<'_>, title: Node<'_>, has_rows: bool) -> (String, String) {
    if !matches!(title.kind(), "string" | "template_string") {
        return (file.text(title).into_owned(), WILDCARD.into());
    }
    let (mut name, mut pattern) = (String::new(), String::new());
    for piece in children(title) {
        let text = file.text(piece);
        let literal = match (piece.kind(), &*text) {
            ("string_fragment", text) => Some(text),
            (_, r"\'" | r#"\""# | r"\`" | r"\\") => Some(&text[1..]),
            _ => None,
        };
        name += literal.unwrap_or(&text);
        pattern += literal.unwrap_or(&WILDCARD.to_string());
    }
    if has_rows {
        pattern = PLACEHOLDER
            .replace_all(&pattern, WILDCARD.to_string())
            .into_owned();
    }
    (name.trim().to_owned(), pattern.trim().to_owned())
}

fn rows_of_loop<'t>(file: &Parsed<'_>, node: Node<'t>) -> Option<Node<'t>> {
    match node.kind() {
        "for_in_statement" => node.child_by_field_name("right"),
        "call_expression" => (node.child_by_field_name("function"))
            .filter(|callee| file.field(*callee, "property") == "forEach")?
            .child_by_field_name("object"),
        _ => None,
    }
}

/// Whether a test holds subtests and asserts nothing outside them, and so is really a suite.
fn only_groups(file: &Parsed<'_>, body: Node<'_>) -> bool {
    let (mut subtests, mut asserts) = (false, false);
    walk(body, |node| {
        let is_subtest = declaration(file, node).is_some();
        subtests |= is_subtest;
        asserts |= !is_subtest && is_assertion(file, node);
        !is_subtest
    });
    subtests && !asserts
}

/// `t.skip()`, `this.skip()` or `test.fixme()`, as a statement of its own.
fn skips_itself(file: &Parsed<'_>, body: Node<'_>) -> bool {
    holds(body, |node| {
        let is_statement = matches!(node.kind(), "expression_statement" | "return_statement");
        let call = node.named_child(0).filter(|_| is_statement);
        call.is_some_and(|call| match callee(file, call).0.as_slice() {
            [owner, method] => {
                ["t", "this", "test", "ctx", "context"].contains(&owner.as_str())
                    && SKIPS.contains(&method.as_str())
            }
            _ => false,
        })
    })
}

/// A statement such as `check('a title', …)`, which may be the project's own wrapper of `test`.
fn may_make_tests(file: &Parsed<'_>, node: Node<'_>) -> bool {
    let call = node
        .named_child(0)
        .filter(|_| node.kind() == "expression_statement");
    call.is_some_and(|call| {
        let arguments = arguments(call).unwrap_or_default();
        matches!(arguments.as_slice(), [title, _, ..] if title.kind() == "string")
            && callee(file, call).0.len() == 1
            && declaration(file, call).is_none()
    })
}

fn is_assertion(file: &Parsed<'_>, node: Node<'_>) -> bool {
    const OF_CONTEXT: &[&str] = &[
        "deepEqual",
        "equal",
        "false",
        "is",
        "not",
        "notEqual",
        "notOk",
        "ok",
        "same",
        "throws",
        "throwsAsync",
        "true",
    ];
    if node.kind() != "call_expression" {
        return false;
    }
    let (names, _) = callee(file, node);
    let asserts =
        |name: &String| name.starts_with("assert") || name == "expect" || name == "should";
    names.iter().any(asserts)
        || match names.as_slice() {
            [owner, method] => owner == "t" && OF_CONTEXT.contains(&method.as_str()),
            [function] => function.ends_with("Equal") || OF_CONTEXT.contains(&function.as_str()),
            _ => false,
        }
}
