//! Under `approval: ask`, runs that click through the app or break the code wait for a person.

use ibni_evidence::{Kind, Run, RunId, RunQuery, State, Store};
use ibni_runs::Decision;
use ibni_settings::Approval;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::person::{Person, ask};
use crate::runs::RunView;
use crate::worker::Work;
use crate::{Error, Ibni, Result};

const REQUEST: &str = "request";

/// What a person is asked to let run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Shared by the runs of one `check`, which one answer covers.
    pub batch: Option<String>,
    /// The ignored files that it would see, such as env files.
    pub files: Vec<String>,
    /// Everything else that was captured: commands, services and settings, with secrets masked.
    pub inputs: Value,
}

impl Request {
    pub(crate) fn of(work: &Work, batch: Option<&str>, ibni: &Ibni) -> Result<Self> {
        let (job, inputs) = work.parts();
        let tagged = serde_json::to_value(work)?;
        let mut captured = tagged
            .as_object()
            .and_then(|kinds| kinds.values().next())
            .cloned()
            .unwrap_or_default();
        captured["inputs"] =
            serde_json::json!({ "setup": inputs.recipe.setup, "ports": inputs.ports });
        mask(&mut captured, &job.redactor(&ibni.env));
        Ok(Self {
            batch: batch.map(str::to_owned),
            files: inputs.files.iter().map(|file| file.path.clone()).collect(),
            inputs: captured,
        })
    }
}

/// Masks every string in a JSON value.
pub(crate) fn mask(value: &mut Value, redactor: &ibni_process::Redactor) {
    match value {
        Value::String(text) => *text = redactor.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, redactor)),
        Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, redactor)),
        _ => {}
    }
}

impl Ibni {
    pub(crate) fn needs_approval(&self, kind: Kind) -> Result<bool> {
        Ok(!matches!(kind, Kind::Verify | Kind::Review)
            && self.settings()?.approval == Approval::Ask)
    }

    pub(crate) fn record_request(&self, run: &Run, request: &Request) -> Result<()> {
        Ok(self.runs.folder(run).attach(REQUEST, request)?)
    }

    /// What a run asked a person to allow, if it had to ask.
    pub fn request(&self, run: &Run) -> Result<Option<Request>> {
        Ok(self.runs.folder(run).attachment(REQUEST)?)
    }

    /// Every run that waits for a person, newest first.
    pub fn awaiting_approval(&self) -> Result<Vec<Run>> {
        let mut runs = self.store().runs(&RunQuery {
            unfinished: true,
            ..RunQuery::default()
        })?;
        runs.retain(|run| run.state == State::AwaitingApproval);
        Ok(runs)
    }

    /// The waiting runs that an answer about this one covers, itself included.
    pub fn covered_with(&self, run: &Run) -> Result<Vec<(Run, Request)>> {
        let batch = self.request(run)?.and_then(|request| request.batch);
        let mut covered = Vec::new();
        for other in self.awaiting_approval()?.into_iter().rev() {
            let request = self.request(&other)?.filter(|request| {
                other.id == run.id || (batch.is_some() && request.batch == batch)
            });
            covered.extend(request.map(|request| (other, request)));
        }
        Ok(covered)
    }

    /// Lets a waiting run start, with the others of its `check`. This does not accept the code.
    pub fn approve(&self, id: &RunId, person: &dyn Person) -> Result<RunView> {
        self.decide(
            id,
            &Decision::Approved,
            ("approve", "Let this run?"),
            person,
        )
    }

    /// Ends a waiting run as `rejected`, with the others of its `check`.
    pub fn reject(&self, id: &RunId, why: &str, person: &dyn Person) -> Result<RunView> {
        self.decide(
            id,
            &Decision::Rejected(why.to_owned()),
            ("reject", "Reject this?"),
            person,
        )
    }

    fn decide(
        &self,
        id: &RunId,
        decision: &Decision,
        (verb, question): (&str, &str),
        person: &dyn Person,
    ) -> Result<RunView> {
        let run = self.runs.get(id)?;
        if run.state != State::AwaitingApproval {
            return Err(Error::input(
                "not_waiting",
                format!("run {id} is {}, not waiting for approval", run.state),
            ));
        }
        let covered = self.covered_with(&run)?;
        let describe = |(run, request): &(Run, Request)| {
            let files = if request.files.is_empty() {
                "none".into()
            } else {
                request.files.join(", ")
            };
            format!(
                "{} on tree {} of {}\nIgnored files that it sees: {files}\n{:#}\n\n",
                run.kind,
                run.subject.tree.short(),
                run.subject.checkout.display(),
                request.inputs
            )
        };
        ask(
            person,
            &(covered.iter().map(describe).collect::<String>() + question),
            &format!("ibni {verb} {id}"),
        )?;
        for (run, _) in &covered {
            self.runs.decide(&run.id, decision)?;
        }
        self.run(id)
    }
}
