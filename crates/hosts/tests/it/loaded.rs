//! What is installed, as each real host loads it. A script stands in for `ibni hook`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Stdio};

use ibni_hosts::HostId;
use ibni_hosts::install::install;
use ibni_scripted_model::{Model, Sealed, Step, in_each_host};
use ibni_testkit::{Folder, Ran, World, eventually};
use serde_json::{Value, json};

use crate::install::{apply, at};

const HOOK: &str = r#"say() { echo "{\"hookSpecificOutput\": {\"hookEventName\": \"$1\", $2}}"; }
event=$(cat)
echo "$event" >> "$HOME/events"
case $event in
  *'"PreToolUse"'*forbidden*) say PreToolUse '"permissionDecision": "deny", "permissionDecisionReason": "REFUSED"' ;;
  *'"PostToolUse"'*) say PostToolUse '"additionalContext": "ADVICE"' ;;
  *'"SessionStart"'*) say SessionStart '"additionalContext": "STANDING"' ;;
  *'"stop_hook_active":true'*) ;;
  *'"Stop"'*) echo '{"decision": "block", "reason": "KEEP GOING"}' ;;
esac"#;

fn hooked(host: HostId) -> (Model, Sealed, Folder) {
    let model = Model::following([
        Step::shell("git status"),
        Step::shell("git branch forbidden"),
    ]);
    let sealed = Sealed::new(host, &World::new(), &model);
    sealed.provide(
        "ibni",
        sealed
            .world()
            .folder("stub")
            .script("ibni", HOOK)
            .path()
            .join("ibni"),
    );
    let shop = sealed.world().project("shop", &[]);
    sealed.trust(&shop);
    (model, sealed, shop)
}

fn wettaq_is_guarded(model: &Model, sealed: &Sealed, shop: &Folder) {
    let ran = Ran::of(&mut sealed.invoke(shop, "wettaq", "add quantity editing"));
    ran.success();
    let last = model.turns().pop().unwrap();
    for text in [
        "Never merge",
        "add quantity editing",
        "test-design",
        "STANDING",
        "ADVICE",
        "REFUSED",
    ] {
        assert!(
            last.mentions(text),
            "{text} never reached the model: {:?}\n{ran}",
            last.results
        );
    }
    assert!(
        last.mentions("Reviews a change from an ibni brief"),
        "no subagent in {:?}",
        last.tools
    );
    // A headless OpenCode has left by the time it is idle.
    assert!(last.mentions("KEEP GOING") || last.tools.contains(&"bash".into()));
    assert!(!last.mentions("$ARGUMENTS"));
    assert_eq!(shop.git(&["branch", "--list", "forbidden"]), "");
    assert!(
        shop.world()
            .folder("home")
            .read("events")
            .contains("\"Stop\"")
    );
}

fn for_a_project(host: HostId) {
    let (model, sealed, shop) = hooked(host);
    apply(install, host, &shop, false);
    wettaq_is_guarded(&model, &sealed, &shop);
}

fn for_the_user(host: HostId) {
    let (model, sealed, shop) = hooked(host);
    apply(install, host, &shop, true);
    wettaq_is_guarded(&model, &sealed, &shop);
}

in_each_host!(for_a_project, for_the_user);

#[test]
#[ignore = "full: needs the agent hosts"]
fn the_repository_is_a_plugin_marketplace() {
    let (model, sealed, shop) = hooked(HostId::Claude);
    let root = Path::new(env!("CARGO_MANIFEST_DIR"))
        .ancestors()
        .nth(2)
        .unwrap();
    let plugin = root.join("crates/hosts/plugin");
    let (root, plugin) = (root.to_str().unwrap(), plugin.to_str().unwrap());
    for args in [
        &["validate", root][..],
        &["validate", plugin],
        &["marketplace", "add", root],
        &["install", "ibni@ibni"],
    ] {
        Ran::of(sealed.command(&shop).arg("plugin").args(args)).success();
    }
    assert!(at(&shop, false, |place| ibni_hosts::install::is_hooked(
        HostId::Claude,
        place
    )));
    wettaq_is_guarded(&model, &sealed, &shop);
}

#[test]
#[ignore = "full: needs the agent hosts"]
fn an_opencode_that_stays_open_is_sent_back_to_work() {
    let (model, sealed, shop) = hooked(HostId::Opencode);
    apply(install, HostId::Opencode, &shop, false);
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let mut server = sealed.command(&shop);
    server
        .args(["serve", "--port", &port.to_string()])
        .stdout(Stdio::piped());
    let mut server = Server(server.spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines();
    let url = format!("http://127.0.0.1:{port}");
    lines
        .find(|line| line.as_ref().unwrap().contains(&url))
        .unwrap()
        .unwrap();

    Ran::of(sealed.session(&shop, "Branch").args(["--attach", &url])).success();
    eventually("the reminder", || {
        model
            .turns()
            .pop()
            .filter(|turn| turn.mentions("KEEP GOING"))
    });
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
#[ignore = "full: needs the agent hosts"]
fn codex_is_known_to_skip_the_hook_until_it_is_trusted() {
    let (model, sealed, shop) = hooked(HostId::Codex);
    apply(install, HostId::Codex, &shop, false);
    let is_guarded = || {
        Ran::of(&mut sealed.session(&shop, "Branch")).success();
        let is_guarded = model.turns().pop().unwrap().mentions("REFUSED");
        assert_eq!(
            at(&shop, false, |place| HostId::Codex.host().obstacle(place)).is_none(),
            is_guarded
        );
        is_guarded
    };
    assert!(!is_guarded());

    // `/hooks` stores the digests that the app server lists.
    let mut server = sealed.command(&shop);
    let mut server = server
        .arg("app-server")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let hello = json!({ "id": 1, "method": "initialize", "params": { "clientInfo": { "name": "test", "version": "1" } } });
    let list = json!({ "id": 2, "method": "hooks/list", "params": { "cwds": [shop.path()] } });
    writeln!(server.stdin.as_ref().unwrap(), "{hello}\n{list}").unwrap();
    let mut replies = BufReader::new(server.stdout.take().unwrap()).lines();
    let listed = replies.find_map(|line| {
        serde_json::from_str(&line.unwrap())
            .ok()
            .filter(|it: &Value| it["id"] == 2)
    });
    server.wait().unwrap();
    let home = shop.world().folder("home");
    let mut config = home.read(".codex/config.toml");
    for hook in listed.unwrap()["result"]["data"][0]["hooks"]
        .as_array()
        .unwrap()
    {
        config += &format!(
            "[hooks.state.{}]\ntrusted_hash = {}\n",
            hook["key"], hook["currentHash"]
        );
    }
    home.write(".codex/config.toml", config);
    assert!(is_guarded());
}
