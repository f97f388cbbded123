//! The tables in docs/settings.md are written from the schema.

use ibni_settings::Scope;
use serde_json::Value;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
const MARK: &str =
    "<!-- The rest is generated: UPDATE_DOCS=1 cargo test -p ibni-settings reference -->\n";

/// The objects that get a table: their heading, and their name in the schema.
const PROJECT_TABLES: [(&str, &str); 9] = [
    ("Service", "Service"),
    ("Compose", "Compose"),
    ("Tests", "Tests"),
    ("Suite", "Suite"),
    ("Prove", "Prove"),
    ("QA", "Qa"),
    ("Element", "Target"),
    ("Field", "Fill"),
    ("Review", "Review"),
];

fn type_of(schema: &Value, root: &Value) -> String {
    let either = |options: &Vec<Value>| {
        let options = options.iter().filter(|option| option["type"] != "null");
        options
            .map(|option| type_of(option, root))
            .collect::<Vec<_>>()
            .join(" or ")
    };
    if let Some(name) = schema["$ref"]
        .as_str()
        .and_then(|path| path.rsplit('/').next())
    {
        let heading = PROJECT_TABLES
            .iter()
            .chain(&[("Step", "Step")])
            .find(|(_, own)| *own == name);
        return match (heading, name) {
            (Some((heading, _)), _) => format!("[{heading}](#{})", heading.to_lowercase()),
            (None, "Command") => r#"`{"run": command}`"#.into(),
            (None, _) => type_of(&root["$defs"][name], root),
        };
    }
    if let Some(options) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return either(options);
    }
    if let Some(words) = schema["enum"]
        .as_array()
        .cloned()
        .or(schema.get("const").map(|word| vec![word.clone()]))
    {
        return words
            .iter()
            .map(|word| format!("`{word}`"))
            .collect::<Vec<_>>()
            .join(" or ");
    }
    match schema["type"]
        .as_str()
        .or(schema["type"][0].as_str())
        .unwrap()
    {
        "array" => format!("list of {}", type_of(&schema["items"], root)),
        "object" => format!(
            "names to {}",
            type_of(&schema["additionalProperties"], root)
        ),
        "string" => "text".into(),
        "integer" => "number".into(),
        other => other.into(),
    }
}

fn table<'a>(
    heading: &str,
    about: &Value,
    keys: impl Iterator<Item = (&'a String, &'a Value, &'a Value)>,
    root: &Value,
) -> String {
    let words = |schema: &Value| schema["description"].as_str().unwrap().replace('\n', " ");
    let row = |(key, schema, meaning): (&String, &Value, &Value)| {
        let default = Some(&schema["default"])
            .filter(|value| value.is_number() || value.is_string() || value.is_boolean());
        let default = default
            .map(|value| format!("`{value}`"))
            .unwrap_or_default();
        format!(
            "| `{key}` | {} | {default} | {} |\n",
            type_of(schema, root),
            words(meaning)
        )
    };
    let rows: String = keys.map(row).collect();
    format!(
        "\n{heading}\n\n{}\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n{rows}",
        words(about)
    )
}

fn object(heading: &str, schema: &Value, root: &Value) -> String {
    let keys = schema["properties"].as_object().unwrap().iter();
    table(
        heading,
        schema,
        keys.map(|(key, schema)| (key, schema, schema)),
        root,
    )
}

#[test]
fn the_reference_is_current() {
    let (project, machine) = (Scope::Project.schema(), Scope::Machine.schema());
    let mut tables = object("## Project settings", &project, &project);
    for (heading, name) in PROJECT_TABLES {
        if name == "Target" {
            let step = &project["$defs"]["Step"];
            let kinds = step["oneOf"].as_array().unwrap().iter().flat_map(|kind| {
                kind["properties"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .map(move |(key, schema)| (key, schema, kind))
            });
            tables += &table("### Step", step, kinds, &project);
        }
        tables += &object(&format!("### {heading}"), &project["$defs"][name], &project);
    }
    tables += &object("## Machine settings", &machine, &machine);

    let page = std::fs::read_to_string(PAGE).unwrap();
    let current = format!("{}{MARK}{tables}", page.split_once(MARK).unwrap().0);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PAGE, current).unwrap();
    } else {
        assert!(
            page == current,
            "docs/settings.md is out of date; run this test with UPDATE_DOCS=1"
        );
    }
}
