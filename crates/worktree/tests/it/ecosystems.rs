//! With each real package manager, a worktree behaves as a fresh clone would.

use crate::support::{NPM_INSTALL, Shop, fails, node_shop};

/// `dependency` is a shell pattern for an installed file.
fn behaves_as_a_clone(shop: &Shop, (source, broken): (&str, &str), dependency: Option<&str>) {
    shop.replenish(1);
    let task = shop.prepare("from-spare");
    assert!(shop.said().contains("took a spare"));
    assert_eq!(task.status(), "");
    task.verify().success();
    if let Some(dependency) = dependency {
        task.sh(&format!(
            "for f in {dependency}; do test -f $f; echo spoiled > $f; done"
        ));
        shop.sh(&format!("! grep -qs spoiled {dependency}"));
        task.verify().success();
    }
    let next = shop.prepare("next");
    assert_eq!(next.status(), "");
    dependency.map(|dependency| {
        next.sh(&format!(
            "cat {dependency} > /dev/null; ! grep -q spoiled {dependency}"
        ))
    });
    next.write(source, broken);
    fails(&next.verify());
    task.verify().success();
}

fn node(install: &str) {
    behaves_as_a_clone(
        &node_shop(install, ""),
        ("price.js", "module.exports = 251;"),
        Some("node_modules/tax/index.js"),
    );
}

#[test]
fn npm() {
    node(NPM_INSTALL);
}

#[test]
fn npm_with_no_lockfile_and_no_gitignore() {
    node("rm .gitignore");
}

#[test]
#[ignore = "full: needs pnpm"]
fn pnpm() {
    node("pnpm install");
}

/// pnpm 10 writes its checkout's path into every shim.
#[test]
#[ignore = "full: needs the npm registry, for two versions of pnpm"]
fn a_pnpm_install_is_copied_and_names_only_its_new_folder() {
    for version in ["10", "12"] {
        let install = format!(
            "npm install --prefix ../pnpm pnpm@{version}; ../pnpm/node_modules/.bin/pnpm install"
        );
        let shop = node_shop(&install, "");
        let path = format!(
            "{}:{}",
            shop.world().path("pnpm/node_modules/.bin").display(),
            shop.sh("echo $PATH")
        );
        let shop = Shop::at(shop.with_var("PATH", path));
        let first = shop.prepare("first");
        first.sh("touch package.json; pnpm test");
        let second = shop.prepare("second");
        assert!(
            shop.said().contains("copied the pnpm install"),
            "{}",
            shop.said()
        );
        second.sh("! grep -r trees/first node_modules");
        assert_eq!(second.sh("node_modules/.bin/tax"), "taxed");
        second.verify().success();
        assert!(!shop.said().contains("running"), "{}", shop.said());
        second.verify().success();
        assert_eq!(shop.said(), "");
    }
}

#[test]
#[ignore = "full: needs pnpm"]
fn a_package_that_pnpm_injects_follows_its_source() {
    let app = r#"{"dependencies": {"price": "workspace:*"}, "dependenciesMeta": {"price": {"injected": true}}, "scripts": {"test": "node check.js"}}"#;
    let shop = Shop::new(&[
        ("package.json", app),
        (
            "pnpm-workspace.yaml",
            "packages: [price]\ndedupeInjectedDeps: false\n",
        ),
        (
            "price/package.json",
            r#"{"name": "price", "version": "1.0.0"}"#,
        ),
        ("price/index.js", "module.exports = 250;"),
        (
            "check.js",
            "require('assert').equal(require('price'), 250);",
        ),
        (".gitignore", "node_modules"),
    ]);
    shop.sh("pnpm install");
    shop.push();
    behaves_as_a_clone(&shop, ("price/index.js", "module.exports = 251;"), None);
}

#[test]
#[ignore = "full: needs bun"]
fn bun() {
    node("bun install");
}

#[test]
#[ignore = "full: needs yarn"]
fn yarn() {
    node("yarn install");
}

#[test]
#[ignore = "full: needs yarn and the npm registry"]
fn yarn_berry() {
    let berry = "npm install --prefix ../berry @yarnpkg/cli-dist; echo \"yarnPath: $(dirname $PWD)/berry/node_modules/@yarnpkg/cli-dist/bin/yarn.js\" > .yarnrc.yml; yarn install --no-immutable";
    behaves_as_a_clone(
        &node_shop(berry, ""),
        ("price.js", "module.exports = 251;"),
        None,
    );
}

/// A `src` layout with an editable install, while the user's own environment is active.
fn python(install: &str) {
    let project = "[project]\nname = 'shop'\nversion = '1'\ndescription = ''\nrequires-python = '>=3.10,<4'\ndependencies = ['six']\n[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'";
    let test = "import shop, six, unittest\nclass T(unittest.TestCase):\n    def test(self): self.assertEqual(shop.PRICE, 250)\n";
    let shop = Shop::new(&[
        ("pyproject.toml", project),
        ("src/shop/__init__.py", "PRICE = 250"),
        ("tests/test_shop.py", test),
        (".gitignore", "__pycache__\n.venv"),
    ]);
    shop.sh(install);
    shop.push();
    let shop = Shop::at(
        shop.with_var("VIRTUAL_ENV", shop.path().join(".venv"))
            .with_var("PYTHONPATH", shop.path().join("src")),
    );
    behaves_as_a_clone(
        &shop,
        ("src/shop/__init__.py", "PRICE = 251"),
        Some(".venv/lib/*/site-packages/six.py"),
    );
}

#[test]
#[ignore = "full: needs uv"]
fn uv() {
    python("uv sync");
}

#[test]
#[ignore = "full: needs poetry"]
fn poetry() {
    python("poetry lock");
}

#[test]
#[ignore = "full: needs Python and PyPI"]
fn pip() {
    python("true");
}

#[test]
#[ignore = "full: needs Python"]
fn an_editable_install_in_the_users_own_python_does_not_stand_in_for_the_task() {
    let shop = Shop::new(&[
        ("pyproject.toml", "[project]\nname = 'shop'\nversion = '1'"),
        ("src/shop/__init__.py", "PRICE = 250"),
        (".gitignore", "__pycache__"),
    ])
    .with_setup("");
    shop.sh(r#"site=$(python3 -m site --user-site); mkdir -p "$site"; echo "$PWD/src" > "$site/shop.pth""#);
    let task = shop.prepare("a");
    task.write("src/shop/__init__.py", "PRICE = 251");
    let ran = task.check("python3 -c 'import shop; print(shop.PRICE)'");
    assert_eq!(ran.success().stdout, "251\n");
}

#[test]
#[ignore = "full: needs go"]
fn go() {
    let test = "package shop\nimport \"testing\"\nfunc TestPrice(t *testing.T) { if Price != 250 { t.Fail() } }";
    let shop = Shop::new(&[
        ("go.mod", "module shop\ngo 1.21"),
        ("shop.go", "package shop\nconst Price = 250"),
        ("shop_test.go", test),
    ]);
    behaves_as_a_clone(&shop, ("shop.go", "package shop\nconst Price = 251"), None);
}

#[test]
fn a_copied_workspace_links_to_its_own_packages() {
    let mut shop = Shop::new(&[
        ("package.json", r#"{"workspaces": ["packages/*"]}"#),
        (
            "packages/price/package.json",
            r#"{"name": "price", "version": "1.0.0"}"#,
        ),
        ("packages/price/index.js", "module.exports = 250;"),
        (
            "packages/app/package.json",
            r#"{"name": "app", "dependencies": {"price": "*"}, "scripts": {"test": "node check.js"}}"#,
        ),
        (
            "packages/app/check.js",
            "require('assert').equal(require('price'), 250);",
        ),
        (".gitignore", "node_modules"),
    ]);
    shop.sh(NPM_INSTALL);
    shop.push();
    shop.recipe.project = "packages/app".into();
    behaves_as_a_clone(
        &shop,
        ("packages/price/index.js", "module.exports = 251;"),
        None,
    );
}
