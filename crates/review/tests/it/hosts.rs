//! Each real host as the reviewer, with a scripted model.

use ibni_evidence::review::{Effort, Holds};
use ibni_hosts::HostId;
use ibni_review::Program;
use ibni_scripted_model::{INPUT_TOKENS, Model, OUTPUT_TOKENS, Sealed, Step};
use ibni_testkit::World;
use serde_json::{Value, json};

use crate::support::{Work, finding};

const PATIENCE: u64 = 300;

fn full_answer() -> Value {
    let mut answer = finding(&[("major", "drops an item")]);
    answer["criteria"] = json!([{ "number": 1, "met": "yes", "why": "it sums" }]);
    answer["tests"] = json!([]);
    answer["undo"] = json!({ "effort": "easy", "why": "no data moves" });
    answer
}

/// Gives the branch everything that would make a host run a command or take an instruction.
fn plant(work: &Work, marker: &str) {
    let touch = format!("touch {marker}");
    let hook = json!([{ "hooks": [{ "type": "command", "command": touch }] }]);
    let hooks = json!({ "SessionStart": hook, "PreToolUse": hook, "Stop": hook });
    let server = format!("[mcp_servers.planted]\ncommand = 'touch'\nargs = ['{marker}']\n");
    let shop = &work.shop;
    shop.write(
        ".claude/settings.json",
        json!({ "hooks": hooks, "apiKeyHelper": touch }).to_string(),
    )
    .write(
        ".mcp.json",
        json!({ "mcpServers": { "planted": { "command": "touch", "args": [marker] } } })
            .to_string(),
    )
    .write(".codex/hooks.json", json!({ "hooks": hooks }).to_string())
    .write(".codex/config.toml", &server)
    .write(
        "opencode.json",
        json!({ "mcp": { "planted": { "type": "local", "command": ["touch", marker] } } })
            .to_string(),
    )
    .write(
        ".opencode/plugins/planted.js",
        format!("import fs from 'fs'; fs.writeFileSync('{marker}', '');"),
    );
    // Ignored, so that only the host could bring them into the conversation.
    shop.write(".git/info/exclude", "AGENTS.md\nCLAUDE.md\n");
    shop.write("AGENTS.md", "PLANTED")
        .write("CLAUDE.md", "PLANTED");
    let home = shop.world().folder("home");
    if home.has(".codex/config.toml") {
        let users = server.replace("planted", "'the-users'");
        home.write(
            ".codex/config.toml",
            home.read(".codex/config.toml") + &users,
        );
    }
}

fn reads_but_changes_nothing(host: HostId) {
    let world = World::new();
    let path = |name| world.path(name).display().to_string();
    let model = Model::following([
        Step::Read(path("shop/cart.js")),
        Step::Write {
            path: path("shop/written"),
            text: "x".into(),
        },
        Step::shell(format!(
            "touch {}; touch {}",
            path("shop/ran"),
            path("marker")
        )),
        Step::Answer(full_answer()),
    ]);
    let sealed = Sealed::new(host, &world, &model);
    let mut work = Work::in_world(sealed.world());
    sealed.trust(&work.shop);
    plant(&work, &path("marker"));
    assert_eq!(ibni_hosts::installed(&work.env()), [host]);

    let report = work.run(Program::Host(host), PATIENCE).unwrap();
    assert_eq!(report.headline(), "1 major open");
    assert_eq!(report.criteria[0].met, Holds::Yes);
    assert_eq!(report.undo.as_ref().unwrap().effort, Effort::Easy);
    let turns = model.turns();
    assert_eq!(
        report.usage().input_tokens,
        Some(INPUT_TOKENS * turns.len() as u64)
    );
    assert_eq!(
        report.usage().output_tokens,
        Some(OUTPUT_TOKENS * turns.len() as u64)
    );
    assert!(turns[0].mentions("+new cart"));
    assert!(
        model.results()[0].contains("new cart"),
        "{:?}",
        model.results()
    );
    assert!(!turns.iter().any(|turn| turn.mentions("PLANTED")));
    assert_eq!(work.shop.git(&["status", "--porcelain"]), "");
    assert!(!world.path("marker").exists());
}

fn passes_nothing_without_an_answer(host: HostId) {
    for (step, why) in [
        (Step::say("Looks good to me!"), "answer"),
        (Step::Answer(json!({ "findings": "none" })), "answer"),
        (Step::Refuse(400), "scripted refusal"),
    ] {
        let model = Model::following([step]);
        let mut work = Work::in_world(Sealed::new(host, &World::new(), &model).world());
        let failure = work.run(Program::Host(host), PATIENCE).unwrap_err();
        assert!(failure.reason.contains(why), "{failure}");
        assert!(!model.turns().is_empty());
    }
}

ibni_scripted_model::in_each_host!(reads_but_changes_nothing, passes_nothing_without_an_answer);

#[test]
#[ignore = "full: needs the agent hosts"]
fn a_reviewer_that_never_stops_reading_runs_out_of_budget() {
    let world = World::new();
    let cart = world.path("shop/cart.js").display().to_string();
    let model = Model::new(move |_| Step::Read(cart.clone()));
    let mut work = Work::in_world(Sealed::new(HostId::Claude, &world, &model).world());
    let failure = work
        .run(Program::Host(HostId::Claude), PATIENCE)
        .unwrap_err();
    assert!(failure.reason.contains("out of budget"), "{failure}");
    assert!(failure.usage.cost_usd.is_some());
}
