//! Claude Code.

use std::io;

use ibni_evidence::review::Usage;
use ibni_process::Command;
use serde_json::Value;

use crate::headless::{MAX_TURNS, events, total, words};
use crate::{Answer, Host, NoAnswer, Question};

const MAX_DOLLARS: &str = "10";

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
}
