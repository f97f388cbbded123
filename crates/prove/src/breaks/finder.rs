//! The walk over the changed part of a syntax tree, which collects its breaks.

use std::collections::BTreeSet;
use std::ops::Range;

use tree_sitter::Node;

use super::{Kind, Mutation, edit};
use crate::syntax::{Parsed, is_function, is_string, lines, walk, words};

const OPERATIONS: &[&str] = &[
    "assignment_statement",
    "augmented_assignment",
    "augmented_assignment_expression",
    "binary_expression",
    "binary_operator",
    "boolean_operator",
    "comparison_operator",
    "compound_assignment_expr",
];
/// What a test cannot see by running the code, or what only stops it from loading.
const INERT: &[&str] = &[
    "assert_statement",
    "attribute_item",
    "decorator",
    "import_declaration",
    "import_from_statement",
    "import_statement",
    "inner_attribute_item",
    "interface_declaration",
    "macro_definition",
    "type",
    "type_alias_declaration",
    "type_annotation",
    "type_arguments",
    "use_declaration",
    "array_type",
];

pub(super) struct Finder<'a> {
    pub(super) file: &'a Parsed<'a>,
    path: &'a str,
    pub(super) changed: &'a BTreeSet<usize>,
    /// The functions around the node being visited, outermost first.
    pub(super) functions: Vec<Node<'a>>,
    found: Vec<Mutation>,
}

pub(super) fn breaks<'a>(
    file: &'a Parsed<'a>,
    path: &'a str,
    changed: &'a BTreeSet<usize>,
) -> Vec<Mutation> {
    let mut finder = Finder {
        file,
        path,
        changed,
        functions: Vec::new(),
        found: Vec::new(),
    };
    walk(file.root(), |node| finder.visit(node));
    finder.found
}

impl<'a> Finder<'a> {
    fn visit(&mut self, node: Node<'a>) -> bool {
        let kind = node.kind();
        if !node.is_named() || INERT.contains(&kind) || !self.touches_change(node) {
            return false;
        }
        while self
            .functions
            .pop_if(|outer| outer.end_byte() <= node.start_byte())
            .is_some()
        {}
        match kind {
            _ if is_function(node) => {
                self.functions.push(node);
                self.empty_body(node);
            }
            _ if OPERATIONS.contains(&kind) => self.swap_operator(node),
            "if_statement" | "if_expression" | "elif_clause" | "ternary_expression" => {
                self.negate(node.child_by_field_name("condition"));
            }
            "conditional_expression" => self.negate(node.named_child(1)),
            "return_statement" | "return_expression" => self.replace_return(node),
            // A docstring.
            "expression_statement" if node.named_child(0).is_some_and(is_string) => return false,
            "call_expression" if self.file.field(node, "function") == "require" => return false,
            _ => self.change_constant(node),
        }
        self.drop_statement(node);
        !is_string(node)
    }

    pub(super) fn touches_change(&self, node: Node<'_>) -> bool {
        self.changed.range(lines(node)).next().is_some()
    }

    /// Records that `bytes`, which lie in `shown`, can become `replacement`.
    pub(super) fn replace(
        &mut self,
        kind: Kind,
        shown: Node<'_>,
        bytes: Range<usize>,
        replacement: &str,
    ) {
        let before = self.file.slice(shown.start_byte()..bytes.start);
        let to = [
            &before,
            replacement,
            &self.file.slice(bytes.end..shown.end_byte()),
        ]
        .concat();
        let line = lines(shown).start + before.matches('\n').count();
        if self.changed.contains(&line) && self.file.slice(bytes.clone()) != replacement {
            self.record(kind, shown, line, &to, bytes, replacement);
        }
    }

    pub(super) fn record(
        &mut self,
        kind: Kind,
        shown: Node<'_>,
        line: usize,
        to: &str,
        bytes: Range<usize>,
        replacement: &str,
    ) {
        let name = |function: &Node<'_>| {
            let holder = function
                .parent()
                .filter(|parent| parent.kind() == "variable_declarator");
            let name = self.file.field(holder.unwrap_or(*function), "name");
            (!name.is_empty()).then(|| name.into_owned())
        };
        let from = self.file.text(shown);
        self.found.push(Mutation {
            edit: edit(self.path, line, &from, to),
            kind,
            bytes,
            replacement: replacement.into(),
            function: self
                .functions
                .iter()
                .rev()
                .find_map(name)
                .unwrap_or_default(),
            words: words(&from).take(40).map(str::to_owned).collect(),
        });
    }
}
