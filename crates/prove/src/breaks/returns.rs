//! What a broken function can return and still build.

use tree_sitter::Node;

use crate::syntax::{Language, Parsed, children, words};

/// Values that `function` could return in place of its own. An empty one returns nothing.
pub(super) fn stand_ins(file: &Parsed<'_>, function: Node<'_>) -> Vec<String> {
    match file.language {
        Language::Script => vec!["undefined".into()],
        Language::Python => vec!["None".into()],
        // A closure's type is not written down.
        Language::Rust if function.kind() != "function_item" => Vec::new(),
        Language::Rust => rust(&file.field(function, "return_type")),
        Language::Go => go(file, function),
    }
}

fn rust(returned: &str) -> Vec<String> {
    let (outer, inner) = returned.split_once('<').unwrap_or((returned, ""));
    let values: &[&str] = match words(outer).last().unwrap_or_default() {
        _ if returned.is_empty() => &[""],
        _ if returned.starts_with("impl") || returned == "!" => &[],
        "bool" => &["false", "true"],
        "Option" => &["None"],
        "Result" if inner.is_empty() || inner.starts_with("()") => &["Ok(())"],
        "Result" => &["Ok(Default::default())"],
        _ => &["Default::default()"],
    };
    values.iter().map(|value| (*value).to_owned()).collect()
}

fn go(file: &Parsed<'_>, function: Node<'_>) -> Vec<String> {
    let zero = |name: &str| match name {
        "bool" => "false".to_owned(),
        "string" => "\"\"".to_owned(),
        "int" | "int64" | "uint" | "uint64" | "float64" => "0".to_owned(),
        _ if name == "error" || name.starts_with('*') || name.starts_with("[]") => "nil".to_owned(),
        _ => format!("*new({name})"),
    };
    match function.child_by_field_name("result") {
        None => vec![String::new()],
        Some(list) if list.kind() == "parameter_list" => {
            let zeros = children(list).into_iter().flat_map(|result| {
                let names = children(result).len().saturating_sub(1).max(1);
                vec![zero(&file.field(result, "type")); names]
            });
            vec![zeros.collect::<Vec<_>>().join(", ")]
        }
        Some(only) if file.text(only) == "bool" => vec!["false".into(), "true".into()],
        Some(only) => vec![zero(&file.text(only))],
    }
}
