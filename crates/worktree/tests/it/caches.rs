//! No cache may make a check pass on the wrong code.

use crate::support::{NPM_INSTALL, Shop, fails};

#[test]
fn cargo_reuses_what_it_downloaded_and_rebuilds_what_is_the_projects() {
    let shop = Shop::new(&[
        (".gitignore", "target"),
        ("src/main.rs", "fn main() { print!(\"{}\", tax::RATE + 1) }"),
        ("src/bin/old.rs", "fn main() {}"),
    ]);
    let tax = shop.world().repository(
        "tax",
        &[
            ("Cargo.toml", "[package]\nname = 'tax'\nedition = '2021'"),
            ("src/lib.rs", "pub const RATE: u8 = 25;"),
        ],
    );
    shop.write("Cargo.toml", format!("[package]\nname = 'shop'\nedition = '2021'\ndefault-run = 'shop'\n[dependencies]\ntax.git = 'file://{}'", tax.path().display()));
    shop.sh("cargo generate-lockfile");
    shop.push();
    // The user's build is of other code, and newer than any file of the task.
    shop.sh("echo 'fn main() { print!(\"theirs\") }' > src/main.rs; cargo build; find target -path '*shop*' -exec touch -t 203701010000 {} +");

    shop.replenish(1);
    let task = shop.prepare("a");
    let in_task = ibni_testkit::Ran::of(task.command("cargo").arg("run"));
    for ran in [
        in_task,
        task.check("cargo build; touch target/left; cargo run"),
    ] {
        assert_eq!(ran.never_says("Compiling tax").success().stdout, "26");
    }
    task.check("cargo run; test ! -e target/left")
        .success()
        .never_says("Compiling");
    task.sh("rm src/bin/old.rs; echo rubbish > src/main.rs; touch -t 200001010000 src/main.rs");
    fails(&task.check("test -e target/debug/old || cargo build"));
}

#[test]
fn a_cache_from_settings_is_copied_and_kept() {
    let mut shop = Shop::new(&[(".gitignore", ".cache")]);
    shop.recipe.caches = vec!["./.cache/build/".into()];
    shop.write(".cache/build/a", "").write(".cache/other", "");
    let task = shop.prepare("a");
    assert!(task.has(".cache/build/a") && !task.has(".cache/other"));
    task.check("touch .cache/build/b .cache/other").success();
    assert_eq!(
        task.check("ls .cache .cache/build | xargs").stdout,
        ".cache: build .cache/build: a b\n"
    );
}

/// Each of these can replay a pass, or run fewer tests, because of what is only in the checkout.
#[test]
fn caches_of_results_never_come_from_the_users_checkout() {
    let tools = r#"{"devDependencies": {"next": "1", "vite": "1", "vitest": "1", "eslint": "1", "turbo": "1", "nx": "1"}}"#;
    let shop = Shop::new(&[
        ("package.json", tools),
        ("requirements.txt", ""),
        (".gitignore", ".*\nnode_modules\n"),
    ])
    .with_setup("");
    let local = ".next/cache/webpack/a .turbo/cache/a .nx/cache/a .ruff_cache/a";
    let never = ".next/cache/fetch-cache/a .eslintcache .pytest_cache/a node_modules/.vite/deps/a";
    let harmless = "node_modules/.vite/vitest/results.json";
    let make =
        format!("for f in {local} {never} {harmless}; do mkdir -p $(dirname $f); touch $f; done");
    let list =
        format!("for f in {local} {never} {harmless}; do test ! -e $f || echo $f; done | xargs");
    shop.sh(&make);
    let task = shop.prepare("a");
    assert_eq!(task.sh(&list), harmless);
    assert_eq!(
        task.check(&format!("{list}; {make}")).stdout.trim(),
        harmless
    );
    assert_eq!(
        task.check(&format!("{list}; echo >> package.json"))
            .stdout
            .trim(),
        format!("{local} {harmless}")
    );
    assert_eq!(
        task.check(&list).stdout.trim(),
        harmless,
        "results from a run that altered its source"
    );
}

#[test]
#[ignore = "full: needs the npm registry, for TypeScript"]
fn typescript_stays_incremental_and_never_keeps_stale_output() {
    for (version, options, command) in [
        ("5", r#""incremental": true, "noEmit": true"#, "tsc -b"),
        (
            "5",
            r#""composite": true, "outDir": "dist", "rootDir": "src""#,
            "tsc -b; test -e dist/a.js; test -e dist/a.d.ts",
        ),
        (
            "latest",
            r#""incremental": true, "outDir": "dist", "rootDir": "src""#,
            "tsc; test -e dist/a.js",
        ),
        (
            "latest",
            r#""composite": true, "outDir": "dist", "rootDir": "src""#,
            "tsc -b; test -e dist/a.js; test -e dist/a.d.ts",
        ),
    ] {
        let config = format!(
            r#"{{"compilerOptions": {{{options}, "lib": ["es5"], "types": []}}, "include": ["src"]}}"#
        );
        let shop = Shop::new(&[
            ("package.json", "{}"),
            ("tsconfig.json", &config),
            (".gitignore", "node_modules\ndist\n*.tsbuildinfo"),
            ("src/a.ts", "export const a = 1;"),
            ("src/b.ts", "export const b: number = 'wrong';"),
        ]);
        shop.sh(&format!("{NPM_INSTALL} -D typescript@{version}"));
        shop.push();
        let command = format!("PATH=$PWD/node_modules/.bin:$PATH; {command}");
        shop.sh(&format!(
            "echo 'export const b = 2;' > src/b.ts; {command}; touch -t 203701010000 *.tsbuildinfo"
        ));

        let task = shop.prepare("a");
        assert!(task.has("tsconfig.tsbuildinfo"), "{version} {options}");
        ibni_testkit::Ran::of(task.command("sh").args(["-ec", &command])).says("TS2322");
        task.check(&command).says("TS2322");
        for value in [3, 4, 4] {
            task.write("src/b.ts", format!("export const b = {value};"));
            task.check(&format!(
                "test -e tsconfig.tsbuildinfo; test ! -e dist; {command}"
            ))
            .success();
        }
    }
}

#[test]
#[ignore = "full: needs Python and PyPI, for mypy and Ruff"]
fn mypy_and_ruff_see_an_edit_that_keeps_the_size() {
    let shop = Shop::new(&[
        ("requirements.txt", "mypy\nruff"),
        ("a.py", "a: int = 111\n"),
        (".gitignore", ".*_cache\n.venv"),
    ]);
    let task = shop.prepare("a");
    task.check("mypy a.py; ruff check").success();
    task.write("a.py", "a: int = bbb\n");
    task.check("mypy a.py || ruff check")
        .says("name-defined")
        .says("F821");

    task.write("a.py", "a: int = 111\n")
        .sh(".venv/bin/mypy a.py; sleep 2");
    shop.write("a.py", "a: int = 'b'\n");
    shop.push();
    let next = task.prepare("b");
    assert!(next.has(".mypy_cache"));
    ibni_testkit::Ran::of(next.command(next.path().join(".venv/bin/mypy")).arg("a.py"))
        .says("assignment");
}
