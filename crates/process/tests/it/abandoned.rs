use ibni_process::{Identity, Swept, sweep_abandoned};

use crate::support::{Bench, DAEMON, file_count, is_alive, is_second_process};

#[cfg(target_os = "linux")]
#[test]
fn nothing_survives_the_sweep_after_its_owner_is_killed() {
    let bench = Bench::new();
    if is_second_process() {
        bench.run(
            &bench.subreaper_scope(),
            &format!("{DAEMON}; echo $$ >leader.pid; exec sleep 300"),
        );
        return;
    }
    let mut owner = bench.second_process().spawn().unwrap();
    let pids = [bench.pid("daemon.pid"), bench.pid("leader.pid")];
    let scope = bench.scope();
    let bystander = scope
        .spawn(&bench.shell("exec sleep 300"), &bench.log)
        .unwrap();
    assert_eq!(sweep_abandoned(bench.ledger()).unwrap(), Swept::default());

    owner.kill().unwrap();
    owner.wait().unwrap();
    assert_eq!(pids.map(is_alive), [true, true]);
    let swept = sweep_abandoned(bench.ledger()).unwrap();
    assert_eq!((swept.scopes, swept.stopped), (1, 2));
    assert_eq!(pids.map(is_alive), [false, false]);
    assert_eq!(
        (bystander.try_wait(), file_count(&bench.ledger())),
        (None, 1)
    );
}

#[test]
fn a_record_of_another_boot_or_of_a_reused_pid_stops_nothing() {
    let bench = Bench::new();
    let scope = bench.scope();
    let child = scope
        .spawn(&bench.shell("exec sleep 300"), &bench.log)
        .unwrap();
    let live = std::fs::read_dir(bench.ledger())
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let live = std::fs::read_to_string(live).unwrap();
    let header = live.lines().nth(1).unwrap();
    let reused = format!(
        r#"{{"running":{{"stamp":1,"not_before":0,"outside_session":1,"pipes":[],"seen":[[{},1]]}}}}"#,
        child.pid()
    );
    let sweep = |record: String| {
        std::fs::write(bench.ledger().join("old.scope"), record).unwrap();
        let swept = sweep_abandoned(bench.ledger()).unwrap();
        (swept.scopes, swept.stopped)
    };
    assert_eq!(
        sweep(live.replace(r#""boot":""#, r#""boot":"earlier"#)),
        (1, 0)
    );
    assert_eq!(sweep(format!("{header}\n{reused}")), (1, 0));
    assert_eq!(
        sweep(live.replace(r#""format":1"#, r#""format":2"#)),
        (0, 0)
    );
    assert_eq!(child.try_wait(), None);
    assert_eq!(sweep(format!("{live}\n{{\"running\":{{\"sta")), (1, 1));
}

#[test]
fn a_missing_ledger_folder_is_nothing_to_sweep() {
    assert_eq!(
        sweep_abandoned(Bench::new().ledger()).unwrap(),
        Swept::default()
    );
}

#[test]
fn an_identity_does_not_pass_to_the_next_holder_of_its_pid() {
    let mut stored = serde_json::to_value(Identity::current()).unwrap();
    assert!(
        serde_json::from_value::<Identity>(stored.clone())
            .unwrap()
            .is_alive()
    );
    stored["started"] = 1.into();
    let earlier: Identity = serde_json::from_value(stored).unwrap();
    assert!(!earlier.is_alive() && !earlier.terminate());
}
