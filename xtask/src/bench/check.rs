//! Whether `check` hides the other steps behind the review, and what a second one costs.

use std::time::Duration;

use anyhow::Result;
use ibni_testkit::Folder;

use super::Bench;
use super::fixtures::push_all;
use super::timing::{Target, race, report, time};

const TEST: &str = r#"import assert from "node:assert/strict";
import { test } from "node:test";
import { PRODUCT } from "./orders.js";

test("the notebook has 48 pages", () => assert.equal(PRODUCT.pages, 48));
"#;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let project = bench.world().project("order-desk", &[]);
    project.copy_tracked(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/order-desk").as_ref());
    push_all(&project);
    review_in(&project, Duration::ZERO);
    let task = bench.task(&project, "timed");
    time(&mut bench.ibni(&task, &["verify"]));
    let orders = task
        .read("src/orders.js")
        .replace("priceCents: 250", "priceCents: 250, pages: 48");
    task.write("src/orders.js", orders)
        .write("src/pages.test.js", TEST);

    // Each call gives a change that needs every step again.
    let style = task.read("public/style.css");
    let mut edits = 0;
    let mut edit = || {
        edits += 1;
        task.write(
            "public/style.css",
            style.clone() + &format!("/* {edits} */\n").repeat(50),
        );
    };
    let check = || time(&mut bench.ibni(&task, &["check"]));
    edit();
    check();
    let [in_turn] = race(
        3,
        [&mut || {
            edit();
            let alone = |step| time(&mut bench.ibni(&task, &["check", "--only", step]));
            ["verify", "prove", "qa"].map(alone).into_iter().sum()
        }],
    );
    review_in(&project, in_turn);
    let [whole] = race(
        3,
        [&mut || {
            edit();
            check()
        }],
    );
    report(
        "`check` of a UI change",
        whole,
        ("the reviewer", in_turn),
        Target::Within(1.15, 0),
    );

    let [again, status] = race(
        21,
        [&mut || check(), &mut || {
            time(&mut bench.ibni(&task, &["status"]))
        }],
    );
    report(
        "`check` with nothing changed",
        again,
        ("`status`", status),
        Target::Within(1.1, 2),
    );
    Ok(())
}

/// Names a reviewer that takes this long, and finds nothing.
fn review_in(project: &Folder, time: Duration) {
    let run = format!("sleep {}; echo '{{\"findings\": []}}'", time.as_secs_f64());
    let settings = serde_json::json!({ "spares": 0, "reviewer": { "run": run } });
    project
        .world()
        .folder("state")
        .write("settings.json", settings.to_string());
}
