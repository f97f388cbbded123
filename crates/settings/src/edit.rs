//! Applying a JSON Patch to a file's text, leaving the rest of it as the user wrote it.

use json_patch::{PatchError, PatchOperation};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

use crate::document::{Document, SYNTAX};
use crate::fault::Key;

/// The text of `document` after `patch`.
///
/// The patch sees `defaults` wherever the file is silent, so that it can replace `/review/lines`
/// in an empty file. Only what it touches is written.
pub(crate) fn apply(
    document: &Document,
    defaults: &Value,
    patch: &[PatchOperation],
) -> Result<String, PatchError> {
    let mut before = document.value.clone();
    fill(&mut before, defaults);
    let mut after = before.clone();
    json_patch::patch(&mut after, patch)?;
    for operation in patch {
        // A value that is set on purpose is written even when it is the default.
        if let PatchOperation::Add(_) | PatchOperation::Replace(_) = operation
            && document.value.pointer(operation.path().as_str()).is_none()
        {
            forget(&mut before, operation.path());
        }
    }
    let root = CstRootNode::parse(&document.text, &SYNTAX).expect("this text was parsed before");
    match (&before, &after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            sync_object(&root.object_value_or_set(), old, new)
        }
        _ => root.set_value(input(&after)),
    }
    Ok(root.to_string())
}

/// The pointers of the outermost values that differ.
pub(crate) fn changed(before: Option<&Value>, after: Option<&Value>, key: &Key) -> Vec<String> {
    match (before, after) {
        _ if before == after => Vec::new(),
        (Some(Value::Object(old)), Some(Value::Object(new))) => (old.keys())
            .chain(new.keys().filter(|name| !old.contains_key(*name)))
            .flat_map(|name| changed(old.get(name), new.get(name), &key.child(name)))
            .collect(),
        _ => vec![key.pointer()],
    }
}

fn fill(value: &mut Value, defaults: &Value) {
    if let (Value::Object(object), Value::Object(defaults)) = (value, defaults) {
        for (name, default) in defaults {
            fill(
                object.entry(name).or_insert_with(|| default.clone()),
                default,
            );
        }
    }
}

fn forget(value: &mut Value, pointer: &json_patch::jsonptr::Pointer) {
    if let Some((parent, name)) = pointer.split_back()
        && let Some(Value::Object(object)) = value.pointer_mut(parent.as_str())
    {
        object.shift_remove(name.decoded().as_ref());
    }
}

fn sync_object(node: &CstObject, old: &Map<String, Value>, new: &Map<String, Value>) {
    for property in node.properties() {
        if property
            .decoded_name()
            .is_some_and(|name| !new.contains_key(&name))
        {
            property.remove();
        }
    }
    for (name, value) in new
        .iter()
        .filter(|&(name, value)| old.get(name) != Some(value))
    {
        match (node.get(name), old.get(name), value) {
            (_, Some(Value::Object(old)), Value::Object(new)) => {
                sync_object(&node.object_value_or_set(name), old, new);
            }
            (Some(property), Some(Value::Array(old)), Value::Array(new)) => {
                sync_array(&property.array_value_or_set(), old, new);
            }
            (Some(property), ..) => property.set_value(input(value)),
            (None, ..) => drop(node.append(name, input(value))),
        }
    }
}

fn sync_array(node: &CstArray, old: &[Value], new: &[Value]) {
    let mut written: Vec<(CstNode, &Value)> = node.elements().into_iter().zip(old).collect();
    for (at, value) in new.iter().enumerate() {
        // Whatever is no longer wanted goes, so that the elements that stay keep their comments.
        let wanted = &new[at..];
        let stays = written.iter().position(|(_, old)| wanted.contains(old));
        match (written.first(), stays, value) {
            (_, Some(next), _) if written[next].1 == value => {
                written
                    .drain(..next)
                    .for_each(|(element, _)| element.remove());
                written.remove(0);
            }
            (Some((element, Value::Object(old))), None | Some(1..), Value::Object(new)) => {
                sync_object(
                    &element.as_object().expect("it was read as an object"),
                    old,
                    new,
                );
                written.remove(0);
            }
            _ => drop(node.insert(at, input(value))),
        }
    }
    written
        .into_iter()
        .for_each(|(element, _)| element.remove());
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(list) => CstInputValue::Array(list.iter().map(input).collect()),
        Value::Object(object) => CstInputValue::Object(
            object
                .iter()
                .map(|(name, v)| (name.clone(), input(v)))
                .collect(),
        ),
    }
}
