//! OpenCode.

use std::io;
use std::path::PathBuf;

use ibni_evidence::review::Usage;
use ibni_process::Command;
use serde_json::{Value, json};

use crate::headless::{MAX_TURNS, events, total, words};
use crate::install::{InstallError, Piece, Place};
use crate::prompts::{COMMANDS, REVIEWER, SKILLS};
use crate::{Answer, Host, NoAnswer, Question};

const AGENT: &str = "ibni-reader";
const INLINE_CONFIG: &str = "OPENCODE_CONFIG_CONTENT";
const PLUGIN: &str = "plugins/ibni.ts";
const READ_ONLY_SUBAGENT: &str = "\
mode: subagent
permission: { '*': deny, read: allow, grep: allow, glob: allow, external_directory: allow }
";

pub(crate) struct Opencode;

impl Host for Opencode {
    fn marker(&self) -> &'static str {
        "OPENCODE"
    }

    fn ask(&self, question: &Question<'_>) -> io::Result<Command> {
        let users = question.env.get_str(INLINE_CONFIG);
        let users = users.and_then(|text| serde_json::from_str(text).ok());
        let mut config = Value::Object(users.unwrap_or_default());
        config["agent"] = json!({ AGENT: {
            "mode": "primary",
            "steps": MAX_TURNS,
            "permission": {
                "*": "deny", "read": "allow", "grep": "allow", "glob": "allow",
                "external_directory": { "*": "deny", format!("{}/*", question.code.display()): "allow" },
            },
        } });
        // Reading a file would start a language server, which can run the code's own tools.
        config["lsp"] = false.into();
        config["snapshot"] = false.into();
        config["share"] = "disabled".into();
        // Even with project settings off it runs the plugins of the folder that it starts in.
        Ok(Command::new("opencode", question.desk, question.env)
            .args(["run", "--format", "json", "--agent", AGENT])
            .args(["--title", "ibni review"])
            .env(INLINE_CONFIG, config.to_string())
            .env("OPENCODE_DISABLE_PROJECT_CONFIG", "1")
            .env("OPENCODE_DISABLE_EXTERNAL_SKILLS", "1")
            .stdin(question.asked_from_desk()))
    }

    fn answer(&self, stdout: &str) -> Answer {
        let mut text = Err(NoAnswer::Silent);
        let mut steps = Vec::new();
        for event in events(stdout) {
            let part = &event["part"];
            match event["type"].as_str() {
                Some("step_start" | "tool_use") => text = Err(NoAnswer::Silent),
                Some("text") => text = Ok(unfenced(&words(&part["text"])).to_owned()),
                Some("step_finish") => {
                    steps.push(usage(part));
                    if part["reason"] == "length" || steps.len() >= MAX_TURNS {
                        text = Err(NoAnswer::OutOfBudget);
                    }
                }
                Some("error") => {
                    let reason = event.pointer("/error/data/message");
                    text = Err(NoAnswer::Failed(words(reason.unwrap_or(&event["error"]))));
                }
                _ => {}
            }
        }
        let usage = steps.into_iter().sum();
        Answer { text, usage }
    }

    fn pieces(&self, place: &Place<'_>) -> Result<Vec<Piece>, InstallError> {
        let folder = folder(place)?;
        let piece = |name: String, text: String| Piece::whole(folder.join(name), text);
        let plugin = include_str!("install/opencode-plugin.ts").replace(
            "[/* folders */]",
            &json!([place.worktrees, place.runs].map(|it| place.portable(it))).to_string(),
        );
        let mut pieces = vec![
            piece(PLUGIN.into(), plugin),
            piece(
                format!("agents/{}.md", REVIEWER.name),
                REVIEWER.headed(READ_ONLY_SUBAGENT),
            ),
        ];
        pieces.extend(COMMANDS.map(|it| piece(format!("commands/{}.md", it.name), it.headed(""))));
        pieces.extend(
            SKILLS.map(|it| piece(format!("skills/{}/SKILL.md", it.name), it.source.into())),
        );
        Ok(pieces)
    }

    fn first_use(&self) -> &'static str {
        "start OpenCode and type `/wettaq` with your request"
    }

    fn is_hooked(&self, place: &Place<'_>) -> bool {
        folder(place).is_ok_and(|folder| folder.join(PLUGIN).is_file())
    }
}

fn folder(place: &Place<'_>) -> Result<PathBuf, InstallError> {
    match place.project {
        Some(project) => Ok(project.join(".opencode")),
        None => Ok(place
            .folder(".config", Some("XDG_CONFIG_HOME"))?
            .join("opencode")),
    }
}

fn usage(step: &Value) -> Usage {
    Usage {
        input_tokens: total(&step["tokens"], &["/input", "/cache/read", "/cache/write"]),
        output_tokens: total(&step["tokens"], &["/output", "/reasoning"]),
        // It reports 0 for a model whose price it does not know.
        cost_usd: step["cost"].as_f64().filter(|cost| *cost > 0.0),
    }
}

/// With no schema to bind them, models tend to end on their JSON in a code block.
fn unfenced(text: &str) -> &str {
    let block = || {
        let open = text.trim_end().strip_suffix("```")?;
        Some(open.split_once("```json\n")?.1)
    };
    block().unwrap_or(text)
}
