//! The Compose program, and the engine it talks to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ibni_process::{Cancel, Command, Env, Scope, plain};
use serde::{Deserialize, Serialize};

/// These choose the engine, so a later clean-up has to use the same.
const ENGINE_VARIABLES: [&str; 2] = ["DOCKER_CONTEXT", "DOCKER_HOST"];
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Engine {
    program: PathBuf,
    first_args: Vec<String>,
    variables: Vec<(String, String)>,
}

impl Engine {
    pub(super) fn find(env: &Env, scope: &Scope, cancel: &Cancel) -> Result<Self, String> {
        let chosen = |name: &str| Some((name.to_owned(), env.get_str(name)?.to_owned()));
        let variables: Vec<_> = ENGINE_VARIABLES.into_iter().filter_map(chosen).collect();
        [("docker", vec!["compose".to_owned()]), ("docker-compose", vec![])]
            .into_iter()
            .filter_map(|(program, first_args)| Some(Self { program: env.which(program)?, first_args, variables: variables.clone() }))
            .find(|engine| output_of(engine.command(Path::new("/"), env).arg("version"), scope, cancel).is_ok())
            .ok_or_else(|| "cannot find `docker compose` or `docker-compose`; install Docker Compose, or start the service with `run`".into())
    }

    pub(super) fn command(&self, dir: &Path, env: &Env) -> Command {
        Command::new(&self.program, dir, &self.env(env)).args(&self.first_args)
    }

    /// A command that writes a container's output, and ends when and as the container does.
    pub(super) fn follower(&self, project: &str, service: &str, env: &Env) -> Command {
        const SCRIPT: &str = r#"service=$1; shift
            "$@" logs --follow --no-color --no-log-prefix -- "$service" &
            "$@" wait -- "$service"; status=$?; sleep 1; exit $status"#;
        let command = Command::shell(SCRIPT, "/", &self.env(env)).args(["sh", service]);
        command
            .arg(&self.program)
            .args(&self.first_args)
            .args(["--project-name", project])
    }

    /// Removes a project by its name alone, so nothing of the user's own file can be hit.
    pub(crate) fn remove(&self, project: &str, env: &Env, scope: &Scope) -> Result<(), String> {
        let down = [
            "--project-name",
            project,
            "down",
            "--volumes",
            "--remove-orphans",
            "--rmi",
            "local",
            "--timeout",
            "1",
        ];
        let removal = output_of(
            self.command(Path::new("/"), env).args(down),
            scope,
            &Cancel::new(),
        );
        removal.map(drop).map_err(|reason| {
            format!("the containers of Compose project {project} are left: {reason}")
        })
    }

    fn env(&self, base: &Env) -> Env {
        let mut env = base.clone();
        for name in ENGINE_VARIABLES {
            env.remove(name);
        }
        env.extend(self.variables.iter().cloned());
        env
    }
}

/// Its stdout, or else the end of what it said.
pub(super) fn output_of(
    command: Command,
    scope: &Scope,
    cancel: &Cancel,
) -> Result<Vec<u8>, String> {
    let ran = scope
        .capture(&command.timeout(PATIENCE), cancel)
        .map_err(|error| error.to_string())?;
    if ran.exit.success() {
        return Ok(ran.stdout);
    }
    let said = plain(&String::from_utf8_lossy(&ran.stderr));
    Err(said
        .trim_end()
        .lines()
        .last()
        .map_or_else(|| format!("Compose {}", ran.exit), str::to_owned))
}
