use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use ibni_process::{
    Cancel, Command, Containment, Env, Finished, Identity, Log, Redactor, Scope, read_log,
};

const ROLE: &str = "TEST_SECOND_PROCESS_DIR";

/// Forks twice, leaves its session, ignores SIGTERM, and drops its environment and its output.
pub(crate) const DAEMON: &str = r#"(env -i perl -MPOSIX -e 'setsid; $SIG{TERM} = "IGNORE"; fork and exit; open F, ">daemon.pid"; print F "$$\n"; close F; sleep 300' >/dev/null 2>&1 &)
until [ -s daemon.pid ]; do sleep 0.01; done"#;

pub(crate) struct Bench {
    pub(crate) dir: PathBuf,
    pub(crate) env: Env,
    pub(crate) log: Log,
    _temp: Option<tempfile::TempDir>,
}

impl Bench {
    /// In a second process, this shares the first one's folder.
    pub(crate) fn new() -> Self {
        let shared = std::env::var_os(ROLE).map(PathBuf::from);
        let temp = shared.is_none().then(|| tempfile::tempdir().unwrap());
        let dir = shared.unwrap_or_else(|| temp.as_ref().unwrap().path().canonicalize().unwrap());
        let log = Log::create(
            dir.join(format!("{}.log", std::process::id())),
            Redactor::default(),
        )
        .unwrap();
        let env = Env::from_iter([("PATH", std::env::var_os("PATH").unwrap())]);
        Self {
            dir,
            env,
            log,
            _temp: temp,
        }
    }

    pub(crate) fn ledger(&self) -> PathBuf {
        self.dir.join("scopes")
    }

    pub(crate) fn scope(&self) -> Scope {
        Scope::open(self.ledger(), Containment::ProcessGroup).unwrap()
    }

    pub(crate) fn subreaper_scope(&self) -> Scope {
        Scope::open(self.ledger(), ibni_process::become_subreaper()).unwrap()
    }

    pub(crate) fn shell(&self, script: &str) -> Command {
        Command::shell(script, &self.dir, &self.env)
    }

    pub(crate) fn run(&self, scope: &Scope, script: &str) -> Finished {
        scope
            .run(&self.shell(script), &self.log, &Cancel::new())
            .unwrap()
    }

    pub(crate) fn output(&self) -> String {
        read_log(self.log.path()).unwrap()
    }

    /// Waits for a script to write a pid to this file.
    pub(crate) fn pid(&self, file: &str) -> u32 {
        let read = || {
            std::fs::read_to_string(self.dir.join(file))
                .ok()?
                .strip_suffix('\n')?
                .parse()
                .ok()
        };
        eventually(file, || read().is_some());
        read().unwrap()
    }

    pub(crate) fn touch(&self, file: &str) {
        std::fs::write(self.dir.join(file), "").unwrap();
    }

    pub(crate) fn await_file(&self, file: &str) {
        eventually(file, || self.dir.join(file).exists());
    }

    /// The running test again, in a process for which [`is_second_process`] holds.
    pub(crate) fn second_process(&self) -> std::process::Command {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command
            .args(test_args())
            .env(ROLE, &self.dir)
            .stdout(Stdio::null());
        command
    }

    /// The same, as a command for a scope.
    pub(crate) fn second_command(&self) -> Command {
        Command::new(std::env::current_exe().unwrap(), &self.dir, &self.env)
            .args(test_args())
            .env(ROLE, &self.dir)
    }
}

fn test_args() -> [String; 4] {
    [
        "--exact",
        std::thread::current().name().unwrap(),
        "--nocapture",
        "--include-ignored",
    ]
    .map(String::from)
}

pub(crate) fn is_second_process() -> bool {
    std::env::var_os(ROLE).is_some()
}

/// For a test that changes or measures its whole process.
pub(crate) fn in_own_process(test: impl FnOnce(&Bench)) {
    let bench = Bench::new();
    if is_second_process() {
        test(&bench);
        bench.touch("passed");
    } else {
        assert!(bench.second_process().status().unwrap().success());
        assert!(bench.dir.join("passed").exists());
    }
}

pub(crate) fn is_alive(pid: u32) -> bool {
    Identity::of(pid).is_some_and(|process| process.is_alive())
}

pub(crate) fn file_count(dir: &Path) -> usize {
    std::fs::read_dir(dir).unwrap().count()
}

#[track_caller]
pub(crate) fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
