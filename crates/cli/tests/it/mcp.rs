//! `ibni mcp`, spoken to line by line, and by the official client.

mod follow_up;

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use ibni_testkit::{Folder, Ran, eventually, is_running};
use serde_json::{Value, json};

use crate::support::{IBNI, Ibni, PRICE_CHECK, order_desk, shop, text};

/// Says that it has started, then waits for a file beside the state folder.
const HELD: &str =
    r#"echo $$ > "$HOME/../started"; until test -e "$HOME/../go"; do sleep 0.1; done"#;

struct Client {
    server: Child,
    lines: Lines<BufReader<ChildStdout>>,
    sent: u64,
    /// Those that came while another was awaited.
    answers: HashMap<u64, Value>,
}

impl Client {
    fn start(folder: &Folder) -> Self {
        let mut server = folder
            .ibni_command(&["mcp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let mut client = Self {
            server,
            lines,
            sent: 0,
            answers: HashMap::new(),
        };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(
            client.ask("initialize", hello)["result"]["protocolVersion"],
            "2025-11-25"
        );
        client.write(json!({"method": "notifications/initialized"}));
        client
    }

    fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn send(&mut self, method: &str, params: Value) -> u64 {
        self.sent += 1;
        self.write(json!({"id": self.sent, "method": method, "params": params}));
        self.sent
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer_to(id)
    }

    fn answer_to(&mut self, id: u64) -> Value {
        while !self.answers.contains_key(&id) {
            let message: Value =
                serde_json::from_str(&self.lines.next().unwrap().unwrap()).unwrap();
            self.answers
                .extend(message["id"].as_u64().map(|id| (id, message)));
        }
        self.answers.remove(&id).unwrap()
    }

    fn call(&mut self, name: &str, arguments: Value) -> Value {
        let mut result =
            self.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take();
        assert_eq!(
            result["isError"],
            result["structuredContent"]["error"].is_object(),
            "{result}"
        );
        result["structuredContent"].take()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        let _ = self.server.wait();
    }
}

#[test]
fn no_tool_does_what_belongs_to_a_person() {
    let shop = shop(PRICE_CHECK);
    let mut client = Client::start(&shop);
    let listed = client.ask("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(
        tools
            .iter()
            .all(|tool| !text(&tool["description"]).is_empty())
    );
    let names: Vec<_> = tools.iter().map(|tool| text(&tool["name"])).collect();
    assert_eq!(
        names.join(" "),
        "prepare list status done verify tests prove qa check decline_finding publish \
         ci_wait sync resume run log cancel screenshot open"
    );
    assert_eq!(
        client.ask("tools/call", json!({"name": "waive"}))["error"]["code"],
        -32602
    );
}

#[test]
fn a_bad_call_is_told_its_fix_and_the_server_goes_on() {
    let shop = shop(PRICE_CHECK);
    let mut client = Client::start(&shop);
    for (tool, arguments, says) in [
        ("status", json!({"taks": "price"}), "`status` takes"),
        ("status", json!({"task": "absent"}), "unknown_task"),
        ("prepare", json!({}), "missing field `name`"),
        ("check", json!({"only": ["lint"]}), "verify"),
        ("verify", json!({"wait": 601}), "600 seconds"),
        ("log", json!({"id": "r0"}), "unknown_run"),
    ] {
        let error = client.call(tool, arguments)["error"].to_string();
        assert!(error.contains(says), "{tool}: {error}");
    }
    assert_eq!(client.call("status", json!({})), shop.json(&["status"], 0));
}

#[test]
fn a_wait_is_bounded_and_the_run_outlives_the_server() {
    let shop = shop(HELD);
    let mut client = Client::start(&shop);
    let run = client.call("verify", json!({"wait": 0}));
    assert_ne!(run["state"], "finished");
    client.send(
        "tools/call",
        json!({"name": "run", "arguments": {"id": run["id"]}}),
    );
    shop.awaited("started");
    assert_eq!(
        client.call("status", json!({}))["gate"]["steps"]["verify"]["state"],
        "running"
    );
    drop(client);
    shop.world().folder("").write("go", "");
    assert_eq!(
        Client::start(&shop).call("run", json!({"id": run["id"]}))["outcome"],
        "passed"
    );
}

#[test]
fn cancelling_a_call_cancels_its_run() {
    let shop = shop(HELD);
    let mut client = Client::start(&shop);
    let id = client.send("tools/call", json!({"name": "verify"}));
    let pid = shop.awaited("started");
    client.write(json!({"method": "notifications/cancelled", "params": {"requestId": id}}));
    eventually("the run to be cancelled", || {
        (shop.json(&["runs", "list"], 0)["runs"][0]["outcome"] == "cancelled").then_some(())
    });
    assert!(!is_running(&pid));
}

#[test]
fn a_long_log_is_read_a_page_at_a_time() {
    let shop = shop("seq -f 'é %g' 9000; exit 1");
    let mut client = Client::start(&shop);
    let run = client.call("verify", json!({}));
    assert_eq!(run["outcome"], "failed");
    let last = client.call("log", json!({"id": run["id"]}));
    assert!(text(&last["log"]).contains("é 9000") && text(&last["log"]).len() <= 16_000);
    let (mut log, mut from) = (String::new(), json!(0));
    while from != last["length"] {
        let mut page = client.call("log", json!({"id": run["id"], "from": from}));
        log += &text(&page["log"]);
        from = page["to"].take();
    }
    assert_eq!(
        log.matches("é ").count() - usize::from(log.contains("seq")),
        9000
    );
}

#[test]
#[ignore = "full: needs the official MCP client"]
fn the_official_client_drives_a_whole_task_in_both_revisions() {
    let packages = std::env::var("IBNI_TEST_MCP")
        .expect("IBNI_TEST_MCP must name the npm prefix that holds the client");
    let driver = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/mcp-task.mjs");
    for revision in ["2025-11-25", "2026-07-28"] {
        let desk = order_desk();
        let ran = Ran::of(
            desk.command("node")
                .args([driver, &packages, IBNI, revision]),
        );
        let published = ran.success().json();
        assert_eq!(
            desk.pushed("agent/discount"),
            Some(text(&published["commit"]))
        );
        assert!(text(&published["body"]).contains("ten notebooks cost a tenth less"));
    }
}
