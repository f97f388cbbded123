//! The commands, skills and subagent. They are written once, as the Claude Code plugin.

/// Markdown under front matter that has one `key: value` to a line.
#[derive(Clone, Copy, Debug)]
pub struct Prompt {
    /// What a host calls it.
    pub name: &'static str,
    /// The whole file.
    pub source: &'static str,
}

macro_rules! skills {
    ($($name:literal),+) => {
        [$(Prompt { name: $name, source: include_str!(concat!("../plugin/skills/", $name, "/SKILL.md")) }),+]
    };
}

/// What a person types.
pub const COMMANDS: [Prompt; 3] = skills!["wettaq", "ittestja", "irrifletti"];

/// What an agent loads when it needs it.
pub const SKILLS: [Prompt; 3] = skills!["test-design", "rendered-qa", "implement-review"];

/// The read-only subagent, for a host that cannot start another agent.
pub const REVIEWER: Prompt = Prompt {
    name: "code-reviewer",
    source: include_str!("../plugin/agents/code-reviewer.md"),
};

/// The commands that an agent may run without asking. `exec` is left out since it runs anything,
/// and so is whatever removes work, changes settings or belongs to a person.
pub const ROUTINE: [&str; 17] = [
    "prepare", "done", "status", "list", "path", "verify", "tests", "prove", "qa", "serve",
    "review", "check", "publish", "ci", "sync", "runs", "retro",
];

impl Prompt {
    pub(crate) fn description(&self) -> &'static str {
        let mut lines = self.source.lines();
        let found = lines.find_map(|line| line.strip_prefix("description: "));
        found.unwrap_or_default()
    }

    pub(crate) fn body(&self) -> &'static str {
        let parts = self.source.split_once("\n---\n");
        parts.map_or(self.source, |(_, body)| body.trim_start())
    }

    /// The same prompt with only its description, and `more`, for front matter.
    pub(crate) fn headed(&self, more: &str) -> String {
        let (description, body) = (self.description(), self.body());
        format!("---\n{more}description: {description}\n---\n\n{body}")
    }
}
