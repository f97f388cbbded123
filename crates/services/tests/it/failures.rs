use std::net::TcpListener;
use std::time::Duration;

use ibni_process::{Cancel, Command, Exit};
use ibni_services::{Environment, Problem, Ready, Service, State};
use ibni_testkit::eventually;

use crate::support::{Bench, get, is_listening, needing, plan, ready_at, server};

fn briefly(service: Service) -> Service {
    Service {
        timeout: Duration::from_secs(5),
        ..service
    }
}

#[test]
fn a_crash_at_start_names_the_service_and_ends_the_others_wait() {
    let bench = Bench::new();
    let slow = Service {
        timeout: Duration::from_secs(600),
        ..Service::process("slow", "sleep 600")
    };
    let environment = bench.start([
        slow,
        Service::process("db", "echo no disk >&2; exit 3"),
        needing(Service::process("app", "touch ran"), &["db"]),
    ]);
    let failure = environment.check().unwrap_err();
    assert_eq!(
        failure.to_string(),
        "service `db` exited with code 3 before it was ready"
    );
    assert_eq!(failure.log_tail, "no disk\n");
    let states = Vec::from_iter(
        environment
            .stop()
            .services
            .iter()
            .map(|service| service.state),
    );
    assert_eq!(states, [State::NotReady, State::Failed, State::NotReady]);
    assert!(!bench.project.has("ran"));
}

#[test]
fn a_service_that_goes_to_the_background_is_told_not_to() {
    let failure = Bench::new().failure([Service::process("app", "sleep 300 &")]);
    assert!(failure.to_string().contains("stay in the foreground"));
}

#[test]
fn a_missing_folder_is_a_fault_of_set_up() {
    let failure = Bench::new().failure([Service {
        directory: "gone".into(),
        ..server("app")
    }]);
    assert!(failure.to_string().contains("no such folder"));
}

#[test]
fn a_time_out_says_what_was_last_seen() {
    let hangs =
        r#"node -e 'require("net").createServer(() => {}).listen(process.env.PORT, "127.0.0.1")'"#;
    let check = Ready::Command("echo still warming up; exit 2".into());
    let cases = [
        (
            ready_at(server("app"), "/status/500"),
            "GET /status/500 answered 500",
        ),
        (
            ready_at(Service::process("app", hangs), "/"),
            "GET /: no HTTP answer",
        ),
        (
            Service::process("app", "PORT=$((PORT + 1)) node server.cjs"),
            "instead, so make it use $PORT",
        ),
        (
            Service {
                ready: check,
                ..Service::process("app", "sleep 300")
            },
            "exited with code 2 (still warming up)",
        ),
    ];
    std::thread::scope(|threads| {
        for (service, expected) in cases {
            threads.spawn(move || {
                let message = Bench::new().failure([briefly(service)]).to_string();
                assert!(
                    message.contains("not ready after 5 s") && message.contains(expected),
                    "{message}"
                );
            });
        }
    });
}

#[test]
fn a_stranger_on_the_port_is_refused_and_left_alone() {
    let bench = Bench::new();
    let port = bench.site.ports[0];
    let _stranger = std::thread::scope(|threads| {
        let late = threads.spawn(|| {
            eventually("the launch", || bench.project.has("launched").then_some(()));
            TcpListener::bind(("127.0.0.1", port)).unwrap()
        });
        assert_eq!(
            bench
                .failure([Service::process("app", "touch launched; sleep 300")])
                .problem,
            Problem::PortTaken { port }
        );
        late.join().unwrap()
    });
    assert_eq!(
        bench
            .failure([Service::process("app", "touch again")])
            .problem,
        Problem::PortTaken { port }
    );
    assert!(is_listening(port) && !bench.project.has("again"));
}

#[test]
fn a_death_in_use_stops_the_work_and_brings_the_log() {
    let bench = Bench::new();
    let environment = bench.start([server("app")]);
    let failure = environment.supervise(&Cancel::new(), |give_up| {
        get(environment.url("app").unwrap(), "/crash");
        let ran = bench
            .scope
            .capture(&Command::shell("sleep 300", "/", &bench.site.env), give_up);
        assert_eq!(ran.unwrap().exit, Exit::Cancelled);
    });
    let failure = failure.unwrap_err();
    assert_eq!(
        failure.problem,
        Problem::Died {
            exit: Exit::Code(7)
        }
    );
    assert!(failure.log_tail.ends_with("out of coffee\n"));
}

#[test]
fn a_death_at_the_last_moment_counts_even_under_a_wrapper() {
    let bench = Bench::new();
    let last_act = |script| {
        let environment = bench.start([Service::process("app", script)]);
        environment
            .supervise(&Cancel::new(), |_| {
                get(environment.url("app").unwrap(), "/crash")
            })
            .unwrap_err()
            .problem
    };
    assert_eq!(
        last_act("node server.cjs"),
        Problem::Died {
            exit: Exit::Code(7)
        }
    );
    assert_eq!(
        last_act("node server.cjs; sleep 300"),
        Problem::StoppedListening {
            port: bench.site.ports[0]
        }
    );
}

#[test]
fn cancelling_ends_the_wait_and_blames_nobody() {
    let (bench, cancel) = (Bench::new(), Cancel::new());
    let slow = Service {
        timeout: Duration::from_secs(600),
        ..Service::process("slow", "sleep 600")
    };
    let environment = Environment::start(&plan([slow]), &bench.site, &bench.scope, &cancel, |_| {
        cancel.cancel()
    })
    .unwrap();
    assert_eq!(environment.check().unwrap_err().problem, Problem::Cancelled);
    assert_eq!(environment.stop().services[0].state, State::NotReady);
}
