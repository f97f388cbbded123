//! `qa`.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ibni_testkit::{Folder, Ran, eventually};
use serde_json::{Value, json};

use crate::support::{Ibni, order_desk, signal, text, world};

const PALE: &str = "<p id=note style='color: #aaa'>Prices include tax.</p>";
const WIDE: &str = "<div id=banner style='width: 600px'>Free delivery</div>";

/// One browser fills the machine, so these tests take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn page(body: &str) -> String {
    format!(
        "<!doctype html><html lang=en><title>Shop</title><meta name=viewport content='width=device-width'><main><h1>Shop</h1>{body}</main>"
    )
}

fn site(settings: Value) -> Folder {
    let front = page(&format!("{PALE}<p>Read <a href=about>about</a> us.</p>"));
    let files = [
        (".mexxi.json", &*settings.to_string()),
        ("index.html", &front),
        ("about/index.html", &page("")),
        ("README.md", "Shop\n"),
    ];
    world().project("shop", &files)
}

/// `page check new` for each blocker and major.
fn serious(run: &Value) -> Vec<String> {
    let findings = run["findings"].as_array().unwrap().iter();
    let serious = findings
        .filter(|finding| finding["severity"] == "major" || finding["severity"] == "blocker");
    serious
        .map(|finding| {
            format!(
                "{} {} {}",
                text(&finding["page"]),
                text(&finding["check"]),
                finding["new"]
            )
        })
        .collect()
}

#[test]
fn a_new_fault_closes_the_gate_and_an_old_one_does_not() {
    let _turn = turn();
    let task = site(json!({"verify": "true"})).task("banner");
    task.write("README.md", "A shop\n");
    assert_eq!(task.step("qa"), "not_needed");

    task.write("about/index.html", page(WIDE));
    assert_eq!(task.step("qa"), "missing");
    let run = task.json(&["qa"], 1);
    assert_eq!(
        serious(&run),
        ["/about overflow true", "/ accessibility false"]
    );
    assert_eq!(run["findings"][0]["viewports"], json!(["phone"]));
    assert_eq!(run["findings"][0]["selector"], "#banner");
    assert!(Path::new(&text(&run["screenshots"][5]["file"])).is_file());
    assert!(
        run["summary"]
            .to_string()
            .contains("major overflow on /about at phone: #banner")
    );
    assert_eq!(
        (&run["labels"], &run["cleanup"]["stopped"]),
        (&json!([]), &json!(0))
    );
    assert_eq!(task.step("qa"), "failed");

    task.json(&["qa", "--page", "/"], 0);
    assert_eq!(task.step("qa"), "failed");

    task.write("about/index.html", page("<p>Free delivery</p>"));
    let run = task.json(&["qa"], 0);
    assert_eq!(
        run["headline"],
        "0 blocking, 0 minor, 1 old; 3 of 6 views changed"
    );
    assert_eq!(run["labels"], json!(["the base's results were reused"]));
    assert_eq!(task.step("qa"), "passed");
}

#[test]
fn a_branch_cannot_narrow_what_is_checked() {
    let _turn = turn();
    let project = world().project(
        "shop",
        &[("index.html", &page("")), ("other.html", &page(""))],
    );
    let task = project.task("narrow");
    task.write(
        ".mexxi.json",
        r#"{"qa": {"pages": ["/other.html"], "paths": ["nothing/**"]}}"#,
    );
    task.write("index.html", page(PALE));
    assert_eq!(task.step("qa"), "missing");
    task.json(&["qa", "--base"], 0);
    assert_eq!(task.step("qa"), "missing");

    let run = task.json(&["qa"], 1);
    assert_eq!(serious(&run), ["/ accessibility true"]);
    assert_eq!(run["labels"], json!(["the base's results were reused"]));
}

#[test]
fn the_example_passes_with_its_services_and_flow() {
    let _turn = turn();
    let run = order_desk().json(&["qa"], 0);
    assert_eq!(run["findings"], json!([]));
    assert_eq!(run["screenshots"].as_array().unwrap().len(), 8);
}

#[test]
fn a_start_script_is_an_app_whose_base_may_be_broken() {
    let _turn = turn();
    let files = [
        (
            "package.json",
            r#"{"scripts": {"start": "node server.js"}}"#,
        ),
        (".mexxi.json", r#"{"setup": "true"}"#),
        ("server.js", "throw new Error('no database')"),
    ];
    let task = world().project("api", &files).task("start");
    let run = task.json(&["qa"], 3);
    assert!(run["summary"].to_string().contains("no database"), "{run}");

    let body = json!(page(PALE));
    task.write("server.js", format!("require('http').createServer((_, out) => out.setHeader('content-type', 'text/html').end({body})).listen(process.env.PORT)"));
    assert_eq!(task.step("qa"), "not_needed");
    let run = task.json(&["qa"], 1);
    assert_eq!(serious(&run), ["/ accessibility true"]);
    assert!(text(&run["labels"][0]).starts_with("the base could not be checked"));
}

/// A task whose app, like its base, runs `handle` before it answers.
fn task_served_after(handle: &str) -> Folder {
    let server = format!(
        "const started = Date.now(), answer = out => out.setHeader('content-type', 'text/html').end({});
        require('http').createServer((request, out) => {{ {handle} }}).listen(process.env.PORT)",
        json!(page(PALE))
    );
    let files = [
        (
            "package.json",
            r#"{"scripts": {"start": "node server.js"}}"#,
        ),
        (".mexxi.json", r#"{"setup": "true"}"#),
        ("server.js", &server),
        ("is-base", ""),
    ];
    let task = world().project("shop", &files).task("change");
    task.sh("rm is-base");
    task
}

#[test]
#[ignore = "full: waits longer than a running app is given"]
fn a_base_that_is_slow_to_compile_still_excuses_its_faults() {
    let task = task_served_after(
        "setTimeout(answer, require('fs').existsSync('is-base') ? started + 40000 - Date.now() : 0, out)",
    );
    assert_eq!(serious(&task.json(&["qa"], 0)), ["/ accessibility false"]);
}

#[test]
fn a_page_that_the_base_did_not_show_is_named() {
    let _turn = turn();
    let task =
        task_served_after("require('fs').existsSync('is-base') ? out.destroy() : answer(out)");
    let run = task.json(&["qa"], 1);
    assert_eq!(
        run["labels"],
        json!(["the base did not show /, so findings there count as new"])
    );
}

#[test]
fn without_a_browser_the_step_is_not_passed() {
    let task = site(json!({"verify": "true"})).task("blind");
    task.write("index.html", page(""));
    let ran = Ran::of(
        task.ibni_command(&["qa", "--json"])
            .env("IBNI_BROWSER", "/absent/chrome"),
    );
    assert!(text(&ran.exits(3).json()["headline"]).contains("apt install chromium-headless-shell"));
    assert_ne!(task.step("qa"), "passed");
    assert_eq!(
        task.json(&["qa", "localhost:3000"], 2)["error"]["code"],
        "bad_url"
    );
    assert_eq!(
        task.json(&["qa", "--page", "//elsewhere"], 2)["error"]["code"],
        "bad_page"
    );
    assert_eq!(
        world().project("tool", &[("main.c", "")]).json(&["qa"], 2)["error"]["code"],
        "no_app"
    );
}

#[test]
fn urls_need_no_repository_and_hidden_files_are_not_served() {
    let _turn = turn();
    let folder = world().folder("loose");
    folder.write("www/wide page.html", page(WIDE));
    folder.write("www/.env", "KEY=1");
    folder.write("outside.html", page(""));
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let mut server = folder
        .ibni_command(&["serve-files", "www"])
        .env("PORT", address.port().to_string())
        .spawn()
        .unwrap();
    eventually("the server", || TcpStream::connect(address).ok());
    let urls =
        ["wide page", ".env", "..%2foutside.html"].map(|path| format!("http://{address}/{path}"));
    let ran = folder.ibni(&["qa", "--json", &urls[0], &urls[1], &urls[2]]);
    server.kill().unwrap();
    server.wait().unwrap();

    let run = ran.exits(1).json();
    assert_eq!(
        serious(&run),
        [
            "/..%2foutside.html render true",
            "/.env render true",
            "/wide%20page overflow true"
        ]
    );
    assert_eq!(run["whole"], false);
}

#[test]
fn the_browser_ends_with_a_killed_worker() {
    let _turn = turn();
    let folder = world().folder("loose");
    folder.write("note", "");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let run = folder.json(
        &[
            "qa",
            "--detach",
            &format!("http://{}/", silent.local_addr().unwrap()),
        ],
        0,
    );
    let _request = silent.accept().unwrap();
    let runs = folder.world().path("state/runs");
    assert!(!ibni_process::processes_using(&runs).is_empty());

    signal(
        "KILL",
        &folder.json(&["runs", "show", &text(&run["id"])], 0)["worker"],
    );
    eventually("the browser to exit", || {
        ibni_process::processes_using(&runs)
            .is_empty()
            .then_some(())
    });
}

#[test]
#[ignore = "full: needs Vite and Next.js from the registry"]
fn development_servers_are_detected() {
    let _turn = turn();
    let vite = (
        "vite",
        "vite --port 3000",
        [
            (
                "index.html",
                page("<script type=module src=/main.js></script>"),
            ),
            ("main.js", String::new()),
        ],
    );
    let layout = "export const metadata = { title: 'Shop' }; export default ({ children }) => <html lang='en'><body>{children}</body></html>";
    let next = (
        "next react react-dom",
        "next dev",
        [
            ("app/layout.js", layout.into()),
            (
                "app/page.js",
                "export default () => <main><h1>Shop</h1></main>".into(),
            ),
        ],
    );
    for (packages, script, files) in [vite, next] {
        let manifest = json!({"private": true, "scripts": {"dev": script}}).to_string();
        let project = world().project(
            "app",
            &[
                ("package.json", &manifest),
                (".gitignore", "node_modules\n.next\n"),
                (files[0].0, &files[0].1),
                (files[1].0, &files[1].1),
            ],
        );
        project.sh(&format!("npm install --package-lock-only {packages}"));
        project.commit("Add the framework");
        project.git(&["push", "--quiet", "origin", "main"]);
        assert_eq!(serious(&project.json(&["qa"], 0)), [""; 0]);

        project.write(files[1].0, "import './absent.js'");
        assert_eq!(project.step("qa"), "stale");
        assert_eq!(serious(&project.json(&["qa"], 1))[0], "/ render true");
    }
}
