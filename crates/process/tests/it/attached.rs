use std::io::Write;
use std::process::Stdio;

use ibni_process::{Exit, Identity};

use crate::support::{Bench, is_alive, is_second_process};

#[test]
fn shares_the_callers_streams_and_cleans_up_when_the_caller_is_told_to_stop() {
    let bench = Bench::new();
    if is_second_process() {
        let command = bench.shell("read word; echo got $word; sleep 300 & echo $! >pid; wait");
        assert_eq!(
            bench.scope().run_attached(&command).unwrap().exit,
            Exit::Cancelled
        );
        return;
    }
    let mut caller = bench
        .second_process()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    caller.stdin.take().unwrap().write_all(b"hello\n").unwrap();
    let pid = bench.pid("pid");
    let mut same_session = std::process::Command::new("sleep")
        .arg("300")
        .spawn()
        .unwrap();
    assert!(Identity::of(caller.id()).unwrap().terminate());
    let output = caller.wait_with_output().unwrap();
    assert!(
        output.status.success() && String::from_utf8_lossy(&output.stdout).contains("got hello")
    );
    assert!(!is_alive(pid) && is_alive(same_session.id()));
    same_session.kill().unwrap();
    same_session.wait().unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_at_a_terminal_is_the_commands_to_answer() {
    let bench = Bench::new();
    if is_second_process() {
        let script = "trap 'touch interrupted' INT; [ -t 0 ] && touch ready
            until [ -e interrupted ]; do sleep 0.02; done; sleep 0.2; read code </dev/tty; exit $code";
        assert_eq!(
            bench
                .scope()
                .run_attached(&bench.shell(script))
                .unwrap()
                .exit,
            Exit::Code(5)
        );
        return bench.touch("passed");
    }
    let test = bench.second_process();
    let words: Vec<_> = [test.get_program()]
        .into_iter()
        .chain(test.get_args())
        .map(|word| format!("{word:?}"))
        .collect();
    // A test run that was started in the background inherits an ignored SIGINT.
    let mut terminal = std::process::Command::new("env")
        .args(["--default-signal=INT", "script"])
        .args(["-qec", &format!("exec {}", words.join(" ")), "/dev/null"])
        .envs(test.get_envs().map(|(name, value)| (name, value.unwrap())))
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let mut keyboard = terminal.stdin.take().unwrap();
    bench.await_file("ready");
    keyboard.write_all(b"\x03").unwrap();
    bench.await_file("interrupted");
    keyboard.write_all(b"5\n").unwrap();
    terminal.wait().unwrap();
    assert!(bench.dir.join("passed").exists());
}
