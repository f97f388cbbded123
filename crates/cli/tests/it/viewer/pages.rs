//! What the pages hold.

use super::{HOSTILE, failing_task, http, link, origin_and_root};
use crate::support::{Ibni, text};

#[test]
fn evidence_opens_after_its_worktree_and_its_objects_are_gone() {
    let task = failing_task();
    let shop = task.world().folder("shop");
    task.commit("Raise the price");
    let id = text(&task.json(&["tests", "run", "--kind", "unit"], 1)["id"]);
    let (task_url, run_url) = (link(&task, &[]), link(&task, &[&id]));
    shop.ibni(&["remove", "price", "--force"]).success();
    shop.sh("git for-each-ref --format='delete %(refname)' | grep -v /main$ | grep -v /HEAD$ | git update-ref --stdin; git reflog expire --expire=now --all; git gc -q --prune=now");
    assert!(http(&format!("{run_url}/source?path=price.js"), &[], None).contains("300"));
    assert!(http(&run_url, &[], None).contains("strictEqual"));
    let page = http(&task_url, &[], None);
    assert!(
        page.contains("has been removed") && page.contains("+module.exports = 300"),
        "{page}"
    );
}

#[test]
fn an_export_is_one_inert_file_with_no_uncommitted_contents() {
    let task = failing_task();
    task.commit("Raise the price");
    task.ibni(&["tests", "run", "--kind", "unit"]).exits(1);
    let export = || task.ibni(&["export", "-"]).success().stdout.clone();
    let committed = export();
    assert!(committed.contains("+module.exports = 300") && committed.contains("costs 250"));
    for absent in [HOSTILE, "<script", "127.0.0.1", "href="] {
        assert!(!committed.contains(absent), "{absent}");
    }
    task.write("price.js", "module.exports = 'private-draft';\n")
        .write("notes.txt", "private-notes");
    task.ibni(&["tests", "run", "--kind", "unit"])
        .exits(1)
        .says("private-draft");
    assert!(!export().contains("private-"));
}

#[test]
fn every_page_passes_rendered_qa() {
    let task = failing_task();
    let first = text(&task.json(&["tests", "run", "--kind", "unit"], 1)["id"]);
    task.write("price.js", "module.exports = 250;\n");
    let second = text(&task.json(&["tests", "run", "--kind", "unit"], 0)["id"]);
    let task_url = link(&task, &[]);
    let (_, root) = origin_and_root(&task_url);
    let pages = [
        "",
        "machine",
        &format!("runs/{first}"),
        &format!("runs/{first}/log"),
        &format!("runs/{first}/source?path=price.test.js&line=7"),
        &format!("compare?from={first}&to={second}"),
    ];
    let mut urls: Vec<_> = pages.iter().map(|page| format!("{root}/{page}")).collect();
    urls.extend(
        ["task", "tests", "settings"].map(|page| task_url.replace("/task?", &format!("/{page}?"))),
    );
    let retro = retro_link(&task);
    urls.extend([format!("{retro}&split=2020-01-01"), retro]);
    task.ibni(&[vec!["qa"], urls.iter().map(String::as_str).collect()].concat())
        .success();
}

#[test]
fn an_env_file_that_nobody_ignored_is_masked_in_source_and_diff() {
    let task = failing_task();
    let run = task
        .write(".env.local", "STRIPE=kx82hd73jd93kd02ls\n")
        .json(&["verify"], 0);
    for url in [
        link(&task, &[]),
        format!("{}/source?path=.env.local", text(&run["url"])),
    ] {
        assert!(http(&url, &[], None).contains("STRIPE=[redacted]"), "{url}");
    }
}

/// As the first page links to it.
fn retro_link(task: &ibni_testkit::Folder) -> String {
    let (_, root) = origin_and_root(&link(task, &[]));
    let overview = http(&format!("{root}/"), &[], None);
    let (_, query) = overview.split_once("/retro?").unwrap();
    format!("{root}/retro?{}", query.split('"').next().unwrap())
}

#[test]
fn the_retrospective_charts_its_measures_and_compares_around_a_date() {
    let task = failing_task();
    task.ibni(&["verify"]).success();
    let url = retro_link(&task);
    for (query, words) in [
        (
            "",
            &[
                "1 task, 2 runs",
                "Length of a verify",
                "(n=2)",
                "viewBox=\"0 0 200 16\"",
            ][..],
        ),
        (
            "&split=2020-01-01",
            &["no samples", "too little to tell", "value=\"2020-01-01\""],
        ),
        (
            "&split=%3Cb%3Elately",
            &["&lt;b&gt;lately", "is not a date"],
        ),
    ] {
        let page = http(&format!("{url}{query}"), &[], None);
        for word in words {
            assert!(page.contains(word), "{word} in {page}");
        }
    }
}
