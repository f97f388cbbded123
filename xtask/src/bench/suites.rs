//! What a managed run costs beyond starting the same services and runner by hand.

use std::fmt::Write;
use std::net::TcpStream;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::Result;
use ibni_testkit::Folder;

use super::Bench;
use super::fixtures::{push_all, without_spares};
use super::timing::{Target, race, report, time};

pub(super) fn run(bench: &Bench) -> Result<()> {
    managed_run(bench);
    large_report(bench)
}

fn project(bench: &Bench, files: &[(&str, &str)]) -> Folder {
    let project = bench.world().project("app", files);
    without_spares(&project);
    project
}

fn managed_run(bench: &Bench) {
    let project = project(bench, &[]);
    project.copy_tracked(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/order-desk").as_ref());
    push_all(&project);
    let task = bench.task(&project, "timed");
    let managed = || time(&mut bench.ibni(&task, &["tests", "run", "--kind", "integration"]));
    // Two scratch copies take turns, since one is still being cleaned when the next run begins.
    for _ in 0..3 {
        managed();
    }
    let variables = ibni_testkit::Ran::of(&mut bench.ibni(&task, &["env", "--json"])).json();
    let ports = ["MEXXI_PORT_0", "MEXXI_PORT_1"].map(|name| {
        variables["env"][name]
            .as_str()
            .unwrap_or_default()
            .to_owned()
    });
    let [ours, theirs] = race(11, [&mut || managed(), &mut || by_hand(&task, &ports)]);
    report(
        "order-desk's integration suite, two services",
        ours,
        ("by hand", theirs),
        Target::Within(1.0, 150),
    );
}

/// Starts each service, waits for its port with no pause to speak of, runs the tests and kills them.
fn by_hand(task: &Folder, ports: &[String; 2]) -> Duration {
    let data = task.world().folder("data");
    data.sh("rm -rf ./*");
    let [payments, app] = ports
        .each_ref()
        .map(|port| format!("http://127.0.0.1:{port}"));
    let task = task
        .with_var("PAYMENTS_URL", payments)
        .with_var("APP_URL", app)
        .with_var("IBNI_DATA_DIR", data.path());
    let started = Instant::now();
    let servers =
        [("mock-payments.js", &ports[0]), ("server.js", &ports[1])].map(|(script, port)| {
            let mut server = task
                .command("node")
                .arg(script)
                .env("PORT", port)
                .stdout(Stdio::null())
                .spawn()
                .expect("node");
            while TcpStream::connect(format!("127.0.0.1:{port}")).is_err() {
                assert!(
                    server.try_wait().is_ok_and(|exit| exit.is_none()),
                    "{script} ended"
                );
                std::thread::sleep(Duration::from_millis(2));
            }
            server
        });
    time(
        task.command("node")
            .arg("--test")
            .current_dir(task.path().join("tests")),
    );
    for mut server in servers {
        let _ = server.kill().and_then(|()| server.wait());
    }
    started.elapsed()
}

fn large_report(bench: &Bench) -> Result<()> {
    let mut cases = String::from("<testsuite name=\"all\">\n");
    for n in 0..100_000 {
        let failure = if n % 100 == 0 { "<skipped/>" } else { "" };
        writeln!(
            cases,
            r#"<testcase classname="part{}" name="prices item {n}" time="0.001">{failure}</testcase>"#,
            n / 50
        )?;
    }
    let settings = r#"{"tests": {"unit": {"run": "cp \"$HOME/cases.xml\" report.xml", "junit": "report.xml"}}}"#;
    let project = project(bench, &[(".mexxi.json", settings)]);
    project
        .world()
        .folder("home")
        .write("cases.xml", cases + "</testsuite>\n");
    let [ours, theirs] = race(
        5,
        [
            &mut || time(&mut bench.ibni(&project, &["tests", "run"])),
            &mut || {
                time(
                    project
                        .command("sh")
                        .args(["-c", r#"cp "$HOME/cases.xml" "$HOME/copy.xml""#]),
                )
            },
        ],
    );
    report(
        "a JUnit report of 100,000 cases",
        ours,
        ("copying it", theirs),
        Target::Within(1.0, 2000),
    );
    Ok(())
}
