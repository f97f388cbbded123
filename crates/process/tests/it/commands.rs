use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use ibni_process::{Cancel, Command, Env, Exit, ProcessError, processes_using};

use crate::support::{Bench, is_alive};

#[test]
fn reports_codes_and_signals_with_both_streams_in_order() {
    let bench = Bench::new();
    let scope = bench.scope();
    assert_eq!(
        bench
            .run(&scope, "echo a; echo b >&2; printf c; exit 3")
            .exit,
        Exit::Code(3)
    );
    assert_eq!(bench.run(&scope, "kill -9 $$").exit, Exit::Signal(9));
    assert_eq!(bench.output(), "a\nb\nc");
    assert_eq!(scope.close().stopped, 0);
}

#[test]
fn a_child_gets_its_env_without_gits_location() {
    let mut bench = Bench::new();
    bench.env.extend([
        ("GIT_DIR", "/repo"),
        ("GIT_INDEX_FILE", "i"),
        ("GIT_AUTHOR_NAME", "A"),
        ("PWD", "/stale"),
    ]);
    let printed = bench
        .scope()
        .capture(&Command::new("env", &bench.dir, &bench.env), &Cancel::new())
        .unwrap();
    let printed = String::from_utf8(printed.stdout).unwrap();
    let names: Vec<_> = printed
        .lines()
        .map(|line| line.split_once('=').unwrap().0)
        .collect();
    assert_eq!(names, ["GIT_AUTHOR_NAME", "IBNI_SCOPES", "PATH", "PWD"]);
    assert!(printed.contains(&format!("PWD={}\n", bench.dir.display())));
}

#[test]
fn there_is_no_stdin_or_terminal() {
    let bench = Bench::new();
    bench.run(
        &bench.scope(),
        "cat; [ -t 1 ] || echo pipe; (: </dev/tty) 2>/dev/null || echo none",
    );
    assert_eq!(bench.output(), "pipe\nnone\n");
}

#[test]
fn a_large_stdin_is_fed_whether_or_not_it_is_read() {
    let bench = Bench::new();
    let input = vec![b'x'; 1 << 20];
    let capture = |script| {
        bench
            .scope()
            .capture(&bench.shell(script).stdin(&input), &Cancel::new())
            .unwrap()
    };
    let echoed = capture("cat; echo done >&2");
    assert!(echoed.stdout == input && !echoed.truncated);
    assert_eq!(echoed.stderr, b"done\n");
    assert_eq!(capture("true").exit, Exit::Code(0));
}

#[test]
fn capture_is_bounded() {
    let bench = Bench::new();
    let captured = bench
        .scope()
        .capture(&bench.shell("head -c 20000000 /dev/zero"), &Cancel::new())
        .unwrap();
    assert_eq!(
        (captured.exit, captured.stdout.len(), captured.truncated),
        (Exit::Code(0), 16 << 20, true)
    );
}

#[test]
fn a_time_out_is_its_own_outcome_even_if_the_command_then_exits_cleanly() {
    let bench = Bench::new();
    let command = bench
        .shell("trap 'exit 0' TERM; sleep 300 & wait")
        .timeout(Duration::from_millis(200));
    assert_eq!(
        bench
            .scope()
            .run(&command, &bench.log, &Cancel::new())
            .unwrap()
            .exit,
        Exit::TimedOut
    );
}

#[test]
fn cancelling_stops_the_command_and_starts_no_other() {
    let bench = Bench::new();
    let (scope, cancel) = (bench.scope(), Cancel::new());
    let run = |script| {
        scope
            .run(&bench.shell(script), &bench.log, &cancel)
            .unwrap()
            .exit
    };
    std::thread::scope(|threads| {
        let running = threads.spawn(|| run("sleep 300 & echo $! >pid; wait"));
        let pid = bench.pid("pid");
        cancel.cancel();
        assert_eq!(running.join().unwrap(), Exit::Cancelled);
        assert!(!is_alive(pid));
    });
    assert_eq!(run("touch ran"), Exit::Cancelled);
    assert!(!bench.dir.join("ran").exists());
}

#[test]
fn closing_the_scope_under_a_command_is_not_a_pass() {
    let bench = Bench::new();
    let scope = bench.scope();
    std::thread::scope(|threads| {
        let running = threads
            .spawn(|| bench.run(&scope, "trap 'exit 0' TERM; sleep 300 & echo $! >pid; wait"));
        bench.pid("pid");
        scope.close();
        assert_eq!(running.join().unwrap().exit, Exit::Cancelled);
    });
    assert!(matches!(
        scope.spawn(&bench.shell("true"), &bench.log),
        Err(ProcessError::Closed)
    ));
}

#[test]
fn what_cannot_start_says_why() {
    let bench = Bench::new();
    let error = |command| {
        bench
            .scope()
            .run(&command, &bench.log, &Cancel::new())
            .unwrap_err()
            .to_string()
    };
    assert!(
        error(Command::new("no-such-tool", &bench.dir, &bench.env))
            .contains("`no-such-tool`; install it")
    );
    assert!(
        error(Command::new("true", bench.dir.join("gone"), &bench.env)).contains("no such folder")
    );
    bench.run(
        &bench.scope(),
        r"printf '#!/bin/sh\r\n' >crlf; chmod +x crlf",
    );
    assert!(error(Command::new("./crlf", &bench.dir, &bench.env)).contains("line endings"));
}

#[test]
fn which_follows_the_given_path_and_wants_an_executable() {
    let bench = Bench::new();
    let mut env = Env::from_iter([("PATH", "/nowhere")]);
    env.prepend_path(&bench.dir);
    bench.touch("tool");
    assert_eq!((env.which("tool"), env.which("sh")), (None, None));
    std::fs::set_permissions(bench.dir.join("tool"), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(env.which("tool"), Some(bench.dir.join("tool")));
}

#[test]
fn low_priority_is_nicer() {
    let bench = Bench::new();
    let niceness = |command: Command| -> i32 {
        let printed = bench
            .scope()
            .capture(&command, &Cancel::new())
            .unwrap()
            .stdout;
        String::from_utf8(printed).unwrap().trim().parse().unwrap()
    };
    let command = bench.shell("ps -o nice= -p $$");
    assert!(niceness(command.clone().low_priority()) >= (niceness(command) + 10).min(19));
}

#[test]
#[cfg(target_os = "linux")]
fn low_priority_holds_between_sessions_and_leaves_the_callers_alone() {
    let own = || std::fs::read_to_string("/proc/self/autogroup").unwrap_or_default();
    let (bench, before) = (Bench::new(), own());
    let command = bench
        .shell("cat /proc/self/autogroup || true")
        .low_priority();
    // The kernel takes ten such changes a second from users other than root.
    let is_nice = |_| {
        std::thread::sleep(Duration::from_millis(110));
        let ran = bench.scope().capture(&command, &Cancel::new()).unwrap();
        !ran.stdout.ends_with(b"nice 0\n")
    };
    assert!((0..20).any(is_nice));
    assert_eq!(own(), before);
}

#[test]
fn finds_who_is_in_a_folder() {
    let bench = Bench::new();
    let scope = bench.scope();
    let _child = scope.spawn(
        &bench.shell("mkdir -p a/deep ab; cd a/deep; echo $$ >../../pid; exec sleep 300"),
        &bench.log,
    );
    let pid = bench.pid("pid");
    assert_eq!(processes_using(bench.dir.join("a")), [pid]);
    assert!(processes_using(bench.dir.join("ab")).is_empty());
}

#[test]
fn a_piped_child_can_be_talked_to() {
    use std::io::Write;
    let bench = Bench::new();
    let scope = bench.scope();
    let (child, mut input, output) = scope
        .spawn_piped(&bench.shell("echo aside >&2; cat"), &bench.log)
        .unwrap();
    input.write_all(b"ping").unwrap();
    drop(input);
    assert_eq!(std::io::read_to_string(output).unwrap(), "ping");
    drop(child);
    assert_eq!(bench.output(), "aside\n");
}
