//! Cargo's messages about the build: which test programs it made, and what did not compile.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ibni_evidence::case::{Case, CaseOutcome, Failure, Frame};
use serde::Deserialize;

use super::panic::workspace_of;
use crate::Cases;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    reason: String,
    success: bool,
    package_id: String,
    manifest_path: PathBuf,
    target: TargetMessage,
    executable: Option<PathBuf>,
    message: Diagnostic,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TargetMessage {
    kind: Vec<String>,
    name: String,
    src_path: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diagnostic {
    level: String,
    message: String,
    rendered: Option<String>,
    spans: Vec<Span>,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    is_primary: bool,
}

/// A program that Cargo built.
pub(super) struct Target(Message);

#[derive(Default)]
pub(super) struct Build {
    pub(super) succeeded: bool,
    targets: Vec<Target>,
    broken: HashSet<PathBuf>,
}

fn parse(line: &str) -> Option<Message> {
    line.starts_with(r#"{"reason":"#)
        .then(|| serde_json::from_str(line).ok())?
}

pub(super) fn for_people(line: &str) -> Cow<'_, str> {
    parse(line).map_or(line.into(), |found| {
        found.message.rendered.unwrap_or_default().into()
    })
}

impl Build {
    pub(super) fn read(&mut self, line: &str, cases: &mut Cases<'_>) {
        let Some(message) = parse(line) else { return };
        match message.reason.as_str() {
            "build-finished" => self.succeeded = message.success,
            "compiler-artifact" if message.executable.is_some() => {
                self.targets.push(Target(message))
            }
            "compiler-message" if message.message.level == "error" => self
                .not_compiled(message)
                .into_iter()
                .for_each(|case| cases.push(case)),
            _ => {}
        }
    }

    /// The target whose program a line such as `Running tests/a.rs (target/…/a-1f)` names.
    pub(super) fn by_line(&self, line: &str) -> Option<&Target> {
        self.targets.iter().find(|Target(built)| {
            let program = built.executable.as_deref().and_then(Path::file_name);
            program.is_some_and(|name| {
                line.contains(&format!("/deps/{}", name.display()))
                    || line.contains(&format!("/examples/{}", name.display()))
            })
        })
    }

    /// The target that nextest calls `package`, `package::test` or `package::kind/name`.
    pub(super) fn by_binary_id(&self, id: &str) -> Option<&Target> {
        self.targets.iter().find(|target| target.binary_id() == id)
    }

    /// A case for the first error in each file.
    fn not_compiled(&mut self, found: Message) -> Option<Case> {
        let span = found.message.spans.iter().find(|span| span.is_primary);
        let workspace = workspace_of(found.manifest_path.parent()?);
        let file = span.map_or(found.target.src_path, |span| {
            workspace.join(&span.file_name)
        });
        self.broken.insert(file.clone()).then_some(())?;
        let file = file.display().to_string();
        let mut case = Case::new(&file, Some(file.clone()), CaseOutcome::SetupError);
        case.failure = Some(Box::new(Failure {
            frames: span
                .map(|span| Frame {
                    file,
                    line: span.line_start,
                })
                .into_iter()
                .collect(),
            message: found.message.message,
            trace: found.message.rendered.unwrap_or_default(),
            did_not_load: true,
            ..Failure::default()
        }));
        Some(case)
    }
}

impl Target {
    pub(super) fn package(&self) -> &Path {
        self.0
            .manifest_path
            .parent()
            .unwrap_or(&self.0.manifest_path)
    }

    pub(super) fn root_file(&self) -> String {
        self.0.target.src_path.display().to_string()
    }

    /// The file of the innermost module of `test` that has one.
    pub(super) fn file_of(&self, test: &str) -> String {
        let mut file = self.0.target.src_path.clone();
        let mut dir = file.with_file_name("");
        for module in test
            .rsplit_once("::")
            .map_or("", |(modules, _)| modules)
            .split_terminator("::")
        {
            dir.push(module.trim_start_matches("r#"));
            let own = [dir.with_extension("rs"), dir.join("mod.rs")]
                .into_iter()
                .find(|file| file.is_file());
            file = own.unwrap_or(file);
        }
        file.display().to_string()
    }

    fn binary_id(&self) -> String {
        // `…/folder#name@1.0.0`, or `…/name#1.0.0` when the folder has the package's name.
        let (source, fragment) = self.0.package_id.rsplit_once('#').unwrap_or_default();
        let package = fragment.split_once('@').map(|(name, _)| name);
        let package = package.or(source.rsplit('/').next()).unwrap_or_default();
        let name = &self.0.target.name;
        match self.0.target.kind.first().map(String::as_str) {
            Some("test") => format!("{package}::{name}"),
            Some(kind @ ("bin" | "example" | "bench")) => format!("{package}::{kind}/{name}"),
            _ => package.to_owned(),
        }
    }
}
