//! Parsing, and telling when two pieces of code say the same thing.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

/// Larger files are neither parsed nor broken.
pub(crate) const LARGEST_FILE: usize = 2 << 20;

/// A language whose tests can be told apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    /// JavaScript and TypeScript.
    Script,
    Python,
    Rust,
    Go,
}

impl Language {
    pub(crate) fn of(path: &str) -> Option<Self> {
        grammar(path).map(|(language, _)| language)
    }

    /// Whether a missing name stops the build, rather than one test.
    pub(crate) fn is_compiled(self) -> bool {
        matches!(self, Self::Rust | Self::Go)
    }
}

fn grammar(path: &str) -> Option<(Language, tree_sitter::Language)> {
    let (language, grammar) = match path.rsplit_once('.')?.1 {
        "js" | "mjs" | "cjs" | "jsx" => (Language::Script, tree_sitter_javascript::LANGUAGE),
        "ts" | "mts" | "cts" => (
            Language::Script,
            tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        ),
        "tsx" => (Language::Script, tree_sitter_typescript::LANGUAGE_TSX),
        "py" => (Language::Python, tree_sitter_python::LANGUAGE),
        "rs" => (Language::Rust, tree_sitter_rust::LANGUAGE),
        "go" => (Language::Go, tree_sitter_go::LANGUAGE),
        _ => return None,
    };
    Some((language, grammar.into()))
}

/// A file and its syntax tree.
pub(crate) struct Parsed<'a> {
    pub(crate) language: Language,
    pub(crate) bytes: &'a [u8],
    tree: Tree,
}

/// A digest of code that ignores layout, comments and the style of quotes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Print {
    pub(crate) exact: u64,
    /// The same, also ignoring what things are called.
    pub(crate) shape: u64,
}

impl<'a> Parsed<'a> {
    pub(crate) fn new(path: &str, bytes: &'a [u8]) -> Option<Self> {
        let (language, grammar) = grammar(path).filter(|_| bytes.len() <= LARGEST_FILE)?;
        let mut parser = Parser::new();
        parser.set_language(&grammar).ok()?;
        let tree = parser.parse(bytes, None)?;
        Some(Self {
            language,
            bytes,
            tree,
        })
    }

    pub(crate) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    pub(crate) fn text(&self, node: Node<'_>) -> Cow<'a, str> {
        self.slice(node.byte_range())
    }

    pub(crate) fn slice(&self, range: Range<usize>) -> Cow<'a, str> {
        String::from_utf8_lossy(&self.bytes[range])
    }

    /// The text of a node's field; empty if it has none.
    pub(crate) fn field(&self, node: Node<'_>, name: &str) -> Cow<'a, str> {
        let field = node.child_by_field_name(name);
        field.map(|field| self.text(field)).unwrap_or_default()
    }

    pub(crate) fn print<'t>(&self, nodes: impl IntoIterator<Item = Node<'t>>) -> Print {
        let (mut exact, mut shape) = (DefaultHasher::new(), DefaultHasher::new());
        let mut add = |token: &str, is_name: bool| {
            token.hash(&mut exact);
            (if is_name { "" } else { token }).hash(&mut shape);
        };
        for node in nodes {
            let mut open = Vec::new();
            walk(node, |node| {
                if node.is_extra() && !node.is_error() {
                    return false;
                }
                if LAYOUT.contains(&node.kind()) || self.is_rust_block(node) {
                    return true;
                }
                while open.pop_if(|end| *end <= node.start_byte()).is_some() {
                    add("end", false);
                }
                if is_string(node) {
                    add(
                        &self
                            .text(node)
                            .replace(['\'', '"', '\r'], "")
                            .replace("\\", ""),
                        false,
                    );
                } else if node.child_count() == 0 {
                    add(&self.text(node), node.kind().ends_with("identifier"));
                } else {
                    add(node.kind(), false);
                    open.push(node.end_byte());
                }
                !is_string(node)
            });
        }
        Print {
            exact: exact.finish(),
            shape: shape.finish(),
        }
    }

    /// rustfmt adds and drops the braces of closures and match arms.
    fn is_rust_block(&self, node: Node<'_>) -> bool {
        self.language == Language::Rust && node.kind() == "block"
    }
}

/// What a formatter may add or drop.
const LAYOUT: &[&str] = &[
    "(",
    ")",
    ",",
    ";",
    "\n",
    "{",
    "}",
    "expression_statement",
    "formal_parameters",
    "parenthesized_expression",
    "required_parameter",
];

pub(crate) fn is_string(node: Node<'_>) -> bool {
    const STRINGS: &[&str] = &[
        "string",
        "string_literal",
        "interpreted_string_literal",
        "raw_string_literal",
    ];
    node.is_named() && STRINGS.contains(&node.kind())
}

pub(crate) fn is_function(node: Node<'_>) -> bool {
    const FUNCTIONS: &[&str] = &[
        "arrow_function",
        "function_declaration",
        "function_definition",
        "function_expression",
        "function_item",
        "generator_function",
        "generator_function_declaration",
        "method_declaration",
        "method_definition",
        "func_literal",
        "closure_expression",
    ];
    FUNCTIONS.contains(&node.kind())
}

/// Visits nodes in source order, entering those for which `visit` says so. It does not recurse,
/// so no depth of nesting overflows the stack.
pub(crate) fn walk<'t>(node: Node<'t>, mut visit: impl FnMut(Node<'t>) -> bool) {
    let mut cursor = node.walk();
    loop {
        if visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return;
            }
        }
    }
}

/// A node's named children, without comments.
pub(crate) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut cursor = node.walk();
    let children = node.named_children(&mut cursor);
    children.filter(|child| !child.is_extra()).collect()
}

/// The lines that a node covers, counted from 1.
pub(crate) fn lines(node: Node<'_>) -> Range<usize> {
    node.start_position().row + 1..node.end_position().row + 2
}

/// The names and numbers in some text.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    pieces.filter(|word| !word.is_empty())
}
