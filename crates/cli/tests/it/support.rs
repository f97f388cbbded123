//! What every topic's tests share.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use ibni_testkit::{Folder, Ran, World, eventually};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use serde_json::Value;

pub(crate) const IBNI: &str = env!("CARGO_BIN_EXE_ibni");

/// A world with no background work, which would outlive the test, and no reviewer from `PATH`.
pub(crate) fn world() -> World {
    let world = World::new();
    machine(&world, serde_json::json!({}));
    world
}

/// Sets machine settings, on top of the tests' own.
pub(crate) fn machine(world: &World, settings: Value) {
    let mut all =
        serde_json::json!({ "spares": 0, "reviewer": { "run": "echo '{\"findings\": []}'" } });
    all.as_object_mut()
        .unwrap()
        .extend(settings.as_object().unwrap().clone());
    world
        .folder("state")
        .write("settings.json", all.to_string());
}

/// A pushed project with this verify command, whose `price.txt` holds 250.
pub(crate) fn shop(verify: &str) -> Folder {
    let settings = serde_json::json!({ "verify": verify }).to_string();
    world().project(
        "shop",
        &[
            (".mexxi.json", &settings),
            ("price.txt", "250\n"),
            (".gitignore", ".env\n*.local.js\n"),
        ],
    )
}

/// Passes while `price.txt` holds a number.
pub(crate) const PRICE_CHECK: &str = "grep -qx '[0-9]*' price.txt";

/// A pushed copy of `examples/order-desk`.
pub(crate) fn order_desk() -> Folder {
    let project = world().project("order-desk", &[]);
    project
        .copy_tracked(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/order-desk").as_ref());
    project.commit("Open the shop");
    project.git(&["push", "--quiet", "origin", "main"]);
    project
}

/// Running `ibni` in a folder.
pub(crate) trait Ibni {
    fn ibni_command(&self, args: &[&str]) -> Command;
    fn folder(&self) -> &Folder;

    fn ibni(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.ibni_command(args))
    }

    /// Runs with `--json`, expecting this exit status.
    #[track_caller]
    fn json(&self, args: &[&str], exit: i32) -> Value {
        let value = Ran::of(self.ibni_command(args).arg("--json"))
            .exits(exit)
            .json();
        assert_eq!(value["schema"], 1);
        value
    }

    /// Starts a command without waiting for it.
    fn start(&self, args: &[&str]) -> Child {
        self.ibni_command(args)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// Runs with this on standard input.
    fn piped(&self, args: &[&str], input: &str) -> Ran {
        let mut command = self.ibni_command(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // It may refuse before it reads.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap().into()
    }

    /// Runs at a terminal, at which a person types `answer`.
    fn typed(&self, args: &[&str], answer: &str) -> Ran {
        let (mut keyboard, terminal) = terminal();
        writeln!(keyboard, "{answer}").unwrap();
        Ran::of(self.ibni_command(args).stdin(terminal))
    }

    /// What a command shows when its input and its output are both a terminal.
    fn at_terminal(&self, args: &[&str]) -> String {
        let (screen, terminal) = terminal();
        Ran::of(
            self.ibni_command(args)
                .stdin(terminal.try_clone().unwrap())
                .stdout(terminal.try_clone().unwrap()),
        )
        .success();
        BufReader::new(screen).lines().next().unwrap().unwrap()
    }

    /// Prepares a task with a criterion, and returns its worktree.
    #[track_caller]
    fn task(&self, name: &str) -> Folder {
        let prepared = self.json(&["prepare", name, "--done", "the price is right"], 0);
        self.folder()
            .world()
            .folder(prepared["path"].as_str().unwrap())
    }

    /// The same, with its baseline passed.
    #[track_caller]
    fn green_task(&self, name: &str) -> Folder {
        let task = self.task(name);
        task.ibni(&["verify"]).success();
        task
    }

    /// A gate step's state.
    #[track_caller]
    fn step(&self, name: &str) -> String {
        text(&self.json(&["status"], 0)["gate"]["steps"][name]["state"])
    }

    /// Waits for a command to write a line to a file at the top of the world.
    #[track_caller]
    fn awaited(&self, file: &str) -> String {
        let file = self.folder().world().path(file);
        let line = || {
            std::fs::read_to_string(&file)
                .ok()
                .filter(|text| text.ends_with('\n'))
        };
        eventually(&file.display().to_string(), line)
            .trim()
            .to_owned()
    }
}

impl Ibni for Folder {
    fn ibni_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(IBNI);
        command.args(args);
        command
    }

    fn folder(&self) -> &Folder {
        self
    }
}

#[track_caller]
pub(crate) fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not text"))
        .to_owned()
}

/// Signals a process that the test started.
pub(crate) fn signal(name: &str, pid: impl ToString) {
    Ran::of(Command::new("sh").args(["-c", &format!("kill -{name} {}", pid.to_string())]))
        .success();
}

/// A pseudo-terminal: the person's end, and the program's.
fn terminal() -> (File, File) {
    let person = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&person).and_then(|()| unlockpt(&person)).unwrap();
    let name = ptsname(&person, Vec::new()).unwrap();
    let program = File::options()
        .read(true)
        .write(true)
        .open(name.to_str().unwrap());
    (person.into(), program.unwrap())
}
