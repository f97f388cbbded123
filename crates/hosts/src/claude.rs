//! Claude Code.

use std::io;
use std::path::PathBuf;

use ibni_evidence::review::Usage;
use ibni_process::Command;
use serde_json::Value;

use crate::headless::{MAX_TURNS, events, total, words};
use crate::install::{
    Entry, InstallError, Piece, Place, Unguarded, hook_entries, position, settings,
};
use crate::prompts::{COMMANDS, REVIEWER, ROUTINE, SKILLS};
use crate::{Answer, Host, HostId, NoAnswer, Question};

const MAX_DOLLARS: &str = "10";

const EVENTS: [(&str, Option<&str>); 5] = [
    (
        "PreToolUse",
        Some("Bash|Monitor|Edit|Write|MultiEdit|NotebookEdit|mcp__.*"),
    ),
    ("PostToolUse", Some("Bash")),
    ("PostToolUseFailure", Some("Bash")),
    ("Stop", None),
    ("SessionStart", None),
];

pub(crate) struct Claude;

impl Host for Claude {
    fn marker(&self) -> &'static str {
        "CLAUDECODE"
    }

    fn ask(&self, question: &Question<'_>) -> io::Result<Command> {
        let mut env = question.env.clone();
        env.remove(self.marker()).remove("CLAUDE_CODE_SESSION_ID");
        Ok(Command::new("claude", question.code, &env)
            .args(["--print", "--safe-mode", "--strict-mcp-config"])
            // Safe mode still reads the project's settings, which can name commands and a model.
            .args(["--setting-sources", "user"])
            .args(["--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"])
            .args(["--max-turns", &MAX_TURNS.to_string()])
            .args(["--max-budget-usd", MAX_DOLLARS])
            .args(["--no-session-persistence", "--output-format", "json"])
            .args(["--json-schema", &question.schema.to_string()])
            .stdin(question.prompt))
    }

    fn answer(&self, stdout: &str) -> Answer {
        let result = match events(stdout).last().unwrap_or_default() {
            // With `verbose` in the user's settings, it prints every message.
            Value::Array(mut messages) => messages.pop().unwrap_or_default(),
            result => result,
        };
        let text = match (result["subtype"].as_str(), &result["structured_output"]) {
            (Some("error_max_turns" | "error_max_budget_usd"), _) => Err(NoAnswer::OutOfBudget),
            _ if result["is_error"] == true => {
                let reason = result.get("result").or(result.pointer("/errors/0"));
                let reason = reason.unwrap_or(&result["subtype"]);
                Err(NoAnswer::Failed(words(reason)))
            }
            (_, Value::Null) => Err(NoAnswer::Silent),
            (_, answer) => Ok(answer.to_string()),
        };
        let read = [
            "/input_tokens",
            "/cache_creation_input_tokens",
            "/cache_read_input_tokens",
        ];
        let usage = Usage {
            input_tokens: total(&result["usage"], &read),
            output_tokens: result["usage"]["output_tokens"].as_u64(),
            cost_usd: result["total_cost_usd"].as_f64(),
        };
        Answer { text, usage }
    }

    fn pieces(&self, place: &Place<'_>) -> Result<Vec<Piece>, InstallError> {
        let folder = folder(place)?;
        let permit = |list: &str, item: String| Entry {
            table: "permissions",
            list: list.into(),
            item: item.into(),
        };
        let mut entries = hook_entries(HostId::Claude, &EVENTS);
        entries.extend(ROUTINE.map(|name| permit("allow", format!("Bash(ibni {name} *)"))));
        entries.push(permit(
            "additionalDirectories",
            place.portable(place.worktrees),
        ));
        // In a rule, a path from the file system's root begins with two slashes.
        let runs = place.portable(place.runs);
        let slash = if runs.starts_with('/') { "/" } else { "" };
        entries.push(permit("allow", format!("Read({slash}{runs}/**)")));
        let mut pieces = vec![
            Piece::json(folder.join("settings.json"), entries),
            Piece::whole(
                folder.join(format!("agents/{}.md", REVIEWER.name)),
                REVIEWER.source,
            ),
        ];
        for skill in COMMANDS.iter().chain(&SKILLS) {
            pieces.push(Piece::whole(
                folder.join(format!("skills/{}/SKILL.md", skill.name)),
                skill.source,
            ));
        }
        Ok(pieces)
    }

    fn first_use(&self) -> &'static str {
        "start Claude Code and type `/wettaq` with your request"
    }

    fn is_hooked(&self, place: &Place<'_>) -> bool {
        let has_plugin = |it: &Value| it["enabledPlugins"]["ibni@ibni"] == true;
        settings_in(place).any(|(_, it)| position(HostId::Claude, &it).is_some() || has_plugin(&it))
    }

    fn obstacle(&self, place: &Place<'_>) -> Option<Unguarded> {
        let mut files = settings_in(place).chain(settings_in(&place.for_user()));
        let (file, off) =
            files.find_map(|(file, it)| Some((file, it["disableAllHooks"].as_bool()?)))?;
        off.then(|| Unguarded {
            cause: format!("{} turns all hooks off", file.display()),
            fix: "remove `disableAllHooks` from it",
        })
    }
}

fn folder(place: &Place<'_>) -> Result<PathBuf, InstallError> {
    place.folder(".claude", Some("CLAUDE_CONFIG_DIR"))
}

/// The settings files of one place, the strongest first.
fn settings_in(place: &Place<'_>) -> impl Iterator<Item = (PathBuf, Value)> + use<> {
    let files =
        folder(place).map(|it| ["settings.local.json", "settings.json"].map(|name| it.join(name)));
    files
        .into_iter()
        .flatten()
        .map(|file| (file.clone(), settings(&file)))
}
