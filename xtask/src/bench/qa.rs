//! `qa` beside a parallel Playwright and axe script, on the same browser and with the same findings.

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ibni_process::Env;
use ibni_testkit::{Folder, Ran, eventually};
use serde_json::Value;

use super::Bench;
use super::timing::{Target, race, report};
use crate::project::root;

const PACKAGES: &str = "playwright-core axe-core esbuild react react-dom";
const BROWSERS: [&str; 4] = [
    "chrome-headless-shell",
    "chromium-headless-shell",
    "google-chrome",
    "chromium",
];
/// The app, how many of its pages, and how many rounds.
const CASES: [(&str, usize, usize); 3] = [("small", 5, 9), ("heavy", 5, 5), ("small", 50, 3)];
/// Memory is flat if ten times the pages take at most this many times as much.
const FLAT: f64 = 1.5;

pub(super) fn run(bench: &Bench) -> Result<()> {
    let env = Env::from_iter([("PATH", bench.tools.path())]);
    let browser = BROWSERS
        .iter()
        .find_map(|name| env.which(name))
        .context("install Chromium, then try again")?;
    let world = bench.world().with_var("IBNI_BROWSER", &browser);
    let peer = world.folder(bench.tools.npm_prefix("qa", PACKAGES)?);
    for script in ["app", "peer"] {
        peer.write(
            &format!("{script}.mjs"),
            fs_err::read(root().join(format!("xtask/bench/qa/{script}.js")))?,
        );
    }
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let _app = Stopped(
        peer.command("node")
            .arg("app.mjs")
            .env("PORT", address.port().to_string())
            .spawn()?,
    );
    eventually("the app", || TcpStream::connect(address).ok());
    // The first run fetches axe-core.
    ours(bench, &peer, &[format!("http://{address}/small/0")]);

    let urls_of = |app: &str, pages: usize| -> Vec<_> {
        (0..pages)
            .map(|page| format!("http://{address}/{app}/{page}"))
            .collect()
    };
    for (app, pages, rounds) in CASES {
        let urls = urls_of(app, pages);
        let (mut found, mut expected) = Default::default();
        let [ibni, playwright] = race(
            rounds,
            [
                &mut || timed(&mut found, || ours(bench, &peer, &urls)),
                &mut || {
                    timed(&mut expected, || {
                        theirs(
                            peer.command("node")
                                .arg("peer.mjs")
                                .args([&browser, &world.path("pictures")])
                                .args(&urls),
                        )
                    })
                },
            ],
        );
        anyhow::ensure!(
            found == expected && !found.is_empty(),
            "the findings differ: {found:?} and {expected:?}"
        );
        report(
            &format!("`qa`, {pages} pages of a {app} app"),
            ibni,
            ("Playwright and axe", playwright),
            Target::Faster(2.0),
        );
    }
    let [few, many] = [5, 50].map(|pages| peak_memory(bench, &peer, &urls_of("small", pages)));
    for (index, whose) in ["ibni", "its browser"].into_iter().enumerate() {
        let (few, many) = (few[index], many[index]);
        let growth = many / few;
        let verdict = if growth <= FLAT { "met" } else { "**missed**" };
        println!(
            "| peak memory of {whose}, 50 pages | {many:.0} MB | 5 pages: {few:.0} MB | {growth:.2}x | within {FLAT}x | {verdict} |"
        );
    }
    Ok(())
}

/// The most resident megabytes of a run's worker, and of all the processes below it together.
fn peak_memory(bench: &Bench, folder: &Folder, urls: &[String]) -> [f64; 2] {
    let json = |command: &mut Command| Ran::of(command).success().json();
    let run = json(bench.ibni(folder, &["qa", "--json", "--detach"]).args(urls));
    let show = ["runs", "show", "--json", &text(&run["id"])];
    let worker = eventually("the worker", || {
        json(&mut bench.ibni(folder, &show))["worker"].as_u64()
    });
    let mut peaks = [0; 2];
    loop {
        let table = folder.sh("ps -A -o pid=,ppid=,rss=");
        let numbers: Vec<u64> = table.split_whitespace().flat_map(str::parse).collect();
        let processes = numbers.as_chunks().0;
        let is_live_worker = |&&[pid, _, resident]: &&[u64; 3]| pid == worker && resident > 0;
        let Some(&[_, _, own]) = processes.iter().find(is_live_worker) else {
            return peaks.map(|kilobytes| kilobytes as f64 / 1024.0);
        };
        peaks = [peaks[0].max(own), peaks[1].max(below(worker, processes))];
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn below(ancestor: u64, processes: &[[u64; 3]]) -> u64 {
    let children = processes
        .iter()
        .filter(|[_, parent, _]| *parent == ancestor);
    children
        .map(|&[pid, _, resident]| resident + below(pid, processes))
        .sum()
}

/// `page check` for each blocker and major.
type Findings = BTreeSet<String>;

fn timed(findings: &mut Findings, run: impl FnOnce() -> Findings) -> Duration {
    let started = Instant::now();
    *findings = run();
    started.elapsed()
}

fn ours(bench: &Bench, folder: &Folder, urls: &[String]) -> Findings {
    let run = Ran::of(bench.ibni(folder, &["qa", "--json"]).args(urls))
        .exits(1)
        .json();
    let findings = run["findings"].as_array().into_iter().flatten();
    let serious = findings
        .filter(|finding| finding["severity"] == "major" || finding["severity"] == "blocker");
    serious
        .map(|finding| format!("{} {}", text(&finding["page"]), text(&finding["check"])))
        .collect()
}

fn theirs(script: &mut Command) -> Findings {
    let found = Ran::of(script).success().json();
    found.as_array().into_iter().flatten().map(text).collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

struct Stopped(std::process::Child);

impl Drop for Stopped {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
