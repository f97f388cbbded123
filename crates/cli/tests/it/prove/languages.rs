//! Each language's runner, with whatever could make it run another copy's code.

use ibni_testkit::Folder;

use super::verdicts;
use crate::support::{Ibni, world};

fn project(files: &[(&str, &str)]) -> Folder {
    world().project("shop", files)
}

#[test]
fn rust_tests_are_grafted_and_a_shared_target_folder_misleads_nothing() {
    let shop = project(&[
        (
            "Cargo.toml",
            "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
        ),
        (".gitignore", "target\n"),
        ("src/lib.rs", "pub mod orders;\n"),
        (
            "src/orders.rs",
            "pub fn allows(quantity: i8) -> bool {\n    quantity > -1\n}\n",
        ),
    ]);
    let shop = shop.with_var("CARGO_TARGET_DIR", shop.world().path("target"));
    shop.sh("cargo generate-lockfile --offline && git add . && git commit -qm Lock && git push -q");
    shop.write(
        "src/orders.rs",
        "pub fn allows(quantity: i8) -> bool {\n    quantity > 0\n}\n
        #[cfg(test)] mod tests { #[test] fn rejects_zero() { assert!(!super::allows(0)); } }",
    );
    shop.write(
        "src/lib.rs",
        "pub mod orders;\npub fn double(n: u8) -> u8 {\n    n * 2\n}\n
        #[cfg(test)] mod tests { #[test] fn doubles() { assert_eq!(super::double(3), 6); } }",
    );
    shop.sh("cargo test --quiet --lib");
    assert_eq!(
        verdicts(&shop.json(&["prove"], 0)),
        [
            "tests > doubles: proven by break",
            "tests > rejects_zero: proven by base"
        ]
    );
}

#[test]
fn another_language_is_judged_by_file() {
    let shop = project(&[
        (
            ".mexxi.json",
            r#"{"verify": "for file in tests/*.sh; do sh $file || exit 1; done"}"#,
        ),
        ("price.sh", "echo 250\n"),
    ]);
    shop.write("price.sh", "echo 300\n");
    shop.write("tests/price_test.sh", "test $(sh price.sh) = 300\n")
        .write("tests/idle_test.sh", "true\n");
    let run = shop.json(&["prove"], 1);
    assert_eq!(
        verdicts(&run),
        [
            "tests/idle_test.sh: never_failed",
            "tests/price_test.sh: proven by base"
        ]
    );
    assert_eq!(run["tests"][1]["by_file"], true);
    assert!(run["summary"].to_string().contains("`tests.unit.run`"));
}

#[test]
#[ignore = "full: needs pytest"]
fn an_editable_install_and_stale_bytecode_mislead_nothing() {
    let shop = project(&[
        (
            ".mexxi.json",
            r#"{"tests": {"unit": {"run": "python3 -m pytest"}}}"#,
        ),
        (".gitignore", "__pycache__\n.pytest_cache\n"),
        (
            "src/shop/__init__.py",
            "def allows(quantity):\n    return quantity > 1\n",
        ),
    ]);
    // What `pip install -e .` leaves in an environment outside the project.
    let packages = shop.sh("$(head -1 $(command -v pytest) | cut -c3-) -c 'import site; print(site.getsitepackages()[0])'");
    let venv = shop.world().path("venv");
    shop.sh(&format!("python3 -m venv --without-pip {0} && printf '%s\\n' $PWD/src {packages} > $(echo {0}/lib/*/site-packages)/shop.pth", venv.display()));
    let shop = shop.with_var(
        "PATH",
        format!("{}/bin:{}", venv.display(), std::env::var("PATH").unwrap()),
    );
    shop.write(
        "src/shop/__init__.py",
        "def allows(quantity):\n    return quantity > 0\n\ndef add(a, b):\n    return a + b\n",
    );
    shop.write(
        "tests/test_shop.py",
        "import pytest, shop\n
@pytest.mark.parametrize('n', [1, 2])\ndef test_allows(n):\n    assert shop.allows(n)\n
def test_adds():\n    assert shop.add(1, 2) == 3\n",
    );
    shop.sh("python3 -m pytest");
    assert_eq!(
        verdicts(&shop.json(&["prove"], 0)),
        ["test_allows: proven by base", "test_adds: proven by break"]
    );
}

#[test]
#[ignore = "full: needs go"]
fn a_go_panic_or_build_error_hides_no_other_test() {
    let source = |first, more| {
        format!("package shop\n\nfunc First(n []int) int {{\n{first}\treturn n[0]\n}}\n{more}")
    };
    let shop = project(&[
        ("go.mod", "module example.invalid/shop\n\ngo 1.22\n"),
        ("shop.go", &source("", "")),
    ]);
    // Building the standard library afresh would take a minute.
    let shop = shop.with_var("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
    let test = |name, wrong| {
        format!("func {name}(t *testing.T) {{ if {wrong} {{ t.Error(\"wrong\") }} }}\n")
    };
    let head = "package shop\nimport \"testing\"\n";
    shop.write(
        "shop.go",
        source(
            "\tif len(n) != 1 {\n\t\treturn 0\n\t}\n",
            "func Add(a, b int) int {\n\treturn a + b\n}\n",
        ),
    );
    shop.write(
        "add_test.go",
        [head, &test("TestAdd", "Add(1, 2) != 3")].concat(),
    );
    shop.write(
        "shop_test.go",
        [
            head,
            &test("TestNone", "First(nil) != 0"),
            &test("TestTwo", "First([]int{1, 2}) != 0"),
        ]
        .concat(),
    );
    assert_eq!(
        verdicts(&shop.json(&["prove"], 0)),
        [
            "TestAdd: proven by break",
            "TestNone: proven by base",
            "TestTwo: proven by base"
        ]
    );
}

#[test]
#[ignore = "full: needs go"]
fn go_is_judged_by_file_where_its_runner_is_hidden() {
    let settings = r#"{"tests": {"unit": {"run": "sh check.sh"}}}"#;
    let source = |price| format!("package shop\n\nconst Price = {price}\n");
    let shop = project(&[
        (".mexxi.json", settings),
        ("check.sh", "go test ./...\n"),
        ("go.mod", "module example.invalid/shop\n\ngo 1.22\n"),
        ("shop.go", &source(250)),
    ]);
    let shop = shop.with_var("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
    shop.write("shop.go", source(300)).write(
        "shop_test.go",
        "package shop\nimport \"testing\"\nfunc TestPrice(t *testing.T) { if Price != 300 { t.Error(Price) } }\n",
    );
    assert_eq!(
        verdicts(&shop.json(&["prove"], 0)),
        ["shop_test.go: proven by base"]
    );
}
