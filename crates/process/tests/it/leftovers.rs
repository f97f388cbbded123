use ibni_process::{Cancel, Exit, Scope};

use crate::support::{Bench, file_count, is_alive};
#[cfg(target_os = "linux")]
use crate::support::{DAEMON, in_own_process, is_second_process};

#[test]
fn a_child_that_holds_the_pipe_neither_delays_nor_survives() {
    let bench = Bench::new();
    let scope = bench.scope();
    assert_eq!(
        bench.run(&scope, "sleep 300 & echo $! >pid").exit,
        Exit::Code(0)
    );
    assert!(!is_alive(bench.pid("pid")));
    let cleanup = scope.close();
    assert_eq!((cleanup.stopped, cleanup.survivors), (1, vec![]));
    assert_eq!(file_count(&bench.ledger()), 0);
}

#[test]
fn a_leftover_may_say_goodbye_even_if_suspended() {
    let bench = Bench::new();
    let script = r#"perl -e '$SIG{TERM} = sub { print "bye\n"; exit }; open F, ">up"; sleep 300' &
        until [ -e up ]; do sleep 0.01; done; kill -STOP $!"#;
    let command = bench
        .shell(script)
        .grace(std::time::Duration::from_secs(100));
    bench
        .scope()
        .run(&command, &bench.log, &Cancel::new())
        .unwrap();
    assert_eq!(bench.output(), "bye\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_is_stopped_without_a_subreaper() {
    let bench = Bench::new();
    let scope = bench.scope();
    bench.run(&scope, DAEMON);
    assert!(!is_alive(bench.pid("daemon.pid")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_subreaper_stops_and_reaps_a_daemon() {
    in_own_process(|bench| {
        let scope = bench.subreaper_scope();
        bench.run(&scope, DAEMON);
        assert_eq!(ibni_process::Identity::of(bench.pid("daemon.pid")), None);
        let cleanup = scope.close();
        assert!(cleanup.stopped >= 1);
        assert_eq!(cleanup.containment, ibni_process::Containment::Subreaper);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_sees_its_own_daemon_go() {
    in_own_process(|bench| {
        let script = format!(
            "{DAEMON}; pid=$(cat daemon.pid); kill -9 $pid; while kill -0 $pid; do sleep 0.02; done"
        );
        let command = bench
            .shell(&script)
            .timeout(std::time::Duration::from_secs(60));
        let finished = bench
            .subreaper_scope()
            .run(&command, &bench.log, &Cancel::new());
        assert_eq!(finished.unwrap().exit, Exit::Code(0));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn any_one_mark_is_enough() {
    let stay = "sh -c 'echo $$ >pid; exec sleep 300'";
    let await_pid = "until [ -s pid ]; do sleep 0.01; done";
    for (mark, script) in [
        (
            "variable",
            format!("(setsid {stay} >/dev/null 2>&1 &); {await_pid}"),
        ),
        ("pipe", format!("(env -i setsid {stay} &); {await_pid}")),
        (
            "session",
            format!("(env -i {stay} >/dev/null 2>&1 &); {await_pid}"),
        ),
        (
            "seen",
            format!(
                "env -i setsid {stay} >/dev/null 2>&1 & until grep -q \"\\[$!,\" scopes/*; do sleep 0.05; done"
            ),
        ),
    ] {
        let bench = Bench::new();
        let command = ibni_process::Command::new("bash", &bench.dir, &bench.env)
            .args(["-c", &format!("ulimit -S -x unlimited || exit; {script}")])
            .timeout(std::time::Duration::from_secs(60));
        let finished = bench
            .scope()
            .run(&command, &bench.log, &Cancel::new())
            .unwrap();
        assert_eq!(finished.exit, Exit::Code(0), "{mark}");
        assert!(!is_alive(bench.pid("pid")), "{mark}");
    }
}

#[test]
fn a_supervisor_that_keeps_respawning_is_stopped() {
    let bench = Bench::new();
    let script = "(trap '' TERM; while :; do sleep 0.05 & touch up; wait; done) & until [ -e up ]; do sleep 0.01; done";
    bench.run(&bench.scope(), script);
    assert_eq!(ibni_process::processes_using(&bench.dir), [0; 0]);
}

fn leaves_others_alone(bench: &Bench, open: impl Fn() -> Scope) {
    let (first, second) = (open(), open());
    let slow = "until [ -e go ]; do sleep 0.02; done";
    let finishing = first.spawn(&bench.shell(slow), &bench.log).unwrap();
    let sibling = first.spawn(&bench.shell("sleep 300"), &bench.log).unwrap();
    let neighbour = second
        .spawn(
            &bench.shell("(sleep 300 & echo $! >orphan); sleep 300"),
            &bench.log,
        )
        .unwrap();
    let orphan = bench.pid("orphan");
    let mut unrelated = std::process::Command::new("sh");
    let mut unrelated = unrelated
        .args(["-c", &format!("{slow}; exit 7")])
        .current_dir(&bench.dir)
        .spawn()
        .unwrap();

    finishing.stop();
    assert_eq!(
        (finishing.try_wait(), sibling.try_wait()),
        (Some(Exit::Signal(15)), None)
    );
    first.close();
    assert!(sibling.try_wait().is_some());
    assert!(
        neighbour.try_wait().is_none() && neighbour.owns(orphan) && !neighbour.owns(unrelated.id())
    );
    bench.touch("go");
    drop(second);
    assert!(!is_alive(orphan));
    assert_eq!(unrelated.wait().unwrap().code(), Some(7));
}

#[test]
fn other_commands_scopes_and_children_are_left_alone() {
    let bench = Bench::new();
    leaves_others_alone(&bench, || bench.scope());
}

#[cfg(target_os = "linux")]
#[test]
fn a_subreaper_leaves_them_alone_too() {
    in_own_process(|bench| leaves_others_alone(bench, || bench.subreaper_scope()));
}

#[cfg(target_os = "linux")]
#[test]
fn an_outer_scope_stops_what_a_killed_inner_one_left() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let bench = Bench::new();
    if is_second_process() {
        let scope = bench.subreaper_scope();
        assert!(bench.run(&scope, "sleep 300 &").exit.success());
        bench.run(&scope, &format!("{DAEMON}; kill -9 $PPID"));
        return;
    }
    // Only the outermost scope knows every stamp, and ibni may be running these very tests.
    let limit = getrlimit(Resource::Locks);
    let unstamped = Rlimit {
        current: limit.maximum,
        ..limit
    };
    setrlimit(Resource::Locks, unstamped).unwrap();
    let finished = bench
        .scope()
        .run(&bench.second_command(), &bench.log, &Cancel::new())
        .unwrap();
    assert_eq!(finished.exit, Exit::Signal(9), "{}", bench.output());
    assert!(!is_alive(bench.pid("daemon.pid")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_that_is_still_forking_when_the_command_ends_is_caught() {
    let bench = Bench::new();
    let scope = bench.scope();
    for _ in 0..40 {
        bench.run(
            &scope,
            "(setsid sh -c '(sleep 300 &) &' &) >/dev/null 2>&1 &",
        );
    }
    assert_eq!(ibni_process::processes_using(&bench.dir), [0; 0]);
}
