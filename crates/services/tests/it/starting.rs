use std::sync::{Barrier, Mutex};

use ibni_process::{Cancel, read_log};
use ibni_services::{
    Environment, Event, Mode, Ready, Service, ServicesError, Start, State, sweep_abandoned,
};
use ibni_testkit::eventually;

use crate::support::{Bench, get, is_listening, needing, plan, ready_at, server};

#[test]
fn starts_side_by_side_and_each_after_its_needs() {
    let bench = Bench::new();
    let meeting = |name, other| {
        Service::process(
            name,
            format!("touch {name}; until [ -e {other} ]; do sleep 0.02; done; node server.cjs"),
        )
    };
    let services = [
        needing(server("app"), &["left", "right"]),
        meeting("left", "right"),
        meeting("right", "left"),
    ];
    let events = Mutex::new(Vec::new());
    let note = |event: Event<'_>| match event {
        Event::Starting { service } => events.lock().unwrap().push(format!("start {service}")),
        Event::Ready { service, .. } => events.lock().unwrap().push(format!("ready {service}")),
    };
    let environment = Environment::start(
        &plan(services),
        &bench.site,
        &bench.scope,
        &Cancel::new(),
        note,
    )
    .unwrap();
    environment.check().unwrap();
    assert_eq!(events.lock().unwrap()[4..], ["start app", "ready app"]);
}

#[test]
fn a_service_is_told_its_port_and_where_its_needs_are() {
    let bench = Bench::new();
    let bank = Service {
        mode: Mode::Remote,
        ..Service::new(
            "bank",
            Start::Named("https://me:hunter2@bank.example/v1".into()),
        )
    };
    let mut app = needing(server("app"), &["mock-pay"]);
    app.env = [
        ("DSN", "pg://db:${MOCK_PAY_PORT}/${NOPE}$x"),
        ("API_KEY", "k3y-of-the-app"),
    ]
    .map(|(name, value)| (name.into(), value.into()))
    .into();
    let pay = Service {
        mode: Mode::Mock,
        ..needing(server("mock-pay"), &["bank"])
    };
    let environment = bench.start([server("other"), app, pay, bank]);

    let [_, pay_port, app_port, ..] = bench.site.ports[..] else {
        panic!()
    };
    let seen = |name: &str| get(environment.url("app").unwrap(), &format!("/env/{name}"));
    assert_eq!(seen("PORT"), app_port.to_string());
    assert_eq!(
        Some(seen("MOCK_PAY_URL").as_str()),
        environment.url("mock-pay")
    );
    assert_eq!(seen("DSN"), format!("pg://db:{pay_port}/${{NOPE}}$x"));
    assert_eq!([seen("BANK_PORT"), seen("OTHER_URL")], ["443", ""]);
    assert_eq!(environment.variables()["APP_PORT"], app_port.to_string());

    let report = environment.stop();
    let facts = Vec::from_iter(
        report
            .services
            .iter()
            .map(|service| (service.mode, service.state, service.listener_checked)),
    );
    assert_eq!(
        facts[1..3],
        [
            (Mode::Remote, State::Named, false),
            (Mode::Mock, State::Ready, true)
        ]
    );
    assert_eq!(
        report.services[1].url.as_deref(),
        Some("https://me:[redacted]@bank.example/v1")
    );
    assert_eq!(
        read_log(report.services[3].log.as_ref().unwrap()).unwrap(),
        "listening [redacted]\n"
    );
}

#[test]
fn waits_for_the_path_to_succeed() {
    let bench = Bench::new();
    std::thread::scope(|threads| {
        let starting = threads.spawn(|| {
            bench.start([
                ready_at(server("app"), "/health"),
                ready_at(server("login"), "/status/302/a b"),
            ])
        });
        eventually("a refused check", || {
            bench.project.has("asked").then_some(())
        });
        assert!(!starting.is_finished());
        bench.project.write("healthy", "");
        starting.join().unwrap().check().unwrap();
    });
}

#[test]
fn a_command_can_vouch_for_a_service_with_no_port() {
    let bench = Bench::new();
    bench.project.write("jobs/.keep", "");
    let worker = Service {
        ready: Ready::Command(r#"test -e "$IBNI_DATA_DIR/up" && test -e .keep"#.into()),
        directory: "jobs".into(),
        ..Service::process(
            "worker",
            r#"sleep 0.1; touch began "$IBNI_DATA_DIR/up"; sleep 300"#,
        )
    };
    assert_eq!(
        bench
            .start([worker])
            .supervise(&Cancel::new(), |_| bench.project.has("jobs/began")),
        Ok(true)
    );
}

#[test]
fn the_url_leads_to_whichever_loopback_was_bound() {
    let bench = Bench::new();
    let has_ipv6 = std::net::TcpListener::bind("[::1]:0").is_ok();
    let host = if has_ipv6 { "::1" } else { "localhost" };
    let environment = bench.start([Service::process(
        "app",
        format!("BIND={host} node server.cjs"),
    )]);
    assert_eq!(get(environment.url("app").unwrap(), "/env/BIND"), host);
}

#[test]
fn eight_at_once_share_nothing_and_leave_nothing() {
    let (shared, all_up) = (&Bench::new(), &Barrier::new(8));
    std::thread::scope(|threads| {
        for run in 0..8 {
            threads.spawn(move || {
                let mut bench = Bench::new();
                bench.site.data_dir = shared.site.data_dir.clone();
                let script = r#"mkdir -p "$IBNI_DATA_DIR/ro/x"; chmod 500 "$IBNI_DATA_DIR/ro"; node server.cjs"#;
                let environment = bench.start([Service::process("app", script)]);
                let url = environment.url("app").map(str::to_owned);
                url.as_ref().inspect(|url| drop(get(url, &format!("/data/run{run}"))));
                all_up.wait();
                assert_eq!(get(&url.unwrap(), "/data"), format!("ro,run{run}"));
                assert!(environment.stop().leftovers.is_empty());
                assert!(!is_listening(bench.site.ports[0]));
                assert!(ibni_process::processes_using(bench.project.path()).is_empty());
            });
        }
    });
    assert_eq!(shared.site.data_dir.read_dir().unwrap().count(), 0);
}

#[test]
fn a_sweep_clears_the_data_of_a_killed_owner_only() {
    const STATE: &str = "TEST_STATE_DIR";
    if let Some(state) = std::env::var_os(STATE) {
        let env = ibni_process::Env::from_iter(std::env::vars_os());
        let site = ibni_services::Site::new(
            &state,
            &state,
            env,
            [std::env::var("TEST_PORT").unwrap().parse().unwrap()],
        );
        let scope =
            ibni_process::Scope::open(&site.ledger_dir, ibni_process::Containment::ProcessGroup)
                .unwrap();
        let plan = plan([Service::process("doomed", "kill -9 $PPID; exec sleep 300")]);
        return drop(Environment::start(
            &plan,
            &site,
            &scope,
            &Cancel::new(),
            |_| {},
        ));
    }
    let bench = Bench::new();
    let _live = bench.start([server("app")]);
    let mut owner = bench.project.command(std::env::current_exe().unwrap());
    owner
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(STATE, bench.project.world().path("state"));
    owner
        .env("TEST_PORT", bench.site.ports[9].to_string())
        .output()
        .unwrap();

    let folders = || bench.site.data_dir.read_dir().unwrap().count();
    assert_eq!(folders(), 2);
    assert_eq!(
        ibni_process::sweep_abandoned(&bench.site.ledger_dir)
            .unwrap()
            .stopped,
        1
    );
    assert!(
        sweep_abandoned(&bench.site.ledger_dir, &bench.site.env)
            .unwrap()
            .is_empty()
    );
    assert_eq!(folders(), 1);
}

#[test]
fn too_few_ports_is_an_error() {
    let mut bench = Bench::new();
    bench.site.ports.truncate(1);
    let started = Environment::start(
        &plan([server("a"), server("b")]),
        &bench.site,
        &bench.scope,
        &Cancel::new(),
        |_| {},
    );
    assert!(matches!(
        started,
        Err(ServicesError::TooFewPorts {
            needed: 2,
            given: 1
        })
    ));
}
