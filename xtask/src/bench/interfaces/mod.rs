//! Each command through each interface that has it, on a usual project and one ten times as large.

mod operations;

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ibni_evidence::RunId;
use ibni_pipeline::{Home, Ibni};
use ibni_testkit::{Folder, Ran};
use serde_json::{Value, json};

use super::Bench;
use super::clients::{Mcp, get};
use super::fixtures::{fill_store, junit_script, push_all, typescript_modules};
use super::timing::{shown, time};
use operations::{Operation, Runs};

pub(super) const HEADER: &str = "| Command | CLI | Library | MCP | Viewer | Most growth | Within 12x |\n|---|---|---|---|---|---|---|";

const ROUNDS: usize = 3;

/// Below this, a time is mostly noise, and says nothing of growth.
const FLOOR: Duration = Duration::from_millis(2);

/// One operation's time through each interface.
type Times = [Option<Duration>; 4];

pub(super) fn run(bench: &Bench) -> Result<()> {
    let (usual, large) = (measure(bench, 1)?, measure(bench, 10)?);
    for ((name, usual), (_, large)) in usual.iter().zip(&large) {
        let pairs: Vec<_> = usual
            .iter()
            .zip(large)
            .map(|(usual, large)| usual.zip(*large))
            .collect();
        let cell = |(usual, large)| format!("{} → {}", shown(usual), shown(large));
        let cells: Vec<_> = pairs
            .iter()
            .map(|pair| pair.map(cell).unwrap_or_default())
            .collect();
        let growths = pairs
            .iter()
            .flatten()
            .map(|(usual, large)| large.div_duration_f64(FLOOR.max(*usual)));
        let growth = growths.fold(0.0, f64::max);
        let verdict = if growth <= 12.0 { "met" } else { "**missed**" };
        println!(
            "| `{name}` | {} | {growth:.1}x | {verdict} |",
            cells.join(" | ")
        );
    }
    Ok(())
}

/// A task that has passed every step.
struct Subject<'a> {
    bench: &'a Bench,
    task: Folder,
    ibni: Ibni,
    mcp: Mcp,
    /// The link to the task's page.
    page: String,
    names_used: usize,
}

fn measure(bench: &Bench, scale: usize) -> Result<Vec<(&'static str, Times)>> {
    let task = passed_task(bench, scale)?;
    let ask = |args: &[&str], field: &str| {
        let reply = Ran::of(bench.ibni(&task, args).arg("--json"))
            .success()
            .json();
        reply[field]
            .as_str()
            .map(str::to_owned)
            .context("no such field")
    };
    let suite = ["tests", "run", "--kind", "integration"];
    let runs = Runs {
        talkative: RunId::from(ask(&["verify"], "id")?),
        earlier: RunId::from(ask(&suite, "id")?),
        large: RunId::from(ask(&suite, "id")?),
    };
    let home = Home::at(task.world().path("state"));
    let mut subject = Subject {
        bench,
        ibni: Ibni::open(home, task.world().vars().collect())?
            .with_worker(std::env::current_exe()?, &[crate::check::WORKER]),
        mcp: Mcp::start(&mut bench.ibni(&task, &["mcp"]))?,
        page: ask(&["open"], "url")?,
        task,
        names_used: 0,
    };
    let repository = subject.ibni.record(&runs.large)?.subject.repository;
    let timed = |operation: &Operation| {
        let times = subject.medians(operation, &runs).context(operation.name)?;
        Ok((operation.name, times))
    };
    operations::all(&repository, &runs)
        .iter()
        .map(timed)
        .collect()
}

/// At scale 1: 2,000 files, 1,000 runs, 5,000 cases, a 1 MB log and 20 changed files.
fn passed_task(bench: &Bench, scale: usize) -> Result<Folder> {
    let settings = json!({
        "verify": format!("yes 'a line from a talkative build' | head -c {}", 1_000_000 * scale),
        "tests": {
            "unit": {"run": "node --test"},
            "integration": {"directory": "cases", "run": "node report.js > report.xml", "junit": "report.xml"}
        },
        "services": {"app": {"run": "node server.js"}},
        "qa": {"service": "app", "pages": ["/"]}
    });
    let server = r#"require("http").createServer((_, reply) => reply.setHeader("content-type", "text/html").end("<!doctype html><html lang=en><title>Shop</title><main><h1>Shop</h1></main>")).listen(process.env.PORT);"#;
    let files = [
        (".mexxi.json", &*settings.to_string()),
        ("cases/report.js", &junit_script(5_000 * scale)),
        ("server.js", server),
        ("price.js", "exports.price = 1;\n"),
    ];
    let project = bench.world().project("app", &files);
    let machine = json!({"spares": 0, "reviewer": {"run": r#"echo '{"findings": []}'"#}});
    project
        .world()
        .folder("state")
        .write("settings.json", machine.to_string());
    typescript_modules(&project, 2_000 * scale);
    push_all(&project);

    let task = bench.task(&project, "timed");
    time(&mut bench.ibni(&task, &["verify"]));
    fill_store(&task, 1_000 * scale)?;
    for n in 0..20 * scale {
        task.write(&format!("docs/page{n}.md"), "# A page\n");
    }
    let test = r#"require("node:test")("price", () => require("node:assert").equal(require("../price").price, 2));"#;
    task.write("test/price.test.js", test)
        .write("price.js", "exports.price = 2;\n");
    // Git rereads files that are as new as the index, so let that moment pass.
    std::thread::sleep(Duration::from_secs(1));
    task.commit("Raise the price");
    time(&mut bench.ibni(&task, &["check"]));
    Ok(task)
}

impl Subject<'_> {
    fn medians(&mut self, operation: &Operation, runs: &Runs) -> Result<Times> {
        let rounds = (0..ROUNDS).map(|_| self.round(operation, runs));
        let mut rounds = rounds.collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|interface| {
            rounds.sort_by_key(|times: &Times| times[interface]);
            rounds[rounds.len() / 2][interface]
        }))
    }

    /// Stands for `NAME` in an operation, since a task's name can be used only once.
    fn new_name(&mut self) -> String {
        self.names_used += 1;
        format!("t{}", self.names_used)
    }

    fn round(&mut self, operation: &Operation, runs: &Runs) -> Result<Times> {
        let line = operation.command.replace("NAME", &self.new_name());
        let words: Vec<_> = line.split(' ').collect();
        let cli = time(&mut self.bench.ibni(&self.task, &words));

        let name = self.new_name();
        let library = operation.library.map(|call| -> Result<_> {
            let started = Instant::now();
            call(
                &self.ibni,
                &self.ibni.checkout(self.task.path(), None)?,
                runs,
                &name,
            )?;
            Ok(started.elapsed())
        });
        let mcp = operation.tool.as_ref().map(|(tool, arguments)| {
            let arguments: Value =
                serde_json::from_str(&arguments.to_string().replace("NAME", &self.new_name()))?;
            self.mcp.call(tool, &arguments)
        });
        let (root, work) = self.page.split_once("task?").context("no task's page")?;
        let viewer = operation
            .page
            .as_ref()
            .map(|page| get(&format!("{root}{}", page.replace("WORK", work))));
        Ok([
            Some(cli),
            library.transpose()?,
            mcp.transpose()?,
            viewer.transpose()?,
        ])
    }
}
