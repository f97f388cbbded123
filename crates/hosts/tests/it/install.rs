use std::path::Path;

use ibni_hosts::HostId;
use ibni_hosts::install::{Action, Edit, InstallError, Place, install, is_hooked, uninstall};
use ibni_process::Env;
use ibni_testkit::{Folder, World};
use serde_json::{Value, json};

type Plan = fn(HostId, &Place<'_>) -> Result<Vec<Edit>, InstallError>;

pub(crate) fn at<T>(shop: &Folder, user: bool, then: impl FnOnce(&Place<'_>) -> T) -> T {
    let env: Env = shop.world().vars().collect();
    then(&Place {
        project: (!user).then(|| shop.path()),
        worktrees: &shop.world().path("home/state/tasks"),
        runs: &shop.world().path("home/state/runs"),
        env: &env,
    })
}

pub(crate) fn apply(plan: Plan, host: HostId, shop: &Folder, user: bool) -> Vec<Action> {
    let edits = at(shop, user, |place| plan(host, place)).unwrap();
    edits.iter().for_each(|edit| edit.apply().unwrap());
    edits.iter().map(|edit| edit.action).collect()
}

fn json_in(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

#[test]
fn an_install_can_be_repeated_and_leaves_no_trace_when_undone() {
    for (host, user) in HostId::ALL
        .into_iter()
        .flat_map(|host| [(host, false), (host, true)])
    {
        let shop = World::new().folder("shop");
        let listing = || shop.sh("find .. | sort");
        let hooked = || at(&shop, false, |place| is_hooked(host, place));
        let before = listing();
        assert!(
            apply(install, host, &shop, user)
                .iter()
                .all(|it| *it == Action::Create)
        );
        assert!(hooked());
        assert_eq!(shop.sh("ls -A").is_empty(), user);
        assert!(
            apply(install, host, &shop, user)
                .iter()
                .all(|it| *it == Action::Unchanged)
        );
        apply(uninstall, host, &shop, user);
        assert!(!hooked());
        assert_eq!(listing(), before);
    }
}

#[test]
fn the_users_settings_are_kept() {
    let shop = World::new().folder("shop");
    let theirs = json!({ "type": "command", "command": "./lint" });
    let older = json!({ "type": "command", "command": "ibni hook --host claude" });
    let with = |handlers| json!({ "model": "opus", "permissions": { "allow": ["Read"] }, "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": handlers }] } });
    let saved = format!("\u{feff}{:#}", with(json!([theirs, older]))).replace('\n', "\r\n");
    shop.write("dotfiles.json", saved)
        .sh("chmod 600 dotfiles.json; mkdir .claude; ln -s ../dotfiles.json .claude/settings.json");
    let config = "# Mine\n[sandbox_workspace_write]\nwritable_roots = [\"/data\"] # Big\n";
    shop.write(".codex/config.toml", config);

    apply(install, HostId::Claude, &shop, false);
    apply(install, HostId::Codex, &shop, false);
    let settings = json_in(&shop, "dotfiles.json");
    assert_eq!(settings["hooks"]["PreToolUse"][0]["hooks"], json!([theirs]));
    assert_eq!(
        settings["permissions"]["additionalDirectories"],
        json!(["~/state/tasks"])
    );
    assert!(
        shop.read(".codex/config.toml")
            .contains(r#"["/data", "~/state/tasks"] # Big"#)
    );
    assert!(shop.sh("ls -l dotfiles.json").starts_with("-rw-------"));

    apply(uninstall, HostId::Claude, &shop, false);
    apply(uninstall, HostId::Codex, &shop, false);
    assert_eq!(
        json_in(&shop, ".claude/settings.json"),
        with(json!([theirs]))
    );
    assert_eq!(shop.read(".codex/config.toml"), config);
}

#[test]
fn a_file_that_the_user_wrote_or_edited_is_never_replaced_or_removed() {
    let shop = World::new().folder("shop");
    let (agent, skill) = (
        ".claude/agents/code-reviewer.md",
        ".claude/skills/wettaq/SKILL.md",
    );
    shop.write(agent, "Mine\n");
    apply(install, HostId::Claude, &shop, false);
    let edited = shop.read(skill).replace("three rounds", "two rounds");
    shop.write(skill, &edited);
    for plan in [install, uninstall] {
        let actions = apply(plan, HostId::Claude, &shop, false);
        assert_eq!(actions.iter().filter(|it| **it == Action::Kept).count(), 2);
        assert_eq!(
            (shop.read(agent), shop.read(skill)),
            ("Mine\n".into(), edited.clone())
        );
    }
}

#[test]
fn settings_in_the_wrong_form_are_named() {
    for (host, file, text, why) in [
        (HostId::Claude, ".claude/settings.json", "{\n,", "line 2"),
        (
            HostId::Claude,
            ".claude/settings.json",
            "[]",
            "expected a map",
        ),
        (
            HostId::Codex,
            ".codex/hooks.json",
            r#"{"hooks": {"Stop": 1}}"#,
            "`hooks.Stop` is not a list",
        ),
        (HostId::Codex, ".codex/config.toml", "model =", "line 1"),
    ] {
        let shop = World::new().folder("shop");
        shop.write(file, text);
        let error = at(&shop, false, |place| install(host, place))
            .unwrap_err()
            .to_string();
        assert!(error.contains(file) && error.contains(why), "{error}");
    }
}

#[test]
fn the_plugin_has_the_same_hooks_and_version_as_an_install() {
    let shop = World::new().folder("shop");
    apply(install, HostId::Claude, &shop, false);
    let plugin = shop
        .world()
        .folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("plugin"));
    assert_eq!(
        json_in(&plugin, "hooks/hooks.json")["hooks"],
        json_in(&shop, ".claude/settings.json")["hooks"]
    );
    assert_eq!(
        json_in(&plugin, ".claude-plugin/plugin.json")["version"],
        env!("CARGO_PKG_VERSION")
    );
}
