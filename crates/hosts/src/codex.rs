//! Codex.

use std::io;
use std::path::{Path, PathBuf};

use ibni_evidence::review::Usage;
use ibni_process::{Command, Env};
use toml_edit::{DocumentMut, InlineTable, Item, Table};

use crate::headless::{events, words};
use crate::install::{
    Content, InstallError, Piece, Place, Unguarded, hook_entries, position, read, settings,
    users_folder,
};
use crate::prompts::{COMMANDS, REVIEWER, ROUTINE, SKILLS};
use crate::{Answer, Host, HostId, NoAnswer, Question};

const HOME: &str = "CODEX_HOME";

const EVENTS: [(&str, Option<&str>); 4] = [
    ("PreToolUse", Some("Bash|apply_patch|mcp__.*")),
    ("PostToolUse", Some("Bash")),
    ("Stop", None),
    ("SessionStart", None),
];

/// Each of these could act outside the sandbox.
const READ_ONLY: [&str; 6] = [
    "approval_policy=\"never\"",
    "web_search=\"disabled\"",
    "notify=[]",
    "features.hooks=false",
    "features.plugins=false",
    "features.apps=false",
];

pub(crate) struct Codex;

impl Host for Codex {
    fn marker(&self) -> &'static str {
        "CODEX_THREAD_ID"
    }

    fn ask(&self, question: &Question<'_>) -> io::Result<Command> {
        let schema = question.desk.join("schema.json");
        fs_err::write(&schema, question.schema.to_string())?;
        // No flag stops it reading settings and skills where it starts, so it starts elsewhere.
        Ok(Command::new("codex", question.desk, question.env)
            .args(["exec", "--sandbox", "read-only", "--ignore-rules"])
            .args(["--skip-git-repo-check", "--ephemeral", "--json"])
            .args(READ_ONLY.iter().flat_map(|setting| ["--config", setting]))
            .args(["--config", &without_mcp_servers(question.env)?])
            .arg("--output-schema")
            .args([schema.as_path(), Path::new("-")])
            .stdin(question.asked_from_desk()))
    }

    fn answer(&self, stdout: &str) -> Answer {
        let mut answer = Answer {
            text: Err(NoAnswer::Silent),
            usage: Usage::default(),
        };
        let mut said = None;
        for event in events(stdout) {
            match event["type"].as_str() {
                Some("item.completed") if event["item"]["type"] == "agent_message" => {
                    said = Some(words(&event["item"]["text"]));
                }
                Some("turn.completed") => {
                    answer.text = said.take().ok_or(NoAnswer::Silent);
                    answer.usage.input_tokens = event["usage"]["input_tokens"].as_u64();
                    answer.usage.output_tokens = event["usage"]["output_tokens"].as_u64();
                }
                Some("turn.failed") => {
                    answer.text = Err(NoAnswer::Failed(words(&event["error"]["message"])));
                }
                _ => {}
            }
        }
        answer
    }

    fn pieces(&self, place: &Place<'_>) -> Result<Vec<Piece>, InstallError> {
        let (folder, skills) = (
            folder(place)?,
            place.folder(".agents", None)?.join("skills"),
        );
        let content = Content::Toml {
            table: "sandbox_workspace_write",
            list: "writable_roots",
            item: place.portable(place.worktrees),
        };
        let mut pieces = vec![
            Piece::json(
                folder.join("hooks.json"),
                hook_entries(HostId::Codex, &EVENTS),
            ),
            Piece {
                path: folder.join("config.toml"),
                content,
            },
            Piece::whole(folder.join("rules/ibni.rules"), rules()),
            Piece::whole(
                folder.join(format!("agents/{}.toml", REVIEWER.name)),
                reviewer(),
            ),
        ];
        for skill in COMMANDS.iter().chain(&SKILLS) {
            // A skill takes no arguments here: the request is the rest of the message.
            let text = skill
                .headed(&format!("name: {}\n", skill.name))
                .replace("$ARGUMENTS", "what the person's message asks for.");
            pieces.push(Piece::whole(skills.join(skill.name).join("SKILL.md"), text));
        }
        for command in COMMANDS {
            let file = skills.join(command.name).join("agents/openai.yaml");
            pieces.push(Piece::whole(
                file,
                "policy:\n  allow_implicit_invocation: false\n",
            ));
        }
        Ok(pieces)
    }

    fn first_use(&self) -> &'static str {
        "start Codex, trust ibni's hooks in `/hooks`, and type `$wettaq` with your request; \
         ibni's routine commands, `git add` and `git commit` now run outside its sandbox"
    }

    fn is_hooked(&self, place: &Place<'_>) -> bool {
        declared(place).is_some()
    }

    fn obstacle(&self, place: &Place<'_>) -> Option<Unguarded> {
        let config = users_config(place.env).unwrap_or_default();
        let is_on = |item: Option<&Item>| item.and_then(Item::as_bool) != Some(false);
        if !is_on(config.get("features").and_then(|it| it.get("hooks"))) {
            return Some(Unguarded {
                cause: "Codex's hooks are turned off".into(),
                fix: "remove `features.hooks` from its config.toml",
            });
        }
        let is_trusted = |(file, (group, handler)): (PathBuf, (usize, usize))| {
            let key = format!("{}:pre_tool_use:{group}:{handler}", file.display());
            let state = config.get("hooks").and_then(|it| it.get("state")?.get(key));
            state.is_some_and(|it| it.get("trusted_hash").is_some() && is_on(it.get("enabled")))
        };
        let places = [*place, place.for_user()];
        (!places.iter().filter_map(declared).any(is_trusted)).then(|| Unguarded {
            cause: "Codex skips the hook until you trust it".into(),
            fix: "start Codex here, trust the project, and trust ibni's hooks in `/hooks`",
        })
    }
}

fn folder(place: &Place<'_>) -> Result<PathBuf, InstallError> {
    place.folder(".codex", Some(HOME))
}

/// The file that declares the hook in one place, and where in it.
fn declared(place: &Place<'_>) -> Option<(PathBuf, (usize, usize))> {
    let file = folder(place).ok()?.join("hooks.json");
    position(HostId::Codex, &settings(&file)).map(|at| (file, at))
}

fn users_config(env: &Env) -> io::Result<DocumentMut> {
    let Ok(folder) = users_folder(env, ".codex", Some(HOME)) else {
        return Ok(DocumentMut::new());
    };
    let file = folder.join("config.toml");
    let parsed = read(&file)?.unwrap_or_default().parse();
    parsed.map_err(|error| io::Error::other(format!("{}: {error}", file.display())))
}

/// The sandbox has no network and keeps git's own folder read-only, so these run outside it.
fn rules() -> String {
    let rule = |program: &str, commands: &[&str]| {
        format!("prefix_rule(pattern = [{program:?}, {commands:?}], decision = \"allow\")\n")
    };
    rule("ibni", &ROUTINE) + &rule("git", &["add", "commit"])
}

fn reviewer() -> String {
    let fields = [
        ("name", REVIEWER.name),
        ("description", REVIEWER.description()),
        ("sandbox_mode", "read-only"),
        ("developer_instructions", REVIEWER.body()),
    ];
    DocumentMut::from(Table::from_iter(fields)).to_string()
}

/// A setting that turns off the user's MCP servers, whose tools run outside the sandbox. Leaving
/// out the user's whole file would lose their model and provider too.
fn without_mcp_servers(env: &Env) -> io::Result<String> {
    let config = users_config(env)?;
    let servers = config.get("mcp_servers").and_then(|it| it.as_table_like());
    let off: InlineTable = (servers.iter().flat_map(|servers| servers.iter()))
        .map(|(name, _)| (name, InlineTable::from_iter([("enabled", false)])))
        .collect();
    Ok(format!("mcp_servers={off}"))
}
