//! A real host that knows only a temporary home and a scripted model.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use ibni_hosts::HostId;
use ibni_testkit::{Folder, World};
use serde_json::json;

use crate::Model;

/// A host, and the world in which its name leads to the copy under test.
pub struct Sealed {
    host: HostId,
    world: World,
}

impl Sealed {
    /// Sets a host up in `world`'s home. It is the only host on the new world's `PATH`.
    pub fn new(host: HostId, world: &World, model: &Model) -> Self {
        let program = packages().join(".bin").join(host.as_str());
        assert!(program.exists(), "{} is missing", program.display());
        let path = path_without_hosts(world);
        symlink(program, world.path(BIN).join(host.as_str())).unwrap();
        let url = model.url();
        let mut world = world.clone().with_var("PATH", path);
        // Whatever a host would send elsewhere goes to the model, which refuses it.
        for proxy in ["HTTP_PROXY", "HTTPS_PROXY"] {
            world = world.with_var(proxy, &url);
        }
        let world = world.with_var("NO_PROXY", "127.0.0.1,localhost,::1");
        let world = match host {
            HostId::Claude => claude(world, &url),
            HostId::Codex => codex(world, &url),
            HostId::Opencode => opencode(world, &url),
        };
        Self { host, world }
    }

    /// The world to run things in.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Gives the answer that a person gives when the host asks whether to trust a project.
    pub fn trust(&self, project: &Folder) {
        let (home, path) = (
            self.world.folder("home"),
            project.path().display().to_string(),
        );
        match self.host {
            HostId::Claude => {
                let state = json!({ "projects": { path: { "hasTrustDialogAccepted": true } } });
                home.write(".claude.json", state.to_string());
            }
            HostId::Codex => {
                let trust = format!("\n[projects.'{path}']\ntrust_level = 'trusted'\n");
                home.write(
                    ".codex/config.toml",
                    home.read(".codex/config.toml") + &trust,
                );
            }
            HostId::Opencode => {}
        }
    }

    /// Puts a program on the world's `PATH`.
    pub fn provide(&self, name: &str, program: impl AsRef<Path>) {
        symlink(program, self.world.path(BIN).join(name)).unwrap();
    }

    /// A session that begins with one of the installed commands. It has the permissions of a
    /// person who has trusted the hooks and lets the agent edit and commit, and no others.
    pub fn invoke(&self, folder: &Folder, name: &str, request: &str) -> Command {
        let (prompt, flags): (_, &[&str]) = match self.host {
            HostId::Claude => (
                format!("/{name} {request}"),
                &[
                    "--permission-mode",
                    "acceptEdits",
                    "--allowedTools",
                    "Bash(git *)",
                ],
            ),
            HostId::Codex => (
                format!("${name} {request}"),
                &[
                    "--sandbox",
                    "workspace-write",
                    "--dangerously-bypass-hook-trust",
                ],
            ),
            HostId::Opencode => (request.to_owned(), &["--command", name]),
        };
        let mut command = self.session(folder, &prompt);
        command.args(flags);
        command
    }

    /// The host's program, to run in a folder.
    pub fn command(&self, folder: &Folder) -> Command {
        let program = self.world.path(BIN).join(self.host.as_str());
        let mut command = self.world.folder(folder.path()).command(program);
        command.env("PWD", folder.path());
        command
    }

    /// A headless session with the host's default permissions. Flags may be added.
    pub fn session(&self, folder: &Folder, prompt: &str) -> Command {
        let mut command = self.command(folder);
        let headless = match self.host {
            HostId::Claude => "--print",
            HostId::Codex => "exec",
            HostId::Opencode => "run",
        };
        command.args([headless, prompt]);
        command
    }
}

const BIN: &str = "sealed-bin";

/// A `PATH` with the world's programs and no agent host, so that no test can start the
/// developer's own.
pub fn path_without_hosts(world: &World) -> OsString {
    let bin = world.folder(BIN);
    let (_, path) = world.vars().find(|(name, _)| name == "PATH").unwrap();
    let mut folders = vec![bin.path().to_owned()];
    for (index, folder) in std::env::split_paths(&path).enumerate() {
        let is_host = |name: &OsString| HostId::ALL.iter().any(|host| name == host.as_str());
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        if !names.iter().any(is_host) {
            folders.push(folder);
            continue;
        }
        let mirror = world.folder(format!("{BIN}-{index}")).path().to_owned();
        for name in names.iter().filter(|name| !is_host(name)) {
            // An earlier call may have made it.
            let _ = symlink(folder.join(name), mirror.join(name));
        }
        folders.push(mirror);
    }
    std::env::join_paths(folders).unwrap()
}

fn packages() -> PathBuf {
    let prefix = std::env::var_os("IBNI_TEST_HOSTS")
        .expect("IBNI_TEST_HOSTS must name the npm prefix that holds the hosts");
    PathBuf::from(prefix).join("node_modules")
}

fn claude(world: World, url: &str) -> World {
    world
        .with_var("ANTHROPIC_BASE_URL", url)
        .with_var("ANTHROPIC_API_KEY", "not-a-real-key")
        .with_var("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
}

fn codex(world: World, url: &str) -> World {
    let config = format!(
        r#"model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
# A login shell would set PATH afresh.
allow_login_shell = false
features = {{ plugins = false, apps = false }}

# A world is in /tmp, which the sandbox would otherwise leave writable.
[sandbox_workspace_write]
exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
"#
    );
    world.folder("home").write(".codex/config.toml", config);
    let temporary = world.folder("tmp");
    world.with_var("TMPDIR", temporary.path())
}

fn opencode(world: World, url: &str) -> World {
    let config = json!({
        "model": "scripted/scripted",
        "enabled_providers": ["scripted"],
        "provider": { "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": { "baseURL": format!("{url}/v1") },
            "models": { "scripted": {} },
        } },
    });
    let home = world.folder("home");
    home.write("scripted-opencode.json", config.to_string());
    let world = world
        .with_var(
            "OPENCODE_CONFIG",
            home.path().join("scripted-opencode.json"),
        )
        // It installs its plugin types into each of its folders, and goes on if it cannot.
        .with_var("npm_config_offline", "true");
    [
        "MODELS_FETCH",
        "AUTOUPDATE",
        "DEFAULT_PLUGINS",
        "LSP_DOWNLOAD",
    ]
    .iter()
    .fold(world, |world, what| {
        world.with_var(&format!("OPENCODE_DISABLE_{what}"), "1")
    })
}
