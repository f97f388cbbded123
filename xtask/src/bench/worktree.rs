//! How long until a worktree is ready: with a spare, five in a row, and the first time ever.
//!
//! The projects have no remote, so no figure includes a fetch; that has a row of its own.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use ibni_testkit::{Folder, Ran};

use super::Bench;
use super::fixtures::{typescript_modules, without_spares};
use super::timing::{Target, race, report, shown, time};
use crate::tools::Source;

const ROUNDS: usize = 3;

const PACKAGES: &str = "react react-dom vite typescript eslint vitest @mui/material @emotion/react @emotion/styled lodash date-fns rxjs core-js es-toolkit ramda lodash-es";

const CARGO_MANIFEST: &str = "[package]\nname = 'app'\nedition = '2021'\n[dependencies]\nserde = { version = '1', features = ['derive'] }\nserde_json = '1'\n";

const PYPROJECT: &str = "[project]\nname = 'app'\nversion = '1'\nrequires-python = '>=3.11'\ndependencies = ['django', 'requests', 'pytest']\n";

pub(super) fn run(bench: &Bench) -> Result<()> {
    bench.tools.ensure(&[
        ("pnpm", Source::Npm("pnpm")),
        ("bun", Source::Npm("bun")),
        ("uv", Source::PyPi("uv")),
        ("wt", Source::CratesIo("worktrunk")),
    ])?;
    let node = |name, add: &str, install| {
        let project = Project::new(
            bench,
            name,
            &[("package.json", "{}")],
            &format!("{add} {PACKAGES}"),
            install,
        );
        let times = project.measure();
        (project, times)
    };
    let (npm_app, npm) = node(
        "npm",
        "npm install --no-audit --no-fund",
        "npm ci --no-audit --no-fund",
    );
    let (copier, copy) = ("worktrunk", npm_app.worktrunk());
    let pnpm = node(
        "pnpm",
        "pnpm add --ignore-scripts",
        "pnpm install --frozen-lockfile --ignore-scripts",
    )
    .1;
    let bun = node("Bun", "bun add", "bun install --frozen-lockfile").1;

    let peers = [(copier, copy), ("pnpm", pnpm.by_hand), ("Bun", bun.by_hand)];
    let fastest = peers
        .into_iter()
        .min_by_key(|(_, time)| *time)
        .unwrap_or(peers[0]);
    for (name, times) in [("npm", &npm), ("pnpm", &pnpm), ("Bun", &bun)] {
        report(
            &format!("{name}: with a spare, beside the fastest peer"),
            times.with_spare,
            fastest,
            Target::Faster(5.0),
        );
    }
    report(
        "npm: with a spare",
        npm.with_spare,
        ("`npm ci`", npm.by_hand),
        Target::Faster(100.0),
    );
    report(
        "npm: five in a row, each",
        npm.in_a_row,
        (copier, copy),
        Target::Faster(2.0),
    );

    let uv = Project::new(
        bench,
        "uv",
        &[("pyproject.toml", PYPROJECT)],
        "uv sync",
        "uv sync --locked",
    );
    let files = [
        ("Cargo.toml", CARGO_MANIFEST),
        ("src/lib.rs", "#[test]\nfn adds() {}\n"),
    ];
    let cargo = Project::new(bench, "Cargo", &files, "cargo test", "cargo fetch --locked");
    for (name, times) in [("uv", uv.measure()), ("Cargo", cargo.measure())] {
        remark(&format!("{name}: with a spare"), &shown(times.with_spare));
    }
    cargo.first_verify();
    fetch(bench);
    Ok(())
}

/// Times `work` once earlier writes are on disk, so that it does not pay for another entrant's.
fn settled(work: impl FnOnce() -> Duration) -> Duration {
    rustix::fs::sync();
    work()
}

fn in_a_row(work: impl Fn() -> Duration) -> Duration {
    settled(|| (0..5).map(|_| work()).sum::<Duration>() / 5)
}

fn remark(case: &str, figure: &str) {
    println!("| {case} | {figure} | | | | |");
}

fn fetch(bench: &Bench) {
    let projects = [
        bench.world().project("app", &[]),
        bench.world().repository("app", &[]),
    ];
    for project in &projects {
        without_spares(project);
    }
    let count = Cell::new(0);
    let prepare = |project| {
        time(&mut bench.ibni(
            project,
            &["prepare", &format!("t{}", count.replace(count.get() + 1))],
        ))
    };
    let [with, without] = race(
        9,
        [&mut || prepare(&projects[0]), &mut || prepare(&projects[1])],
    );
    remark(
        "the fetch, from a local remote with nothing new",
        &shown(with.saturating_sub(without)),
    );
}

struct Times {
    by_hand: Duration,
    with_spare: Duration,
    in_a_row: Duration,
}

/// A repository of 2,000 files whose checkout is installed.
struct Project<'a> {
    bench: &'a Bench,
    name: &'a str,
    checkout: Folder,
    install: &'a str,
    names_used: Cell<usize>,
}

impl<'a> Project<'a> {
    fn new(
        bench: &'a Bench,
        name: &'a str,
        files: &[(&str, &str)],
        lock: &str,
        install: &'a str,
    ) -> Self {
        let checkout = bench.world().repository("app", files);
        typescript_modules(&checkout, 2000);
        checkout.write(".gitignore", "node_modules\ntarget\n.venv\n");
        if name == "pnpm" {
            checkout.write("pnpm-workspace.yaml", "strictDepBuilds: false\n");
        }
        checkout.sh(lock);
        checkout.commit("Lock");
        Self {
            bench,
            name,
            checkout,
            install,
            names_used: Cell::new(0),
        }
    }

    fn new_name(&self) -> String {
        format!("t{}", self.names_used.replace(self.names_used.get() + 1))
    }

    /// The checkout, with a state folder that ibni has never used.
    fn new_home(&self, spares: usize) -> (Folder, PathBuf) {
        let home = self.checkout.world().folder(self.new_name());
        home.write("settings.json", format!(r#"{{"spares": {spares}}}"#));
        (
            self.checkout.with_var("IBNI_HOME", home.path()),
            home.path().to_owned(),
        )
    }

    fn prepare(&self, checkout: &Folder) -> Duration {
        time(&mut self.bench.ibni(checkout, &["prepare", &self.new_name()]))
    }

    /// `git worktree add`, then a command there.
    fn by_hand(&self, command: &str) -> Duration {
        let script = format!(
            "git worktree add -q -b {0} ../{0} && cd ../{0} && {command}",
            self.new_name()
        );
        time(self.checkout.command("sh").args(["-c", &script]))
    }

    fn worktrunk(&self) -> Duration {
        in_a_row(|| self.by_hand("wt step copy-ignored"))
    }

    fn measure(&self) -> Times {
        let name = self.name;
        let [first, by_hand] = race(
            ROUNDS,
            [
                &mut || settled(|| self.prepare(&self.new_home(0).0)),
                &mut || settled(|| self.by_hand(self.install)),
            ],
        );
        let peer = ("`git worktree add` and its install", by_hand);
        report(
            &format!("{name}: first ever"),
            first,
            peer,
            Target::Within(1.1, 0),
        );

        let (checkout, home) = self.new_home(1);
        self.prepare(&checkout);
        await_background(&home);
        let mut cpu = Duration::ZERO;
        let [with_spare] = race(
            ROUNDS,
            [&mut || {
                let took = settled(|| self.prepare(&checkout));
                let before = busy_time();
                await_background(&home);
                cpu += busy_time().saturating_sub(before);
                took
            }],
        );
        let spare = self.spares(&checkout)[0]["path"]
            .as_str()
            .unwrap_or_default()
            .to_owned();
        let size = checkout
            .world()
            .folder(spare)
            .sh(r#"echo "$(du -sm . | cut -f1) MB in $(find . -type f | wc -l) files""#);
        remark(
            &format!("{name}: a spare's cost"),
            &format!("{size}; {} of CPU", shown(cpu / ROUNDS as u32)),
        );

        let in_a_row = in_a_row(|| self.prepare(&checkout));
        report(
            &format!("{name}: five in a row, each"),
            in_a_row,
            peer,
            Target::Within(1.0, 0),
        );
        await_background(&home);
        Times {
            by_hand,
            with_spare,
            in_a_row,
        }
    }

    fn first_verify(&self) {
        let mut ours = || {
            let started = Instant::now();
            let task = self.bench.task(&self.new_home(0).0, &self.new_name());
            time(&mut self.bench.ibni(&task, &["verify"]));
            started.elapsed()
        };
        let [ours, cold] = race(ROUNDS, [&mut ours, &mut || self.by_hand("cargo test")]);
        report(
            "Cargo: `prepare` to the first green verify",
            ours,
            ("a cold worktree", cold),
            Target::Faster(3.0),
        );
    }

    fn spares(&self, checkout: &Folder) -> serde_json::Value {
        Ran::of(&mut self.bench.ibni(checkout, &["list", "--json"]))
            .success()
            .json()["spares"]
            .take()
    }
}

/// The background worker holds this lock while it builds.
fn await_background(home: &std::path::Path) {
    let repository = home
        .join("repositories")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .next()
        .map(|entry| entry.path())
        .unwrap_or_default();
    ibni_testkit::eventually("a spare", || {
        std::thread::sleep(Duration::from_millis(200));
        std::fs::File::open(repository.join("locks/replenish"))
            .ok()?
            .lock()
            .ok()?;
        let has_spare = |site: std::fs::DirEntry| site.path().join("spare.json").exists();
        repository
            .join("sites")
            .read_dir()
            .ok()?
            .flatten()
            .any(has_spare)
            .then_some(())
    });
}

/// The time that all cores have been busy; zero where there is no `/proc`.
fn busy_time() -> Duration {
    let stat = std::fs::read_to_string("/proc/stat").unwrap_or_default();
    let user_nice_and_system = stat.split_whitespace().skip(1).take(3);
    Duration::from_millis(
        10 * user_nice_and_system
            .filter_map(|ticks| ticks.parse::<u64>().ok())
            .sum::<u64>(),
    )
}
