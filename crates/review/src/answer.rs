//! The form of a reviewer's answer, and the check that it has that form.

use ibni_evidence::review::{Effort, Holds, Severity, TestVerdict, Undo};
use ibni_process::Redactor;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_BYTES: usize = 1 << 20;

/// Why an answer cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0}; an answer is one JSON object such as {{\"findings\": [{{\"severity\", \"file\", \"line\", \"message\", \"proof\"}}]}}"
)]
pub struct InvalidAnswer(String);

/// Only `findings` is required, so that a plain command can be a reviewer.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub findings: Vec<Raised>,
    pub criteria: Option<Vec<Assessed>>,
    pub tests: Option<Vec<TestVerdict>>,
    pub undo: Option<Undo>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Raised {
    /// The earlier finding that this repeats.
    pub id: Option<String>,
    pub severity: Severity,
    pub file: String,
    pub line: Option<u32>,
    pub message: String,
    pub proof: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Assessed {
    pub number: usize,
    pub met: Holds,
    #[serde(default)]
    pub why: String,
}

impl Answer {
    /// Checks the answer to a brief with this many criteria, and masks the secrets in it.
    pub(crate) fn read(
        text: &str,
        criteria: usize,
        redactor: &Redactor,
    ) -> Result<Self, InvalidAnswer> {
        let mut answer = Self::parse(text).map_err(InvalidAnswer)?;
        answer.check(criteria).map_err(InvalidAnswer)?;
        for text in answer.texts() {
            *text = redactor.redact(text.trim());
        }
        Ok(answer)
    }

    fn parse(text: &str) -> Result<Self, String> {
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Err("the answer is empty".into()),
            text if text.len() > MAX_BYTES => Err("the answer is over 1 MiB".into()),
            // serde would also read a list as a struct.
            text if !text.starts_with('{') => Err("the answer is not a JSON object".into()),
            text => serde_json::from_str(text).map_err(|it| format!("the answer is invalid: {it}")),
        }
    }

    fn check(&self, criteria: usize) -> Result<(), String> {
        for (number, it) in (1..).zip(&self.findings) {
            let fields = [
                ("file", &it.file),
                ("message", &it.message),
                ("proof", &it.proof),
            ];
            if let Some((name, _)) = fields.iter().find(|(_, text)| text.trim().is_empty()) {
                return Err(format!("finding {number} has an empty `{name}`"));
            }
        }
        let mut numbers = self.criteria.iter().flatten().map(|it| it.number);
        match numbers.find(|number| !(1..=criteria).contains(number)) {
            Some(number) => Err(format!("the brief has no criterion {number}")),
            None => Ok(()),
        }
    }

    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        let findings = self.findings.iter_mut();
        let tests = self.tests.iter_mut().flatten();
        (findings.flat_map(|it| [&mut it.file, &mut it.message, &mut it.proof]))
            .chain(tests.flat_map(|it| [&mut it.file, &mut it.name, &mut it.why]))
            .chain(self.criteria.iter_mut().flatten().map(|it| &mut it.why))
            .chain(self.undo.iter_mut().map(|it| &mut it.why))
    }
}

/// The JSON Schema of a full answer, in the strict form that every host accepts.
pub fn schema() -> Value {
    fn object(properties: Value) -> Value {
        let names: Vec<_> = properties
            .as_object()
            .into_iter()
            .flatten()
            .map(|it| it.0)
            .collect();
        json!({
            "type": "object",
            "properties": properties,
            "required": names,
            "additionalProperties": false,
        })
    }
    let list = |properties| json!({ "type": "array", "items": object(properties) });
    let text = json!({ "type": "string" });
    let holds = json!({ "type": "string", "enum": Holds::ALL });
    let severities = [
        Severity::Blocker,
        Severity::Major,
        Severity::Minor,
        Severity::Nit,
    ];
    object(json!({
        "findings": list(json!({
            "id": { "type": ["string", "null"] },
            "severity": { "type": "string", "enum": severities },
            "file": text,
            "line": { "type": ["integer", "null"] },
            "message": text,
            "proof": text,
        })),
        "criteria": list(json!({ "number": { "type": "integer" }, "met": holds, "why": text })),
        "tests": list(json!({ "name": text, "file": text, "asserts_its_name": holds, "why": text })),
        "undo": object(json!({ "effort": { "type": "string", "enum": Effort::ALL }, "why": text })),
    }))
}
