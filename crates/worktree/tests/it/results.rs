//! Caches of results, each with its real tool. Where one can pass the wrong code, the test first
//! shows it doing so in the user's checkout.

use crate::support::{NPM_INSTALL, Shop, fails};

const IGNORED: &str =
    "node_modules\n.*\n!.gitignore\n__pycache__\ndist\nnext-env.d.ts\n*.local.js\n";

fn node_project(packages: &str, manifest: &str, files: &[(&str, &str)]) -> Shop {
    let shop = Shop::new(
        &[
            files,
            &[("package.json", manifest), (".gitignore", IGNORED)],
        ]
        .concat(),
    );
    shop.sh(&format!("{NPM_INSTALL} --save-dev {packages}"));
    shop.push();
    shop
}

fn by_hand(checkout: &Shop, command: &str) -> ibni_testkit::Ran {
    let script = format!("PATH=$PWD/node_modules/.bin:$PWD/.venv/bin:$PATH; {command}");
    ibni_testkit::Ran::of(checkout.command("sh").args(["-ec", &script]))
}

/// The user's cache passes `command` on code that is wrong. Neither a task nor a run may.
#[track_caller]
fn misleads_only_the_user(shop: &Shop, command: &str, complaint: &str) -> Shop {
    by_hand(shop, command).success();
    let task = shop.prepare("a");
    fails(by_hand(&task, command).says(complaint));
    fails(task.check(command).says(complaint));
    task
}

/// The check passed in the user's checkout thanks to an ignored file, which is no part of its key.
fn task_runner(package: &str, settings: (&str, &str), command: &str, replayed: &str) {
    let member = r#"{"name": "app", "scripts": {"test": "node check.js"}}"#;
    let npm = r#"{"name": "shop", "workspaces": ["app"], "packageManager": "npm@10.0.0"}"#;
    let check = ("app/check.js", "require('./price.local.js');");
    let shop = node_project(
        package,
        npm,
        &[settings, ("app/package.json", member), check],
    );
    // Nx shares one cache among a user's checkouts, unless the home is in the temporary folder.
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let command = &format!("HOME='{}' {command}", home.path().display());
    shop.write("app/price.local.js", "");
    by_hand(&shop, command).success();
    shop.sh("rm app/price.local.js");
    by_hand(&shop, command).success().says(replayed);

    let task = shop.prepare("a");
    fails(task.check(command).says("Cannot find module"));
    task.write("app/check.js", "");
    task.check(command).success().never_says(replayed);
    task.check(command).success().says(replayed);
    task.write("app/check.js", "throw new Error('wrong price');");
    fails(task.check(command).says("wrong price"));
}

#[test]
#[ignore = "full: needs the npm registry, for Turborepo"]
fn turborepo_replays_only_what_passed_on_a_clean_copy() {
    let settings = ("turbo.json", r#"{"tasks": {"test": {}}}"#);
    let command = "TURBO_TELEMETRY_DISABLED=1 turbo run test --no-update-notifier";
    task_runner("turbo@2", settings, command, "cache hit");
}

#[test]
#[ignore = "full: needs the npm registry, for Nx"]
fn nx_replays_only_what_passed_on_a_clean_copy() {
    let settings = (
        "nx.json",
        r#"{"neverConnectToCloud": true, "targetDefaults": {"test": {"cache": true}}}"#,
    );
    task_runner(
        "nx",
        settings,
        "NX_DAEMON=false nx run app:test",
        "from the cache",
    );
}

#[test]
#[ignore = "full: needs the npm registry, for ESLint"]
fn eslint_sees_a_fault_that_another_file_causes() {
    let config = "const fs = require('fs'); const found = { create: (context) => ({ ImportDeclaration(node) { if (!fs.existsSync(node.source.value)) context.report({ node, message: 'no such module' }); } }) };
        module.exports = [{ files: ['*.mjs'], plugins: { own: { rules: { found } } }, rules: { 'own/found': 'error' } }];";
    let files = [
        ("eslint.config.js", config),
        ("a.mjs", "import './b.mjs';"),
        ("b.mjs", ""),
    ];
    let shop = node_project("eslint@9", "{}", &files);
    let command = "eslint --cache --cache-strategy content";
    by_hand(&shop, command).success();
    shop.sh("rm b.mjs");
    shop.push();
    let task = misleads_only_the_user(&shop, command, "no such module");
    task.write("b.mjs", "").write("c", "");
    task.check(command).success();
    task.sh("rm b.mjs");
    fails(task.check(command).says("no such module"));
}

#[test]
#[ignore = "full: needs the npm registry, for Vite"]
fn vite_bundles_a_linked_package_again() {
    let files = [
        (
            "vite.config.mjs",
            "export default { optimizeDeps: { include: ['price'] } };",
        ),
        (
            "price/package.json",
            r#"{"name": "price", "version": "1.0.0", "type": "module"}"#,
        ),
        ("price/index.js", "export default 250;"),
    ];
    let shop = node_project("vite", r#"{"workspaces": ["price"]}"#, &files);
    let command =
        "vite optimize; grep 250 node_modules/.vite/deps/price.js || { echo wrong price; false; }";
    by_hand(&shop, command).success();
    shop.write("price/index.js", "export default 7;");
    shop.push();
    let task = misleads_only_the_user(&shop, command, "wrong price");
    task.write("price/index.js", "export default 250;");
    task.check(command).success();
    task.write("price/index.js", "export default 7;");
    fails(&task.check(command));
}

#[test]
#[ignore = "full: needs the npm registry, for Vitest"]
fn vitest_runs_every_test_with_the_users_cache() {
    let test = "import { expect, test } from 'vitest'; import price from './price.js'; test('price', () => expect(price).toBe(250));";
    let files = [("price.test.js", test), ("price.js", "export default 250;")];
    let shop = node_project("vitest@4", r#"{"type": "module"}"#, &files);
    by_hand(&shop, "vitest run").success();
    shop.write("price.js", "export default 251;");
    shop.push();
    let task = shop.prepare("a");
    assert!(shop.said().contains("warmed node_modules/.vite/vitest"));
    fails(by_hand(&task, "vitest run").says("expected 251 to be 250"));
    fails(task.check("vitest run").says("expected 251 to be 250"));
}

#[test]
#[ignore = "full: needs the npm registry, for Next.js"]
fn next_keeps_its_cache_between_runs_and_sees_each_edit() {
    let page = |price| format!("export default function Page() {{ return <p>price {price}</p>; }}");
    let shop = node_project(
        "next@15 react react-dom",
        "{}",
        &[("pages/index.js", &page(250))],
    );
    shop.write(".next/cache/webpack/theirs", "");
    let task = shop.prepare("a");
    assert!(!task.has(".next"));
    let build = "NEXT_TELEMETRY_DISABLED=1 next build; cat .next/server/pages/index.html";
    task.check(build).success().says("price 250");
    task.write("pages/index.js", page(251));
    task.check(&format!(
        "ls .next/cache/webpack/*/*.pack; test ! -e .next/server; {build}"
    ))
    .success()
    .says("price 251");
}

#[test]
#[ignore = "full: needs Python and PyPI, for pytest"]
fn pytest_runs_every_test_though_told_to_rerun_the_failures() {
    let tests = |a, b| {
        format!("def test_a(): assert {a}, 'wrong a'\ndef test_b(): assert {b}, 'wrong b'\n")
    };
    let shop = Shop::new(&[
        ("requirements.txt", "pytest"),
        ("pytest.ini", "[pytest]\naddopts = --last-failed"),
        ("test_shop.py", &tests("0", "1")),
        (".gitignore", IGNORED),
    ]);
    shop.sh("python3 -m venv .venv; .venv/bin/pip install pytest; ! .venv/bin/pytest");
    shop.write("test_shop.py", tests("True", "False"));
    shop.push();
    let task = shop.prepare("a");
    by_hand(&shop, "pytest").success();
    fails(by_hand(&task, "pytest").says("wrong b"));
    fails(task.check("pytest").says("wrong b"));
    task.write("test_shop.py", tests("0", "1"));
    fails(task.check("pytest").says("wrong a"));
}
