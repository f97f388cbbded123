//! The viewer, and what only a person may do.

mod acts;
mod browser;
mod doors;
mod pages;

use std::io::{Read, Write};
use std::net::TcpStream;

use ibni_testkit::Folder;
use serde_json::json;

use crate::support::{Ibni, machine, text, world};

/// A test name that would run a script if it were not kept as text.
const HOSTILE: &str = "<img src=x onerror=\"document.title='taken'\">";

/// A task whose unit suite has a failing test, and notes in the world's `ran` that it ran.
fn failing_task() -> Folder {
    let test = format!(
        "const {{ test }} = require('node:test');\nconst assert = require('node:assert');\nconst price = require('./price.js');\n\
         require('fs').writeFileSync(process.env.HOME + '/../ran', price + '\\n');\n\
         test({}, () => console.log('</div><script>document.title = 1</script>'));\n\
         test('costs 250', () => {{\n  assert.strictEqual(price, 250);\n}});\n",
        json!(HOSTILE),
    );
    let settings = json!({ "verify": "true", "tests": { "unit": { "run": "node --test", "required": true } } }).to_string();
    let shop = world().project(
        "shop",
        &[
            (".mexxi.json", &settings),
            ("price.js", "module.exports = 250;\n"),
            ("price.test.js", &test),
        ],
    );
    let task = shop.green_task("price");
    task.write("price.js", "module.exports = 300;\n");
    task
}

fn ask_first(task: &Folder) {
    machine(task.world(), json!({ "approval": "ask" }));
}

/// The link to a page, which starts the viewer. It stops by itself when the world is deleted.
fn link(folder: &Folder, args: &[&str]) -> String {
    text(&folder.json(&[&["open"], args].concat(), 0)["url"])
}

/// The whole answer to a request that is sent exactly as given. A body makes it a POST.
pub(crate) fn http(url: &str, headers: &[&str], body: Option<&str>) -> String {
    let (host, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let mut lines = vec![
        format!(
            "{} /{path} HTTP/1.1",
            if body.is_some() { "POST" } else { "GET" }
        ),
        "Connection: close".into(),
    ];
    lines.extend(headers.iter().map(|header| header.to_string()));
    if !headers.iter().any(|header| header.starts_with("Host:")) {
        lines.push(format!("Host: {host}"));
    }
    let body = body.unwrap_or_default();
    let mut stream = TcpStream::connect(host).unwrap();
    write!(
        stream,
        "{}\r\nContent-Length: {}\r\n\r\n{body}",
        lines.join("\r\n"),
        body.len()
    )
    .unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    String::from_utf8_lossy(&answer).into_owned()
}

fn status_of(answer: &str) -> u16 {
    answer[9..12].parse().unwrap()
}

/// `http://127.0.0.1:PORT` and `http://127.0.0.1:PORT/TOKEN`.
fn origin_and_root(url: &str) -> (String, String) {
    let parts: Vec<_> = url.split('/').collect();
    (parts[..3].join("/"), parts[..4].join("/"))
}
