//! `ibni runs context`, `source` and `diff`.

use ibni_testkit::Folder;
use serde_json::{Value, json};

use crate::support::*;

fn failing_task() -> (Folder, Folder) {
    let project = order_desk();
    let task = project.task("dearer");
    task.write(
        "src/orders.js",
        task.read("src/orders.js")
            .replace("priceCents: 250", "priceCents: 300"),
    );
    (project, task)
}

fn unit_run(folder: &Folder, exit: i32) -> String {
    text(&folder.json(&["tests", "run", "--kind", "unit"], exit)["id"])
}

#[test]
fn a_runs_source_outlives_edits_and_its_task() {
    let (project, task) = failing_task();
    task.write(".env.example", "API_TOKEN=not-for-anyone-else\n");
    let id = text(&task.json(&["verify"], 1)["id"]);
    task.git(&["checkout", "src"]);
    task.git(&["clean", "-fq"]);

    let context = task.json(&["runs", "context", &id], 0);
    assert_eq!(
        (&context["source"]["file"], &context["freshness"]),
        (&json!("src/orders.test.js"), &json!("stale"))
    );
    assert!(
        task.ibni(&["runs", "source", "src/orders.js"])
            .success()
            .stdout
            .contains("priceCents: 300")
    );

    project.ibni(&["remove", "dearer"]).success();
    let source = |file, exit| project.json(&["runs", "source", "--id", &id, file], exit);
    assert!(text(&source("./src/orders.js", 0)["content"]).contains("priceCents: 300"));
    assert_eq!(
        source(".env.example", 0)["content"],
        "API_TOKEN=[redacted]\n"
    );
    for outside in [
        "../order-desk/package.json",
        "/etc/hostname",
        "src",
        "typo.js",
    ] {
        assert_eq!(source(outside, 2)["error"]["code"], "no_such_file");
    }
}

#[test]
fn context_is_bounded_and_says_how_to_get_the_rest() {
    let (_project, task) = failing_task();
    let many = "import test from 'node:test';
        for (let n = 0; n < 200; n++) test(`row ${n}`, () => { throw new Error('long '.repeat(900)); });";
    task.write("src/rows.test.js", many);
    let id = unit_run(&task, 1);

    let context = task.json(&["runs", "context", &id], 0);
    let first = &context["failures"][0];
    assert!(context.to_string().len() < 4200, "{context}");
    assert_eq!(
        (&first["outcome"], &first["source"]["line"]),
        (&json!("assertion_failed"), &json!(6))
    );
    assert_eq!(
        context["failures"].as_array().unwrap().len() as u64 + context["omitted"].as_u64().unwrap(),
        201
    );
    let shown = task.ibni(&["runs", "context"]).success().stdout.clone();
    assert!(
        shown.len() < 4200
            && shown.contains(">    6 |   assert.deepEqual(")
            && shown.contains("--case NAME"),
        "{shown}"
    );

    let one = task.json(&["runs", "context", &id, "--case", "row 19"], 0);
    assert_eq!(one["failures"][0]["name"], "row 19");
    assert!(text(&one["failures"][0]["failure"]["trace"]).contains("rows.test.js:2"));
    assert_eq!(
        task.json(&["runs", "source", &id, "rows.test.js"], 0)["content"],
        many
    );
}

#[test]
fn diff_names_the_cases_and_files_that_changed() {
    let (_project, task) = failing_task();
    let before = unit_run(&task, 1);
    task.git(&["checkout", "src"]);
    task.write(
        "src/store.test.js",
        "import test from 'node:test'; test('new', () => {});",
    );
    let after = unit_run(&task, 0);

    let diff = task.json(&["runs", "diff", &before, &after], 0);
    let names = |list: &str| {
        diff[list]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["name"].clone())
            .collect::<Value>()
    };
    assert_eq!(
        json!(["fixed", "broken", "added", "gone"].map(names)),
        json!([
            ["an order is one notebook for 250 cents"],
            [],
            ["new"],
            ["orders survive a restart"]
        ])
    );
    assert_eq!(diff["files"], json!(["src/orders.js", "src/store.test.js"]));
    assert!(
        task.ibni(&["runs", "diff", &after, &before])
            .success()
            .stdout
            .contains("1 broken")
    );

    let verify = text(&task.json(&["verify"], 0)["id"]);
    let diff = task.json(&["runs", "diff", &before, &verify], 0);
    assert_eq!(
        (&diff["cases_compared"], &diff["gone"]),
        (&json!(false), &json!([]))
    );
}
