//! Real containers, on the engine that the developer's own Docker settings choose.

use ibni_process::{Cancel, Command, Env};
use ibni_services::Problem;
use ibni_testkit::eventually;

use crate::compose::container;
use crate::support::{Bench, get, is_listening, ready_at};

const FILE: &str = r#"
services:
  web:
    image: busybox:1.37
    container_name: fixed-name
    ports: ["8080:8080"]
    volumes: ["data:/www"]
    command: [sh, -c, "echo started | tee -a /www/index.html; httpd -p 8080 -h /www; sleep $${LIFE:-600}; exit 4"]
volumes:
  data: {}
"#;

fn with_engine() -> Bench {
    let mut bench = Bench::new();
    bench.site.env = Env::from_iter(std::env::vars_os());
    bench.project.write("compose.yaml", FILE);
    bench
}

#[test]
#[ignore = "engine: needs Docker and the busybox image"]
fn two_runs_of_one_file_share_nothing_and_leave_nothing() {
    let benches = [with_engine(), with_engine()];
    let volumes = || {
        let list = Command::shell(
            "docker volume ls -q -f name=ibni- | wc -l",
            "/",
            &benches[0].site.env,
        );
        String::from_utf8(
            benches[0]
                .scope
                .capture(&list, &Cancel::new())
                .unwrap()
                .stdout,
        )
        .unwrap()
        .trim()
        .parse::<usize>()
        .unwrap()
    };
    let before = volumes();
    let environments = benches
        .each_ref()
        .map(|bench| bench.start([ready_at(container("web", 8080), "/")]));
    for (environment, bench) in environments.into_iter().zip(&benches) {
        environment.check().unwrap();
        assert_eq!(get(environment.url("web").unwrap(), "/"), "started\n");
        assert_eq!(environment.stop().leftovers, [""; 0]);
        assert!(!is_listening(bench.site.ports[0]));
    }
    eventually("the volumes to go", || (volumes() <= before).then_some(()));
}

#[test]
#[ignore = "engine: needs Docker and the busybox image"]
fn a_container_that_dies_fails_the_work_with_its_log() {
    let bench = with_engine();
    let mut web = container("web", 8080);
    web.env.insert("LIFE".into(), "15".into());
    let environment = bench.start([web]);
    let failure = environment.supervise(&Cancel::new(), |give_up| {
        eventually("its death", || give_up.is_cancelled().then_some(()))
    });
    let failure = failure.unwrap_err();
    assert!(matches!(failure.problem, Problem::Died { .. }), "{failure}");
    assert!(failure.log_tail.contains("started"));
}
