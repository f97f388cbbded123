use ibni_guard::{Failures, Loop};

#[test]
fn the_third_same_failure_is_a_loop_whatever_ran_between() {
    let mut failures = Failures::default();
    let verdicts = [1, 2, 3, 4].map(|n| {
        failures.passed("ls");
        failures.failed("npm run lint", &format!("{n} problems"));
        let output = format!(
            "r00000000{n} tree abcdef{n} 12:00:0{n} (node:41{n}) expected 3, got 4 at cart.js:1{n}:5 in /tmp/x{n}/a ({n}.5ms)\n# duration_ms 8{n}.1"
        );
        failures.failed("npm test", &output)
    });
    assert_eq!(
        verdicts,
        [
            None,
            None,
            Some(Loop { failures: 3 }),
            Some(Loop { failures: 4 })
        ]
    );
}

#[test]
fn a_pass_or_another_error_starts_the_count_again() {
    let mut failures = Failures::default();
    for error in ["got 4", "got 4", "got 5", "got 4", "got 4"] {
        assert_eq!(failures.failed("npm test", error), None);
    }
    failures.passed("npm  test");
    assert_eq!(failures.failed("npm test", "got 4"), None);
}

#[test]
fn what_is_stored_holds_no_command_or_output() {
    let mut failures = Failures::default();
    failures.failed("login hunter2", "wrong password hunter2");
    assert!(
        !serde_json::to_string(&failures)
            .unwrap()
            .contains("hunter2")
    );
}
