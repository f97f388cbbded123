//! Codex.

use std::io;
use std::path::{Path, PathBuf};

use ibni_evidence::review::Usage;
use ibni_process::{Command, Env};
use toml_edit::{DocumentMut, InlineTable};

use crate::headless::{events, words};
use crate::{Answer, Host, NoAnswer, Question};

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
}

fn home(env: &Env) -> Option<PathBuf> {
    let usual = || Some(Path::new(env.get("HOME")?).join(".codex"));
    env.get("CODEX_HOME").map(PathBuf::from).or_else(usual)
}

/// A setting that turns off the user's MCP servers, whose tools run outside the sandbox. Leaving
/// out the user's whole file would lose their model and provider too.
fn without_mcp_servers(env: &Env) -> io::Result<String> {
    let file = home(env).map(|home| home.join("config.toml"));
    let text = file
        .filter(|file| file.exists())
        .map(fs_err::read_to_string);
    let config: DocumentMut = (text.transpose()?.unwrap_or_default().parse())
        .map_err(|error| io::Error::other(format!("Codex's config.toml: {error}")))?;
    let servers = config.get("mcp_servers").and_then(|it| it.as_table_like());
    let off: InlineTable = (servers.iter().flat_map(|servers| servers.iter()))
        .map(|(name, _)| (name, InlineTable::from_iter([("enabled", false)])))
        .collect();
    Ok(format!("mcp_servers={off}"))
}
