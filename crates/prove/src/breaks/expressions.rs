//! Breaks of conditions, operators and constants.

use tree_sitter::Node;

use super::Kind;
use super::finder::Finder;
use crate::syntax::{Language, children, is_string, lines};

const BOUNDARIES: &[(&str, &str)] = &[("<", "<="), ("<=", "<"), (">", ">="), (">=", ">")];
const OPERATORS: &[(&str, &str)] = &[
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("is", "is not"),
    ("is not", "is"),
    ("in", "not in"),
    ("not in", "in"),
    ("&&", "||"),
    ("||", "&&"),
    ("??", "&&"),
    ("and", "or"),
    ("or", "and"),
    ("+", "-"),
    ("-", "+"),
    ("*", "+"),
    ("/", "*"),
    ("//", "*"),
    ("%", "*"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "+="),
    ("|", "&"),
    ("&", "|"),
    ("<<", ">>"),
    (">>", "<<"),
    ("<", ">="),
    ("<=", ">"),
    (">", "<="),
    (">=", "<"),
];

impl Finder<'_> {
    pub(super) fn negate(&mut self, condition: Option<Node<'_>>) {
        let inner = condition.and_then(|node| match node.kind() {
            "parenthesized_expression" => children(node).pop(),
            "let_condition" | "let_chain" => None,
            _ => Some(node),
        });
        if let Some(condition) = inner.filter(|node| self.touches_change(*node)) {
            let not = if self.file.language == Language::Python {
                "not "
            } else {
                "!"
            };
            let negated = format!("{not}({})", self.file.text(condition));
            let line = lines(condition).start;
            self.record(
                Kind::Negation,
                condition,
                line,
                &negated,
                condition.byte_range(),
                &negated,
            );
        }
    }

    pub(super) fn swap_operator(&mut self, node: Node<'_>) {
        let field = |name| node.child_by_field_name(name);
        let Some(operator) = field("operator").or(field("operators")) else {
            return;
        };
        let parent = node
            .parent()
            .map(|parent| parent.kind())
            .unwrap_or_default();
        // Turning a loop's condition or step around mostly makes it endless.
        let steers_loop = [
            "for_statement",
            "for_clause",
            "while_statement",
            "while_expression",
        ];
        let is_condition = ["if_statement", "if_expression", "parenthesized_expression"];
        let (symbol, operands) = (operator.kind(), children(node));
        let mut negated_anyway = is_condition.contains(&parent) && symbol.contains(['<', '>', '=']);
        negated_anyway |= steers_loop.contains(&parent);
        let joins_text =
            ["+", "+=", "%"].contains(&symbol) && operands.iter().copied().any(is_string);
        let swap = |table: &[(&str, &'static str)]| {
            table
                .iter()
                .find(|(from, _)| *from == symbol)
                .map(|(_, to)| *to)
        };
        if let Some(to) = swap(BOUNDARIES) {
            // Towards the side that lets the nearest wrong value through.
            let step = if matches!(symbol, "<" | "<=") { -1 } else { 1 };
            let limit = operands
                .last()
                .and_then(|limit| Some((*limit, self.number(*limit)?)));
            if let Some((limit, value)) = limit.filter(|(_, value)| value + step >= 0) {
                self.replace(
                    Kind::Boundary,
                    node,
                    limit.byte_range(),
                    &(value + step).to_string(),
                );
            }
            self.replace(Kind::Boundary, node, operator.byte_range(), to);
        }
        if let Some(to) = swap(OPERATORS).filter(|_| !negated_anyway && !joins_text) {
            self.replace(Kind::Operator, node, operator.byte_range(), to);
        }
    }

    fn number(&self, node: Node<'_>) -> Option<i128> {
        let is_number =
            ["number", "integer", "integer_literal", "int_literal"].contains(&node.kind());
        let value: u64 =
            is_number.then(|| self.file.text(node).replace('_', "").parse().ok())??;
        Some(value.into())
    }

    pub(super) fn change_constant(&mut self, node: Node<'_>) {
        if !is_string(node) && node.named_child_count() > 0 {
            return;
        }
        let text = self.file.text(node);
        let changed = match (node.kind(), &*text) {
            ("true" | "false" | "boolean_literal", _) => match &*text {
                "true" => "false".into(),
                "false" => "true".into(),
                "True" => "False".into(),
                _ => "True".into(),
            },
            _ if is_string(node) => match text.find(['"', '\'', '`']) {
                Some(quote) => {
                    let tripled = ["\"\"\"", "'''"]
                        .iter()
                        .any(|it| text[quote..].starts_with(it));
                    let (opening, rest) = text.split_at(quote + if tripled { 3 } else { 1 });
                    // In the middle, so that a test for part of the text can notice.
                    let middle = rest.find(' ').unwrap_or(0);
                    let at = if rest[..middle].contains(['{', '\\', '%']) {
                        0
                    } else {
                        middle
                    };
                    format!("{opening}{}XX{}", &rest[..at], &rest[at..])
                }
                None => return,
            },
            _ => match self.number(node) {
                Some(value) => (value + 1).to_string(),
                None => return,
            },
        };
        let parent = node
            .parent()
            .filter(|parent| parent.byte_range().len() < 200);
        self.replace(
            Kind::Constant,
            parent.unwrap_or(node),
            node.byte_range(),
            &changed,
        );
    }
}
