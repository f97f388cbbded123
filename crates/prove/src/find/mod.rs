//! Finding the tests in one file.

pub(crate) mod go;
mod python;
pub(crate) mod rust;
mod script;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use ibni_evidence::one_line;
use tree_sitter::Node;

use crate::syntax::{Language, Parsed, Print, children, lines, walk, words};

/// Stands for the part of a title that is only known when the test runs.
pub(crate) const WILDCARD: char = '\0';
/// Joins a test's suites and title.
pub(crate) const SEPARATOR: &str = " > ";

/// Folders whose files are data for tests, whatever they look like.
const DATA_FOLDERS: &[&str] = &[
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "fixtures",
    "node_modules",
    "testdata",
];
/// Extensions of code in languages that get a verdict by file.
const OTHER_CODE: &[&str] = &[
    "bash", "bats", "c", "cc", "clj", "cpp", "cs", "dart", "erl", "ex", "exs", "fs", "groovy",
    "hs", "java", "jl", "kt", "lua", "ml", "php", "pl", "r", "rb", "scala", "sh", "swift", "t",
    "zig",
];

/// One test, however many rows it runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Test {
    /// Its suites and title, as people read them.
    pub(crate) name: String,
    /// The same as the runner will report it, with wildcards.
    pub(crate) pattern: String,
    pub(crate) lines: Range<usize>,
    /// Its code and rows, without its name.
    pub(crate) print: Print,
    /// The file's constants that it mentions, such as a table of rows.
    pub(crate) data: BTreeSet<u64>,
    pub(crate) assertions: Vec<Assertion>,
    pub(crate) words: BTreeSet<String>,
    pub(crate) skipped: bool,
    pub(crate) focused: bool,
    /// Whether it lies inside another test, and runs only if that does.
    pub(crate) is_subtest: bool,
    /// Whether it stands for a whole file.
    pub(crate) by_file: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Assertion {
    pub(crate) print: Print,
    pub(crate) text: String,
    pub(crate) lines: Range<usize>,
}

/// What a file holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Found {
    pub(crate) tests: Vec<Test>,
    /// Digests of macros and calls that may make tests which only the runner can list.
    pub(crate) makers: BTreeSet<u64>,
}

impl Test {
    /// Its own title, without its suites.
    pub(crate) fn title(&self) -> &str {
        self.name.rsplit(SEPARATOR).next().unwrap_or_default()
    }

    /// A test that is known only by its name.
    pub(crate) fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            pattern: name.to_owned(),
            ..Self::default()
        }
    }

    /// The test at `node`, whose meaning lies in `parts`.
    fn new(
        file: &Parsed<'_>,
        name: &str,
        node: Node<'_>,
        parts: &[Node<'_>],
        is_assertion: fn(&Parsed<'_>, Node<'_>) -> bool,
    ) -> Self {
        let mut test = Self {
            lines: lines(node),
            print: file.print(parts.iter().copied()),
            ..Self::named(name)
        };
        for &part in parts {
            test.words
                .extend(words(&file.text(part)).map(str::to_owned));
            walk(part, |node| {
                let found = is_assertion(file, node);
                test.assertions.extend(found.then(|| Assertion {
                    print: file.print([node]),
                    text: one_line(&file.text(node), 120),
                    lines: lines(node),
                }));
                !found
            });
        }
        test
    }
}

/// The tests in a file that is test code, or in any Rust file.
pub(crate) fn find(path: &str, bytes: &[u8]) -> Found {
    if path.split('/').any(|folder| DATA_FOLDERS.contains(&folder)) {
        return Found::default();
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    let Some(file) = Parsed::new(path, bytes) else {
        let extension = name.rsplit('.').next().unwrap_or_default().to_lowercase();
        let is_code = Language::of(path).is_some() || OTHER_CODE.contains(&extension.as_str());
        let tests = (is_code && is_named_as_test(name)).then(|| whole_file(path, bytes));
        return Found {
            tests: tests.into_iter().collect(),
            ..Found::default()
        };
    };
    let mut found = match file.language {
        Language::Script => script::find(&file),
        Language::Python if name != "conftest.py" && name.contains("test") => python::find(&file),
        Language::Rust => rust::find(&file, path),
        Language::Go if name.ends_with("_test.go") => go::find(&file),
        Language::Python | Language::Go => Found::default(),
    };
    attach_data(&file, &mut found.tests);
    // Node runs a file with no test in it as one test; so does a plain command.
    let runs_as_script = match file.language {
        Language::Script => is_named_as_test(name),
        Language::Python => children(file.root())
            .iter()
            .any(|n| n.kind() == "assert_statement"),
        Language::Rust | Language::Go => false,
    };
    if found.tests.is_empty() && runs_as_script && !children(file.root()).is_empty() {
        found.tests.push(Test {
            print: file.print([file.root()]),
            ..whole_file(path, bytes)
        });
    }
    found
}

fn is_named_as_test(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let lower = stem.to_lowercase();
    let helps = ["helper", "util", "setup", "support"]
        .iter()
        .any(|word| lower.contains(word));
    let ends = ["test", "tests", "spec"]
        .iter()
        .any(|word| lower.ends_with(word));
    ends || matches!(extension, "bats" | "t") || (lower.starts_with("test") && !helps)
}

fn whole_file(path: &str, bytes: &[u8]) -> Test {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    let text = String::from_utf8_lossy(bytes);
    let tokens: Vec<&str> = text
        .trim_start_matches('\u{feff}')
        .split_whitespace()
        .collect();
    let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(tokens);
    Test {
        print: Print {
            exact: digest,
            shape: digest,
        },
        words: words(&text).map(str::to_owned).collect(),
        by_file: true,
        ..Test::named(path)
    }
}

/// A row added to a table outside a test alters that test.
fn attach_data(file: &Parsed<'_>, tests: &mut [Test]) {
    const TABLES: &[&str] = &[
        "array",
        "array_expression",
        "composite_literal",
        "dictionary",
        "list",
        "object",
        "tuple",
    ];
    let starts: BTreeSet<usize> = tests.iter().map(|test| test.lines.start).collect();
    let mut tables: HashMap<String, Vec<(Range<usize>, u64)>> = HashMap::new();
    walk(file.root(), |node| {
        let (name, value) = match node.kind() {
            "variable_declarator" | "const_item" | "static_item" | "var_spec" => ("name", "value"),
            "assignment" => ("left", "right"),
            _ => return !(crate::syntax::is_function(node) && starts.contains(&lines(node).start)),
        };
        let mut value = node.child_by_field_name(value);
        while let Some(inner) = value.filter(|value| !TABLES.contains(&value.kind())) {
            let wraps = ["as_expression", "expression_list", "reference_expression"];
            value = inner
                .named_child(0)
                .filter(|_| wraps.contains(&inner.kind()));
        }
        if let Some(table) = value {
            let prints = tables
                .entry(file.field(node, name).into_owned())
                .or_default();
            prints.push((lines(scope_of(node)), file.print([table]).exact));
        }
        false
    });
    for test in tests {
        let mentioned = test
            .words
            .iter()
            .filter_map(|word| tables.get(word))
            .flatten();
        let in_scope = mentioned.filter(|(scope, _)| scope.contains(&test.lines.start));
        test.data.extend(in_scope.map(|(_, print)| *print));
    }
}

/// The block or file that a declaration is visible in.
fn scope_of(declaration: Node<'_>) -> Node<'_> {
    let mut outwards = std::iter::successors(Some(declaration), Node::parent);
    let is_scope = |node: &Node<'_>| {
        node.parent().is_none()
            || ["block", "declaration_list", "statement_block"].contains(&node.kind())
    };
    outwards.find(is_scope).unwrap_or(declaration)
}

/// The suites that enclose a point of the walk.
struct Scopes<T>(Vec<(usize, T)>);

impl<T> Scopes<T> {
    fn new() -> Self {
        Self(Vec::new())
    }

    /// Leaves the scopes that end before `node`.
    fn reach(&mut self, node: Node<'_>) {
        while self
            .0
            .pop_if(|(end, _)| *end <= node.start_byte())
            .is_some()
        {}
    }

    fn enter(&mut self, node: Node<'_>, scope: T) {
        self.0.push((node.end_byte(), scope));
    }

    fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|(_, scope)| scope)
    }
}

/// Whether any node below `node` is wanted.
fn holds<'t>(node: Node<'t>, mut wanted: impl FnMut(Node<'t>) -> bool) -> bool {
    let mut found = false;
    walk(node, |node| {
        found = found || wanted(node);
        !found
    });
    found
}

fn joined<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.collect::<Vec<_>>().join(SEPARATOR)
}
