//! ibni's items in the lists of a settings file that is the user's.
//!
//! Each function gives the file's new text, or none if nothing is left in it.

use serde_json::{Map, Value};
use toml_edit::{Array, DocumentMut, Item, Table};

use super::Entry;

type Edited = Result<Option<String>, String>;

pub(super) fn json(old: Option<&str>, entries: &[Entry], wanted: bool) -> Edited {
    let text = old.filter(|text| !text.trim().is_empty()).unwrap_or("{}");
    let before: Map<_, _> = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let mut root = before.clone();
    for entry in entries {
        let list = root.get(entry.table).and_then(|it| it.get(&entry.list));
        let mut items = list.and_then(Value::as_array).into_iter().flatten();
        if wanted || items.any(|item| holds(item, &entry.item)) {
            set(&mut root, entry, wanted)
                .ok_or_else(|| format!("`{}.{}` is not a list", entry.table, entry.list))?;
        }
    }
    Ok(match root == before {
        true => old.map(Into::into),
        false => (!root.is_empty()).then(|| format!("{:#}\n", Value::Object(root))),
    })
}

fn set(root: &mut Map<String, Value>, entry: &Entry, wanted: bool) -> Option<()> {
    let table = root.entry(entry.table).or_insert(Map::new().into());
    let table = table.as_object_mut()?;
    let list = table.entry(&entry.list).or_insert(Value::Array(Vec::new()));
    let list = list.as_array_mut()?;
    if wanted && list.contains(&entry.item) {
        return Some(());
    }
    list.retain_mut(|item| !holds(item, &entry.item) || keeps_others(item, &entry.item));
    list.extend(wanted.then(|| entry.item.clone()));
    if list.is_empty() {
        table.shift_remove(&entry.list);
    }
    if table.is_empty() {
        root.shift_remove(entry.table);
    }
    Some(())
}

/// Whether `item` is `ours`, or a group of hooks that runs the same command.
fn holds(item: &Value, ours: &Value) -> bool {
    let mut handlers = item["hooks"].as_array().into_iter().flatten();
    item == ours || handlers.any(|handler| runs_the_same(handler, ours))
}

fn runs_the_same(handler: &Value, ours: &Value) -> bool {
    ours.pointer("/hooks/0/command") == Some(&handler["command"])
}

/// Takes ibni's handler out of a group of hooks, and says whether any of the user's are left.
fn keeps_others(item: &mut Value, ours: &Value) -> bool {
    let handlers = item.get_mut("hooks").and_then(Value::as_array_mut);
    handlers.is_some_and(|handlers| {
        handlers.retain(|handler| !runs_the_same(handler, ours));
        !handlers.is_empty()
    })
}

pub(super) fn toml(old: Option<&str>, table: &str, list: &str, item: &str, wanted: bool) -> Edited {
    let parsed = old.unwrap_or_default().parse::<DocumentMut>();
    let mut root = parsed.map_err(|error| error.to_string())?;
    let items = root.get(table).and_then(|it| it.get(list)?.as_array());
    let is_ours = |it: &toml_edit::Value| it.as_str() == Some(item);
    if items.is_some_and(|items| items.iter().any(is_ours)) == wanted {
        return Ok(old.map(Into::into));
    }
    let not_a_list = || format!("`{table}.{list}` is not a list");
    let section = root.entry(table).or_insert(Item::Table(Table::new()));
    let section = section.as_table_like_mut().ok_or_else(not_a_list)?;
    let items = section.entry(list).or_insert(Array::new().into());
    let items = items.as_array_mut().ok_or_else(not_a_list)?;
    match wanted {
        true => items.push(item),
        false => items.retain(|it| !is_ours(it)),
    }
    if items.is_empty() {
        section.remove(list);
    }
    if section.is_empty() {
        root.remove(table);
    }
    Ok(Some(root.to_string()).filter(|text| !text.trim().is_empty()))
}
